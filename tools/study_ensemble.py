"""Repeats the two-dimensional ensemble paper's experiments on the gas-drift data of Vergara et al.

python tools/study_ensemble.py OUTPUT_FOLDER
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from common import DATA
from matplotlib.figure import Figure
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from edgegas import DriftEnsemble

BATCHES, TOLUENE = (1, 2, 3, 4, 5, 6, 8, 9), 6
PAPER = {"pooled_share": 0, "max_members": None, "max_samples": 10**6}
ENSEMBLES = {
    "1D": {**PAPER, "dimensions": 1},
    "2D": PAPER,
    "2D, pre-aging 1": {**PAPER, "pre_aging": 1},
    "2D, pre-aging 2": {**PAPER, "pre_aging": 2},
    "default": {},
}
# The default's pooled member was designed on the first group. The second played no part in that.
SENSORS = {"1, 5, 9, 11 and 14": (1, 5, 9, 11, 14), "2, 6, 10, 12 and 16": (2, 6, 10, 12, 16)}


def load():
    for number in BATCHES:
        x, y = load_svmlight_file(DATA / "gas-drift" / f"batch{number}.dat", n_features=128)
        yield x.toarray()[y != TOLUENE], y[y != TOLUENE].astype(int)


def follow(batches, learn):
    """For each T, the accuracy on every later batch of the model that `learn` gives at batch T."""
    table = []
    for t, batch in enumerate(batches[:-1]):
        model = learn(*batch)
        table.append([100 * model.score(*later) for later in batches[t + 1 :]])
    return table


def neural_network(x, y):
    warnings.simplefilter("ignore", ConvergenceWarning)
    return make_pipeline(MinMaxScaler((-1, 1)), MLPClassifier(max_iter=500, random_state=0)).fit(
        x, y
    )


def follow_ensemble(batches, settings):
    """Also gives the members' weights at each T, scaled to a mean of 1 as in the paper."""
    ensemble, weights = DriftEnsemble(**settings), []

    def learn(x, y):
        ensemble.partial_fit(x, y)
        weights.append(ensemble.weights_ / ensemble.weights_.mean())
        return ensemble

    table = follow(batches, learn)
    learn(*batches[-1])
    return table, weights


def plot(folder, tables, weights):
    figure = Figure(figsize=(15, 6.5), layout="constrained")
    top, bottom = (
        part.subplots(1, n, sharey=True)
        for part, n in zip(figure.subfigures(2), (5, 3), strict=True)
    )
    for t, panel in enumerate(top):
        for name, table in tables.items():
            panel.plot(
                BATCHES[t + 1 :], table[t], "o-", label=name, lw=2.5 if name == "default" else 1
            )
        panel.set(title=f"T = {t + 1}", xlabel="test batch", xticks=BATCHES[t + 1 :])
    top[0].set_ylabel("accuracy, %")
    top[0].legend(fontsize=7)
    for panel, (name, history) in zip(bottom, weights.items(), strict=True):
        for member in range(6):
            known = [(t + 1, own[member]) for t, own in enumerate(history) if len(own) > member]
            panel.plot(*zip(*known, strict=True), "o-", label=f"f{member + 1}")
        panel.set(title=name, xlabel="batches known", ylabel="member weight")
    bottom[0].legend(fontsize=7)
    figure.savefig(folder / "ensemble-study.png", dpi=90)


def main(folder):
    batches = list(load())
    tables = {
        "single SVM": follow(batches, DriftEnsemble(dimensions=1, **PAPER).fit),
        "neural network": follow(batches, neural_network),
    }
    weights = {}
    for name, settings in ENSEMBLES.items():
        tables[name], history = follow_ensemble(batches, settings)
        if name.startswith("2D"):
            weights[name] = history
    print(f"{'accuracy, %':16}   next  later   later at T = 1…5")
    for name, table in tables.items():
        later = [np.mean(row) for row in table[:5]]
        each = " ".join(f"{own:5.1f}" for own in later)
        print(f"{name:16} {np.mean([row[0] for row in table]):6.1f} {np.mean(later):6.1f}   {each}")
    print("variance of the weights of members 1 to 6")
    for name, history in weights.items():
        variances = [np.var([own[m] for own in history if len(own) > m], ddof=1) for m in range(6)]
        print(f"{name:16} " + " ".join(f"{variance:.4f}" for variance in variances))
    folder.mkdir(parents=True, exist_ok=True)
    plot(folder, tables, weights)
    for name, sensors in SENSORS.items():
        alone = [[(x[:, 8 * s - 8 : 8 * s], y) for x, y in batches] for s in sensors]
        nexts = [row[0] for own in alone for row in follow(own, DriftEnsemble().partial_fit)]
        print(f"default, one sensor, next, sensors {name}: {np.mean(nexts):.1f}")


if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    main(Path(sys.argv[1]))
