"""The path from samples to events, on a simulated sensor."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import GASES, RATE_HZ, finals, gases, states, watch

from edgegas import EdgegasError, Monitor
from edgegas.events import ModelSwapped, State, Verdict
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.signal.ticks import Pace
from edgegas.simulation.sensor import Sensor


@pytest.mark.parametrize("gas", GASES)
def test_an_exposure_gets_early_answers_and_one_final_verdict(model, gas):
    events = watch(model, Sensor(seed=90).exposure(gas, after_s=400))
    verdicts = [event for event in events if isinstance(event, Verdict)]
    assert states(events) == ["warming_up", "clean_air", "exposed", "recovering", "clean_air"]
    assert gases(events) == [gas]
    assert 15 <= verdicts[0].onset_s < 18
    assert verdicts[0].time_s - 15 < (verdicts[-1].time_s - 15) / 3
    assert sum(verdicts[-1].probabilities.values()) == pytest.approx(1, abs=1e-4)
    with pytest.raises(FrozenInstanceError):
        verdicts[0].gas = "other"


@given(st.lists(st.integers(0, 1400), max_size=25), st.booleans())
def test_chunking_makes_no_difference(model, cuts, timed):
    sensor, random = Sensor(seed=91), np.random.default_rng(0)
    values = np.hstack([sensor.exposure("ethanol", after_s=80), sensor.exposure("acetone")])
    values[[30, 31, 200, *range(600, 620)]] = np.nan
    times = 1e6 + np.cumsum(random.uniform(0.1, 0.3, len(values))) if timed else None
    whole, chunked = Monitor(model), Monitor(model)
    expected = whole.feed(values, times) + whole.finish()
    parts = np.split(np.arange(len(values)), sorted(cuts))
    events = [
        e for part in parts for e in chunked.feed(values[part], times[part] if timed else None)
    ]
    assert events + chunked.finish() == expected
    assert len(finals(expected)) == 2


def test_neither_the_baseline_nor_the_onsets_time_nor_the_length_reaches_the_model(model):
    values = Sensor(seed=92).exposure("methane")
    plain = finals(watch(model, values))[0]
    moved = finals(watch(model, *[values[:50] * 0.7] * 4, values * 0.7, values[-50:] * 0.7))[0]
    assert moved.probabilities == pytest.approx(plain.probabilities, abs=0.01)


def test_a_lasting_step_away_from_gas_becomes_the_baseline(model):
    sensor = Sensor(seed=95)
    events = watch(model, sensor.breathe(60), 0.7 * sensor.exposure("acetone", lead_s=120))
    assert gases(events) == ["acetone"]


def test_a_person_can_rezero(model):
    sensor, monitor = Sensor(seed=96), Monitor(model)
    monitor.feed(np.hstack([sensor.breathe(60), 1.3 * sensor.breathe(200)]))
    assert states(monitor.rezero()) == ["clean_air"]
    assert gases(monitor.feed(1.3 * sensor.exposure("ethanol"))) == ["ethanol"]


@pytest.mark.parametrize("pause_s", [5, 20, 60, 200])
@pytest.mark.parametrize("second", ["acetone", "methane"])
def test_an_exposure_close_after_another_gets_the_right_gas_or_none(model, pause_s, second):
    sensor = Sensor(seed=97)
    first = [sensor.breathe(20), sensor.breathe(40, "ethanol"), sensor.breathe(pause_s)]
    verdicts = finals(watch(model, *first, sensor.breathe(40, second, 1.5), sensor.breathe(100)))
    assert verdicts[0].gas in ("ethanol", None)
    assert all(verdict.gas in (second, None) for verdict in verdicts[1:])
    assert pause_s < 60 or verdicts[1].gas == second


@pytest.mark.parametrize("seed", range(3))
def test_shapes_that_are_no_trained_gas_get_no_gas(model, seed):
    clean = Sensor(seed=seed).breathe(100)
    strangers = [
        Sensor(seed=seed).exposure("ammonia"),
        np.hstack([clean[:100], 2 * clean[100:]]),
        np.hstack([clean[:100], clean[100:] * np.random.default_rng(seed).uniform(1, 4, 400)]),
        np.hstack([clean[:100], clean[100:] * np.linspace(1, 4, 400)]),
    ]
    assert [finals(watch(model, values))[0].reason for values in strangers] == ["unfamiliar"] * 4


@pytest.mark.parametrize(
    ("reading", "reason"),
    [(450, "stuck"), (4095, "railed"), (0, "railed"), (np.nan, "gap"), (np.inf, "gap")],
)
def test_a_dead_sensor_is_a_fault_and_never_a_gas(model, reading, reason):
    sensor = Sensor(seed=99, daily_swing=0)
    events = watch(model, sensor.breathe(30), np.full(1000, reading), sensor.breathe(200))
    assert [e.reason for e in events if isinstance(e, State) and e.state == "fault"] == [reason]
    assert not any(event.gas for event in events if isinstance(event, Verdict))
    assert states(events)[-1] == "clean_air"


def test_no_window_spans_a_gap(model):
    values = Sensor(seed=100).exposure("ethanol")
    times = np.arange(len(values)) / RATE_HZ
    times[200:] += 10
    monitor = Monitor(model)
    events = monitor.feed(values, times) + monitor.finish()
    assert [verdict.time_s for verdict in finals(events)] == [39.8]
    assert "fault" in states(events)


@pytest.mark.parametrize("same_process", [True, False])
def test_a_restart_in_gas_is_not_clean_air_and_names_nothing_when_it_clears(model, same_process):
    sensor, monitor = Sensor(seed=101), Monitor(model)
    monitor.feed(np.hstack([sensor.breathe(30), sensor.breathe(300, "methane", 0.4)]))
    monitor.interrupt("disconnected")
    monitor = monitor if same_process else Monitor(model, monitor.memory)
    during = monitor.feed(sensor.breathe(600, "methane", 0.4))
    after = monitor.feed(sensor.breathe(600))
    assert states(during) == ["warming_up", "exposed"]
    assert (states(after)[-1], gases(during + after)) == ("clean_air", [])
    assert gases(monitor.feed(sensor.exposure("acetone"))) == ["acetone"]


def test_a_faster_stream_is_converted_and_a_slower_one_refused(model):
    values = Sensor(rate_hz=23, seed=102).exposure("acetone")
    assert gases(Monitor(model).feed(values, np.arange(len(values)) / 23)) == ["acetone"]
    with pytest.raises(EdgegasError, match="come at 1 Hz, and the model needs 5 Hz"):
        Monitor(model).feed(values[::23], np.arange(len(values[::23])))


def test_a_swap_waits_for_the_open_exposure_and_keeps_the_baseline(model, updated):
    values, monitor = Sensor(seed=103).exposure("ethanol", after_s=300), Monitor(model)
    events = monitor.feed(values[:150]) + monitor.swap(updated) + monitor.feed(values[150:])
    (swap,) = (event for event in events if isinstance(event, ModelSwapped))
    assert [event for event in events if event is not swap] == watch(model, values)
    assert (swap.time_s, swap.batches) == (finals(events)[0].time_s, 2)


@pytest.mark.parametrize(("low", "reason"), [(1, "out_of_range"), (4093, "railed")])
def test_a_dead_sensor_with_a_little_noise_is_a_fault_too(model, low, reason):
    sensor, dead = Sensor(seed=105), np.random.default_rng(0).integers(low, low + 3, 3000)
    events = watch(model, sensor.breathe(100), dead, sensor.breathe(200))
    assert [e.reason for e in events if isinstance(e, State) and e.state == "fault"] == [reason]
    assert states(events)[-1] == "clean_air"
    assert states(watch(model, dead))[-1] == "fault"


def test_a_gap_turns_neither_a_weak_leak_into_clean_air_nor_clean_air_into_gas(model):
    sensor, gap = Sensor(seed=106), np.full(10, np.nan)
    leak = [
        sensor.breathe(30),
        sensor.breathe(300, "acetone", 0.05),
        gap,
        sensor.breathe(300, "acetone", 0.05),
    ]
    assert states(watch(model, *leak))[-1] == "exposed"
    clean = Sensor(seed=106).breathe(200)
    assert states(watch(model, clean, clean[:30] / 2, gap, clean))[-1] == "clean_air"


def test_a_rise_just_after_a_start_in_gas_does_not_make_that_gas_the_baseline(model):
    sensor = Sensor(seed=107)
    sensor.breathe(20, "ethanol", 0.3)
    stretches = [
        sensor.breathe(*step)
        for step in ((15, "ethanol", 0.3), (30, "ethanol", 2.5), (600, "ethanol", 0.21))
    ]
    assert "clean_air" not in states(watch(model, *stretches))


def test_a_board_that_comes_back_too_slow_is_refused_every_time(model):
    monitor, clean = Monitor(model), Sensor().breathe(20)
    monitor.feed(clean, np.arange(100) / RATE_HZ)
    monitor.interrupt("disconnected")
    for start_s in (100, 200):
        with pytest.raises(EdgegasError, match="1 Hz"):
            monitor.feed(clean, start_s + np.arange(100))


def test_gas_that_was_there_from_the_start_is_seen_again_if_it_comes_straight_back(model):
    sensor = Sensor(seed=109)
    sensor.breathe(300, "ethanol")
    events = watch(
        model,
        sensor.breathe(100, "ethanol"),
        sensor.breathe(45),
        sensor.breathe(300, "ethanol", 0.9),
    )
    assert states(events)[-2:] == ["clean_air", "exposed"]


def test_a_model_goes_by_the_rules_that_it_stores(trained):
    file = ModelFile.read(trained)
    card, store = file.contents(with_store=True)
    deaf = replace(card.signal, rules=replace(card.signal.rules, recovering_below=0))
    other = Model.from_bytes(file.with_card(replace(card, signal=deaf), store))
    exposure = Sensor(seed=1).exposure("ethanol")
    assert "recovering" in states(watch(trained, exposure))
    assert "recovering" not in states(watch(other, exposure))


def test_a_fast_board_costs_no_more_ticks(model):
    slow, fast = (Pace.of(replace(model.card.signal, rate_hz=hz)) for hz in (10, 100))
    assert slow.lasting == fast.lasting
