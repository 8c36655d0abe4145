"""Every verdict says what it is most like, and only `gas` is ever a name."""

import json
from datetime import date, timedelta

import numpy as np
import pytest
from jars import LEVELS, sittings, steady, write
from support import ROOT, conditions, edgegas, finals, gases, watch

from edgegas import Monitor
from edgegas.events import Drift, State, Verdict
from edgegas.live.outputs import home_assistant
from edgegas.live.outputs.web.words import headline
from edgegas.live.status import Status
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.smell_map import SmellMap
from edgegas.reading.files import read_recordings
from edgegas.reading.options import ReadOptions
from edgegas.simulation.sensor import Sensor

AIR, COFFEE, TEA = (np.array(LEVELS[label]) for label in ("air", "coffee", "tea"))
STRONG_COFFEE = 1.6 * COFFEE
TOMORROW = date.today() + timedelta(days=1)


def trained(folder, *options, days=3, levels=LEVELS):
    options = ["-o", folder / "m.onnx", "--clean-label", "air", "--window", 10, *options]
    return edgegas("train", sittings(folder / "data", days, levels=levels), *options).succeeded()


def last_verdict(model, levels):
    return finals(Monitor(model).feed(steady(levels, 200, 70)))[-1]


@pytest.fixture(scope="module")
def one_sitting(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    trained(folder, "--folds", 0, days=1)
    return folder / "m.onnx"


def test_a_name_is_its_only_candidate_and_a_stranger_has_the_nearest(jars):
    named, strange = (last_verdict(jars, levels) for levels in (COFFEE, STRONG_COFFEE))
    assert (named.gas, named.candidates) == ("coffee", ("coffee",))
    assert (strange.gas, strange.reason, strange.likeliest) == (None, "unfamiliar", "coffee")


def test_smells_that_read_alike_are_both_listed(tmp_path):
    for day in range(3):
        halves = np.split(steady(COFFEE, 600, day), 2)
        for label, frames in zip(("arabica", "robusta"), halves, strict=True):
            write(tmp_path / "data" / label / f"day-{day}" / "a.csv", frames)
    (score,) = trained(tmp_path, "--json", levels={"air": AIR, "tea": TEA}).objects
    verdict = last_verdict(tmp_path / "m.onnx", COFFEE)
    assert (verdict.reason, set(verdict.candidates)) == ("ambiguous", {"arabica", "robusta"})
    assert score["candidates_right"] > score["balanced_accuracy"] + 0.05
    assert 1.2 < score["candidates_length"] <= 1.6


def test_a_window_that_cannot_be_trusted_has_none(jars):
    warming = steady(np.linspace(AIR + 3, AIR + 1, 100), 100)
    assert {verdict.candidates for verdict in finals(Monitor(jars).feed(warming))} == {()}


def test_one_odd_window_changes_its_probabilities_and_not_the_first_candidate(tmp_path):
    near = {"air": AIR, "coffee": COFFEE, "mocha": COFFEE + np.array([0, 0.12, 0])}
    trained(tmp_path, "--folds", 0, levels=near)
    levels = np.repeat([near["coffee"], near["mocha"], near["coffee"]], [200, 10, 20], axis=0)
    odd = finals(Monitor(tmp_path / "m.onnx").feed(steady(levels, 230, 70)))[-3]
    assert odd.probabilities["mocha"] > 0.5
    assert (odd.gas, odd.candidates) == (None, ("coffee", "mocha"))


def test_a_puff_has_candidates_and_with_only_taught_a_name(model):
    aged = Sensor(seed=3, age=0.8).exposure("ethanol")
    (verdict,) = finals(watch(model, aged))
    assert (verdict.gas, verdict.reason) == (None, "unfamiliar")
    assert gases(watch(model.with_only_taught(True), aged)) == [verdict.candidates[0]]


@pytest.mark.parametrize("name", ["format-1/continuous", "format-2/scans", "format-3/puffs"])
def test_an_old_model_gives_candidates(name):
    files = (ROOT / f"tests/{name}.{suffix}" for suffix in ("onnx", "csv"))
    verdicts = [e for e in edgegas("predict", *files, "--json").objects if e.get("final")]
    assert any(verdict["candidates"] for verdict in verdicts)
    assert all(v["candidates"] == [v["gas"]] for v in verdicts if v["gas"])


def test_only_taught_names_the_nearest_gas_and_outlasts_an_update(tmp_path):
    trained(tmp_path, "--only-taught", "--folds", 0)
    model = tmp_path / "m.onnx"
    edgegas("update", model, sittings(tmp_path / "batch", 1, seed=70)).succeeded()
    assert last_verdict(model, STRONG_COFFEE).gas == "coffee"
    events = Monitor(model).feed(steady(STRONG_COFFEE, 1000, 70))
    assert [event for event in events if isinstance(event, Drift)][-1].batch_due
    far_from_air = Monitor(model).feed(steady(AIR - 1.5, 200, 70))
    assert ("clean_air", None) not in conditions(far_from_air)
    assert conditions(Monitor(model).feed(steady(AIR, 200, 70)))[-1] == ("clean_air", None)


def test_train_shows_both_ways_where_they_differ(shared, tmp_path):
    options = ["-o", tmp_path / "m.onnx", "--clean-label", "background", "--folds", 2, "--json"]
    (score,) = edgegas("train", shared / "data" / "home", *options).objects
    assert score["other_way"]["named_right"] > score["named_right"] + 0.1
    assert any("--only-taught" in sentence for sentence in score["asides"])


def test_one_sitting_gives_only_candidates_on_another_day_until_it_knows_the_air(one_sitting):
    monitor = Monitor(one_sitting)
    monitor.set_day(TOMORROW)
    verdict = finals(monitor.feed(steady(COFFEE, 200, 70)))[-1]
    assert (verdict.gas, verdict.reason, verdict.likeliest) == (None, "another_day", "coffee")
    monitor.feed(steady(AIR, 200, 70))
    assert gases(monitor.feed(steady(COFFEE, 200, 70)))[-1] == "coffee"
    monitor.set_day(TOMORROW + timedelta(days=1))
    assert gases(monitor.feed(steady(COFFEE, 50, 70)))[-1] == "coffee", "midnight ends no name"


def test_only_a_second_sitting_of_a_gas_ends_the_wait(tmp_path):
    def add(folder, label, sitting):
        write(
            tmp_path / folder / label / sitting / "a.csv", steady(LEVELS[label], 300, len(sitting))
        )

    for label in LEVELS:
        add("data", label, "morning")
        add("batch", label, "late evening")
    add("data", "air", "noon")
    model, options = tmp_path / "m.onnx", ["--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", tmp_path / "data", "-o", model, *options).succeeded()
    assert Model.load(model).card.only_days == {date.today()}
    edgegas("update", model, tmp_path / "batch").succeeded()
    assert not Model.load(model).card.only_days


def test_a_recordings_date_tells_the_day_and_a_second_sitting_cures_it(one_sitting, tmp_path):
    def said(model, day):
        path = write(tmp_path / "later" / "coffee" / str(day) / "a.csv", steady(COFFEE, 200, 70))
        return edgegas("predict", model, path).succeeded().out.splitlines()[-1]

    assert "a second sitting cures that" in said(one_sitting, TOMORROW)
    assert "second sitting" in edgegas("evaluate", one_sitting, tmp_path / "later").out
    assert ": coffee (" in said(one_sitting, date.today())
    batch = sittings(tmp_path / "batch", 1, seed=50)
    for sitting in list(batch.glob("*/day-0")):
        sitting.rename(sitting.with_name("2026-05-01"))
    edgegas("update", one_sitting, batch, "-o", tmp_path / "m.onnx").succeeded()
    assert ": coffee (" in said(tmp_path / "m.onnx", TOMORROW)


def test_two_dated_sittings_are_scored_with_names(tmp_path):
    data = sittings(tmp_path / "data", 2)
    for sitting in list(data.glob("*/day-*")):
        sitting.rename(sitting.with_name(f"2026-05-0{int(sitting.name[-1]) + 1}"))
    (score,) = edgegas("train", data, "-o", tmp_path / "m.onnx", "--json").objects
    assert score["named_right"] > 0.5


def test_a_kit_is_also_scored_on_other_units_and_where_takes_several(shared, tmp_path):
    kit, where = shared / "data" / "kit-fruit", "Sensor Index=0,2,5,7"
    chosen = read_recordings(kit / "air" / "kit.bmerawdata", ReadOptions(where=(where,)))
    assert [recording.sensor for recording in chosen] == [0, 2, 5, 7]
    options = ["-o", tmp_path / "m.onnx", "--clean-label", "air", "--where", where, "--json"]
    (score,) = edgegas("train", kit, *options).objects
    assert 0.4 < score["other_units"]["balanced_accuracy"] < score["balanced_accuracy"]
    assert any("units that it was not trained on" in sentence for sentence in score["asides"])


def test_another_piece_of_beef_asks_for_no_batch_and_another_sensor_does(shared, tmp_path):
    beef, grades = shared / "data" / "beef", ("excellent", "good", "acceptable", "spoiled")
    cuts = sorted(path.stem for path in (beef / "good").iterdir())
    for path in (path for path in beef.glob("*/*.csv") if path.stem in cuts[4:]):
        (tmp_path / "data" / path.parent.name).mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / path.parent.name / path.name).symlink_to(path)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()

    def asks(cut, gain):
        tables = [np.loadtxt(beef / g / f"{cut}.csv", delimiter=",", skiprows=1) for g in grades]
        events = Monitor(tmp_path / "m.onnx").feed(gain * np.vstack(tables)[:, 1:])
        return any(event.batch_due for event in events if isinstance(event, Drift))

    assert sum(asks(cut, 1) for cut in cuts[:4]) <= 1
    assert all(asks(cut, 2) for cut in cuts[:4])


