"""`edgegas run` on real pseudo-terminals, with a simulated sensor behind them."""

import json
import os
import random
import resource
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from support import (
    EDGEGAS,
    GASES,
    Process,
    Terminal,
    edgegas,
    eventually,
    gases,
    running,
    spoken,
    watch,
)

from edgegas.board import ports
from edgegas.board.link import Link
from edgegas.events import State
from edgegas.live import saved, schedule
from edgegas.live.history.files import CappedFiles
from edgegas.live.messages import Message, Note, Trouble
from edgegas.live.outbox import BACKLOG, Outbox
from edgegas.live.outputs.log import Log
from edgegas.live.status import Status
from edgegas.model.inference import Model
from edgegas.monitor import Monitor
from edgegas.reading.live import BoardReader
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import Block, Recording
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor, channels_of, write_data_set


def exposure(gas="ethanol", seed=60, **options):
    return spoken(Sensor(seed=seed, **options).exposure(gas))


def status_of(model):
    return Status(model.card, model.digest, Monitor(model).memory)


def test_a_board_that_is_absent_unplugged_and_rebooted(trained, tmp_path):
    with running(trained, tmp_path / "port") as run:
        run.expect(state="disconnected")
        run.expect_note("no such port")
        with VirtualBoard(tmp_path / "port") as board:
            board.write(exposure("ethanol"))
            run.expect(final=True, gas="ethanol")
        run.expect(2, state="disconnected")
        with VirtualBoard(tmp_path / "port") as board:
            board.write(
                spoken(Sensor().breathe(20))
                + b"ets Jan 8 2013,rst cause:2\r\n"
                + exposure("acetone")
            )
            run.expect(state="fault", reason="restart")
            run.expect(final=True, gas="acetone")
        times = [event["time_s"] for event in run.events()]
        assert times == sorted(times)


def test_samples_flow_again_after_each_of_a_hundred_unplugs(tmp_path, monkeypatch):
    """The board comes back under a new device name each time; its stable name finds it."""
    (tmp_path / "by-id").mkdir()
    monkeypatch.setattr(ports, "_STABLE_FOLDERS", [tmp_path / "by-id"])
    board = VirtualBoard(tmp_path / "by-id" / "usb-Arduino")
    (tmp_path / "ttyUSB0").symlink_to(os.path.realpath(board.port))
    with closing(BoardReader(Link(str(tmp_path / "ttyUSB0"), 115_200), ReadOptions())) as reader:
        for connections in range(1, 102):
            while reader.link.connections < connections:
                reader.poll()
            sent = np.arange(10.0) + 10 * connections
            board.write(spoken(sent))
            received = []
            while len(received) < len(sent):
                received += [value for block in reader.poll() for value in block.values[:, 0]]
            assert received == sent.tolist()
            board.unplug()
            (tmp_path / "ttyUSB0").unlink(missing_ok=True)
            assert eventually(reader.poll)[-1].reason == "disconnected"
            board = VirtualBoard(tmp_path / "by-id" / "usb-Arduino")
    board.unplug()


def test_a_board_that_babbles_and_then_falls_silent(trained):
    with VirtualBoard() as board, running(trained, board.port) as run:
        chance = random.Random(0)
        eventually(lambda: board.write(chance.randbytes(100)) or run.events(reason="garbled"))
        run.expect_note("baud")
        board.write(b"\n" + exposure())
        run.expect(final=True, gas="ethanol")
        run.expect(state="fault", reason="silent")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_stops_it_cleanly_and_the_open_exposure_gets_its_verdict(trained, stop):
    with VirtualBoard() as board, running(trained, board.port) as run:
        board.write(spoken(Sensor().exposure("ethanol")[:280]))
        run.expect(event="verdict")
        run.process.send_signal(stop)
        assert (run.wait(), run.err) == (0, [])
        assert run.events()[-1]["final"]


def test_a_restart_in_a_weak_leak_is_not_clean_air_until_rezeroed(trained):
    sensor = Sensor()
    with VirtualBoard() as board:
        with running(trained, board.port) as run:
            board.write(
                spoken(np.hstack([sensor.breathe(30), sensor.breathe(200, "methane", 0.3)]))
            )
            run.expect(final=True)
            run.process.terminate()
            run.wait()
        with running(trained, board.port) as run:
            board.write(spoken(sensor.breathe(60, "methane", 0.3)))
            run.expect(state="exposed", reason="onset_missed")
            assert not run.events(state="clean_air")
            run.process.send_signal(signal.SIGUSR1)
            run.expect(state="clean_air")


