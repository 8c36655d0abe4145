"""The verdicts go on whatever fails around them, and each loss is said."""

import itertools
import os
import random
import resource
import shutil
import socket
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from device import Device
from jars import LEVELS, sittings, steady
from playwright.sync_api import expect
from support import ROOT, edgegas, eventually, running, sh, spoken, tool

from edgegas.events import State
from edgegas.live import saved
from edgegas.live.messages import Note
from edgegas.live.outbox import Outbox
from edgegas.live.status import Status
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.monitor import Memory
from edgegas.project.folder import Folder
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor


@pytest.fixture
def jar(jars, tmp_path):
    return Path(shutil.copy(jars, tmp_path))


@pytest.mark.parametrize("damage", [bytes, random.Random(0).randbytes])
def test_damage_to_any_file_stops_no_verdict_and_is_said(tmp_path, damage):
    folder = shutil.copytree(ROOT / "tests/format-3/project", tmp_path / "nose")
    with Device(folder) as device:
        eventually(lambda: len(device.contents()["models"]) == 2 and device.clips(11))
        assert device.call("rename", old="tea", new="chai") is None
        spool = folder / ".edgegas/open.csv"
        eventually(lambda: device.stay(steady(LEVELS["air"], 1)) or spool.exists())
        before = device.contents()
        device.run.process.kill()
        device.run.wait()
        spared = [folder / "model.onnx", *folder.glob("coffee/*/*"), *folder.glob("air/2026*/*")]
        for file in {path for path in folder.rglob("*") if path.is_file()} - set(spared):
            file.write_bytes(damage(file.stat().st_size))
        device.start()
        device.stay(steady(LEVELS["tea"], 200))
        device.run.expect(gas="tea")
        after = eventually(lambda: (now := device.contents())["models"] and now)
        for loss in ("the plan is", "any re-zero", "just before the restart", "earlier model is"):
            device.run.expect_note(loss)
        for loss in ("amounts.csv", "recordings.csv", "renamed labels"):
            device.run.expect_note(loss)
        unread = [card for card in after["recordings"] if "cannot be read" in card["words"]]
        assert (len(unread), len(after["recordings"])) == (3, len(before["recordings"]))
        assert all("cannot be read" in c["obstacle"] for c in after["history"][-3:])
        assert not any("An output" in line for line in device.run.err)
        assert (news := device.learn())["kind"] == "learned", news["text"]


def test_a_recording_that_has_lost_its_end_says_so_and_costs_no_other(nose, page):
    with Device(nose) as device:
        device.smell(*(Sensor(seed=n).exposure("ethanol", after_s=600) for n in range(3)))
        device.clips(3)
        first, *_ = sorted(saved.state_folder().glob("*/recordings/.edgegas/recent/*"))
        first.write_bytes(first.read_bytes()[:3000])
        page.goto(device.url + "#history")
        expect(page.locator(".clip").last).to_contain_text("Its file is damaged")
        expect(page.get_by_role("button", name="Confirm")).to_have_count(2)


def test_a_port_that_is_taken_stops_no_verdict_and_is_tried_again(nose):
    with socket.create_server(("127.0.0.1", 0)) as taken, VirtualBoard() as board:
        port = taken.getsockname()[1]
        with running(nose, board.port, "--web", port) as run:
            run.expect_note("cannot listen")
            board.write(spoken(Sensor(seed=60).exposure("ethanol")))
            run.expect(final=True, gas="ethanol")
            taken.close()
            run.expect_note(f"The page is at http://127.0.0.1:{port}/")
            assert sum("cannot listen" in line for line in run.err) == 1


def test_a_note_goes_with_its_cause_or_when_it_is_dismissed(nose, updated):
    def notes():
        return " ".join(note["text"] for note in device.view()["notes"] if not note["is_outage"])

    with Device(nose) as device:
        assert notes() == ""
        (recent,) = saved.state_folder().glob("*/recordings/.edgegas/recent")
        recent.rmdir()
        recent.touch()
        nose.write_bytes(b"damaged")
        device.smell(Sensor(seed=60).exposure("ethanol", after_s=600))
        eventually(lambda: "cannot keep the history" in notes() and "is damaged" in notes())
        recent.unlink()
        shutil.copy(updated, nose)
        device.smell(Sensor(seed=61).exposure("ethanol", after_s=600))
        eventually(lambda: notes() == "")
        nose.write_bytes(b"damaged")
        eventually(notes)
        for note in device.view()["notes"]:
            device.call("dismiss", name=note["name"])
        assert notes() == ""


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
        assert device.contents()["history"] == []
        for loss in ("cannot keep the history", "cannot write the log", "will begin afresh"):
            device.run.expect_note(loss)
        device.stop()
    assert "Traceback" not in "".join(device.run.err)