@pytest.mark.parametrize(
    ("reason", "candidates", "tone", "title"),
    [
        ("ambiguous", ("coffee", "tea"), "guess", "coffee or tea?"),
        ("ambiguous", ("coffee",), "guess", "Not sure; most like coffee"),
        (
            "unfamiliar",
            ("tea", "air", "coffee"),
            "guess",
            "Not recognised; most like tea, air or coffee",
        ),
        ("ambiguous", ("air", "tea"), "doubt", "air or tea?"),
    ],
)
def test_a_guess_never_reads_as_a_name(jars, reason, candidates, tone, title):
    shares = dict.fromkeys(LEVELS, 0.25) | {candidates[0]: 0.5}
    verdict = Verdict(0, None, True, None, reason, shares, candidates=candidates)
    status = Status(Model.load(jars).card, state=State(0, "exposed", reason), verdict=verdict)
    assert (headline(status).tone, headline(status).title) == (tone, title)
    told = json.loads(json.dumps(home_assistant.values(status)))
    assert (told["gas"], told["candidates"].lower()) == ("unidentified", title.lower())


def test_the_map_puts_a_stranger_away_from_every_smell_even_where_its_axes_are_blind(jars):
    drawn = SmellMap.of(*ModelFile.read(jars).contents(with_store=True))

    def distance(levels):
        monitor = Monitor(jars)
        monitor.feed(steady(levels, 200, 70))
        place = drawn.place(monitor.latest_window, "coffee")
        return min(np.hypot(*np.subtract(each.dots, place).T).min() for each in drawn.patches)

    assert {(each.label, each.sitting) for each in drawn.patches} == {
        (label, f"day-{day}") for label in LEVELS for day in range(3)
    }
    assert distance(COFFEE) < 0.05
    assert distance(COFFEE + np.cross(COFFEE, TEA)) > 0.08
