"""A name must hold: it is not given too early, and does not outlast its gas."""

import numpy as np
import pytest
from support import GASES, RATE_HZ, conditions, finals, gases, watch

from edgegas.events import Drift
from edgegas.model.inference import Model
from edgegas.simulation.sensor import Sensor


def drifts(events):
    return [event for event in events if isinstance(event, Drift)]


def test_an_exposure_that_is_cut_off_in_its_first_stage_is_not_named(model):
    (verdict,) = finals(watch(model, Sensor(seed=1).exposure("ethanol")[:150]))
    assert (verdict.gas, verdict.reason) == (None, "ambiguous")


def test_a_real_leak_of_another_strength_is_seldom_misnamed(shared, voc6_folds):
    wrong = right = 0
    for path, files in voc6_folds:
        model = Model.load(path)
        for file in files:
            volts = np.loadtxt(file, delimiter=",", skiprows=1)[:110, 1]
            held = np.r_[volts, volts[-1] + np.random.default_rng(0).normal(0, 0.001, 200)]
            clean = np.median(volts[:15])
            for gain in (0.7, 1.5):
                names = gases(watch(model, clean + gain * (held - clean)))
                wrong += any(name not in (None, file.parent.name) for name in names)
                right += file.parent.name in names
    count = 2 * sum(len(files) for _, files in voc6_folds)
    assert wrong <= 0.08 * count
    assert right >= count / 4


def test_after_a_step_in_clean_air_names_end_and_later_exposures_are_named(model):
    sensor = Sensor(seed=5)
    events = watch(
        model, sensor.breathe(200), *(1.3 * sensor.exposure(g, 600, 600) for g in GASES * 2)
    )
    assert gases(events) == [None, *GASES * 2]
    # Each exposure ends in a state that carries no name, and that suggests a re-zero.
    each = [("exposed", "new_onset"), ("recovering", None), ("exposed", "raised_baseline")]
    assert conditions(events)[-18:] == each * 6


def test_a_baseline_that_shifts_after_each_exposure_does_not_blind_it(model):
    sensor, shifts = Sensor(seed=6), [1, 1.1, 1.21, 1.33, 1.21, 1.33, 1.46, 1.33, 1.46, 1.61]
    stretches = []
    for gas, before, after in zip(GASES * 3, shifts, shifts[1:], strict=False):
        values = sensor.exposure(gas, lead_s=60, after_s=840)
        ramp = np.interp(np.arange(len(values)), [500, 800], [before, after])
        stretches.append(values * ramp)
    verdicts = finals(watch(model, *stretches))
    starts_s = np.cumsum([0, *map(len, stretches)]) / RATE_HZ
    truth = [(GASES * 3)[np.searchsorted(starts_s, verdict.onset_s) - 1] for verdict in verdicts]
    assert all(verdict.gas in (gas, None) for verdict, gas in zip(verdicts, truth, strict=True))
    assert sum(verdict.gas is not None for verdict in verdicts) >= 8


def test_drift_that_leaves_clean_air_alone_is_due_once_it_persists(model):
    sensor = Sensor(seed=9, age=0.5)
    events = watch(model, *(1.18 * sensor.exposure(gas, after_s=900) for gas in GASES * 4))
    assert drifts(events)[-1].batch_due


def test_a_run_of_unfamiliar_windows_asks_for_a_batch(continuous):
    events = watch(continuous, Sensor(seed=9, age=0.8).record("methane", 3600))
    assert {verdict.reason for verdict in finals(events)} == {"unfamiliar"}
    assert drifts(events)[-1].batch_due


def test_a_continuous_model_asks_for_no_batch_while_its_sensor_is_unchanged(continuous):
    takes = [Sensor(seed=100 + seed).record(gas, 900) for seed in range(30) for gas in GASES]
    assert not any(drift.batch_due for drift in drifts(watch(continuous, *takes)))


@pytest.mark.parametrize("factor", [0.1, 0.8, 1.25, 2, 10])
def test_one_wrong_sample_changes_no_name(voc6_folds, factor):
    path, files = voc6_folds[0]
    model = Model.load(path)
    named = 0
    for number, file in enumerate(files):
        volts = np.loadtxt(file, delimiter=",", skiprows=1)[:, 1]
        spoilt = volts.copy()
        spoilt[45 + 6 * number] *= factor
        names = gases(watch(model, spoilt))
        assert names == gases(watch(model, volts)), file
        named += file.parent.name in names
    assert named > len(files) / 2
