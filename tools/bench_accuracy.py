"""Accuracy on real recordings, through the commands, beside aeon's MiniRocket.

python tools/bench_accuracy.py [folds] [unseen] [unknown] [shuffled] [time]
"""

import sys
import tempfile
import time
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
    rate_options,
)

from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions

# The lead-in that must stay clean, and MiniRocket's window, in seconds.
SETS = {"voc6": (22, 140), "plume": (60, 210), "wine-unit-a": (5, 81), "wine-unit-b": (5, 81)}
VOC6_GAS_OFF_S = 115


def series(name, row):
    recording = read_file(DATA / name / row["recording"], ReadOptions(rate_hz=WINE_RATE_HZ))
    return recording.times_s, recording.values[:, 0]


def minirocket(name, rows, trained, onsets_s):
    """With a ridge, on raw and on standardised windows from 5 s before edgegas's onsets."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    curves = [series(name, row) for row in rows]
    grid = np.arange(-5, SETS[name][1] - 5, np.median(np.diff(curves[0][0])))
    x = np.array(
        [np.interp((s or 0) + grid, *curve) for s, curve in zip(onsets_s, curves, strict=True)]
    )
    y = np.array([row["label"] for row in rows])
    found = np.array([onset_s is not None for onset_s in onsets_s])
    results = []
    for inputs in (x, (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)):
        classifier = MiniRocketClassifier(random_state=0).fit(
            inputs[trained & found], y[trained & found]
        )
        results.append(np.where(found[~trained], classifier.predict(inputs[~trained]), None))
    return results


def altered(values):
    """A voc6 response as a leak might be. These are made from real recordings, and are not real."""
    baseline, end = np.median(values[:15]), VOC6_GAS_OFF_S - 5
    noise = np.random.default_rng(0).normal(0, 0.001, 200)
    tail = values[VOC6_GAS_OFF_S:] - baseline
    recovery = baseline + tail * (values[69] - baseline) / tail[0]
    return {
        "held at the plateau": np.r_[values[:end], (values[end] + noise).round(3)],
        "cut short by half": np.r_[values[:70], recovery],
        "halved": baseline + (values - baseline) / 2,
        "doubled": baseline + (values - baseline) * 2,
    }


def stress(folder, model, rows, tally):
    cases = []
    for row in rows:
        for case, values in altered(series("voc6", row)[1]).items():
            cases.append((case, row["label"], folder / f"{len(cases)}.txt"))
            np.savetxt(cases[-1][2], values)
    files = [file for _, _, file in cases]
    verdicts = first_finals(edgegas("predict", model, *files, "--rate", 1), files)
    for (case, label, _), verdict in zip(cases, verdicts, strict=True):
        gas = verdict and verdict["gas"]
        tally.setdefault(case, []).append([gas == label, gas not in (None, label)])


def train(folder, name, rows):
    model = folder / "model.onnx"
    edgegas(
        "train", gather(folder / "data", name, rows), "-o", model, "--folds", 0, *rate_options(name)
    )
    return model


def cross_validate(name):
    rows = fold_table(name.split("-")[0])
    files, labels = (
        [DATA / name / row["recording"] for row in rows],
        np.array([r["label"] for r in rows]),
    )
    starts_s = {
        str(f): np.loadtxt(f, delimiter=",", skiprows=1)[0, 0] if f.suffix == ".csv" else 0
        for f in files
    }
    scores, named, early, stressed = [], [], 0, {}
    for repeat in range(3):
        folds = np.array([row[f"repeat_{repeat}"] for row in rows])
        guesses = np.empty((3, len(rows)), object)
        for fold in sorted(set(folds)):
            trained, tested = folds != fold, np.flatnonzero(folds == fold)
            with tempfile.TemporaryDirectory() as folder:
                model = train(Path(folder), name, np.array(rows)[trained])
                events = edgegas("predict", model, *files, *rate_options(name))
                if name == "voc6":
                    stress(Path(folder), model, np.array(rows)[tested], stressed)
            verdicts = first_finals(events, files)
            guesses[0, tested] = [likeliest(verdicts[i]) for i in tested]
            guesses[1:, tested] = minirocket(
                name, rows, trained, [v and v["onset_s"] for v in verdicts]
            )
            named += [(labels[i], verdicts[i] and verdicts[i]["gas"]) for i in tested]
            exposed = [event for event in events if event.get("state") == "exposed"]
            too_soon = {
                e["source"] for e in exposed if e["time_s"] + starts_s[e["source"]] < SETS[name][0]
            }
            early += len(too_soon & {str(files[i]) for i in tested})
        scores.append([balanced_accuracy(labels, own) for own in guesses])
    ours, raw, standardised = np.mean(scores, axis=0)
    none = 100 * np.mean([gas is None for _, gas in named])
    wrong = 100 * np.mean([gas not in (None, label) for label, gas in named])
    print(f"{name}: edgegas {ours:.1f}; MiniRocket {raw:.1f} raw, {standardised:.1f} standardised")
    print(
        f"  no gas {none:.1f}%, wrong gas {wrong:.1f}%, "
        f"exposed in the lead-in {early} of {len(named)}"
    )
    for case, tally in stressed.items():
        print("  {}: right {:.1f}%, wrong {:.1f}%".format(case, *100 * np.mean(tally, axis=0)))
    return ours, raw, standardised


def folds():
    means = np.mean([cross_validate(name) for name in list(SETS)[:3]], axis=0)
    print("mean: edgegas {:.1f}; MiniRocket {:.1f} raw, {:.1f} standardised".format(*means))


def unseen():
    """A sensor whose labels played no part in designing the recipe."""
    cross_validate("wine-unit-b")


def unknown():
    rows, shares = fold_table("voc6"), {}
    for gas in sorted({row["label"] for row in rows}):
        files = sorted((DATA / "voc6" / gas).iterdir())
        with tempfile.TemporaryDirectory() as folder:
            model = train(Path(folder), "voc6", [row for row in rows if row["label"] != gas])
            verdicts = first_finals(edgegas("predict", model, *files), files)
        shares[gas] = 100 * np.mean([not (verdict and verdict["gas"]) for verdict in verdicts])
    each = ", ".join(f"{gas} {share:.0f}" for gas, share in shares.items())
    print(f"a gas left out gets no gas: {np.mean(list(shares.values())):.1f}% ({each})")


def shuffled():
    rows = fold_table("voc6")
    for seed in range(3):
        labels = np.random.default_rng(seed).permutation([row["label"] for row in rows])
        with tempfile.TemporaryDirectory() as folder:
            for n, (row, label) in enumerate(zip(rows, labels, strict=True)):
                Path(folder, label).mkdir(exist_ok=True)
                Path(folder, label, f"{n}.csv").symlink_to(DATA / "voc6" / row["recording"])
            (score,) = edgegas("train", folder, "-o", Path(folder, "model.onnx"))
        print(
            "shuffled labels: {balanced_accuracy:.1%} ({low:.0%} to {high:.0%}), "
            "chance {chance:.1%}".format(**score)
        )


def training_time():
    for name in list(SETS)[:3]:
        with tempfile.TemporaryDirectory() as folder:
            started = time.monotonic()
            edgegas("train", DATA / name, "-o", Path(folder, "model.onnx"), *rate_options(name))
            megabytes = Path(folder, "model.onnx").stat().st_size / 1e6
        print(f"train {name}: {time.monotonic() - started:.0f} s, {megabytes:.1f} MB")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {
        "folds": folds,
        "unseen": unseen,
        "unknown": unknown,
        "shuffled": shuffled,
        "time": training_time,
    }
    for part in sys.argv[1:] or parts:
        parts[part]()
