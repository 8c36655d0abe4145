"""Clean air is a claim. These are the ways in which it could be a false one."""

import math

import numpy as np
import pytest
from support import (
    GASES,
    RATE_HZ,
    conditions,
    edgegas,
    finals,
    gases,
    running,
    spoken,
    states,
    watch,
)

from edgegas import Monitor
from edgegas.events import State
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor, write_data_set, write_recording

CLEAN = 455
SLOW_RISE = ("exposed", "slow_rise")


def counts(seconds, shape):
    """A made-up stream: `shape` takes the times, and gives multiples of clean air."""
    times_s = np.arange(seconds * RATE_HZ) / RATE_HZ
    return CLEAN * shape(times_s) * np.random.default_rng(0).normal(1, 0.002, len(times_s))


def leak(per_minute, up_to=2.0):
    seconds = 120 + round(60 * math.log(up_to) / per_minute)
    return counts(seconds, lambda t: np.exp(per_minute / 60 * np.maximum(t - 120, 0)))


def last_clean_s(events):
    changes = [event for event in events if isinstance(event, State)]
    ends_s = [event.time_s for event in changes[1:]] + [math.inf]
    return max(end_s for e, end_s in zip(changes, ends_s, strict=True) if e.state == "clean_air")


@pytest.mark.parametrize("per_minute", [0.001, 0.005, 0.01])
@pytest.mark.parametrize("direction", ["rising", "falling"])
def test_a_slow_leak_is_a_slow_rise(model, falling, per_minute, direction):
    values = leak(per_minute)
    events = watch(model, values) if direction == "rising" else watch(falling, 1e7 / values)
    assert conditions(events)[-1] == SLOW_RISE
    # A weak training response is a little under three times clean air.
    assert values[round(last_clean_s(events) * RATE_HZ)] < 1.7 * CLEAN
    assert not any(gases(events))


def test_a_fresh_onset_on_a_slow_rise_gets_its_verdict_and_the_rise_stands(model):
    puff = Sensor(seed=1, daily_swing=0).exposure("ethanol", after_s=300)
    events = watch(model, leak(0.005, up_to=1.8), 1.8 * puff)
    assert gases(events) == ["ethanol"]
    assert conditions(events)[-1] == SLOW_RISE


def test_a_slow_rise_ends_when_the_gas_goes_or_the_person_rezeroes(model):
    assert states(watch(model, leak(0.005), counts(120, np.ones_like)))[-1] == "clean_air"
    monitor = Monitor(model)
    monitor.feed(leak(0.005))
    assert states(monitor.rezero() + monitor.feed(2 * counts(600, np.ones_like))) == ["clean_air"]


@pytest.mark.parametrize("stopped_at", [1.4, 1.8])
def test_a_restart_forgets_neither_a_slow_rise_nor_the_start_of_one(trained, stopped_at):
    values = leak(0.008)
    before, after = np.split(values, [np.argmax(values > stopped_at * CLEAN)])
    for part in (before, after):
        with VirtualBoard() as board:
            link = trained.with_name(f"port-{stopped_at}")
            link.unlink(missing_ok=True)
            link.symlink_to(board.port)
            with running(trained, link, "--once") as run:
                board.write(spoken(part))
                board.drain()
                board.unplug()
                assert run.wait() == 0
    assert run.events(state="exposed", reason="slow_rise")
    assert bool(run.events(state="clean_air")) == (stopped_at < 1.5)


@pytest.mark.parametrize("heating_s", [100, 400, 1200])
def test_a_slow_heater_is_not_clean_air_until_it_is_nearly_there(model, heating_s):
    values = counts(7 * heating_s + 120, lambda t: 1 + 3.7 * np.exp(-t / heating_s))
    clean = [e for e in watch(model, values) if isinstance(e, State) and e.state == "clean_air"]
    assert len(clean) == 1
    assert values[round(clean[0].time_s * RATE_HZ)] < 1.2 * CLEAN


