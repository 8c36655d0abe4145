"""Amounts on real recordings, through the commands; then on a SIMULATED sensor that ages.

python tools/bench_amounts.py [real] [labels] [strangers] [ageing] [live]
"""

import csv
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import DATA, balanced_accuracy, edgegas, first_finals, fold_table, gather, likeliest

from edgegas import Monitor
from edgegas.simulation.sensor import Sensor, write_recording


def rows_of(name):
    """With four folds: the set's own, or else dealt in turn within each strength."""
    with (DATA / name / "amounts.csv").open() as file:
        rows = list(csv.DictReader(file))
    rows.sort(key=lambda row: float(row["amount"]))
    given = {r["recording"]: r for r in fold_table("plume")} if name == "plume-array" else {}
    for number, row in enumerate(rows):
        row["label"] = row["recording"].split("/")[0]
        row["fold"] = int(given[row["recording"]]["repeat_0"]) if given else number % 4
    return rows


def write_amounts(folder, rows):
    lines = [f"{row['recording']},{row['amount']},{row['unit']}\n" for row in rows]
    (folder / "amounts.csv").write_text("recording,amount,unit\n" + "".join(lines))


def held_out(name, options=(), with_amounts=True):
    """Each recording's row, and its verdict from a model that did not train on it."""
    rows, results = rows_of(name), []
    for fold in range(4):
        trained = [row for row in rows if row["fold"] != fold]
        tested = [row for row in rows if row["fold"] == fold]
        files = [DATA / name / row["recording"] for row in tested]
        with tempfile.TemporaryDirectory() as scratch:
            folder, model = gather(Path(scratch, "data"), name, trained), Path(scratch, "m.onnx")
            if with_amounts:
                write_amounts(folder, trained)
            edgegas("train", folder, "-o", model, "--folds", 0, *options)
            results += zip(
                tested, first_finals(edgegas("predict", model, *files), files), strict=True
            )
    return results


def describe(title, results):
    named = [(row, verdict) for row, verdict in results if verdict and verdict["gas"]]
    given = [(row, v["amount"]) for row, v in named if v["amount"]]
    errors = {}
    for row, amount in given:
        errors.setdefault(row["label"], []).append(abs(amount["value"] / float(row["amount"]) - 1))
    line = f"{title}: {len(named)} of {len(results)} named, {len(given)} with an amount"
    if given:
        medians = {gas: np.median(own) for gas, own in errors.items()}
        held = np.mean([a["low"] <= float(row["amount"]) <= a["high"] for row, a in given])
        span = np.median([a["high"] / a["low"] for _, a in given])
        each = ", ".join(f"{gas} {error:.1%}" for gas, error in medians.items())
        line += f"; error {np.mean(list(medians.values())):.1%} ({each})"
        line += f"; intervals hold {held:.1%}, and span {span:.2f}"
    print(line)


def real():
    ethanol, plume = held_out("ethanol-strengths"), held_out("plume-array")
    describe("ethanol-strengths", ethanol)
    describe("the MQ-3 alone", held_out("ethanol-strengths", ["--column", "mq3_kohm"]))
    describe("plume-array", plume)
    describe("both sets", ethanol + plume)
    for title, results in ("with", plume), ("without", held_out("plume-array", (), False)):
        labels, guesses = zip(*((r["label"], likeliest(v)) for r, v in results), strict=True)
        print(f"plume-array's names {title} amounts: {balanced_accuracy(labels, guesses):.1f}")


