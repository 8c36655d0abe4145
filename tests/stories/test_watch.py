"""Is anything unusual? The room is real, and the events in it are arithmetic or simulated."""

import numpy as np
import pytest
from jars import LEVELS, sittings, steady, write
from support import conditions, edgegas, finals, states

from edgegas import Monitor
from edgegas.live.outputs import home_assistant
from edgegas.live.status import Status
from edgegas.model.inference import Model

HOUR_S, DAY_S = 3600, 86_400
AIR, COFFEE = np.array(LEVELS["air"]), np.array(LEVELS["coffee"])
STRANGER = np.array([0.1, 0.4, 1.8])


@pytest.fixture(scope="module")
def room(shared, tmp_path_factory):
    """A model of its first four days, and the times and readings of the other ten."""
    (log,) = (shared / "data" / "rooms").rglob("*.csv")
    header, *rows = log.read_text().splitlines()
    times_s, ohms = np.loadtxt(rows, delimiter=",", usecols=(0, 1)).T
    count, folder = np.sum(times_s < 4 * DAY_S), tmp_path_factory.mktemp("room")
    (folder / "room").mkdir()
    (folder / "room/a.csv").write_text("\n".join([header, *rows[:count]]))
    model, report = folder / "m.onnx", folder / "report.html"
    said = edgegas("train", folder, "--clean-label", "room", "-o", model, "--report", report)
    assert "alarms a day" in said.succeeded().out
    assert "alarms a day" in report.read_text()
    return Model.load(model), times_s[count:] - times_s[count], ohms[count:]


def alarms(events):
    return [event for event in events if getattr(event, "state", None) == "exposed"]


