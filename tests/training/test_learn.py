"""`edgegas learn`, which is the page's Learn, and `train` on a folder that has batches."""

import shutil

import numpy as np
import pytest
from jars import BRIEF, LEVELS, sittings, steady, write
from support import GASES, RATE_HZ, edgegas, gases, states

from edgegas import Monitor
from edgegas.model.file import ModelFile
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory
from edgegas.project.plan import Plan
from edgegas.project.recordings import Recordings
from edgegas.project.shelf import Shelf
from edgegas.simulation.sensor import Sensor, write_data_set, write_recording

COCOA = {"cocoa": [0.2, 0.2, 1.1]}


def learn(model, folder, *options):
    return edgegas("learn", model, folder, "--json", *options).objects[-1]


def contents(model):
    return ModelFile.read(model).contents(with_store=True)


def calls(model, label, shift=0.0):
    events = Monitor(model).feed(steady((LEVELS | COCOA)[label], 200, 70, shift))
    return "air" if states(events)[-1] == "clean_air" else gases(events)[-1]


def recordings_in(path):
    folder = Folder(path)
    folder.create()
    return Recordings(folder, pytest.fail)


@pytest.fixture
def jar(small_jars, tmp_path):
    return shutil.copy(small_jars, tmp_path / "m.onnx")


def test_a_discarded_recording_is_forgotten_and_windows_with_no_file_are_kept(jar, tmp_path):
    recordings = recordings_in(
        sittings(tmp_path / "taught", 3, seed=50, levels=COCOA, frames=BRIEF)
    )
    root = recordings.folder.path
    assert learn(jar, root)["way"] == "added"
    assert learn(jar, root)["way"] == "nothing"
    recordings.discard([root / "cocoa/day-1/a.csv"])
    assert learn(jar, root)["way"] == "retrained"
    card, store = contents(jar)
    assert [batch.counts for batch in card.batches] == [dict.fromkeys(LEVELS, 3), {"cocoa": 2}]
    assert {e.recording for e in store if e.batch} == {"cocoa/day-0/a.csv", "cocoa/day-2/a.csv"}
    assert [calls(jar, label) for label in [*LEVELS, "cocoa"]] == [*LEVELS, "cocoa"]
    assert learn(jar, root)["way"] == "nothing"

    recordings.discard(list(root.glob("cocoa/*/*")))
    edgegas("learn", jar, root).failed("no longer know cocoa", "--force")
    learn(jar, root, "--force")
    assert contents(jar)[0].labels == tuple(LEVELS)


def test_a_label_that_has_no_file_can_be_renamed_and_its_name_used_again(jar, tmp_path):
    recordings = recordings_in(tmp_path / "taught")
    shelf = Shelf(recordings.folder, pytest.fail)
    shelf.keep(ModelFile.read(jar), jar)
    shelf.rename_label("tea", "chai")
    sittings(recordings.folder.path, 2, seed=50, levels={"tea": COCOA["cocoa"]}, frames=BRIEF)
    assert learn(jar, recordings.folder.path)["losses"] == []
    assert [calls(jar, label) for label in ("tea", "cocoa")] == ["chai", "tea"]


def test_the_plans_answer_on_other_smells_reaches_the_model_at_the_next_learn(tmp_path):
    folder, model = (
        recordings_in(sittings(tmp_path / "jars", 2, frames=BRIEF)).folder,
        tmp_path / "m.onnx",
    )
    for only_taught, way in ((True, "trained"), (False, "retrained")):
        folder.keep_plan(Plan(True, tuple(LEVELS), 300, only_taught=only_taught))
        assert learn(model, folder.path)["way"] == way
        assert contents(model)[0].recipe.only_taught == only_taught
    assert learn(model, folder.path)["way"] == "nothing"