@pytest.mark.parametrize("lead_s", [200, 500, 900])
@pytest.mark.parametrize("gas", GASES)
def test_gas_during_a_slow_warm_up_is_found_and_not_misnamed(model, gas, lead_s):
    puff = Sensor(seed=2).exposure(gas, lead_s)
    cold = 1 + 3.7 * np.exp(-np.arange(len(puff)) / RATE_HZ / 400)
    (verdict,) = finals(watch(model, puff + CLEAN * (cold - 1)))
    assert verdict.gas in (gas, None)
    assert verdict.onset_s == pytest.approx(lead_s, abs=8)


@pytest.mark.parametrize(
    "shape",
    [
        lambda t: 1.6 + 0.3 * np.sin(t / 6),
        lambda t: 1 + 0.2 * np.sin(t / 2),
        lambda t: np.random.default_rng(1).uniform(0.6, 1.4, len(t)),
    ],
    ids=["slow hum", "quick hum", "noise"],
)
def test_a_floating_pin_is_a_fault_that_holds_until_it_is_mended(model, shape):
    monitor = Monitor(model)
    floating = monitor.feed(counts(900, shape))
    assert conditions(floating)[-1] == ("fault", "unstable")
    assert states(floating).count("fault") == 1
    assert "clean_air" not in states(floating)
    assert not any(gases(floating))
    assert states(monitor.feed(counts(300, np.ones_like))) == ["clean_air"]


@pytest.mark.parametrize("most", [3, 12, 60])
def test_a_loose_pin_near_zero_is_one_fault(model, most):
    loose = np.repeat(np.random.default_rng(0).integers(0, most, 300), RATE_HZ)
    events = watch(model, counts(30, np.ones_like), loose)
    assert states(events) == ["warming_up", "clean_air", "fault"]


def test_a_contact_that_keeps_breaking_is_one_fault(model):
    values = counts(300, np.ones_like)
    values[(np.arange(len(values)) % 25 < 10) & (np.arange(len(values)) >= 100)] = np.nan
    assert states(watch(model, values))[2:] == ["fault", "warming_up", "fault"]


@pytest.mark.parametrize("name", ["floating-pin", "loose-pin", "slow-leak", "slow-warm-up"])
def test_no_stream_that_was_once_called_clean_air_is(shared, voc6_model, name):
    path = shared / "streams" / f"{name}.csv"
    volts = np.loadtxt(path, delimiter=",", skiprows=1)[:, 1]
    events = watch(voc6_model, volts)
    if name.endswith("pin"):
        assert "clean_air" not in states(events)
        assert states(events)[-1] == "fault"
    elif name == "slow-leak":
        assert volts[round(last_clean_s(events))] < 1.85 * volts[0]
    else:
        (clean,) = (e for e in events if isinstance(e, State) and e.state == "clean_air")
        assert volts[round(clean.time_s)] < 1.1 * volts[-1]


def test_a_real_staircase_of_methane_is_not_clean_air_at_its_top(shared, voc6_model):
    path = shared / "data" / "long-logs" / "methane-staircase.csv"
    times_s, values = np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), max_rows=5500).T
    volts = np.interp(np.arange(times_s[-1]), times_s, values) / 400
    events = watch(voc6_model, volts)
    assert volts[round(last_clean_s(events))] < 1.3 * volts[0] < volts[-1] / 2


