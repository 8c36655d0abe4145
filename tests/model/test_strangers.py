"""A name, or "clean air", needs the window to be likely under that label."""

import numpy as np
import pytest
from jars import LEVELS, sittings, steady, write
from support import conditions, edgegas, finals, gases

from edgegas import Monitor
from edgegas.live.outputs.home_assistant import discovery
from edgegas.live.outputs.web.words import clip_headline
from edgegas.model.inference import Model
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory
from edgegas.project.recordings import Recordings
from edgegas.samples.about import About
from edgegas.terminal.words import describe

AIR, COFFEE, TEA = map(np.array, LEVELS.values())
STRANGERS = {
    "between air and coffee": COFFEE / 2,
    "between two smells": (COFFEE + TEA) / 2,
    "beside coffee, where no taught smell differs": COFFEE + np.cross(COFFEE, TEA) * 0.4,
    "beside air, within the range of every channel": [0, 0.3, 0],
}
SCANS = ["--time-column", 1, "--time-unit", "ms", "--column", 5, "--step-column", 6]


@pytest.mark.parametrize("stranger", STRANGERS)
def test_a_smell_that_was_not_taught_is_neither_named_nor_clean_air(jars, stranger):
    events = Monitor(jars).feed(steady(STRANGERS[stranger], 300, 40))
    assert {verdict.reason for verdict in finals(events)} == {"unfamiliar"}
    assert ("clean_air", None) not in conditions(events)


def test_taught_smells_are_named_on_other_days_even_after_an_update_of_one_day(jars, tmp_path):
    edgegas("update", jars, sittings(tmp_path / "b", 1, 80), "-o", tmp_path / "m.onnx").succeeded()
    for model in map(Model.load, (jars, tmp_path / "m.onnx")):
        names = [gases(Monitor(model).feed(steady(COFFEE, 100, seed))) for seed in range(100, 120)]
        assert np.mean(np.array(names) == "coffee") > 0.9


def test_one_window_of_each_label_still_trains(tmp_path):
    for seed, label in enumerate(LEVELS):
        write(tmp_path / "data" / f"{label}.csv", steady(LEVELS[label], 60, seed))
    options = ["-o", tmp_path / "m.onnx", "--window", 30, "--folds", 0]
    edgegas("train", tmp_path / "data", *options).succeeded()
    assert gases(Monitor(tmp_path / "m.onnx").feed(steady(COFFEE, 60, 1)))[-1] == "coffee"


def test_an_update_refits_the_test(jars, tmp_path):
    levels = {"cocoa": COFFEE / 2}
    edgegas(
        "update", jars, sittings(tmp_path / "b", 2, 60, levels=levels), "-o", tmp_path / "m.onnx"
    )
    assert gases(Monitor(tmp_path / "m.onnx").feed(steady(COFFEE / 2, 100, 40)))[-1] == "cocoa"
    assert not any(gases(Monitor(tmp_path / "m.onnx").feed(steady(TEA / 2 - 0.3, 100, 40))))


def test_smells_that_differ_only_in_how_they_move_are_told_apart_from_two_frames(tmp_path):
    def frames(label, seed):
        wavering = np.random.default_rng(seed).normal(0, 0.1, (80, 3))
        return steady(wavering * (label == "wavering"), 80, seed)

    for seed, label in enumerate(["still", "wavering"] * 3):
        write(tmp_path / "data" / label / str(seed // 2) / "a.csv", frames(label, seed))
    options = ["-o", tmp_path / "m.onnx", "--window", 2, "--json"]
    (score,) = edgegas("train", tmp_path / "data", *options).objects
    assert score["balanced_accuracy"] > 0.9


def test_a_model_keeps_only_the_families_that_have_weight(jars, continuous):
    for stage in (Model.load(model).card.stages[0] for model in (jars, continuous)):
        assert len(stage.families) == len(stage.family_weights) <= 4
        assert all(stage.family_weights.values())


def test_one_wrong_sample_does_not_end_clean_air(jars):
    frames = steady(AIR, 300, 41)
    frames[[123, 180, 249], [0, 1, 2]] *= [10, 0.1, 3]
    assert conditions(Monitor(jars).feed(frames))[1:] == [("clean_air", None)]


def test_real_acetone_is_not_taken_for_ethanol_or_air(shared, tmp_path):
    data, model = shared / "data" / "solvent-scans", tmp_path / "m.onnx"
    options = ["--skip-labels", "acetone", "--clean-label", "ambient", "--folds", 0, *SCANS]
    edgegas("train", data, "-o", model, *options).succeeded()
    (score,) = edgegas("evaluate", model, data, "--json").objects
    assert score["by_label"]["acetone"]["none"] > 0.7
    assert score["by_label"]["ethanol"]["right"] > 0.8


def test_real_ethylene_is_not_taken_for_another_gas_by_an_array(shared, tmp_path):
    data, model = shared / "data" / "plume-array", tmp_path / "m.onnx"
    edgegas("train", data, "-o", model, "--skip-labels", "ethylene", "--folds", 0).succeeded()
    (score,) = edgegas("evaluate", model, data, "--labels", "ethylene,methane", "--json").objects
    assert score["by_label"]["ethylene"]["wrong"] < 0.2


def test_each_label_is_scored_by_what_it_was_called(jars, tmp_path):
    really = {"air": AIR, "coffee": AIR, "tea": COFFEE, "cocoa": COFFEE / 2}
    data = sittings(tmp_path / "data", 1, levels=really)
    by_label = edgegas("evaluate", jars, data, "--json").objects[0]["by_label"]
    nothing = {"count": 30, "right": 0, "wrong": 0, "none": 0, "clean": 0}
    called = {"air": "right", "coffee": "clean", "tea": "wrong", "cocoa": "none"}
    assert by_label == {label: nothing | {result: 1} for label, result in called.items()}


def test_a_model_of_one_gas_says_only_that_a_smell_reads_as_it(jars, tmp_path):
    data, model = sittings(tmp_path / "data", 2, labels=["air", "coffee"]), tmp_path / "m.onnx"
    trained = edgegas("train", data, "-o", model, "--clean-label", "air").succeeded()
    assert '"as coffee"' in trained.out
    verdict = finals(Monitor(model).feed(steady(COFFEE, 100, 42)))[-1]
    assert (verdict.gas, verdict.to_dict()["as_gas"]) == ("coffee", True)
    assert describe(verdict).startswith("as coffee")
    known = Inventory(Recordings(Folder(tmp_path), pytest.fail), Model.load(model).card, {})
    assert clip_headline(About(0, 0, 0, 0, 0, verdict.to_dict()), known).title == "Reads as coffee"
    assert "Reads as" in [each["name"] for _, each in discovery("a", Model.load(model).card)]
    assert describe(finals(Monitor(jars).feed(steady(COFFEE, 100, 42)))[-1]).startswith("coffee")
