"""The page's history on disk, and that of the release before."""

import shutil
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest
from device import Device
from hypothesis import given
from hypothesis import strategies as st
from jars import LEVELS, sittings, steady
from support import ROOT, edgegas, eventually

from edgegas.live import saved
from edgegas.live.history.clip import Clip
from edgegas.reading.files import read_file
from edgegas.samples.about import About
from edgegas.samples.labels import folder_name
from edgegas.simulation.sensor import Sensor, SensorArray, write_recording

OLD_PROJECT = ROOT / "tests" / "format-3" / "project"
CAP = 60_000


def test_recent_recordings_stay_within_the_cap_and_a_labelled_one_is_never_deleted(nose):
    sensor = Sensor(seed=1)
    with Device(nose, "--history-size", CAP) as device:
        device.smell(sensor.exposure("ethanol", after_s=600))
        device.label(device.clips(1)[0], "ethanol")
        device.smell(*(sensor.exposure("methane", after_s=600) for _ in range(9)))
        eventually(lambda: device.clips(1)[0]["number"] == 10)
        numbers = [clip["number"] for clip in device.clips(1)]
        assert 3 < len(numbers) < 9
        assert numbers == [*range(10, 11 - len(numbers), -1), 1]
        device.stop()
        (recent,) = saved.state_folder().glob("*/recordings/.edgegas/recent")
        assert sum(path.stat().st_size for path in recent.iterdir()) <= CAP
        shutil.rmtree(recent)
        device.start()
        device.smell(sensor.exposure("methane", after_s=600))
        assert [clip["number"] for clip in device.clips(2)] == [2, 1]


@pytest.mark.parametrize("is_named_by_the_board", [True, False])
def test_every_recording_keeps_the_channels_that_the_model_does_not_read(
    tmp_path, is_named_by_the_board
):
    folder, log = tmp_path / "nose", tmp_path / "log"
    if is_named_by_the_board:
        for seed, (day, label) in enumerate((d, k) for d in "12" for k in ("air", "ethanol")):
            frames = SensorArray(3, seed=seed).breathe(300, label)[-300:]
            write_recording(folder / label / day / "1.csv", frames, 5)
        column, frames = "A1 (adc)", SensorArray(3, seed=9).breathe(100)
    else:
        sittings(folder, 2)
        column, frames = "c,a", steady(LEVELS["air"], 100).round(3)
    options = ["--column", column, "--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", folder, "-o", folder / "model.onnx", *options).succeeded()
    with Device(folder, "--log", log) as device:
        give = device.smell if is_named_by_the_board else device.stay
        give(frames)
        device.run.expect(state="clean_air")
        assert len(device.view()["readings"]) == len(column.split(","))
        device.call("plan", stays=True, labels=["tea"], seconds=10)
        assert device.call("record") is None
        while (device.view()["project"]["cue"] or {}).get("step") != "ready":
            give(frames)
        device.call("go")
        for part in np.array_split(frames, 20):
            give(part)
        eventually(lambda: device.view()["project"]["remark"])
        device.stop()
    takes = [*folder.glob("[!.]*/20*/*.csv"), *folder.glob(".set-aside/*")]
    recordings = [*folder.glob(".edgegas/recent/*"), *log.glob("exposures/*")]
    assert takes
    assert len(recordings) >= 2
    for path in takes + recordings:
        assert set(map(tuple, read_file(path).values)) <= set(map(tuple, frames))


def old_clips(folder):
    with closing(sqlite3.connect(folder / ".edgegas" / "history.sqlite3")) as db:
        rows = db.execute("SELECT number, frames FROM clips").fetchall()
    return {n: np.frombuffer(zlib.decompress(blob)).reshape(-1, 5)[:, 2:] for n, blob in rows}