def test_a_real_power_on_ramp_is_neither_learned_nor_part_of_a_window(shared, tmp_path):
    path = shared / "data" / "long-logs" / "bme680-power-on.csv"
    ramp = np.loadtxt(path, delimiter=",", skiprows=1, max_rows=200)[:, 1]
    for n in range(12):
        sensor, gas = Sensor(0.5, n), GASES[n % 2]
        puff = np.hstack([sensor.breathe(60), sensor.breathe(120, gas, 0.15), sensor.breathe(120)])
        noisy = ramp * np.random.default_rng(n).normal(1, 0.002, len(ramp))
        write_recording(
            tmp_path / "a" / gas / f"{n}.csv", np.r_[noisy, ramp[-1] * puff[0] / puff], 0.5
        )
        write_recording(tmp_path / "b" / gas / f"{n}.csv", ramp[-1] * puff[0] / puff, 0.5)
        write_recording(tmp_path / "b" / "room" / f"{n}.csv", noisy, 0.5)
    model = tmp_path / "m.onnx"
    edgegas("train", tmp_path / "b", "-o", model, "--folds", 0).failed("No recording of room")
    edgegas("train", tmp_path / "a", "-o", model, "--folds", 0).succeeded()
    events = edgegas("predict", model, tmp_path / "a" / GASES[0] / "0.csv", "--json").objects
    assert [e["onset_s"] for e in events if e.get("final")] == [pytest.approx(460, abs=8)]


def test_an_update_of_signed_readings_still_knows_a_start_in_gas(signed, tmp_path):
    for n in range(9):
        values = Sensor(seed=50 + n).exposure(GASES[n % 3]) - 460
        write_recording(tmp_path / "batch" / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    edgegas("update", signed, tmp_path / "batch", "-o", tmp_path / "new.onnx").succeeded()
    in_gas = Sensor().breathe(400, "ethanol")[-500:] - 460
    assert conditions(watch(tmp_path / "new.onnx", in_gas))[-1] == ("exposed", "onset_missed")


@pytest.mark.parametrize(("gain", "reason"), [(2.2, "onset_missed"), (0.05, "out_of_range")])
def test_a_model_that_is_swapped_in_brings_a_replaced_sensors_clean_air(
    trained, tmp_path, gain, reason
):
    for n in range(9):
        values = gain * Sensor(seed=50 + n).exposure(GASES[n % 3])
        write_recording(tmp_path / "batch" / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    edgegas("update", trained, tmp_path / "batch", "-o", tmp_path / "new.onnx").succeeded()
    monitor, clean = Monitor(trained), counts(100, np.ones_like)
    monitor.feed(clean)
    monitor.interrupt("disconnected")
    assert conditions(monitor.feed(gain * clean))[-1][1] == reason
    monitor.swap(tmp_path / "new.onnx")
    assert states(monitor.feed(gain * clean))[-1:] == ["clean_air"]


def test_a_model_that_is_swapped_in_does_not_clear_a_leak(trained, tmp_path):
    write_data_set(tmp_path / "batch", GASES, 3, seed=4)
    edgegas("update", trained, tmp_path / "batch", "-o", tmp_path / "new.onnx").succeeded()
    monitor, sensor = Monitor(trained), Sensor(seed=3)
    monitor.feed(np.hstack([sensor.breathe(100), sensor.breathe(200, "methane", 0.1)]))
    monitor.swap(tmp_path / "new.onnx")
    assert "clean_air" not in states(monitor.feed(sensor.breathe(600, "methane", 0.1)))


def test_a_gap_does_not_undo_a_rezero(model):
    monitor, low = Monitor(model), counts(100, np.ones_like) / 20
    assert conditions(monitor.feed(low))[-1] == ("fault", "out_of_range")
    monitor.rezero()
    assert states(monitor.feed(np.hstack([low, np.full(20, np.nan), low])))[-1] == "clean_air"


@pytest.mark.parametrize("first", [0, 40, 100, 140])
def test_a_heater_cycle_is_a_fault_until_it_stops(shared, voc6_model, first):
    volts = np.loadtxt(shared / "streams/heater-cycle-in-air.csv", delimiter=",", skiprows=1)[:, 1]
    monitor = Monitor(voc6_model)
    events = monitor.feed(volts[first:])
    assert conditions(events)[-1] == ("fault", "heater_cycle")
    assert [event for event in events if isinstance(event, State)][-1].time_s < 5 * 150
    assert not any(gases(events))
    air = volts[-1] + np.random.default_rng(0).normal(0, 0.001, 600)
    assert states(monitor.feed(air))[-1] == "clean_air"
