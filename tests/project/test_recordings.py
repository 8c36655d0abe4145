"""The data set as the page changes it."""

import csv
import shutil
from dataclasses import replace

import pytest
from jars import sittings

from edgegas.datasets import dataset
from edgegas.errors import EdgegasError
from edgegas.model.file import ModelFile
from edgegas.project.folder import Folder
from edgegas.project.goals import Goal, today
from edgegas.project.inventory import Inventory
from edgegas.project.plan import Plan
from edgegas.project.recordings import Recordings
from edgegas.project.shelf import MOST_MODELS, Shelf
from edgegas.project.typed import Typed
from edgegas.reading.options import ReadOptions
from edgegas.recording.takes import ENOUGH_SITTINGS
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.heater import Heater
from edgegas.samples.quantity import Quantity


@pytest.fixture
def notes():
    return []


@pytest.fixture
def recordings(tmp_path, notes):
    folder = Folder(sittings(tmp_path / "jars", 2))
    folder.create()
    return Recordings(folder, notes.append)


def as_trained(recordings):
    return {i.name: i for i in dataset.load(recordings.folder.path, ReadOptions()).items}


def test_a_file_takes_its_amount_and_a_persons_own_columns_along(recordings):
    root = recordings.folder.path
    (root / "recordings.csv").write_text("File;Specimen;Notes\ntea/day-0/a;leaf 1;wet, old\n")
    moved = recordings.label(root / "tea/day-0/a.csv", "=new", Quantity(2.5, "% v/v"))
    recordings.relabel([moved], "coffee")
    recordings.note_batches({root / "air/day-0/a.csv": 0})
    item = as_trained(recordings)["coffee/day-0/001.csv"]
    assert (item.amount, item.specimen, item.batch) == (Quantity(2.5, "% v/v"), "leaf 1", 1)
    assert list(csv.reader((root / "recordings.csv").open(), delimiter=";"))[:2] == [
        ["File", "Specimen", "Notes", "batch"],
        ["coffee/day-0/001.csv", "leaf 1", "wet, old", ""],
    ]
    assert not (root / "=new").exists()
    assert len(as_trained(recordings)) == 6


def test_a_label_is_text_in_a_spreadsheet(recordings):
    recordings.label(recordings.folder.path / "tea/day-0/a.csv", "=new", Quantity(1, "g"))
    assert "\n./=new/" in (recordings.folder.path / "amounts.csv").read_text()


def test_a_label_from_the_table_gives_way_to_a_new_one(recordings):
    root = recordings.folder.path
    (root / "recordings.csv").write_text("recording,label\ntea/day-0/a.csv,chai\n")
    assert "chai" in Inventory(recordings, None, {}).labels
    recordings.label(root / "tea/day-0/a.csv", "mate", None)
    assert as_trained(recordings)["mate/day-0/a.csv"].label == "mate"


def test_a_file_that_is_deleted_by_hand_does_not_stop_learning(recordings, notes):
    path = recordings.label(recordings.folder.path / "tea/day-0/a.csv", "tea", Quantity(1, "g"))
    path.unlink()
    assert len(recordings.listing()) == len(as_trained(recordings)) == 5
    assert "tea/day-0/a.csv" in notes[0]


def test_typed_amounts_keep_to_one_unit(recordings):
    recordings.label(recordings.folder.path / "tea/day-0/a.csv", "tea", Quantity(2.5, "% v/v"))
    known = Inventory(recordings, None, {})
    assert Typed("TEA ", "1,5").checked(known) == ("tea", Quantity(1.5, "% v/v"))
    with pytest.raises(EdgegasError, match="in % v/v"):
        Typed("tea", "5", "ppm").checked(known)
    for slip in ("1.000", "1,000", "5O", "1/2", "50 ppb"):
        with pytest.raises(EdgegasError, match=slip):
            Typed("coffee", slip, "ppm").checked(known)


def test_the_page_and_the_score_ask_for_the_same_number_of_days(recordings, jars):
    plan = Plan(True, ("air", "coffee", "tea"), 60)
    for label in plan.labels:
        first, second = sorted((recordings.folder.path / label).iterdir())
        shutil.copy(first / "a.csv", second / "b.csv")
        second.rename(second.with_name(today()))
    goal = Goal.of(plan, Inventory(recordings, ModelFile.read(jars).contents()[0], {}))
    assert f"{ENOUGH_SITTINGS - 2} more days" in goal.words


def test_a_project_keeps_to_one_sensor():
    def with_heater(name):
        return Channels(tuple(map(Channel, "abc")), heater=Heater.standard(name))

    plan = Plan(True, ("coffee", "tea"), 60).on(with_heater("HP-354"), modulated=False)
    plan = Plan(True, ("coffee",), 60).for_the_sensor_of(plan)
    with pytest.raises(EdgegasError, match="320x5"):
        plan.require_same_sensor(with_heater("HP-411"), has_a_model=True)
    with pytest.raises(EdgegasError, match="have a, b, c, and the sensor now gives a;"):
        plan.require_same_sensor(Channels((Channel("a"),)), has_a_model=False)


def test_the_ten_models_that_were_last_in_use_are_kept(recordings, jars):
    shelf, file = Shelf(recordings.folder, pytest.fail), ModelFile.read(jars)
    card, store = file.contents(with_store=True)
    files = [
        ModelFile(file.with_card(replace(card, retrained=f"2030-01-{day:02}"), store), "")
        for day in range(1, 13)
    ]
    for each in [*files[:9], files[0], *files[9:]]:
        shelf.keep(each, like=jars)
    days = [int(kept.made[-2:]) for kept in shelf.models()]
    assert days == [12, 11, 10, 1, 9, 8, 7, 6, 5, 4]
    assert len(list(recordings.folder.models.iterdir())) == MOST_MODELS
