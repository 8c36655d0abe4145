"""A model of smells that stay says "clean air" only when it is."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jars import LEVELS, sittings, steady
from support import ROOT, conditions, edgegas, gases, states

from edgegas import Monitor
from edgegas.events import Rezero, State
from edgegas.live import saved
from edgegas.model.inference import Model
from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions

OLD = ROOT / "tests" / "format-2" / "steady.onnx"
HOUR = 3600
CLEAN, SLOW_RISE = ("clean_air", None), ("exposed", "slow_rise")


def ramp(to, seconds, seed=30):
    return steady(np.outer(np.linspace(0, 1, seconds), to), seconds, seed)


def clean_until_s(events):
    changes = [event for event in events if isinstance(event, State)]
    return changes[max(n for n, s in enumerate(changes) if s.state == "clean_air") + 1].time_s


@pytest.mark.parametrize("reconnects", [False, True])
@pytest.mark.parametrize("air_s", [10, 20, 40])
def test_gas_soon_after_a_start_ends_clean_air_at_once_and_is_named(jars, air_s, reconnects):
    monitor, air = Monitor(jars), steady(LEVELS["air"], 200, 30)
    if reconnects:
        monitor.feed(air)
        monitor.interrupt("disconnected")
    assert conditions(monitor.feed(air[:air_s]))[-1] == CLEAN
    coffee = steady(LEVELS["coffee"], 40, 30)
    assert states(monitor.feed(coffee[:10])) == ["exposed"]
    assert gases(monitor.feed(coffee[10:]))[-1] == "coffee"


def test_a_change_of_model_in_the_first_minute_keeps_no_stale_all_clear(jars):
    monitor = Monitor(jars)
    monitor.feed(steady(LEVELS["air"], 20, 30))
    monitor.swap(jars)
    assert states(monitor.feed(steady(LEVELS["coffee"], 10, 30))) == ["exposed"]


def test_an_old_model_too_ends_clean_air_for_gas_soon_after_a_start():
    events = Monitor(OLD).feed(np.vstack([steady(LEVELS["air"], 40), steady(LEVELS["tea"], 40)]))
    assert states(events) == ["warming_up", "clean_air", "exposed"]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """A model whose clean air differed so much by day that half a smell is still likely as that."""
    folder = tmp_path_factory.mktemp("wide")
    for day, shift in enumerate([0, 0.4, 0.8, 1.2]):
        levels = {"air": [shift] * 3, "coffee": [4 + shift] * 3, "tea": [3, 6, 5]}
        for path in sittings(folder / "one", 1, day, levels=levels).glob("*/day-0"):
            (folder / "data" / path.parent.name).mkdir(parents=True, exist_ok=True)
            path.rename(folder / "data" / path.parent.name / str(day))
    options = ["-o", folder / "m.onnx", "--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", folder / "data", *options).succeeded()
    return Model.load(folder / "m.onnx")


def test_a_slow_rise_ends_clean_air_before_the_level_doubles_and_outlasts_a_restart(wide, tmp_path):
    monitor, crept = Monitor(wide), steady([0.9] * 3, 100, 30)
    events = monitor.feed(ramp([0.9] * 3, 3 * HOUR))
    assert conditions(events)[-1] == SLOW_RISE
    assert 0.9 * clean_until_s(events) / (3 * HOUR) < np.log(2.02)
    assert conditions(Monitor(wide).feed(crept))[-1] == CLEAN, "so only its past shows it"

    saved.save(tmp_path / "state", saved.Saved(model_digest=wide.digest, memory=monitor.memory))
    later = Monitor(wide, saved.load(tmp_path / "state", wide).memory_for(wide, 100 * HOUR))
    events = later.feed(crept) + later.swap(wide) + later.feed(crept)
    assert conditions(events)[1:] == [SLOW_RISE]
    assert conditions(later.feed(steady([0.3] * 3, 100, 30)))[-1] == CLEAN


def test_a_rezero_ends_a_slow_rise(wide):
    monitor = Monitor(wide)
    monitor.feed(ramp([0.9] * 3, 3 * HOUR))
    assert conditions(monitor.rezero() + monitor.feed(steady([0.9] * 3, 100, 30))) == [CLEAN]


def test_a_slow_rise_from_rezeroed_air_outlasts_a_model_with_other_clean_air(wide):
    monitor = Monitor(wide)
    monitor.feed(steady([-2] * 3, 200, 30))
    monitor.rezero()
    assert conditions(monitor.feed(ramp([0.75] * 3, 3 * HOUR) / np.exp(2)))[-1] == SLOW_RISE
    day = monitor.memory.last_day
    earlier = replace(day, trained_air={name: 1.01 * air for name, air in day.trained_air.items()})
    later = Monitor(wide, replace(monitor.memory, last_day=earlier))
    assert conditions(later.feed(steady([-1.25] * 3, 100, 30)))[-1] == SLOW_RISE


def test_a_daily_swing_is_no_slow_rise(wide):
    swing = 0.5 + 0.1 * np.sin(np.arange(6 * HOUR) / HOUR * 2)[:, None]
    assert conditions(Monitor(wide).feed(steady(swing, len(swing), 30)))[1:] == [CLEAN]


def test_real_air_that_turns_into_acetone_is_clean_only_until_it_halves(shared, tmp_path):
    data, model = shared / "data" / "solvent-scans", tmp_path / "m.onnx"
    options = ["--time-column", 1, "--time-unit", "ms", "--column", 5, "--step-column", 6]
    edgegas("train", data, "-o", model, "--clean-label", "ambient", "--folds", 0, *options)
    reading = ReadOptions(("5",), time_column="1", time_unit="ms", step_column="6")
    air, acetone = (
        read_file(data / name, reading).values[-30]
        for name in ("ambient/2024-11-22/2.log", "acetone/2024-11-15/1.log")
    )
    scans = air * (acetone / air) ** np.linspace(0, 1, 1000)[:, None]
    monitor = Monitor(model)
    events = monitor.feed(scans)
    last = round(clean_until_s(events) * monitor.model.card.signal.rate_hz)
    assert np.median(air / scans[last]) < 2.02
    assert not any(gases(events))


@pytest.fixture(scope="module")
def models(jars, tmp_path_factory):
    """A model, its update from a day of shifted readings, and one of format 2."""
    folder = tmp_path_factory.mktemp("models")
    batch = sittings(folder / "batch", 1, seed=70, shift=-0.2)
    edgegas("update", jars, batch, "-o", folder / "m.onnx", "--force").succeeded()
    return [Model.load(path) for path in (jars, folder / "m.onnx", OLD)]


ACTIONS = st.one_of(
    st.tuples(st.sampled_from(list(LEVELS)), st.integers(1, 150)),
    st.tuples(st.sampled_from(["gap", "restart", "rezero", "undo", "swap"]), st.integers(0, 2)),
)


@settings(max_examples=300)
@given(st.integers(0, 2), st.lists(ACTIONS, max_size=25))
def test_whatever_happens_a_settled_gas_is_never_clean_air(models, first, actions):
    monitor, state, is_excused = Monitor(models[first]), None, False
    smell, has_lasted, is_named = "air", 0, False
    for action, number in actions:
        if action in LEVELS:
            has_lasted = number + has_lasted * (action == smell)
            smell, events = action, monitor.feed(steady(LEVELS[action], number, 30))
        elif action == "restart":
            monitor, state, events = Monitor(monitor.model, replace(monitor.memory)), None, []
        else:
            events = {
                "gap": lambda m=monitor: m.interrupt("disconnected"),
                "rezero": monitor.rezero,
                "undo": monitor.undo_rezero,
                "swap": lambda m=monitor, n=number: m.swap(models[n]),
            }[action]()
        if action == "rezero" and Rezero(events[0].time_s, done=True) in events and smell != "air":
            assert not is_named
            is_excused = True
        state = (states(events) or [state])[-1]
        is_named = state == "exposed" and bool((gases(events) or [is_named])[-1])
        if smell != "air" and has_lasted > 2 * monitor.model.card.signal.window and not is_excused:
            assert state != "clean_air"


def test_a_board_that_returns_with_bad_readings_is_no_longer_called_disconnected(jars):
    monitor = Monitor(jars)
    monitor.feed(steady(LEVELS["air"], 100))
    monitor.interrupt("disconnected")
    assert conditions(monitor.feed(np.full((60, 3), np.nan))) == [("fault", "gap")]