def labels():
    """Telling ethanol's six strengths apart: by the nearest to the amount, and as six labels."""
    name, rows = "ethanol-strengths", rows_of("ethanol-strengths")
    strengths = np.unique([float(row["amount"]) for row in rows])
    right = [
        bool(verdict and verdict["amount"])
        and strengths[np.abs(np.log(strengths / verdict["amount"]["value"])).argmin()]
        == float(row["amount"])
        for row, verdict in held_out(name)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows:
            link = Path(scratch, "data", row["amount"], Path(row["recording"]).name)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(DATA / name / row["recording"])
        (score,) = edgegas("train", Path(scratch, "data"), "-o", Path(scratch, "m.onnx"))
    print(f"the right strength: {np.mean(right):.1%} by amount, ", end="")
    print(f"{score['balanced_accuracy']:.1%} as labels")


def strangers():
    """Each gas alone is calibrated, and then smells the others."""
    for name in ("plume", "plume-array"):
        rows, named = rows_of("plume-array"), {True: [], False: []}
        for gas in sorted({row["label"] for row in rows}):
            trained = [row for row in rows if row["label"] == gas and row["fold"]]
            tested = [row for row in rows if row not in trained]
            files = [DATA / name / row["recording"] for row in tested]
            with tempfile.TemporaryDirectory() as scratch:
                folder, model = (
                    gather(Path(scratch, "data"), name, trained),
                    Path(scratch, "m.onnx"),
                )
                write_amounts(folder, trained)
                edgegas("train", folder, "-o", model, "--folds", 0)
                verdicts = first_finals(edgegas("predict", model, *files), files)
            for row, verdict in zip(tested, verdicts, strict=True):
                named[row["label"] == gas].append(bool(verdict and verdict["gas"]))
        own, others = (f"{sum(named[side])} of {len(named[side])}" for side in (True, False))
        print(f"{name}, one gas: it names {own} of its own, and {others} of other gases")


def simulated(folder, count, seed, age):
    random, rows = np.random.default_rng(seed), []
    for n in range(count):
        gas, sensor = ("ethanol", "methane")[n % 2], Sensor(seed=1000 * seed + n, age=age)
        strength = np.exp(random.uniform(np.log(0.4), np.log(2.5)))
        stretches = [(15, None), (random.uniform(35, 45), gas), (45, None)]
        counts = np.hstack([sensor.breathe(*stretch, strength) for stretch in stretches])
        write_recording(folder / gas / f"{n}.csv", counts, sensor.rate_hz)
        rows.append(
            {"recording": f"{gas}/{n}.csv", "label": gas, "amount": 100 * strength, "unit": "ppm"}
        )
    return rows


def ageing():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_amounts(root / "new", simulated(root / "new", 30, 0, 0))
        edgegas("train", root / "new", "-o", root / "old.onnx", "--folds", 0)
        for seed, age in enumerate((0, 0.1, 0.2, 0.4, 0.8), 1):
            rows = simulated(root / f"test{seed}", 60, seed, age)
            files = [root / f"test{seed}" / row["recording"] for row in rows]
            batch = simulated(root / f"batch{seed}", 8, seed + 10, age)
            update = ["update", root / "old.onnx", root / f"batch{seed}", "--force", "-o"]
            edgegas(*update, root / "without.onnx")
            write_amounts(root / f"batch{seed}", batch)
            edgegas(*update, root / "with.onnx")
            for model in ("old", "without", "with"):
                verdicts = first_finals(edgegas("predict", root / f"{model}.onnx", *files), files)
                title = "not updated" if model == "old" else f"updated {model} amounts"
                describe(f"simulated age {age}, {title}", list(zip(rows, verdicts, strict=True)))


def live():
    """One stream for each age, so that the drift indicator sees the verdicts as `run` would."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, model = Path(scratch, "new"), Path(scratch, "m.onnx")
        write_amounts(folder, simulated(folder, 30, 0, 0))
        edgegas("train", folder, "-o", model, "--folds", 0)
        for age in (0, 0.02, 0.04, 0.06, 0.08, 0.1, 0.15, 0.2):
            random, sensor = np.random.default_rng(7), Sensor(seed=7, age=age)
            monitor, results = Monitor(model), []
            for gas in ("ethanol", "methane") * 30:
                strength = np.exp(random.uniform(np.log(0.4), np.log(2.5)))
                stretches = [(200, None), (random.uniform(35, 45), gas), (300, None)]
                counts = np.hstack([sensor.breathe(*each, strength) for each in stretches])
                events = [event.to_dict() for event in monitor.feed(counts)]
                verdict = next((event for event in events if event.get("final")), None)
                results.append(({"label": gas, "amount": 100 * strength}, verdict))
            describe(f"simulated age {age}, live", results)


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (real, labels, strangers, ageing, live)}
    for name in sys.argv[1:] or parts:
        parts[name]()