def test_train_keeps_the_batches_apart_as_learn_did(tmp_path):
    recordings, model = recordings_in(sittings(tmp_path / "jars", 2)), tmp_path / "m.onnx"
    root = recordings.folder.path
    assert learn(model, root)["way"] == "trained"
    for seed, label in enumerate(LEVELS):
        write(root / label / "later" / "a.csv", steady(LEVELS[label], 300, 80 + seed, -0.5))
    assert learn(model, root)["way"] == "added"
    items = Inventory(recordings, contents(model)[0], {}).items
    recordings.note_batches({item.path: item.batch for item in items})

    laptop = tmp_path / "laptop.onnx"
    edgegas("train", root, "-o", laptop, "--clean-label", "air", "--folds", 0).succeeded()
    for each in (model, laptop):
        card = contents(each)[0]
        assert [sum(batch.counts.values()) for batch in card.batches] == [6, 3]
        assert {"batch 1", "batch 2"} <= card.stages[-1].shares.keys()
        assert [calls(each, label, -0.5) for label in LEVELS] == list(LEVELS)


@pytest.mark.parametrize("names", [("9", "10"), ("28.02.2026", "01.03.2026"), ("spring", "autumn")])
def test_batches_are_in_order_of_number_of_date_or_as_listed(tmp_path, names):
    root = sittings(tmp_path / "jars", 3, frames=BRIEF)
    rows = [f"{label}/day-{day}/a.csv,{names[day]}" for day in (0, 1) for label in LEVELS]
    rows = rows if names[0].isalpha() else rows[::-1]
    (root / "recordings.csv").write_text("\n".join(["recording,batch", *rows]))
    edgegas("train", root, "-o", tmp_path / "m.onnx", "--folds", 0, "--window", 10).succeeded()
    days = {(example.batch, example.sitting) for example in contents(tmp_path / "m.onnx")[1]}
    assert days == {(0, "day-0"), (1, "day-1"), (2, "day-2")}


def test_a_model_remembers_a_renaming(tmp_path):
    model, root = tmp_path / "m.onnx", sittings(tmp_path / "jars", 2, frames=BRIEF)
    options = ["--rename", "tea=chai", "--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", root, "-o", model, *options).succeeded()
    later = sittings(tmp_path / "later", 1, seed=50, frames=BRIEF)
    (score,) = edgegas("evaluate", model, later, "--json").objects
    assert set(score["by_label"]) == {"air", "chai", "coffee"}
    edgegas("update", model, later).succeeded()
    assert contents(model)[0].labels == ("air", "chai", "coffee")
    assert learn(model, root)["way"] == "nothing"
    (score,) = edgegas("evaluate", model, later, "--json", "--rename", "tea=tea").objects
    assert "tea" in score["by_label"]


@pytest.mark.parametrize("age", [0, 0.8])
def test_one_wrong_label_among_nine_is_named(nose, tmp_path, age):
    write_data_set(tmp_path / "batch", GASES, 3, seed=9, age=age)
    (tmp_path / "batch/ethanol/004.csv").rename(tmp_path / "batch/methane/004.csv")
    result = edgegas("update", nose, tmp_path / "batch", "--json")
    assert "Check methane/004.csv: it is labelled methane, and looks like ethanol" in result.err
    assert not result.objects[-1]["is_confirmed"]
    items = Inventory(recordings_in(tmp_path / "batch"), contents(nose)[0], {}).items
    assert {item.name: item.looks_like for item in items}["methane/004.csv"] == "ethanol"


def test_what_cannot_be_learned_holds_up_nothing_else_and_has_its_reason(nose, tmp_path):
    root = tmp_path / "taught"
    write_data_set(root, ["ethanol", "ammonia", "toluene"], 1, seed=9)
    for name in ("toluene/flat.csv", "methane/flat.csv"):
        write_recording(root / name, Sensor(seed=len(name) + ord(name[0])).breathe(100), RATE_HZ)
    learned = learn(nose, root)
    assert set(learned["left_out"]) == {"ammonia/001.csv", "toluene/002.csv", "toluene/flat.csv"}
    items = Inventory(recordings_in(root), contents(nose)[0], {}).items
    standings = {item.name: item.standing for item in items}
    assert (standings["ethanol/000.csv"], standings["methane/flat.csv"]) == ("learned", "unused")


def test_learning_after_each_recording_does_not_push_out_the_first_training(jar, tmp_path):
    for number in range(6):
        write(tmp_path / f"taught/tea/{number}.csv", steady(LEVELS["tea"], 10, 50 + number))
        learn(jar, tmp_path / "taught", "--force")
    assert np.unique([e.batch for e in contents(jar)[1] if e.label == "tea"]).size == 7