@pytest.fixture
def library(tmp_path):
    path = tmp_path / "failing_disk.so"
    sh(tool("gcc"), "-shared", "-fPIC", ROOT / "tests/c/failing_disk.c", "-o", path, "-ldl")
    return path


@pytest.mark.platforms
@pytest.mark.parametrize("every", [7, 17, 31])
def test_writes_keep_failing_while_labels_and_models_change(jars, library, tmp_path, every):
    folder = sittings(tmp_path / "jars", 3)
    shutil.copy(jars, folder / "model.onnx")
    Folder(folder).create()
    file = ModelFile.read(jars)
    card, store = file.contents(with_store=True)
    failing = {"FAIL_UNDER": f"{folder}/", "FAIL_AT": str(every), "FAIL_AGAIN": "1"}
    with Device(folder, env=os.environ | failing | {"LD_PRELOAD": str(library)}) as device:
        for turn in range(6):
            newest, *_ = device.contents()["recordings"]
            another = file.with_card(replace(card, retrained=f"2000-01-0{turn + 1}"), store)
            answers = [
                device.label(newest, newest["label"], amount=str(turn + 1), unit="g"),
                device.call("rename", old="tea", new="chai"),
                device.call("rename", old="chai", new="tea"),
                device.upload(another),
            ]
            assert not any("Server Error" in str(answer) for answer in answers), answers
            device.stay(steady(LEVELS["coffee"], 100))
            device.run.expect(gas="coffee", time_s=device.samples - 1)
            assert len(device.contents()["recordings"]) == 9
            Model.load(folder / "model.onnx")
        assert any(line.startswith("FAILED") for line in device.run.err)
        assert not any("Traceback" in line or "An output" in line for line in device.run.err)


@pytest.mark.platforms
@pytest.mark.parametrize("first", [1, 2])
def test_each_write_of_a_run_fails_in_turn(jar, library, tmp_path, monkeypatch, first):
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
        labelled = list(disk.glob("*/recordings/tea/*/*.csv"))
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
            lambda: any(b"tea" in p.read_bytes() for p in saved.state_folder().rglob("open.csv"))
        )
        device.run.process.kill()
        device.run.wait()
        device.start()
        device.run.expect_note("A restart ended the stretch of tea")
        assert device.tally("tea")["batch_has"] == 199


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
        assert device.tally("tea")["batch_has"] == 199


def test_a_restart_during_learn_is_said(nose, page):
    with Device(nose) as device:
        device.smell(Sensor(seed=60).exposure("ethanol", after_s=30))
        device.label(device.clips(1)[0], "ethanol")
        device.call("learn")
        device.stop()
        device.start()
        page.goto(device.url + "#teach")
        expect(page.locator("#result")).to_contain_text("A restart cut it off")
        expect(page.locator("#learn")).to_be_enabled()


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
        assert device.standings() == {"new": 1}
        assert bool(device.view()["zeroing"]) == (change != "port")
        if change == "port":
            device.run.expect_note("re-zeroed on another port")


def test_two_sensors_that_run_with_one_model_keep_a_history_each(nose, tmp_path):
    with Device(nose) as first:
        first.smell(Sensor(seed=60).exposure("ethanol", after_s=30))
        first.clips(1)
        with Device(nose, board=tmp_path / "another") as second:
            assert second.contents()["history"] == []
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
            assert second.contents()["history"] == []


def test_the_releases_history_and_state_open_whole_under_a_new_name(tmp_path):
    kept, old = ROOT / "tests" / "format-2", tmp_path / "old.onnx"
    state = saved.state_path(old, str(tmp_path / "port"))
    folder = state.with_name(f"{state.stem}-page")
    folder.mkdir(parents=True)
    shutil.copy(kept / "state-rezeroed-puffs.json", state)
    shutil.copy(ROOT / "tests" / "history-1.sqlite3", folder / "history.sqlite3")
    (folder / "address").write_text(f"127.0.0.1:8080\n{old}")
    with Device(shutil.copy(kept / "amounts.onnx", tmp_path / "new.onnx")) as device:
        eventually(lambda: device.standings())
        unlabelled, labelled = device.clips(2)
        assert (unlabelled["label"], unlabelled["gas"]) == (None, "methane")
        assert (labelled["label"], labelled["amount"]["value"]) == ("ethanol", 100)
        assert labelled["headline"]["amount"].startswith("About ")
        assert device.view()["zeroing"]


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