def test_a_real_room_seldom_raises_an_alarm_and_a_halving_does(room):
    model, times_s, ohms = room
    assert len(alarms(Monitor(model).feed(ohms, times_s))) <= 5
    starts_s = np.arange(6 * HOUR_S, times_s[-1] - DAY_S, 11 * HOUR_S)
    is_halved = ((times_s[:, None] - starts_s) // 1800 == 0).any(axis=1)
    raised = alarms(Monitor(model).feed(np.where(is_halved, ohms / 2, ohms), times_s))
    delays_s = np.subtract.outer([alarm.time_s for alarm in raised], starts_s)
    assert ((delays_s >= 0) & (delays_s <= 1200)).any(axis=0).mean() >= 0.9
    assert {alarm.reason for alarm in raised} == {"unusual"}


def test_a_resistance_that_doubles_is_no_alarm(room):
    model, times_s, ohms = room
    cleaner = np.where(times_s > 6 * HOUR_S, 2 * ohms, ohms)
    assert not alarms(Monitor(model).feed(cleaner[:300], times_s[:300]))


def test_the_end_of_an_airing_is_no_alarm_that_lasts(room):
    model, times_s, ohms = room
    is_aired = (times_s > 6 * HOUR_S) & (times_s < 8 * HOUR_S)
    events = Monitor(model).feed(np.where(is_aired, 3 * ohms, ohms), times_s)
    last = [event for event in events if event.event == "state" and event.time_s < DAY_S][-1]
    assert last.state == "clean_air"


def test_a_hole_in_the_log_is_not_watched_time(tmp_path):
    log = write(tmp_path / "air/a.csv", steady(AIR, HOUR_S))
    later = write(tmp_path / "later.txt", steady(AIR, HOUR_S), first_s=6 * DAY_S)
    log.write_text(log.read_text() + later.read_text().partition("\n")[2])
    later.unlink()
    said = edgegas("train", tmp_path, "-o", tmp_path / "m.onnx", "--clean-label", "air")
    assert "learned 2.0 hours" in said.succeeded().out


def test_a_slow_leak_stays_an_alarm_for_a_week_and_through_a_restart(room):
    model, times_s, ohms = room
    leaking = ohms / 5 ** np.clip((times_s - DAY_S) / (6 * HOUR_S), 0, 1)
    monitor = Monitor(model)
    *_, last = [event for event in monitor.feed(leaking, times_s) if event.event == "state"]
    assert (last.state, last.reason) == ("exposed", "slow_rise")
    restarted = Monitor(model, monitor.memory.after_absence(DAY_S, model.card.signal.rules))
    assert "clean_air" not in states(restarted.feed(leaking[-50:], times_s[-50:]))


def test_a_real_home_tells_later_bananas_and_wine_from_its_background(shared, tmp_path):
    for day in (shared / "data" / "home").glob("*/*/"):
        is_later = day.name > "2015-08-12"
        link = tmp_path / ("later" if is_later else "earlier") / day.parent.name / day.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(day)
    options = ["--labels", "background", "--clean-label", "background"]
    edgegas("train", tmp_path / "earlier", "-o", tmp_path / "m.onnx", *options).succeeded()
    (score,) = edgegas("evaluate", tmp_path / "m.onnx", tmp_path / "later", "--json").objects
    raised = {words.split()[5]: int(words.split()[0]) for words in score["asides"]}
    assert raised["background"] <= 2  # of 11
    assert raised["banana"] + raised["wine"] >= 16  # of 18


@pytest.fixture(scope="module")
def watch_with_names(tmp_path_factory):
    folder = sittings(tmp_path_factory.mktemp("watch"), 2, labels=["air", "coffee"])
    options = ["--clean-label", "air", "--watch", "--folds", 0]
    edgegas("train", folder, "-o", folder / "m.onnx", *options).succeeded()
    return folder / "m.onnx"


def smelled(model, *levels, monitor=None):
    frames = np.vstack([steady(each, 300, seed) for seed, each in enumerate(levels)])
    return (monitor or Monitor(model)).feed(frames)


def test_a_watch_names_what_it_knows_and_raises_an_alarm_for_the_rest(watch_with_names):
    assert finals(smelled(watch_with_names, AIR, COFFEE))[-1].gas == "coffee"
    events = smelled(watch_with_names, AIR, STRANGER, AIR)
    assert conditions(events)[-2:] == [("exposed", "unusual"), ("clean_air", None)]
    assert not any(verdict.gas for verdict in finals(events))


def test_a_taught_smell_that_was_there_first_is_named_and_its_going_is_no_alarm(watch_with_names):
    events = smelled(watch_with_names, COFFEE, AIR)
    assert "coffee" in [verdict.gas for verdict in finals(events)]
    assert states(events)[-1] == "clean_air"


def test_air_that_wanders_is_usual_and_asks_for_no_batch(watch_with_names):
    wandering = np.outer(np.sin(np.linspace(0, 6, 12 * HOUR_S)), [0.5, 0.2, -0.3])
    events = Monitor(watch_with_names).feed(steady(wandering, len(wandering)))
    assert states(events) == ["warming_up", "clean_air"]
    assert not any(event.event == "drift" for event in events)


def test_an_alarm_outlasts_a_break_and_only_a_forced_rezero_ends_it(watch_with_names):
    monitor = Monitor(watch_with_names)
    smelled(None, AIR, STRANGER, monitor=monitor)
    monitor.interrupt("disconnected")
    assert conditions(smelled(None, STRANGER, monitor=monitor))[-1] == ("exposed", "unusual")
    assert monitor.rezero()[0].reason == "gas_named"
    assert monitor.rezero(force=True)[0].done
    assert states(smelled(None, STRANGER, monitor=monitor)) == ["clean_air"]
    monitor.undo_rezero()
    assert states(smelled(None, STRANGER, monitor=monitor))[-1] == "exposed"


def test_an_update_with_usual_air_widens_the_watch_and_keeps_its_names(watch_with_names, tmp_path):
    cooking = [AIR, AIR + 0.45, AIR]
    assert alarms(smelled(watch_with_names, *cooking))
    frames = np.vstack([steady(each, 600, seed=9) for each in cooking])
    write(tmp_path / "batch/air/a.csv", frames)
    said = edgegas("update", watch_with_names, tmp_path / "batch", "-o", tmp_path / "m.onnx")
    assert "usual air" in said.succeeded().out
    assert not alarms(smelled(tmp_path / "m.onnx", *cooking))
    assert finals(smelled(tmp_path / "m.onnx", AIR, COFFEE))[-1].gas == "coffee"


def test_home_assistant_reads_as_usual(watch_with_names):
    card = Model.load(watch_with_names).card
    status = Status(card).after(smelled(watch_with_names, AIR)[-1])
    assert home_assistant.values(status)["gas"] == "as usual"
    options = [each.get("options", []) for _, each in home_assistant.discovery("nose", card)]
    assert not {"clean air", "clean_air"} & {option for own in options for option in own}


def test_a_watch_must_be_told_which_label_is_usual(tmp_path):
    sittings(tmp_path, 1)
    edgegas("train", tmp_path, "-o", tmp_path / "m.onnx", "--watch").failed(
        "--clean-label", status=2
    )
    edgegas("train", tmp_path, "-o", tmp_path / "m.onnx", "--labels", "air").failed(
        "--clean-label air"
    )
