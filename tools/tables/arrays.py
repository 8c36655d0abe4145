"""Puffs on eight sensors, beside aeon's multivariate MiniRocket."""

import numpy as np
from common import (
    DATA,
    balanced_accuracy,
    each_fold,
    fold_table,
    gas_of,
    in_parallel,
    likeliest,
    trained,
    verdicts_on,
)

from tables.puffs import naming

# MiniRocket's window, in seconds, and a typical onset.
SETS = {"voc6-array": (140, 25), "plume-array": (210, 77)}


def arrays(scratch):
    headings = ["%", "edgegas's accuracy", "MiniRocket", "No name", "Wrong name"]
    return [headings, *([name, *cross_validated(scratch, name)] for name in SETS)]


def cross_validated(scratch, name):
    rows = fold_table(name.split("-")[0])
    folds = list(each_fold(rows))
    results = in_parallel(lambda f: verdicts_on(trained(scratch, name, f[0]), name, f[1]), folds)
    verdicts = [verdict for fold in results for verdict in fold]
    labels = [row["label"] for _, tested in folds for row in tested]
    return [
        balanced_accuracy(labels, map(likeliest, verdicts)),
        balanced_accuracy(labels, minirocket(scratch, name, rows)),
        *naming(labels, list(map(gas_of, verdicts)))[1:],
    ]


def minirocket(scratch, name, rows):
    """Its guesses, on raw windows from 5 s before edgegas's onsets."""
    from aeon.classification.convolution_based import MiniRocketClassifier

    window_s, typical_s = SETS[name]
    windows = []
    for row, verdict in zip(
        rows, verdicts_on(trained(scratch, name, rows), name, rows), strict=True
    ):
        table = np.loadtxt(DATA / name / row["recording"], delimiter=",", skiprows=1)
        times_s = table[:, 0] - table[0, 0]
        grid = np.arange(-5, window_s - 5, np.median(np.diff(times_s)))
        onset_s = verdict["onset_s"] if verdict else typical_s
        windows.append([np.interp(onset_s + grid, times_s, c) for c in table[:, -8:].T])
    length = min(len(window[0]) for window in windows)
    x = np.array([np.array(window)[:, :length] for window in windows])
    y = np.array([row["label"] for row in rows])
    for _, tested in each_fold(rows):
        is_tested = np.array([row in tested for row in rows])
        classifier = MiniRocketClassifier(random_state=0).fit(x[~is_tested], y[~is_tested])
        yield from classifier.predict(x[is_tested])


def mixtures(scratch):
    root = DATA / "plume-mixtures"
    rows = [{"recording": file.relative_to(root)} for file in sorted(root.glob("*/*.csv"))]
    model = trained(scratch, "plume-array", fold_table("plume"))
    names = list(map(gas_of, verdicts_on(model, root.name, rows)))
    foreign = sum(
        gas not in (None, *row["recording"].parent.name.split("+"))
        for gas, row in zip(names, rows, strict=True)
    )
    return [
        ["Mixtures", "No name", "Named as neither of their gases"],
        [len(rows), names.count(None), foreign],
    ]


TABLES = (arrays, mixtures)