def test_a_port_in_use_is_left_alone_and_its_holder_named(trained):
    with VirtualBoard() as board, running(trained, board.port) as first:
        board.wait_for_reader()
        with running(trained, board.port) as second:
            assert second.wait() == 1
        assert f"process {first.process.pid}" in second.err[0]
        board.write(exposure())
        first.expect(final=True, gas="ethanol")


def test_a_stream_that_does_not_fit_the_model_is_refused(trained, tmp_path):
    with running(trained, tmp_path / "none", "--once") as run:
        assert run.wait() == 1
        assert "no such port" in run.err[0]
    with VirtualBoard() as board, running(trained, board.port) as run:
        board.write(b"time_s,gas (ohm)\n" + b"".join(b"%d,500\n" % n for n in range(20)))
        assert run.wait() == 1
        assert "in ohm" in run.err[0]


def test_a_stalled_output_never_holds_up_sampling(trained, tmp_path):
    unread, pipe = os.pipe()
    os.set_blocking(pipe, False)
    with pytest.raises(BlockingIOError):
        os.write(pipe, bytes(1 << 20)), os.write(pipe, b"full")
    os.set_blocking(pipe, True)
    with (
        VirtualBoard() as board,
        running(trained, board.port, "--log", tmp_path, stdout=pipe) as run,
    ):
        board.write(exposure() * 3)
        eventually(lambda: len(list(tmp_path.glob("exposures/*"))) == 3)
        run.process.terminate()
        assert run.wait() == 0
    os.close(unread), os.close(pipe)


def test_an_output_that_falls_behind_loses_the_oldest_and_says_so(model):
    class Gatherer:
        def __init__(self, kind):
            self.wants, self.taken, self.free = (kind,), [], threading.Event()

        def take(self, message):
            self.taken.append(message.content)
            self.free.wait()

        def close(self):
            pass

    stalled, notes, status = Gatherer(State), Gatherer(Note), status_of(model)
    notes.free.set()
    outbox = Outbox(status)
    outbox.add(stalled)
    outbox.add(notes)
    for n in range(BACKLOG + 500):
        outbox.send(State(n, "clean_air"), status)
        eventually(lambda: stalled.taken)
    stalled.free.set()
    outbox.close()
    assert [state.time_s for state in stalled.taken] == [0, *range(500, BACKLOG + 500)]
    (note,) = notes.taken
    assert "losing its oldest events" in note.text


def test_a_logged_exposure_is_a_recording_with_the_same_verdict(trained, tmp_path):
    with (
        VirtualBoard() as board,
        running(trained, board.port, "--log", tmp_path / "log", "--once") as run,
    ):
        board.write(spoken(Sensor(seed=61).exposure("methane", lead_s=500)))
        board.drain()
        board.unplug()
        assert run.wait() == 0
    (events,) = (tmp_path / "log").glob("*.jsonl")
    (verdict,) = (e for e in map(json.loads, events.read_text().splitlines()) if e.get("final"))
    assert datetime.fromisoformat(verdict["utc"]).tzinfo == UTC
    again = edgegas("predict", trained, tmp_path / "log" / verdict["recording"], "--json").objects
    assert [e["gas"] for e in again if e.get("final")] == [verdict["gas"]] == ["methane"]


def test_the_log_keeps_the_newest_within_its_cap_though_the_wall_clock_jumps(model, tmp_path):
    (tmp_path / "mine.jsonl").write_text("not the log's to delete")
    status = status_of(model)
    for start in (0, 2000):
        log = Log(tmp_path, 100_000, Trouble(pytest.fail))
        for n in range(start, start + 2000):
            utc = datetime(2030 - n // 100, 1, 1, tzinfo=UTC)
            log.take(Message(State(n, "clean_air"), status, utc))
        log.close()
    files = sorted(tmp_path.glob("0*.jsonl"))
    kept = [json.loads(line)["time_s"] for file in files for line in file.read_text().splitlines()]
    assert kept == list(range(4000 - len(kept), 4000))
    assert 30_000 < sum(file.stat().st_size for file in files) <= 100_000
    assert (tmp_path / "mine.jsonl").exists()


def test_a_jump_of_the_wall_clock_changes_no_event(trained):
    jumpy = (
        "import sys, time, random; time.time = lambda: random.uniform(0, 4e9); "
        "from edgegas.cli import main; main()"
    )
    with (
        VirtualBoard() as board,
        Process(sys.executable, "-c", jumpy, "run", trained, "--port", board.port, "--json") as run,
    ):
        board.write(exposure())
        assert run.expect(final=True, gas="ethanol")["onset_s"] == pytest.approx(15, abs=2)
        assert not run.events(state="fault")


def test_a_full_disk_is_a_note_and_verdicts_go_on(trained, tmp_path):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))

    with (
        VirtualBoard() as board,
        running(trained, board.port, "--log", tmp_path / "log", preexec_fn=no_room) as run,
    ):
        board.write(exposure() * 2)
        run.expect_note("cannot write the log")
        run.expect(2, final=True, gas="ethanol")
        assert not list(tmp_path.glob("log/exposures/*"))


