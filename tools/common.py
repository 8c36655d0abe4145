"""What the benchmarks share: where the real recordings are, and running edgegas as a user does."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

DATA = (Path(os.environ.get("EDGEGAS_SHARED", "../shared")) / "data").resolve()
EDGEGAS = [sys.executable, "-m", "edgegas"]
WINE_RATE_HZ = 18.5


def edgegas(*arguments):
    """The JSON objects that a command prints."""
    done = subprocess.run(
        [*EDGEGAS, *map(str, arguments), "--json"], capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stderr)
    return [json.loads(line) for line in done.stdout.splitlines()]


def measured(*arguments, **options):
    """Runs a command, and says what it cost."""
    started = time.monotonic()
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen([*EDGEGAS, *map(str, arguments)], **quiet, **options)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"edgegas {arguments[0]} failed")
    return (
        f"{time.monotonic() - started:.0f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, "
        f"{usage.ru_maxrss / 1024:.0f} MB"
    )


def rate_options(name):
    return ["--rate", WINE_RATE_HZ] if name.startswith("wine") else []


def fold_table(name):
    with (DATA / "folds" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def gather(folder, name, rows):
    """A data set of links to some of a set's recordings."""
    for row in rows:
        link = folder / row["recording"]
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(DATA / name / row["recording"])
    return folder


def first_finals(events, files):
    """Each file's first final verdict, or None."""
    finals = {event["source"]: event for event in reversed(events) if event.get("final")}
    return [finals.get(str(file)) for file in files]


def likeliest(verdict):
    if verdict is None or verdict["reason"] == "too_short":
        return None
    return max(verdict["probabilities"], key=verdict["probabilities"].get)


def balanced_accuracy(labels, guesses):
    labels, right = (
        np.array(labels),
        np.array([a == b for a, b in zip(labels, guesses, strict=True)]),
    )
    return 100 * np.mean([right[labels == label].mean() for label in set(labels)])


def one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
