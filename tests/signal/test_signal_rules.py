"""Each of these fails with its rule switched off. tools/study_rules.py finds the others' tests."""

from dataclasses import replace

import numpy as np
from support import RATE_HZ, conditions, finals, states, watch

from edgegas import Monitor
from edgegas.events import State
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.monitor import path_for
from edgegas.samples.frames import Block
from edgegas.signal.ticks import Pace
from edgegas.signal.window import Window
from edgegas.simulation.sensor import Sensor

CLEAN = ((0, 1), (60, 1))


def shaped(*corners):
    """Simulated readings, through corners of seconds and a multiple of clean air."""
    seconds, multiples = zip(*corners, strict=True)
    levels = np.interp(np.arange(0, seconds[-1], 1 / RATE_HZ), seconds, np.log(multiples))
    return 455 * np.exp(levels + np.random.default_rng(0).normal(0, 0.001, len(levels)))


def test_a_model_goes_by_the_rules_that_it_stores(trained):
    file = ModelFile.read(trained)
    card, store = file.contents(with_store=True)
    deaf = replace(card.signal, rules=replace(card.signal.rules, recovering_below=0))
    other = Model.from_bytes(file.with_card(replace(card, signal=deaf), store))
    exposure = Sensor(seed=1).exposure("ethanol")
    assert ("recovering", None) in conditions(watch(trained, exposure))
    assert ("recovering", None) not in conditions(watch(other, exposure))


def test_a_fast_board_costs_no_more_ticks(model):
    slow, fast = (Pace.of(replace(model.card.signal, rate_hz=hz)) for hz in (10, 100))
    assert slow.lasting == fast.lasting


def test_sudden_gas_is_an_onset_while_the_heater_still_warms(model):
    assert finals(watch(model, shaped((0, 0.5), (30, 0.9), (32, 3), (120, 3))))


def test_a_heater_that_rises_fast_is_no_onset(model):
    heating = np.exp(-2 * np.exp(-np.arange(300 * RATE_HZ) / RATE_HZ / 15))
    assert states(watch(model, shaped((0, 1), (300, 1)) * heating)) == ["warming_up", "clean_air"]


def test_gas_that_creeps_back_is_no_longer_recovering(model):
    readings = shaped(*CLEAN, (65, 3), (100, 3), (120, 1.5), (1200, 3))
    assert states(watch(model, readings))[-2:] == ["recovering", "exposed"]


def test_faint_gas_that_hovers_at_the_step_does_not_flicker(model):
    step = np.exp(model.card.signal.channels[0].least_step)
    hovering = [(70 + 30 * n, step ** (0.7 if n % 2 else 1.4)) for n in range(8)]
    assert states(watch(model, shaped(*CLEAN, *hovering)))[2:] == ["exposed"]


def test_a_slow_recovery_has_not_stalled(model):
    readings = shaped(*CLEAN, (65, 3), (100, 3), (130, 1.6), (500, 1), (600, 1))
    assert states(watch(model, readings))[2:] == ["exposed", "recovering", "clean_air"]


def test_a_sensor_that_keeps_a_trace_of_a_strong_puff_is_in_clean_air(model):
    readings = shaped(*CLEAN, (65, 5), (100, 5), (140, 1.08), (900, 1.08))
    assert states(watch(model, readings))[-1] == "clean_air"


def test_clean_air_may_drift_under_a_leak_of_four_hours(model):
    readings = shaped(*CLEAN, (65, 3), (14_400, 3.2), (14_440, 1.16), (15_000, 1.16))
    assert states(watch(model, readings))[-1] == "clean_air"


def test_a_long_leak_that_eases_is_not_drift(model):
    readings = shaped(*CLEAN, (65, 2), (36_000, 2), (36_040, 1.38), (36_500, 1.38))
    assert states(watch(model, readings))[-1] == "exposed"


def steps_of(signal, readings):
    return path_for(signal).feed_block(Block(np.reshape(readings, (len(readings), -1))))


def final_windows(signal, readings):
    return [step for step in steps_of(signal, readings) if isinstance(step, Window) and step.final]


def test_a_puff_on_top_of_much_of_the_last_is_not_trusted(model):
    readings = shaped(*CLEAN, (65, 3), (100, 3), (135, 1.8), (140, 3), (300, 3))
    assert [window.trusted for window in final_windows(model.card.signal, readings)] == [
        True,
        False,
    ]


def test_a_faint_channels_wobble_does_not_split_an_exposure(model):
    pair = replace(model.card.signal, channels=model.card.signal.channels * 2)
    strong = shaped(*CLEAN, (65, 4), (200, 4))
    faint = shaped(*CLEAN, (65, 1.3), (80, 1.3), (90, 1.15), (100, 1.3), (200, 1.3))
    assert len(final_windows(pair, np.c_[strong, faint])) == 1


def test_noise_that_hides_no_onset_is_no_fault_however_quiet_training_was(model):
    quiet = replace(model.card.signal.channels[0], noise=1e-5)
    steps = steps_of(replace(model.card.signal, channels=(quiet,)), shaped(*CLEAN, (300, 1)))
    assert [step.state for step in steps if isinstance(step, State)] == ["warming_up", "clean_air"]


def test_a_few_noisy_seconds_after_a_start_are_no_fault(model):
    readings = shaped(*CLEAN, (300, 1))
    readings[:40] *= np.repeat(np.resize([1, 1, 0.97, 1.03, 0.97], 20), 2)
    assert "fault" not in states(watch(model, readings))


def test_gas_that_wavers_from_the_start_is_no_floating_pin(model):
    wavering = [(20 + 8 * n, 2.3 if n % 2 else 2) for n in range(20)]
    assert "fault" not in states(watch(model, shaped((0, 1), (15, 1), *wavering)))


def test_clean_air_that_was_remembered_a_week_ago_makes_no_leak_of_drift(model):
    monitor = Monitor(model)
    monitor.feed(shaped((0, 0.4), (300, 0.4)))

    def state_after(away_s):
        memory = monitor.memory.after_absence(away_s, model.card.signal.rules)
        return states(Monitor(model, memory).feed(shaped(*CLEAN, (300, 1))))[-1]

    assert (state_after(60), state_after(7 * 86_400)) == ("exposed", "clean_air")


def test_strong_gas_that_goes_at_once_is_no_dead_sensor(model):
    readings = shaped((0, 20), (120, 20), (120.2, 0.7), (400, 0.7))
    assert "fault" not in states(watch(model, readings))