def test_a_full_disk_behind_standard_output_does_not_stop_it(trained, tmp_path):
    with (
        Path("/dev/full").open("w") as full,
        VirtualBoard() as board,
        running(trained, board.port, "--log", tmp_path, stdout=full) as run,
    ):
        board.write(exposure())
        eventually(lambda: list(tmp_path.glob("exposures/*")))
        time.sleep(1)
        assert run.process.poll() is None


def test_a_replaced_model_is_taken_up_and_a_damaged_one_is_not(nose, updated):
    with VirtualBoard() as board, running(nose, board.port) as run:
        board.wait_for_reader()
        nose.write_bytes(updated.read_bytes()[:100_000])
        run.expect_note("damaged")
        board.write(exposure())
        run.expect(final=True, gas="ethanol")
        shutil.copy(updated, nose)
        run.expect(event="model", batches=2)
        board.write(exposure("acetone", age=0.8))
        run.expect(final=True, gas="acetone")


def test_a_batch_is_taken_up_when_whole_and_the_schedule_survives_a_restart(nose, aged, tmp_path):
    batches = tmp_path / "batches"
    shutil.copytree(aged, batches / "march")
    (batches / "march" / "ethanol" / "099.csv.part").touch()
    with VirtualBoard() as board:
        with running(nose, board.port, "--batches", batches, "--update-every", "1s") as run:
            board.wait_for_reader()
            run.expect_note("099.csv.part looks like a copy in progress")
            run.expect(reason="silent")
            assert not any("Updating" in line for line in run.err)
            (batches / "march" / "ethanol" / "099.csv.part").unlink()
            run.expect(event="model", batches=2)
            run.expect_note("Added march")
            run.process.terminate()
            run.wait()
        shutil.copytree(aged, batches / "april")
        with running(nose, board.port, "--batches", batches, "--update-every", "7d") as run:
            run.expect(reason="silent")
            assert not any("Updating" in line for line in run.err)
    assert len(Model.load(nose).card.batches) == 2


def test_options_come_from_a_toml_file_and_the_command_line_wins(nose, tmp_path):
    config = tmp_path / "edgegas.toml"
    config.write_text(
        'model = "nose.onnx"\nport = "/nowhere"\njson = true\nlog = "log"\nlog-size = "1MB"\n'
    )
    with (
        VirtualBoard() as board,
        Process(*EDGEGAS, "run", "--config", config, "--port", board.port) as run,
    ):
        board.write(exposure())
        run.expect(final=True, gas="ethanol")
    assert (tmp_path / "log").is_dir()
    config.write_text('prot = "x"')
    edgegas("run", "--config", config).failed("edgegas.toml", "prot", status=2)


def test_it_feeds_systemds_watchdog(trained, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(tmp_path / "notify"))
        manager.settimeout(30)
        with running(
            trained,
            tmp_path / "absent",
            env={**os.environ, "NOTIFY_SOCKET": str(tmp_path / "notify")},
        ):
            assert [manager.recv(100) for _ in range(3)] == [
                b"READY=1",
                b"WATCHDOG=1",
                b"WATCHDOG=1",
            ]


def test_without_mqtt_it_opens_no_socket(trained):
    with VirtualBoard() as board, running(trained, board.port, stdin=subprocess.DEVNULL) as run:
        board.write(exposure())
        run.expect(final=True)
        descriptors = os.scandir(f"/proc/{run.process.pid}/fd")
        assert not [entry for entry in descriptors if "socket:" in os.path.realpath(entry)]


def test_the_live_view_fits_a_small_terminal(trained, tmp_path):
    with (
        VirtualBoard() as board,
        Terminal(tmp_path, *EDGEGAS, "run", trained, "--port", board.port) as terminal,
    ):
        board.write(spoken(Sensor(seed=62).exposure("ethanol", after_s=30)))
        words = (*GASES, "  ethanol (", "baseline", "0 lost", "drift", "█")
        screen = eventually(lambda: all(map((now := terminal.screen).count, words)) and now)
        assert screen.split()[0] in ("exposed", "recovering")
        terminal.press("q")
        terminal.expect("status 0")


