"""Data sets as people really lay them out. The readings are made up."""

import shutil

import pytest
from jars import LEVELS, sittings, steady, write
from support import edgegas

from edgegas.datasets import dataset
from edgegas.reading.options import ReadOptions


@pytest.mark.parametrize("name", ["takes-with-letters", "day-above-label"])
def test_takes_and_days_are_no_labels(shared, name):
    data = dataset.load(shared / "sets" / name, ReadOptions())
    assert sorted(item.label for item in data.items) == ["mint"] * 4 + ["tea"] * 4


def test_labels_may_differ_only_by_a_last_letter(tmp_path):
    for seed, name in enumerate(["air", "brand_A", "brand_B"]):
        write(tmp_path / f"{name}.csv", steady(LEVELS["air"], 50, seed))
    assert len({item.label for item in dataset.load(tmp_path, ReadOptions()).items}) == 3


def test_a_days_folder_may_hold_the_files_themselves(shared, tmp_path):
    for file in (shared / "sets/day-above-label").rglob("*.csv"):
        (tmp_path / file.parts[-3]).mkdir(exist_ok=True)
        shutil.copy(file, tmp_path / file.parts[-3] / f"{file.parts[-2]}-{file.name[-5:]}")
    items = dataset.load(tmp_path, ReadOptions()).items
    assert {(item.label, item.day.day) for item in items} == {
        (label, day) for label in ("mint", "tea") for day in (10, 11)
    }


def test_one_gas_that_stays_gives_amounts(shared, tmp_path):
    data, model = shared / "sets/one-gas-that-stays", tmp_path / "m.onnx"
    assert "Amount of ethanol" in edgegas("train", data, "-o", model).succeeded().out
    events = edgegas("predict", model, data / "ethanol/2026-03-11/002.csv", "--json").objects
    amounts = [event["amount"]["value"] for event in events if event.get("amount")]
    assert amounts[-1] == pytest.approx(100, rel=0.2)


def test_a_spreadsheets_error_for_an_amount_is_named(shared, tmp_path):
    said = edgegas("train", shared / "sets/amount-is-an-error", "-o", tmp_path / "m.onnx")
    said.failed("amounts.csv, line 2", "#DIV/0!")


def test_a_spreadsheets_serial_date_is_a_day(tmp_path):
    files = sorted(sittings(tmp_path, 2, labels=["air", "tea"]).rglob("*.csv"))
    rows = (f"{file.relative_to(tmp_path)},{46091 + n % 2}\n" for n, file in enumerate(files))
    (tmp_path / "recordings.csv").write_text("recording,date\n" + "".join(rows))
    items = dataset.load(tmp_path, ReadOptions()).items
    assert {str(item.day) for item in items} == {"2026-03-10", "2026-03-11"}


def test_a_remembered_filter_that_no_row_passes_is_named(tmp_path):
    for file in sittings(tmp_path / "data", 1).rglob("*.csv"):
        header, *rows = file.read_text().splitlines()
        file.write_text("\n".join([f"{header},rig", *(f"{row},left" for row in rows)]))
    options = ["-o", tmp_path / "m.onnx", "--where", "rig=left", "--window", 5, "--folds", 0]
    edgegas("train", tmp_path / "data", *options).succeeded()
    file.write_text(file.read_text().replace("left", "right"))
    edgegas("predict", tmp_path / "m.onnx", file).failed("no row has rig=left", "--where")


def test_a_batch_that_is_shorter_than_the_window_is_told_so(jars, tmp_path):
    write(tmp_path / "batch/tea/a.csv", steady(LEVELS["tea"], 8))
    said = edgegas("update", jars, tmp_path / "batch", "-o", tmp_path / "m.onnx")
    said.failed("whole window of 10 readings")
