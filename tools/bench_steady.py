"""Smells that stay, on real recordings, through the commands.

python tools/bench_steady.py [smellnet] [solvents] [places] [spoiling]
"""

import sys
import tempfile
from collections import Counter
from itertools import groupby
from pathlib import Path

import numpy as np
from common import DATA, balanced_accuracy, edgegas, likeliest, measured

from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions

SIX_CHANNELS = ["--column", "NO2,C2H5OH,VOC,CO,Alcohol,LPG"]
SCANS = ["--time-column", 1, "--time-unit", "ms", "--column", 5, "--step-column", 6]


def judged(model, files, root):
    """Each window's label, verdict and file."""
    events = edgegas("predict", model, *files)
    return [
        (Path(event["source"]).relative_to(root).parts[0], event, event["source"])
        for event in events
        if event["event"] == "verdict"
    ]


def accuracy(windows):
    return balanced_accuracy([w[0] for w in windows], [likeliest(w[1]) for w in windows])


def naming(windows):
    right = np.mean([verdict["gas"] == label for label, verdict, _ in windows])
    wrong = np.mean([verdict["gas"] not in (None, label) for label, verdict, _ in windows])
    return f"named right {right:.1%}, wrong {wrong:.1%}"


def without(folder, root, sitting):
    for path in root.glob("*/*"):
        if path.name != sitting:
            (folder / sitting / path.parent.name).mkdir(parents=True, exist_ok=True)
            (folder / sitting / path.parent.name / path.name).symlink_to(path)
    return folder / sitting


def smellnet(folder):
    model, root = folder / "model.onnx", DATA / "smellnet"
    words = ["train", root / "train", "-o", model, "--window", "100", "--folds", "0", *SIX_CHANNELS]
    print(f"smellnet trains in {measured(*words)}")
    for part in ("test", "later"):
        files = sorted((root / part).glob("*/*.csv"))
        windows = judged(model, files, root / part)
        possible = sum((len(file.read_text().splitlines()) - 1) // 100 for file in files)
        right = sum(likeliest(verdict) == label for label, verdict, _ in windows)
        votes = [
            Counter(likeliest(w[1]) for w in same).most_common(1)[0][0] == label
            for (label, _), same in groupby(windows, key=lambda w: (w[0], w[2]))
        ]
        print(
            f"  {part}: {right / possible:.1%} of {possible} windows, "
            f"and {sum(votes) / len(files):.0%} of {len(files)} files by vote; {naming(windows)}"
        )


def solvents(folder):
    root, windows, refused = DATA / "solvent-scans", [], {}
    days = sorted({path.name for path in root.glob("*/*")})
    for day in days:
        model = folder / f"{day}.onnx"
        edgegas("train", without(folder, root, day), "-o", model, "--folds", 0, *SCANS)
        windows += judged(model, sorted(root.glob(f"*/{day}/*")), root)
    print(f"solvent-scans, each day left out: {accuracy(windows):.1f}; {naming(windows)}")
    edgegas("train", root, "-o", model, "--folds", 0, *SCANS)
    untrained = DATA / "solvent-scans-untrained"
    for label, verdict, _ in judged(model, sorted(untrained.glob("*/*")), untrained):
        refused.setdefault(label, []).append(verdict["gas"] is None)
    print("  scans refused: " + ", ".join(f"{gas} {np.mean(r):.0%}" for gas, r in refused.items()))
    peers(root, days)


def peers(root, days):
    """On each scan's ten log resistances."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    options = ReadOptions(("5",), time_column="1", time_unit="ms", step_column="6")
    scans = {path: np.log(read_file(path, options).values) for path in sorted(root.glob("*/*/*"))}
    x = np.vstack(list(scans.values()))
    y, day = np.array([path.parts[-3:-1] for path, rows in scans.items() for _ in rows]).T
    classifiers = {
        "logistic regression": LogisticRegression(class_weight="balanced", max_iter=2000),
        "a network of 16 units": MLPClassifier((16,), max_iter=2000, random_state=0),
    }
    for name, classifier in classifiers.items():
        guesses = np.empty_like(y)
        for left_out in days:
            fitted = make_pipeline(StandardScaler(), classifier).fit(
                x[day != left_out], y[day != left_out]
            )
            guesses[day == left_out] = fitted.predict(x[day == left_out])
        print(f"  {name}: {balanced_accuracy(y, guesses):.1f}")


def places(folder):
    root, results, gaps = DATA / "places", [], []
    for place in sorted({path.name for path in root.glob("*/*")}):
        model = folder / f"{place}.onnx"
        (score,) = edgegas("train", without(folder, root, place), "-o", model)
        windows = judged(model, sorted(root.glob(f"*/{place}/*")), root)
        results.append(accuracy(windows))
        gaps.append(abs(100 * score["balanced_accuracy"] - results[-1]))
        said = score["balanced_accuracy"]
        print(f"  {place}: {results[-1]:.1f}, where train said {said:.1%}; {naming(windows)}")
    print(f"places, each left out: {np.mean(results):.1f}")
    print(f"  train's score is {np.mean(gaps):.1f} points off")


def spoiling(folder):
    """Simulated: a reading a minute, which doubles slowly over a day, with noise and wander."""

    def day(seed):
        random, hours = np.random.default_rng(seed), np.arange(1440) / 60
        wander = 0.02 * np.sin(hours * random.uniform(1, 3) + random.uniform(0, 6))
        level = 0.7 / (1 + np.exp((12 - hours) / 3)) + wander + random.normal(0, 0.01, len(hours))
        path = folder / f"day-{seed}.csv"
        np.savetxt(
            path,
            np.c_[hours, 200 * np.exp(level)],
            delimiter=",",
            header="hours,mq135",
            comments="",
        )
        return path

    (folder / "labels.csv").write_text("start,end,label\n0,12 h,fresh\n12 h,,spoiled\n")
    model = folder / "model.onnx"
    edgegas("train", day(0), "--label-ranges", folder / "labels.csv", "-o", model, "--folds", 0)
    for seed in range(1, 6):
        names = [e["gas"] for e in edgegas("predict", model, day(seed)) if e["event"] == "verdict"]
        print(
            "simulated spoiling: "
            + ", ".join(f"{gas} × {len(list(run))}" for gas, run in groupby(names))
        )


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    parts = {part.__name__: part for part in (smellnet, solvents, places, spoiling)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))
