"""A re-zero is refused, seen and undone, and works in any order with teaching and updating."""

import shutil
import signal
from dataclasses import replace
from datetime import datetime

import pytest
from device import Device
from jars import BRIEF, LEVELS, as_lines, sittings, steady
from support import EDGEGAS, Terminal, conditions, edgegas, eventually, gases

from edgegas import Monitor
from edgegas.events import Rezero
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor

CLEAN = ("clean_air", None)
SHIFT = -0.8
"""Air that is less far on the clean side of training's needs no re-zero."""
COCOA = {"cocoa": [0.3, 0.3, 1.1]}


def answer(events):
    (found,) = (event for event in events if isinstance(event, Rezero))
    assert found.done == (found.reason is None)
    return found.reason or "done"


def smell(label, shift=SHIFT, seconds=200):
    return steady((LEVELS | COCOA)[label], seconds, 70, shift)


def calls(monitor, label, shift=SHIFT):
    """What it ends by calling the smell."""
    monitor.interrupt("disconnected")
    events = monitor.feed(smell(label, shift))
    return "air" if conditions(events)[-1] == CLEAN else gases(events)[-1]


@pytest.fixture
def zeroed(jars):
    monitor = Monitor(jars)
    monitor.feed(smell("air"))
    assert answer(monitor.rezero()) == "done"
    return monitor


def test_with_no_settled_readings_it_is_refused_and_not_queued(jars):
    monitor = Monitor(jars)
    assert answer(monitor.rezero(force=True)) == "not_settled"
    assert calls(monitor, "coffee", 0) == "coffee"
    monitor.feed(smell("air", 0, seconds=25))
    assert answer(monitor.rezero(force=True)) == "not_settled", "it has only just changed"
    monitor.feed(smell("air", 0))
    monitor.feed(smell("tea", 0, seconds=5))
    assert answer(monitor.rezero()) == "not_settled", "no window has seen that gas yet"
    monitor.feed(smell("air", 0))
    monitor.interrupt("disconnected")
    assert answer(monitor.rezero()) == "not_settled"
    assert monitor.zeroing is None


def test_in_a_named_gas_it_must_be_forced_and_an_undo_brings_back_the_one_before(zeroed):
    assert calls(zeroed, "coffee") == "coffee"
    assert answer(zeroed.rezero()) == "gas_named"
    assert answer(zeroed.rezero(force=True)) == "done"
    assert conditions(zeroed.feed(smell("coffee"))) == [CLEAN]
    events = zeroed.undo_rezero()
    assert (answer(events), conditions(events)) == ("done", [("warming_up", "settling")])
    assert [calls(zeroed, label) for label in LEVELS] == list(LEVELS)
    assert answer(zeroed.undo_rezero()) == "done"
    assert answer(zeroed.undo_rezero()) == "none_in_force"
    assert calls(zeroed, "air", 0) == "air"


def test_one_odd_window_does_not_let_it_through_in_a_named_gas(jars):
    monitor, odd = Monitor(jars), smell("coffee", 0, seconds=10)
    odd[::2] *= 1.06
    odd[1::2] /= 1.06
    assert gases(monitor.feed(smell("coffee", 0)) + monitor.feed(odd))[-2:] == ["coffee", None]
    assert answer(monitor.rezero()) == "gas_named"


def test_a_model_with_no_clean_label_says_so(continuous):
    assert answer(Monitor(continuous).rezero()) == "no_clean_label"


def test_a_model_of_puffs_refuses_and_undoes_alike(model):
    sensor, monitor = Sensor(seed=80), Monitor(model)
    assert answer(monitor.rezero()) == "not_settled"
    monitor.feed(sensor.breathe(60))
    monitor.feed(sensor.breathe(10, "ethanol"))
    assert answer(monitor.rezero(force=True)) == "not_settled"
    assert gases(monitor.feed(sensor.breathe(600, "ethanol"))) == ["ethanol"]
    assert answer(monitor.rezero()) == "gas_named"
    assert conditions(monitor.rezero(force=True)) == [CLEAN]
    events = monitor.undo_rezero() + monitor.feed(sensor.breathe(60, "ethanol"))
    assert conditions(events) == [("warming_up", "settling"), ("exposed", "onset_missed")]


