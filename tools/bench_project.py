"""What the page costs for the usual projects, on SIMULATED sensors at 10 Hz. Linux only.

python tools/bench_project.py [learn] [history]
"""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from itertools import product
from pathlib import Path

import numpy as np
from bench_runtime import megabytes
from common import EDGEGAS, measured

from edgegas.live.history.clip import Clip
from edgegas.project.folder import Folder
from edgegas.samples.numbering import numbered_name
from edgegas.samples.writing import csv_header
from edgegas.simulation.sensor import SensorArray, channels_of, write_recording

RATE_HZ = 10
GASES = ["acetone", "ethanol", "methane"]
RECENT, LABELLED = 10_000, 300


def puffs(folder, width, first=0, each=10):
    for number, (_, gas) in enumerate(product(range(each), GASES), first):
        frames = SensorArray(width, RATE_HZ, seed=number).exposure(gas, after_s=62)
        write_recording(folder / gas / f"{number:03}.csv", frames, RATE_HZ)


def jars(folder, width, first=0, each=3):
    days = range(first + 1, first + 1 + each)
    for number, (day, _, gas) in enumerate(product(days, range(2), [None, *GASES]), 10 * first):
        frames = SensorArray(width, RATE_HZ, seed=number).breathe(300, gas)[60 * RATE_HZ :]
        path = folder / (gas or "air") / f"2027-01-{day:02}/{number}.csv"
        write_recording(path, frames, RATE_HZ)


def learned(folder):
    return measured("learn", folder / "model.onnx", folder, "--force", f"--report={folder}/.r.html")


def learn(scratch):
    for record, width in product((puffs, jars), (1, 4)):
        folder = Folder(scratch / f"{record.__name__}-{width}")
        record(folder.path, width)
        first = learned(folder.path)
        record(folder.path, width, *((30, 3) if record is puffs else (3, 1)))
        added = learned(folder.path)
        folder.create()
        discarded = next(folder.path.glob("ethanol/**/*.csv"))
        discarded.rename(folder.set_aside / discarded.name)
        costs = f"first {first}; a batch {added}; after a discard {learned(folder.path)}"
        print(f"{record.__name__}, {width} sensors: {costs}", flush=True)


def history(scratch):
    from playwright.sync_api import sync_playwright

    folder = Folder(scratch / "busy")
    folder.recent.mkdir(parents=True)
    puffs(folder.path, 1, each=LABELLED // len(GASES))
    print(f"{LABELLED} puffs: {learned(folder.path)}")
    values = SensorArray(1, RATE_HZ // 2).exposure("ethanol", after_s=30)
    times_s, verdict = np.arange(len(values)) / 5, {"gas": "ethanol", "reason": None}
    for number in range(1, RECENT + 1):
        told = verdict | {"onset_s": 15, "time_s": 85}
        clip = Clip(
            csv_header(channels_of(1)), 1.8e9 + 100 * number + times_s, times_s, values, told
        )
        name = numbered_name(number, datetime.fromtimestamp(clip.utc_s[-1], UTC))
        (folder.recent / name).write_text(clip.as_file())
    puffs(folder.path, 1, LABELLED, 3)
    print(f"a batch, with {RECENT:,} recordings in the history: {learned(folder.path)}")

    words = ["run", "--project", folder.path, "--port", scratch / "absent", "--web", "0"]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        ).new_page()
        started_s = time.monotonic()
        run = subprocess.Popen(
            [*EDGEGAS, *words],
            text=True,
            env={"XDG_STATE_HOME": scratch},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        )
        url = re.search(r"http\S+", run.stderr.readline())[0]
        print(f"run starts in {time.monotonic() - started_s:.2f} s")
        for when in ("just after that", "again", "again"):
            page.goto("about:blank")
            started_s = time.monotonic()
            page.goto(url + "#history")
            while not page.locator("#history .clip").count():
                page.wait_for_timeout(10)
            print(f"the history opens {when} in {time.monotonic() - started_s:.2f} s")
        print(f"run took at most {megabytes(run, 'VmHWM'):.0f} MB")
        run.terminate()
        run.wait()


if __name__ == "__main__":
    for part in sys.argv[1:] or ["learn", "history"]:
        with tempfile.TemporaryDirectory() as scratch:
            {"learn": learn, "history": history}[part](Path(scratch))
