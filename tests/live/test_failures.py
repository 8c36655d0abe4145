"""The verdicts go on whatever fails around them, and each loss is said."""

import itertools
import os
import random
import resource
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from device import Device
from jars import LEVELS, steady
from playwright.sync_api import expect
from support import ROOT, edgegas, eventually, running, sh, tool

from edgegas.events import State
from edgegas.live import saved
from edgegas.live.history.archive import Archive
from edgegas.live.history.clip import Frames
from edgegas.live.messages import Note
from edgegas.live.outbox import Outbox
from edgegas.live.status import Status
from edgegas.monitor import Memory
from edgegas.samples.quantity import Quantity
from edgegas.simulation.sensor import Sensor

PAGE = 4096
CAP = 10**7


@pytest.fixture
def jar(jars, tmp_path):
    return Path(shutil.copy(jars, tmp_path))


@pytest.fixture(scope="module")
def history(model, tmp_path_factory):
    """Its bytes, and its clips with their readings. They are of many sizes."""
    path = tmp_path_factory.mktemp("history") / "history.sqlite3"
    archive, kept = Archive(path, CAP, pytest.fail), {}
    for seed in range(40):
        times_s = np.arange(10 + 30 * seed) / 5
        values = np.random.default_rng(seed).normal(500, 1, (len(times_s), 1))
        number = archive.add(
            Frames(1.8e9 + times_s, times_s, values, model.card.expected.channels), None
        )
        if seed % 3 == 0:
            archive.set_label(number, "éthanol", Quantity(seed + 0.5 * (seed % 2) + 1, "ppm"), "a")
        kept[number] = archive.clip(number), values
    return path.read_bytes(), kept


def opened(data, folder, kept):
    """What was lost, and what was said. Whatever is left must be whole."""
    path, notes = folder / "history.sqlite3", []
    for earlier in folder.iterdir():
        earlier.unlink()
    path.write_bytes(data)
    archive = Archive(path, CAP, notes.append)
    clips = archive.newest(100)
    for clip in clips:
        assert clip == kept[clip.number][0]
        assert np.array_equal(archive.frames(clip.number).values, kept[clip.number][1])
    if clips:
        archive.add(archive.frames(clips[0].number), None)
    assert Archive(path, CAP, pytest.fail).newest(100)[bool(clips) :] == clips
    return [kept[number][0] for number in kept.keys() - {c.number for c in clips}], " ".join(notes)


@pytest.mark.parametrize("fill", [bytes, random.Random(0).randbytes])
def test_each_page_of_a_history_is_damaged_in_turn(history, tmp_path, fill):
    data, kept = history
    losses = []
    for at in range(0, len(data), PAGE):
        lost, said = opened(data[:at] + fill(PAGE) + data[at + PAGE :], tmp_path, kept)
        losses.append(len(lost))
        assert "The history was damaged" in said
        assert not lost or f"Lost: at least {len(lost)}," in said
        labelled = sum(clip.label is not None for clip in lost)
        assert not labelled or f"{labelled} labelled éthanol" in said
    assert losses[:5] == [0] * 5  # the header, the table's root and the index hold no clip
    assert np.median(losses) == 1
    assert max(losses) <= 6


@pytest.mark.parametrize(("share", "least_kept"), [(0.9, 35), (0.5, 24), (0.001, 0), (0, 0)])
def test_a_truncated_history_keeps_what_came_before_the_cut(history, tmp_path, share, least_kept):
    data, kept = history
    lost, said = opened(data[: int(share * len(data))], tmp_path, kept)
    assert 0 < len(lost) <= len(kept) - least_kept
    assert "lost" in said.lower()


def test_damage_that_comes_while_it_runs_is_mended_and_shown(nose, page):
    with Device(nose) as device:
        device.smell(*(Sensor(seed=n).exposure("ethanol", after_s=600) for n in range(3)))
        device.call("label", number=device.clips(3)[0]["number"], typed={"label": "ethanol"})
        (path,) = saved.state_folder().glob("*/history.sqlite3")
        with path.open("r+b") as file:
            file.write(bytes(PAGE))
        page.goto(device.url + "#history")
        expect(page.locator("#trouble")).to_contain_text("3 of its recordings could be read")
        expect(page.locator(".clip").first).to_contain_text("Labelled ethanol")
        device.stop()
        path.write_bytes(path.read_bytes()[:100])
        device.start()
        device.run.expect_note("Nothing in it could be read")
        expect(page.locator("#trouble")).to_contain_text("recordings and labels are lost")


