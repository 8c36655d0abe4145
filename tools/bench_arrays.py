"""Sensor arrays on real recordings, through the commands, beside aeon's multivariate MiniRocket.

python tools/bench_arrays.py [folds] [unknown] [mixtures] [time] [minirocket]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import DATA, balanced_accuracy, edgegas, first_finals, fold_table, gather, likeliest

# MiniRocket's window, in seconds, and a typical onset.
SETS = {"voc6-array": (140, 25), "plume-array": (210, 77)}


def rows_of(name):
    return fold_table(name.split("-")[0])


def verdicts(name, trained, files):
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.onnx")
        edgegas("train", gather(Path(folder, "data"), name, trained), "-o", model, "--folds", 0)
        return first_finals(edgegas("predict", model, *files), files)


def each_fold(rows):
    for repeat in range(3):
        for fold in "0123":
            is_tested = np.array([row[f"repeat_{repeat}"] == fold for row in rows])
            yield is_tested


def folds():
    for name in SETS:
        rows, labels, results = np.array(rows_of(name)), [], []
        for is_tested in each_fold(rows):
            labels += [row["label"] for row in rows[is_tested]]
            files = [DATA / name / row["recording"] for row in rows[is_tested]]
            results += verdicts(name, rows[~is_tested], files)
        names = [verdict and verdict["gas"] for verdict in results]
        wrong = np.mean(
            [gas not in (None, label) for gas, label in zip(names, labels, strict=True)]
        )
        print(
            f"{name}: {balanced_accuracy(labels, list(map(likeliest, results))):.1f}; "
            f"wrong gas {wrong:.1%}, no gas {np.mean([gas is None for gas in names]):.1%}"
        )


def minirocket():
    """On raw windows from 5 s before edgegas's onsets."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    for name, (window_s, typical_s) in SETS.items():
        rows = rows_of(name)
        files = [DATA / name / row["recording"] for row in rows]
        windows = []
        for file, verdict in zip(files, verdicts(name, rows, files), strict=True):
            table = np.loadtxt(file, delimiter=",", skiprows=1)
            times_s = table[:, 0] - table[0, 0]
            grid = np.arange(-5, window_s - 5, np.median(np.diff(times_s)))
            onset_s = verdict["onset_s"] if verdict else typical_s
            windows.append([np.interp(onset_s + grid, times_s, c) for c in table[:, -8:].T])
        length = min(len(window[0]) for window in windows)
        x = np.array([np.array(window)[:, :length] for window in windows])
        y, labels, guesses = np.array([row["label"] for row in rows]), [], []
        for is_tested in each_fold(rows):
            classifier = MiniRocketClassifier(random_state=0).fit(x[~is_tested], y[~is_tested])
            labels += list(y[is_tested])
            guesses += list(classifier.predict(x[is_tested]))
        print(f"{name}: MiniRocket {balanced_accuracy(labels, guesses):.1f}")


def unknown():
    for name in SETS:
        rows, shares = rows_of(name), {}
        for gas in sorted({row["label"] for row in rows}):
            files = sorted((DATA / name / gas).iterdir())
            results = verdicts(name, [row for row in rows if row["label"] != gas], files)
            shares[gas] = 100 * np.mean([not (verdict and verdict["gas"]) for verdict in results])
        each = ", ".join(f"{gas} {share:.0f}" for gas, share in shares.items())
        print(f"{name}: a gas left out gets no gas {np.mean(list(shares.values())):.1f}% ({each})")


def mixtures():
    files = sorted((DATA / "plume-mixtures").glob("*/*.csv"))
    names = [v and v["gas"] for v in verdicts("plume-array", rows_of("plume-array"), files)]
    foreign = [
        gas not in (None, *f.parent.name.split("+")) for gas, f in zip(names, files, strict=True)
    ]
    print(
        f"mixtures: {sum(foreign)} of {len(files)} named as a gas that is not in them, "
        f"and {names.count(None)} not named"
    )


def training_time():
    for name in SETS:
        with tempfile.TemporaryDirectory() as folder:
            started = time.monotonic()
            edgegas("train", DATA / name, "-o", Path(folder, "model.onnx"))
            megabytes = Path(folder, "model.onnx").stat().st_size / 1e6
        print(f"train {name}: {time.monotonic() - started:.0f} s, {megabytes:.1f} MB")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (folds, unknown, mixtures, minirocket)}
    parts["time"] = training_time
    for part in sys.argv[1:] or parts:
        parts[part]()
