"""What the benchmarks share: where the real recordings are, and running edgegas as a user does."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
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


def trained(scratch, name, rows, *options):
    """A model of some of a set's recordings, with the amounts that the rows have."""
    folder = gather(Path(tempfile.mkdtemp(dir=scratch)), name, rows)
    if "amount" in rows[0]:
        write_amounts(folder, rows)
    model = folder.with_suffix(".onnx")
    edgegas("train", folder, "-o", model, "--folds", 0, *rate_options(name), *options)
    return model


def write_amounts(folder, rows):
    lines = [f"{row['recording']},{row['amount']},{row['unit']}\n" for row in rows]
    (folder / "amounts.csv").write_text("recording,amount,unit\n" + "".join(lines))


def each_fold(rows):
    """Three repeats of four folds: the rows to train on, and those to test."""
    for column, fold in product(("repeat_0", "repeat_1", "repeat_2"), "0123"):
        yield [r for r in rows if r[column] != fold], [r for r in rows if r[column] == fold]


def in_parallel(function, items):
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(function, items))


def percent(values):
    return 100 * float(np.mean(values))


def verdicts_on(model, name, rows):
    files = [DATA / name / row["recording"] for row in rows]
    return first_finals(edgegas("predict", model, *files, *rate_options(name)), files)


def gas_of(verdict):
    return verdict and verdict["gas"]


def first_finals(events, files):
    """Each file's first final verdict, or None."""
    finals = {event["source"]: event for event in reversed(events) if event.get("final")}
    return [finals.get(str(file)) for file in files]


def likeliest(verdict):
    if verdict is None or verdict["reason"] == "too_short":
        return None
    if verdict["candidates"]:
        return verdict["candidates"][0]
    return max(verdict["probabilities"], key=verdict["probabilities"].get)


def balanced_accuracy(labels, guesses):
    labels, right = (
        np.array(labels),
        np.array([a == b for a, b in zip(labels, guesses, strict=True)]),
    )
    return 100 * np.mean([right[labels == label].mean() for label in set(labels)])


def one_core():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