def test_the_demo_tells_the_whole_story():
    story = edgegas("demo").succeeded().out
    fresh, old, renewed = (
        int(line.split()[0]) for line in story.splitlines() if " of " in line and "right" in line
    )
    assert "SIMULATED" in story
    assert fresh >= 4 > old
    assert renewed >= 7


@pytest.mark.parametrize("text", ['{"memory": {"clean_ceiling": "high", "anomalies": 3}}', "[", ""])
def test_a_damaged_state_file_means_a_fresh_start(trained, text):
    with VirtualBoard() as board:
        path = saved.state_path(trained, board.port)
        path.parent.mkdir(parents=True)
        path.write_text(text)
        with running(trained, board.port) as run:
            board.write(exposure())
            run.expect(final=True, gas="ethanol")


def test_a_batch_with_litter_in_it_is_taken_up_after_a_longer_wait(
    nose, aged, tmp_path, monkeypatch
):
    march = shutil.copytree(aged, tmp_path / "batches" / "march")
    (march / "empty").mkdir()
    (march / "stray.tmp").touch()
    notes, clock = [], SimpleNamespace(time=time.time, monotonic=count().__next__)
    monkeypatch.setattr(schedule, "time", clock)
    waiting = schedule.Schedule(nose, march.parent, 1, [], saved.Saved(), notes.append)
    for _ in range(40):
        waiting.step()
    waiting.close()
    assert "copy in progress" in notes[0]
    assert "Updating" in notes[1]


def test_a_scheduled_update_reads_its_batch_as_the_board_is_read(nose, tmp_path):
    """The batch has the board's lines, with a decoy column, and recordings that edgegas wrote."""
    march = tmp_path / "batches" / "march"
    write_data_set(march, GASES, 2, seed=6, age=0.8)
    for n, gas in enumerate(GASES * 2):
        wanted, decoy = (
            Sensor(seed=n, age=0.8).exposure(gas),
            Sensor(seed=n).exposure("xylene", after_s=90),
        )
        rows = "".join(f"{200 * t},{decoy[t]},{value}\n" for t, value in enumerate(wanted))
        (march / gas / f"board-{n}.csv").write_text("tick,gas,spare\n" + rows)
    options = ["--column", "spare", "--time-column", "tick", "--time-unit", "ms"]
    with running(
        nose, tmp_path / "absent", "--batches", march.parent, "--update-every", "1s", *options
    ) as run:
        run.expect(event="model", batches=2)
    assert sum(Model.load(nose).card.batches[-1].counts.values()) == 12
    assert gases(watch(nose, Sensor(seed=70, age=0.8).exposure("ethanol"))) == ["ethanol"]


def test_a_board_that_restarts_too_slow_is_a_fault_until_it_speeds_up(trained):
    values = Sensor(seed=60).exposure("ethanol", lead_s=60)
    times_s = np.r_[np.arange(40.0), 40 + np.arange(len(values) - 40) / 5]
    with VirtualBoard() as board, running(trained, board.port) as run:
        board.write(spoken(Sensor().breathe(30)))
        run.expect(state="clean_air")
        board.play(Recording("", (Block(values[:, None], times_s, channels_of(1)),)), speed=100)
        run.expect(final=True, gas="ethanol")
        assert len(run.events(state="fault", reason="too_slow")) == 1


def test_good_bytes_are_not_blamed_on_the_baud_rate(trained):
    with VirtualBoard() as board, running(trained, board.port) as run:
        board.write(spoken(Sensor().breathe(30)))
        run.expect(reason="silent")
        more = spoken(Sensor().breathe(30), first=150)
        board.write(more[:9])
        time.sleep(0.5)
        board.write(more[9:])
        run.expect(2, state="clean_air")
        assert not run.events(reason="garbled")
        eventually(lambda: board.write(b"512 ") or run.events(reason="garbled"))
        run.expect_note("no line endings")
        assert not any("baud" in line for line in run.err)


def test_two_runs_with_one_log_folder_never_share_a_file(tmp_path):
    utc = datetime.now(UTC)
    runs = [CappedFiles([tmp_path], 10**6, Trouble(pytest.fail), "") for _ in range(2)]
    paths = [files.create(tmp_path, utc, "csv", str(n)) for n, files in enumerate(runs)]
    assert [path.read_text() for path in paths] == ["0", "1"]