def test_one_for_puffs_outlasts_a_week_without_power(model):
    air, monitor = Sensor(seed=81).breathe(120) * 2.5, Monitor(model)
    monitor.feed(air)
    monitor.rezero()
    later = Monitor(model, monitor.memory.after_absence(7 * 86_400, model.card.signal.rules))
    assert conditions(later.feed(air))[-1] == CLEAN


@pytest.mark.parametrize("batch_shift", [0, SHIFT], ids=["older recordings", "today's"])
def test_it_outlasts_an_update_and_a_restore(zeroed, jars, tmp_path, batch_shift):
    batch = sittings(tmp_path / "batch", 1, seed=70, shift=batch_shift)
    for sitting in batch.glob("*/day-0") if batch_shift == 0 else ():
        sitting.rename(sitting.with_name("2026-03-01"))
    edgegas("update", jars, batch, "-o", tmp_path / "m.onnx").succeeded()
    for model in (tmp_path / "m.onnx", jars):
        zeroed.swap(model)
        assert [calls(zeroed, label) for label in LEVELS] == list(LEVELS)


def test_it_gives_way_to_a_batch_from_after_more_drift(zeroed, jars, tmp_path):
    batch = sittings(tmp_path / "batch", 1, seed=70, shift=1.5 * SHIFT)
    edgegas("update", jars, batch, "-o", tmp_path / "m.onnx", "--force").succeeded()
    zeroed.swap(tmp_path / "m.onnx")
    assert zeroed.zeroing is None
    assert [calls(zeroed, label, 1.5 * SHIFT) for label in LEVELS] == list(LEVELS)


@pytest.mark.parametrize(("day", "holds"), [("2026-03-01", True), ("2026-03-09", False)])
def test_where_both_have_dates_the_newer_clean_air_wins(zeroed, tmp_path, day, holds):
    data, jars = sittings(tmp_path / "data", 1), tmp_path / "jars.onnx"
    for sitting in data.glob("*/day-0"):
        sitting.rename(sitting.with_name("2026-02-01"))
    edgegas("train", data, "-o", jars, "--clean-label", "air", "--folds", 0).succeeded()
    batch = sittings(tmp_path / "batch", 1, seed=70, labels=["air"])
    (batch / "air" / "day-0").rename(batch / "air" / day)
    edgegas("update", jars, batch, "-o", tmp_path / "m.onnx").succeeded()
    dated = replace(zeroed.zeroing, utc_s=datetime(2026, 3, 5).timestamp(), after_utc_s=0)
    monitor = Monitor(tmp_path / "m.onnx", replace(zeroed.memory, zeroing=dated))
    assert calls(monitor, "air", SHIFT if holds else 0) == "air"
    monitor.feed(smell("air", 1.5 * SHIFT))
    monitor.rezero(utc_s=1.0)  # a Pi that has lost the time
    assert calls(monitor, "air", 1.5 * SHIFT) == "air"


def shows(device, label, title, shift=SHIFT):
    device.stay(smell(label, shift))
    eventually(lambda: device.view()["headline"]["title"].partition(";")[0] == title)


def test_a_signal_never_forces_it_and_update_learns_a_new_smell_by_it(small_jars, tmp_path):
    model = shutil.copy(small_jars, tmp_path / "m.onnx")
    with Device(model) as device:
        shows(device, "coffee", "coffee", shift=0)
        for count in (1, 2):
            device.run.process.send_signal(signal.SIGUSR1)
            device.run.expect(count, event="rezero", done=False, reason="gas_named")
        shows(device, "air", "Not recognised")
        device.run.process.send_signal(signal.SIGUSR1)
        device.run.expect(event="rezero", done=True)
        device.stop()

        batch = sittings(tmp_path / "batch", 2, seed=70, shift=SHIFT, levels=COCOA, frames=BRIEF)
        edgegas(
            "update", model, sittings(tmp_path / "first", 1, 70, SHIFT, ["tea"], frames=BRIEF)
        ).succeeded()
        assert "the re-zero that is in force" in edgegas("update", model, batch).succeeded().err
        device.start()
        device.run.expect_note(f"Re-zeroed on {datetime.now():%Y-%m-}")
        for label, title in {"air": "Clean air", "cocoa": "cocoa", "tea": "tea"}.items():
            shows(device, label, title)