def test_the_releases_project_opens_whole_and_learns_on(tmp_path):
    folder = shutil.copytree(OLD_PROJECT, tmp_path / "nose")
    frames = old_clips(folder)
    with Device(folder) as device:
        device.run.expect_note("A restart ended the stretch of coffee")
        history = {clip["number"]: clip for clip in device.clips(11)}
        for number, values in frames.items():
            assert np.array_equal(read_file(folder / history[number]["name"]).values, values)
        labels = {n: (c["label"], c["standing"]) for n, c in history.items() if c["label"]}
        assert labels == {4: ("tea", "learned"), 6: ("coffee", "new"), 11: ("coffee", "new")}
        assert history[6]["amount"] == {"value": 12, "unit": "g"}
        assert len(read_file(folder / history[11]["name"])) == 60
        assert device.standings() == {"learned": 8, "new": 2}
        assert device.contents()["plan"]["labels"] == ["air", "coffee"]

        in_use, first = eventually(lambda: (m := device.contents()["models"])[1:] and m)
        assert device.call("restore", name=first["digest"]) is None
        device.news()
        assert "100%" in device.contents()["score"]["headline"]
        assert device.ask("GET", f"/{device.contents()['report']}")[0] == 200
        device.call("restore", name=in_use["digest"])
        device.news()
        assert device.learn()["way"] == "retrained", "a take was discarded after its training"
        assert device.standings() == {"learned": 10}
        for label in ("tea", "coffee"):
            device.stay(steady(LEVELS[label], 200))
            device.run.expect(gas=label)

        device.stop()
        shutil.rmtree(folder / ".edgegas" / "recent")
        device.start()
        device.view()
        assert len(device.contents()["history"]) <= 4, "it is brought over only once"


@pytest.mark.parametrize(
    ("damage", "said", "kept"),
    [
        ("UPDATE clips SET frames = x'00' WHERE number = 6", "6, labelled coffee, was damaged", 8),
        ("DROP TABLE clips", "what it held is lost", 0),
    ],
)
def test_what_cannot_be_brought_over_is_said_and_its_file_is_kept(tmp_path, damage, said, kept):
    folder = shutil.copytree(OLD_PROJECT, tmp_path / "nose")
    for name in ("spool", "stretch.json"):
        (folder / ".edgegas" / name).unlink()
    with closing(sqlite3.connect(folder / ".edgegas" / "history.sqlite3")) as db, db:
        db.execute(damage)
    with Device(folder) as device:
        device.run.expect_note(said)
        assert len(device.contents()["history"]) == kept
    assert (folder / ".edgegas" / "history.old").exists()


@pytest.mark.parametrize("saved_as", ["{}", '"{quoted}",,', '"{quoted}";;'])
def test_a_recording_keeps_its_facts_through_a_spreadsheet(tmp_path, saved_as):
    times_s = np.arange(50.0)
    values = np.random.default_rng(0).normal(500, 1, (50, 1))
    verdict = {"gas": 'a,=1+1;"é"\t', "reason": None}
    clip = Clip("time_s,gas_adc\n", 1.8e9 + times_s, times_s, values, verdict, {"gas adc": 500.5})
    first, rest = clip.as_file().split("\n", 1)
    assert not set(first) & set(",;\t")
    first = saved_as.format(first, quoted=first.replace('"', '""'))
    (tmp_path / "a.csv").write_text(f"{first}\n{rest}", newline="\r\n")
    recording = read_file(tmp_path / "a.csv")
    assert recording.about == clip.about
    assert np.array_equal(recording.values, values)


def test_the_same_time_of_another_run_is_no_overlap():
    one = About(0, 100, 0, 100, 100, run="a")
    assert one.overlaps(About(9000, 9100, 50, 150, 100, run="a"))
    assert not one.overlaps(About(0, 100, 101, 200, 100, run="a"))
    assert not one.overlaps(About(0, 100, 0, 100, 100, run="b"))


@given(st.text(min_size=1) | st.text("./\\~ _a", min_size=1))
def test_a_labels_folder_is_one_plain_visible_name(label):
    name = folder_name(label)
    assert not set(name) & set("/\\:\0")
    assert name == name.strip(". ")
    assert 0 < len(name.encode()) <= 120
