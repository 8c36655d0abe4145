"""Runs the MsDL paper's study on any data set. Each recording is split in time, as in the paper.

These scores count windows of the same recordings, so they say little about new exposures.

python tools/study_msdl.py DIR OUTPUT_FOLDER [--window 1500] [reading options]
"""

import argparse
from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.metrics import accuracy_score, auc, f1_score, roc_curve
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from edgegas import msdl_corr
from edgegas.cli import arguments
from edgegas.datasets import dataset
from edgegas.training.data.splits import purged
from edgegas.training.data.survey import SHORTEST_WINDOW

SEEDS = (0, 7, 21, 42, 84, 123, 2024, 3407, 7777, 9999)
TRAIN, VALIDATION, TEST = range(3)


def forest(seed=42):
    return RandomForestClassifier(200, random_state=seed, n_jobs=-1)


def cut(values, length, overlap):
    starts = range(0, len(values) - length + 1, round(length * (1 - overlap)))
    return [w for start in starts if np.isfinite(w := values[start : start + length]).all()]


class Study:
    def __init__(self, items):
        self.items, self.labels = items, sorted({item.label for item in items})
        self.parts = cache(self._parts)

    def _parts(self, length, overlap=0.0, window_first=False):
        """Features and labels of the training, validation and test windows, scaled by the first."""
        parts = [([], []) for _ in range(3)]
        for item in self.items:
            if window_first:
                windows = cut(item.recording.values[:, 0], length, overlap)
                blocks = [
                    windows[: int(0.6 * len(windows))],
                    *[windows[int(0.6 * len(windows)) :]] * 2,
                ]
            else:
                blocks = [
                    cut(block.recording.values[:, 0], length, overlap) for block in purged(item)
                ]
            for (x, y), windows in zip(parts, blocks, strict=True):
                x += windows
                y += [self.labels.index(item.label)] * len(windows)
        if not all(x for x, _ in parts):
            raise SystemExit(
                f"The recordings are too short for windows of {length}; lower --window."
            )
        features = [(msdl_corr(x), np.array(y)) for x, y in parts]
        scaler = StandardScaler().fit(features[TRAIN][0])
        return [(np.clip(scaler.transform(x), -10, 10), y) for x, y in features]


def report(name, parts, classifier=None, columns=slice(None), on=TEST):
    (x, y), (tested, truth) = parts[TRAIN], parts[on]
    guesses = (
        (forest() if classifier is None else classifier)
        .fit(x[:, columns], y)
        .predict(tested[:, columns])
    )
    accuracy, f1 = (
        100 * accuracy_score(truth, guesses),
        100 * f1_score(truth, guesses, average="macro"),
    )
    print(f"  {name:34} {len(truth):6} windows  accuracy {accuracy:6.2f}  macro-F1 {f1:6.2f}")
    return accuracy


def plot(parts, labels, path):
    (x, y), (tested, truth) = parts[TRAIN], parts[TEST]
    classifier = forest().fit(x, y)
    probabilities, wrong = classifier.predict_proba(tested), classifier.predict(tested) != truth
    reduced = PCA(min(50, len(x)), random_state=42).fit(x).transform(tested)
    points = TSNE(perplexity=min(30, len(tested) / 4), random_state=42).fit_transform(reduced)
    figure = Figure(figsize=(11, 5), layout="constrained")
    roc, tsne = figure.subplots(1, 2)
    for column, code in enumerate(classifier.classes_):
        false, true, _ = roc_curve(truth == code, probabilities[:, column])
        roc.plot(
            false, true, label=f"{labels[code]}, AUC {auc(false, true):.3f}".replace("$", r"\$")
        )
        tsne.scatter(*points[truth == code].T, s=14)
    tsne.scatter(*points[wrong].T, marker="x", color="black")
    roc.set(
        title="One-against-the-rest ROC", xlabel="false positive rate", ylabel="true positive rate"
    )
    roc.legend()
    tsne.set(title="t-SNE of the test windows; crosses are errors")
    figure.savefig(path, dpi=110)


def main(args):
    data = dataset.load(args.data, arguments.read_options(args), arguments.labelling(args))
    study = Study(data.items)
    typical = int(np.median([len(item.recording) for item in data.items]))
    length = args.window or int(np.clip(typical // 8, SHORTEST_WINDOW, 1500))
    primary = study.parts(length)
    print("Split protocols")
    report("windows first, 50% overlap", study.parts(length, 0.5, True))
    report("purged, 50% overlap", study.parts(length, 0.5))
    report("purged, no overlap", primary)
    print("Window sizes")
    for size in sorted({max(length * sixths // 6, SHORTEST_WINDOW) for sixths in range(2, 9)}):
        report(f"{size}, validation", study.parts(size), on=VALIDATION)
        report(f"{size}, test", study.parts(size))
    print("Overlaps")
    for overlap in (0.0, 0.25, 0.5):
        report(f"{overlap:.0%}", study.parts(length, overlap))
    print("Features")
    for name, columns in {
        "Corr": slice(906, None),
        "MsDL": slice(906),
        "MsDL+Corr": slice(None),
    }.items():
        report(name, primary, columns=columns)
    print("Classifiers")
    for classifier in (forest(), SVC(), LogisticRegression(max_iter=2000), KNeighborsClassifier()):
        report(type(classifier).__name__, primary, classifier)
    print("Seeds")
    scores = [report(str(seed), primary, forest(seed)) for seed in SEEDS]
    print(f"  accuracy {np.mean(scores):.2f} ± {np.std(scores, ddof=1):.2f}")
    args.output.mkdir(parents=True, exist_ok=True)
    plot(primary, study.labels, args.output / "msdl-study.png")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    arguments.add_data_set(parser)
    parser.add_argument("output", type=Path)
    parser.add_argument("--window", type=int)
    main(parser.parse_args())
