"""Ways to use edgegas as a person does, shared by the tests."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

from edgegas import Monitor
from edgegas.cli import main
from edgegas.events import State, Verdict
from edgegas.live.job import PROGRESS_OPTION
from edgegas.simulation.board import lines
from edgegas.simulation.sensor import Sensor, channels_of, write_recording

ROOT = Path(__file__).parent.parent
SHARED = Path(os.environ.get("EDGEGAS_SHARED", ROOT.parent / "shared")).resolve()
EDGEGAS = [sys.executable, "-m", "edgegas"]
GASES = ["acetone", "ethanol", "methane"]
RATE_HZ = 5
PPM = (50, 80, 130, 200)
STRICT = [
    "-std=c99",
    "-Wall",
    "-Wextra",
    "-Wpedantic",
    "-Wshadow",
    "-Wconversion",
    "-Wvla",
    "-Werror",
]
SANITISED = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def tool(name):
    path = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    require(path, name)
    return path


def sh(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@dataclass
class Result:
    status: int
    out: str
    err: str

    def succeeded(self):
        assert self.status == 0, self.err
        return self

    def failed(self, *phrases, status=1):
        assert self.status == status, self.out + self.err
        assert all(str(phrase) in self.err for phrase in phrases), self.err
        return self

    @property
    def objects(self):
        return [json.loads(line) for line in self.succeeded().out.splitlines()]


def edgegas(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Result(status, out.getvalue(), err.getvalue())


def finals(events):
    return [event for event in events if isinstance(event, Verdict) and event.final]


def states(events):
    return [event.state for event in events if isinstance(event, State)]


def conditions(events):
    return [(event.state, event.reason) for event in events if isinstance(event, State)]


def gases(events):
    return [verdict.gas for verdict in finals(events)]


def watch(model, *stretches):
    """The events of one stream."""
    monitor = Monitor(model)
    return monitor.feed(np.hstack(stretches)) + monitor.finish()


def puff(gas, ppm, seed, age=0, seconds=40):
    sensor = Sensor(seed=seed, age=age)
    stretches = [(15, None), (seconds, gas), (85 - seconds, None)]
    return np.hstack([sensor.breathe(*stretch, ppm / 100) for stretch in stretches])


def write_set(folder, gases, count, seed=0, age=0, with_amounts=("ethanol",)):
    rows = ["recording,amount,unit"]
    for gas in gases:
        for n in range(count):
            ppm = PPM[n % len(PPM)]
            values = puff(gas, ppm, seed + 50 * len(gas) + n, age, seconds=37 + n % 7)
            write_recording(folder / gas / f"{n}.csv", values, RATE_HZ)
            rows += [f"{gas}/{n}.csv,{ppm},ppm"] * (gas in with_amounts)
    (folder / "amounts.csv").write_text("\n".join(rows))
    return folder


def eventually(condition, seconds=30):
    """The clock stands still for as long as one of this test's trainings is under way."""
    looked, is_training = time.monotonic(), False
    deadline = looked + seconds
    while not (value := condition()):
        if (now := time.monotonic()) > looked + 0.5:
            is_training = _hurry_trainings()
            deadline, looked = deadline + (now - looked) * is_training, now
        assert now < deadline, "it never happened"
        time.sleep(0.3 if is_training else 0.02)  # asking often would take the training's core
    return value


def _hurry_trainings():
    """Says whether there are any. They would give way to every other test, unless this is root."""
    found, test = False, os.environ.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0].encode()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_job = PROGRESS_OPTION.encode() in (process / "cmdline").read_bytes()
            if is_job and test and test in (process / "environ").read_bytes():
                found = True
                for thread in (process / "task").iterdir():
                    os.setpriority(os.PRIO_PROCESS, int(thread.name), 0)
    return found


def spoken(values, first=0):
    """The reference firmware's lines for readings that are numbered from `first`."""
    channels = channels_of(np.reshape(values, (len(values), -1)).shape[1])
    times_s = (first + np.arange(len(values))) / RATE_HZ
    return b"".join(line for _, line in lines(times_s, values, RATE_HZ, channels, first))


class Process:
    """A program in the background, whose lines are gathered as they come."""

    def __init__(self, *command, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(list(map(str, command)), text=True, **pipes | options)
        self.out, self.err = [], []
        self._readers = [
            threading.Thread(target=self._gather, args=pair, daemon=True)
            for pair in ((self.process.stdout, self.out), (self.process.stderr, self.err))
        ]
        for reader in self._readers:
            reader.start()

    @staticmethod
    def _gather(pipe, gathered):
        for line in pipe or ():
            gathered.append(line.rstrip("\n"))

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.process.kill()
        self.wait()
        if failure:
            print(*self.out[-30:], *self.err[-30:], sep="\n")

    def wait(self, seconds=60):
        status = self.process.wait(seconds)
        for reader in self._readers:
            reader.join(5)
        return status

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def events(self, **fields):
        return [e for e in map(json.loads, list(self.out)) if fields.items() <= e.items()]

    def expect(self, count=1, **fields):
        eventually(lambda: len(self.events(**fields)) >= count, 60)
        return self.events(**fields)[count - 1]

    def expect_note(self, phrase):
        eventually(lambda: any(phrase in line for line in list(self.err)), 60)


def running(model, port, *options, program=EDGEGAS, **process_options):
    return Process(*program, "run", model, "--port", port, "--json", *options, **process_options)


class Terminal:
    """A command in a real 80 × 24 terminal."""

    def __init__(self, folder, *command):
        self._tmux = [tool("tmux"), "-u", "-S", folder / "tmux"]
        shell = ["sh", "-c", 'trap : INT; "$@"; echo status $?; sleep 300', "sh"]
        sh(*self._tmux, "new-session", "-d", "-x", 80, "-y", 24, "--", *shell, *command)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        if failure:
            print(self.screen)
        sh(*self._tmux, "kill-server")

    @property
    def screen(self):
        return sh(*self._tmux, "capture-pane", "-p")

    def press(self, key):
        sh(*self._tmux, "send-keys", key)

    def expect(self, phrase):
        return eventually(lambda: phrase in (screen := self.screen) and screen, 60)


def held_out(shared, name, folder, fold="0"):
    """Links three folds into `folder`, and returns the files of the fourth."""
    with (shared / "data" / "folds" / f"{name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row in (row for row in rows if row["repeat_0"] != fold):
        (folder / row["label"]).mkdir(parents=True, exist_ok=True)
        (folder / row["recording"]).symlink_to(shared / "data" / name / row["recording"])
    return [shared / "data" / name / row["recording"] for row in rows if row["repeat_0"] == fold]
