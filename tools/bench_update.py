"""A replaced sensor, through the commands; then what an update costs.

python tools/bench_update.py [swap] [cost] [hundred]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from common import (
    DATA,
    WINE_RATE_HZ,
    balanced_accuracy,
    edgegas,
    first_finals,
    fold_table,
    gather,
    likeliest,
    measured,
    one_core,
)

from edgegas.simulation.sensor import write_data_set

RATE = ["--rate", WINE_RATE_HZ]


def some_of_each(rows, count, seed):
    shuffled = list(np.random.default_rng(seed).permutation(rows))
    labels = sorted({row["label"] for row in rows})
    return [row for label in labels for row in [r for r in shuffled if r["label"] == label][:count]]


def score(model, rows):
    files = [DATA / "wine-unit-b" / row["recording"] for row in rows]
    verdicts = first_finals(edgegas("predict", model, *files, *RATE), files)
    accuracy = balanced_accuracy([row["label"] for row in rows], list(map(likeliest, verdicts)))
    return accuracy, 100 * np.mean([not (verdict and verdict["gas"]) for verdict in verdicts])


def swap(folder):
    table, results = fold_table("wine-swap"), {}
    for trial in range(3):
        roles = {
            r: [row for row in table if row[f"trial_{trial}"] == r]
            for r in ("train", "update", "test")
        }
        old, new = folder / f"{trial}.onnx", folder / "new.onnx"
        edgegas(
            "train",
            gather(folder / f"a{trial}", "wine-unit-a", roles["train"]),
            "-o",
            old,
            "--folds",
            0,
            *RATE,
        )
        results.setdefault("before", []).append(score(old, roles["test"]))
        batches = {
            "whole batch": roles["update"],
            "three of each": some_of_each(roles["update"], 3, trial),
        }
        for name, rows in batches.items():
            edgegas(
                "update",
                old,
                gather(folder / f"{name}{trial}", "wine-unit-b", rows),
                "-o",
                new,
                *RATE,
            )
            results.setdefault(name, []).append(score(new, roles["test"]))
    for name, trials in results.items():
        accuracy, none = np.mean(trials, axis=0)
        print(
            f"{name}: {accuracy:.1f} ({', '.join(f'{own:.1f}' for own, _ in trials)}); "
            f"no gas {none:.0f}%"
        )


def cost(folder):
    """The heaviest case at hand: a full store of the longest windows."""
    model = folder / "cost.onnx"
    edgegas("train", DATA / "wine-unit-a", "-o", model, "--folds", 0, *RATE)
    batch = gather(folder / "thirty", "wine-unit-b", some_of_each(fold_table("wine"), 10, 0))
    options = ["update", model, batch, "-o", folder / "new.onnx"]
    print(f"an update of 30 exposures: {measured(*options)}")
    print(f"  on one core: {measured(*options, preexec_fn=one_core)}")


def hundred(folder):
    gases, model = ["acetone", "ethanol", "methane"], folder / "hundred.onnx"
    write_data_set(folder / "first", gases, 8)
    edgegas("train", folder / "first", "-o", model, "--folds", 0)
    for number in range(1, 101):
        write_data_set(folder / f"batch{number}", gases, 3, seed=number, age=number / 100)
        edgegas("update", model, folder / f"batch{number}", "--force")
        if number in (1, 10, 50, 100):
            *_, verdict_ms = edgegas("bench", model)[0]["milliseconds"].values()
            print(
                f"simulated, update {number}: {model.stat().st_size / 1e6:.2f} MB, "
                f"{verdict_ms:.2f} ms a verdict"
            )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    for part in sys.argv[1:] or ("swap", "cost", "hundred"):
        with tempfile.TemporaryDirectory() as scratch:
            {"swap": swap, "cost": cost, "hundred": hundred}[part](Path(scratch))