@pytest.mark.parametrize("teaches_first", [False, True])
def test_a_smell_that_is_taught_on_the_page_is_named_together_with_air(
    small_jars, tmp_path, teaches_first
):
    def rezero():
        shows(device, "air", "Not recognised")
        eventually(lambda: device.call("rezero")["done"])
        shows(device, "air", "Clean air")

    def teach():
        shows(device, "cocoa", "Not recognised")
        device.call("start", label="cocoa")
        device.stay(smell("cocoa"))
        device.run.expect(event="verdict", time_s=device.samples - 1)
        eventually(lambda: device.call("stop") is None)

    with Device(shutil.copy(small_jars, tmp_path / "m.onnx")) as device:
        if teaches_first:
            teach()
        rezero()
        if not teaches_first:
            teach()
        assert device.learn()["kind"] == "learned"
        for label, title in {"air": "Clean air", "cocoa": "cocoa", "tea": "tea"}.items():
            shows(device, label, title)


def record(device, label, shift=SHIFT):
    device.stay(smell(label, shift))
    device.call("start", label=label)
    device.stay(smell(label, shift))
    eventually(lambda: device.view()["time_s"] == device.samples - 1)
    eventually(lambda: device.call("stop") is None)


def test_what_was_recorded_under_a_mistaken_rezero_is_learned_as_it_read(jars, tmp_path):
    with Device(shutil.copy(jars, tmp_path / "m.onnx")) as device:
        shows(device, "air", "Clean air", shift=0)
        shows(device, "cocoa", "Not recognised", shift=0)
        eventually(lambda: device.view()["next_rezero"])
        assert device.view()["next_rezero"] == {"size": pytest.approx(2, abs=0.2), "is_large": True}
        assert device.call("rezero")["done"]
        record(device, "cocoa", shift=0)
        assert not device.view()["doubts_zeroing"]
        device.stay(smell("air", 0))
        eventually(lambda: device.view()["doubts_zeroing"])
        assert device.call("undo-rezero")["done"]
        eventually(lambda: not any(card["air"] for card in device.contents()["recordings"]))
        assert device.learn()["kind"] == "learned"
        for label, title in {"air": "Clean air", "cocoa": "cocoa"}.items():
            shows(device, label, title, shift=0)


def test_the_page_says_when_a_model_ends_a_rezero(jars, tmp_path):
    with Device(shutil.copy(jars, tmp_path / "m.onnx")) as device:
        shows(device, "air", "Not recognised")
        eventually(lambda: device.call("rezero")["done"])
        record(device, "air", SHIFT / 2)
        assert device.learn()["kind"] == "learned"
        shows(device, "tea", "tea", SHIFT / 2)
        device.run.expect_note("The re-zero has ended")
        view = device.view()
        assert (view["zeroing"], "has ended" in view["ended_zeroing"]) == (None, True)


def test_the_live_view_asks_a_second_question_and_shows_the_rezero(jars, tmp_path):
    def press_in_coffee(key, expected):
        nonlocal sent
        board.write(as_lines(smell("coffee", 0), sent).encode())
        board.drain()
        sent += 200
        terminal.press(key)
        terminal.expect(expected)

    sent = 0
    with VirtualBoard() as board:
        command = [
            "env",
            f"STATE_DIRECTORY={tmp_path}",
            *EDGEGAS,
            "run",
            jars,
            "--port",
            board.port,
        ]
        with Terminal(tmp_path, *command) as terminal:
            press_in_coffee("y", "exposed   coffee")
            press_in_coffee("z", "Then press y")
            assert "u undo" not in terminal.screen
            press_in_coffee("y", "u undo")
            press_in_coffee("u", "The re-zero is undone")