@pytest.mark.parametrize("disk", ["full", "unusable"])
def test_it_starts_with_every_output_on_a_failed_disk(nose, tmp_path, disk):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    if disk == "unusable":  # unlike a lack of permission, this holds for root too
        (tmp_path / "state").touch()
    options = {"preexec_fn": no_room} if disk == "full" else {}
    with Device(nose, "--log", tmp_path / "state" / "log", **options) as device:
        device.smell(Sensor(seed=60).exposure("ethanol", after_s=30))
        device.run.expect(final=True, gas="ethanol")
        device.call("label", number=device.clips(1)[0]["number"], typed={"label": "ethanol"})
        status, batch = device.ask("POST", "/api/download/batch", "{}", X_Edgegas="page")
        assert (status, batch[:2]) == (200, b"PK")
        assert "lost at the next restart" in device.view()["trouble"]
        for loss in ("cannot keep the history", "cannot write the log", "will begin afresh"):
            device.run.expect_note(loss)
        device.stop()
    assert "Traceback" not in "".join(device.run.err)


@pytest.mark.platforms
@pytest.mark.parametrize("first", [1, 2])
def test_each_write_of_a_run_fails_in_turn(jar, tmp_path, monkeypatch, first):
    library = tmp_path / "failing_disk.so"
    sh(tool("gcc"), "-shared", "-fPIC", ROOT / "tests/c/failing_disk.c", "-o", library, "-ldl")
    for turn in itertools.count(first, 2):
        disk = tmp_path / f"disk-{turn}"
        disk.mkdir()
        monkeypatch.setenv("STATE_DIRECTORY", str(disk))
        failing = {"LD_PRELOAD": str(library), "FAIL_UNDER": f"{disk}/", "FAIL_AT": str(turn)}
        with Device(jar, "--log", disk / "log", env=os.environ | failing) as device:
            device.stay(steady(LEVELS["air"], 100))
            device.run.expect(state="clean_air")
            answers = [device.call("start", label="tea")]
            device.stay(steady(LEVELS["tea"], 200))
            device.run.expect(gas="tea", time_s=299)
            device.view()
            answers.append(device.call("stop"))
            device.stop()
        said = [*device.run.err, *filter(None, answers)]
        assert not any("Traceback" in line or "Server Error" in line for line in said), said
        assert not any("An output" in line for line in said), said
        labelled = [Archive(path, CAP, print).labelled() for path in disk.glob("*/history.sqlite3")]
        logged = "".join(path.read_text() for path in disk.glob("log/*.jsonl"))
        is_whole = any(labelled) and '"stretch"' in logged and any(disk.glob("*.json"))
        assert is_whole or any("cannot" in line for line in said), said
        if not any(line.startswith("FAILED") for line in said):
            break
    assert is_whole
    assert turn > 30


def test_an_output_that_fails_is_noted_once_and_stops_nothing(model):
    class Failing:
        wants = (State,)

        def take(self, message=None):
            raise ValueError("no luck")

        close = take

    class Notes(list):
        wants, take, close = (Note,), list.append, list.copy

    notes, outbox = Notes(), Outbox(Status(model.card, model.digest, Memory()))
    outbox.note("Before any output.")
    outbox.add(notes)
    outbox.add(Failing())
    for time_s in range(3):
        outbox.send(State(time_s, "clean_air"), outbox.status)
    eventually(lambda: len(notes) == 2)
    outbox.close()
    outbox.stop_if_unread()
    assert [message.content.text for message in notes] == [
        "Before any output.",
        "An output (Failing) failed with ValueError: no luck. Verdicts go on.",
    ]


def test_a_damaged_saved_state_is_said(nose, tmp_path):
    path = saved.state_path(nose, str(tmp_path / "absent"))
    path.parent.mkdir(parents=True)
    path.write_bytes(bytes(100))
    with running(nose, tmp_path / "absent") as run:
        run.expect_note("any re-zero and the last day's clean air are lost")


def test_a_power_cut_keeps_a_running_stretch_and_the_last_readings(jar):
    with Device(jar) as device:
        device.stay(steady(LEVELS["air"], 100))
        device.run.expect(state="clean_air")
        device.view()
        device.call("start", label="tea")
        device.stay(steady(LEVELS["tea"], 200))
        device.run.expect(gas="tea", time_s=299)
        eventually(
            lambda: any(b"tea" in p.read_bytes() for p in saved.state_folder().glob("*/spool"))
        )
        device.run.process.kill()
        device.run.wait()
        device.start()
        device.run.expect_note("A restart ended the stretch of tea")
        (tally,) = (each for each in device.call("model")["tallies"] if each["label"] == "tea")
        assert tally["has"] == 199


