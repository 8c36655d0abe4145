import shutil

import numpy as np
import pytest
from support import GASES, RATE_HZ, edgegas

from edgegas import EdgegasError
from edgegas.datasets.dataset import Labelling, load
from edgegas.reading.options import ReadOptions
from edgegas.simulation.sensor import Sensor, write_recording
from edgegas.training.data.framing import FRAMINGS


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("ethanol_01", "ethanol"),
        ("ethanol3", "ethanol"),
        ("red wine (2)", "red wine"),
        ("CO2", "CO2"),
        ("R-32_1", "R-32"),
        ("NH3-run4", "NH3"),
        ("2-propanol_2026-03-14_10-00", "2-propanol"),
    ],
)
def test_a_flat_folder_takes_labels_from_file_names(tmp_path, name, label):
    write_recording(tmp_path / f"{name}.csv", Sensor().breathe(10), RATE_HZ)
    assert load(tmp_path, ReadOptions()).counts == {label: 1}


def test_one_log_with_a_label_column_trains(tmp_path):
    sensor, rows = Sensor(), []
    for gas in [*GASES * 4, None]:
        rows += [(value, "Air") for value in sensor.breathe(150)]
        rows += [(value, gas) for value in sensor.breathe(40, gas)] if gas else []
    text = "".join(f"{n / RATE_HZ},{value},{label}\n" for n, (value, label) in enumerate(rows))
    (tmp_path / "log.csv").write_text("time_s,adc,what\n" + text)
    options = ["--label-column", "what", "--clean-label", "air", "--recipe", "paper", "--json"]
    (score,) = edgegas("train", tmp_path / "log.csv", "-o", tmp_path / "m.onnx", *options).objects
    assert (score["count"], score["balanced_accuracy"], score["framing"]) == (12, 1, "exposure")


def test_a_sheet_with_a_column_for_each_gas(tmp_path):
    rows = "".join(f"{n};{100 + n};{'' if n > 29 else 300 + n}\n" for n in range(50))
    (tmp_path / "sheet.csv").write_text("Time;Ethanol (ohm);Ethanol (200 ppm) [ohm]\n" + rows)
    items = load(tmp_path / "sheet.csv", ReadOptions(), Labelling(per_column=True)).items
    assert [(i.label, i.recording.values[-1, 0]) for i in items] == [
        ("Ethanol", 149),
        ("Ethanol (200 ppm)", 329),
    ]


def test_strays_do_no_harm_and_what_is_left_out_is_named(recordings, tmp_path):
    folder = shutil.copytree(recordings, tmp_path / "data")
    for stray in (
        ".DS_Store",
        "ethanol/._001.csv",
        "ethanol/~$log.xlsx",
        "ethanol/notes.txt",
        "plot.png",
    ):
        (folder / stray).write_bytes(b"1\n2\n3\n")
    (folder / "acetone" / "broken.csv").write_text("nothing here")
    shutil.copy(folder / "acetone" / "000.csv", folder / "acetone" / "copy.csv")
    data = load(folder, ReadOptions())
    assert data.counts == dict.fromkeys(GASES, 8)
    assert all(name in " ".join(data.notes) for name in ("broken.csv", "copy.csv", "notes.txt"))
    shutil.copy(folder / "acetone" / "000.csv", folder / "methane" / "misfiled.csv")
    with pytest.raises(EdgegasError, match="different labels"):
        load(folder, ReadOptions())


def test_recordings_in_different_units_are_brought_to_one(tmp_path):
    for name, unit, value in (("a_1", "ohm", 5000), ("a_2", "ohm", 6000), ("b_1", "kohm", 7)):
        (tmp_path / f"{name}.csv").write_text(f"R ({unit})\n" + f"{value}\n" * 5)
    firsts = [item.recording.values[0, 0] for item in load(tmp_path, ReadOptions()).items]
    np.testing.assert_array_equal(firsts, [5000, 6000, 7000])


def test_in_continuous_framing_a_run_is_only_its_own_samples(tmp_path):
    rows = [
        f"{n},{100 * (1 + n // 20) + n % 20},{['air', 'gas', 'air'][n // 20]}\n" for n in range(60)
    ]
    (tmp_path / "log.csv").write_text("time_s,adc,what\n" + "".join(rows))
    data = load(tmp_path / "log.csv", ReadOptions(label_column="what"), Labelling("air"))
    for framing, lengths in (("continuous", [20, 20, 20]), ("exposure", [60])):
        items = FRAMINGS[framing].select(data.items, "air")
        assert [len(item.recording) for item in items] == lengths