def test_a_clock_that_steps_back_does_not_spoil_a_stretch(jar, tmp_path):
    stepping = (
        "import datetime, os, time; now = time.time\n"
        f"time.time = lambda: now() - 3600 * os.path.exists({str(tmp_path / 'back')!r})\n"
        "class Stepping(datetime.datetime):\n"
        "    now = classmethod(lambda cls, tz=None: cls.fromtimestamp(time.time(), tz))\n"
        "import edgegas.live.messages as messages; messages.datetime = Stepping\n"
        "from edgegas.cli import main; main()"
    )
    with Device(jar, program=[sys.executable, "-c", stepping]) as device:
        device.call("start", label="tea")
        device.stay(steady(LEVELS["tea"], 100))
        (tmp_path / "back").touch()
        device.stay(steady(LEVELS["tea"], 100))
        device.run.expect(gas="tea", time_s=199)
        device.view()
        assert device.call("stop") is None
        assert device.call("model")["tallies"][2]["has"] == 199


def test_a_restart_during_an_update_is_said(nose, page):
    with Device(nose) as device:
        device.smell(Sensor(seed=60).exposure("ethanol", after_s=30))
        device.call("label", number=device.clips(1)[0]["number"], typed={"label": "ethanol"})
        device.call("update")
        device.stop()
        device.start()
        page.goto(device.url + "#update")
        expect(page.locator("#result")).to_contain_text("A restart cut the update off")
        expect(page.get_by_role("button", name="Update now")).to_be_enabled()


@pytest.mark.parametrize("change", ["name", "spelling", "port"])
def test_the_history_follows_the_model_and_a_rezero_only_its_port(jar, tmp_path, change):
    with Device(jar) as device:
        device.stay(steady(LEVELS["air"], 200, shift=-0.1))
        assert eventually(lambda: device.call("rezero")["done"])
        device.call("stretch", from_ago_s=100, to_ago_s=0, typed={"label": "air"})
        device.stop()
    (tmp_path / "other").mkdir()
    model = {
        "name": lambda: jar.rename(jar.with_name("renamed.onnx")),
        "spelling": lambda: tmp_path / "other" / ".." / jar.name,
        "port": lambda: jar,
    }[change]()
    port = tmp_path / ("another" if change == "port" else "port")
    with Device(model, board=port) as device:
        device.run.expect_note("The history is carried over")
        assert device.call("model")["batch_size"] == 1
        assert bool(device.view()["zeroing"]) == (change != "port")
        if change == "port":
            device.run.expect_note("re-zeroed on another port")


def test_two_sensors_that_run_with_one_model_keep_a_history_each(nose, tmp_path):
    with Device(nose) as first:
        first.smell(Sensor(seed=60).exposure("ethanol", after_s=30))
        first.clips(1)
        with Device(nose, board=tmp_path / "another") as second:
            assert second.call("history")["clips"] == []
            assert len(edgegas("link").out.splitlines()) == 2
        assert edgegas("link").out.split() == [first.url]
        assert first.clips(1)
    edgegas("link").failed("No page is running")


def test_a_board_that_is_still_plugged_in_keeps_its_history(nose, tmp_path):
    with Device(nose) as first:
        first.smell(Sensor(seed=60).exposure("ethanol", after_s=30))
        first.clips(1)
        first.stop()
        with Device(nose, board=tmp_path / "another") as second:
            second.run.expect_note("stays there")
            assert second.call("history")["clips"] == []


def test_the_releases_history_and_state_open_whole_under_a_new_name(tmp_path):
    kept, old = ROOT / "tests" / "format-2", tmp_path / "old.onnx"
    state = saved.state_path(old, str(tmp_path / "port"))
    folder = state.with_name(f"{state.stem}-page")
    folder.mkdir(parents=True)
    shutil.copy(kept / "state-rezeroed-puffs.json", state)
    shutil.copy(ROOT / "tests" / "history-1.sqlite3", folder / "history.sqlite3")
    (folder / "address").write_text(f"127.0.0.1:8080\n{old}")
    with Device(shutil.copy(kept / "amounts.onnx", tmp_path / "new.onnx")) as device:
        assert [clip["label"] for clip in device.clips(2)] == [None, "ethanol"]
        assert device.view()["zeroing"]
        assert device.view()["trouble"] is None


def test_a_continuous_log_has_a_file_for_each_stretch(jar, tmp_path):
    with Device(jar, "--log", tmp_path / "log") as device:
        for label in LEVELS:
            device.stay(steady(LEVELS[label], 250))
        device.run.expect(gas="tea", time_s=749)
        device.stop()
    files = sorted(tmp_path.glob("log/exposures/*"))
    assert len(files) <= 6
    assert sum(len(file.read_text().splitlines()) - 1 for file in files) == 750
    assert "tea" in edgegas("predict", jar, files[-1]).out


def test_the_models_that_are_kept_are_as_private_as_it_was(nose, aged, tmp_path):
    nose.chmod(0o600)
    edgegas("update", nose, aged).succeeded()
    edgegas("restore", nose).succeeded()
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("nose.onnx*")] == [0o600] * 2
