"""Smells that stay: among strangers, and beside scikit-learn's classifiers."""

import tempfile
from pathlib import Path

import numpy as np
from common import DATA, balanced_accuracy, edgegas, gather, in_parallel, percent, trained

from edgegas.native import ffi, lib
from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions

SCANS = ("--time-column", 1, "--time-unit", "ms", "--column", 5, "--step-column", 6)
OPTIONS = {
    "solvent-scans": (*SCANS, "--clean-label", "ambient"),
    "places": ("--clean-label", "background"),
    "home": ("--clean-label", "background"),
    "spices": ("--clean-label", "air"),
    "smellnet/train": ("--window", 100, "--column", "NO2,C2H5OH,VOC,CO,Alcohol,LPG"),
}
HOME_ENDS = ("2015-08-12", "2015-08-20")
HOME_WINDOW = 10
HEADINGS = ["%", "Accuracy", "Right name", "Wrong name", "Right name, by label"]


def rows_of(name):
    """Where a set has no folder for each sitting, `sitting` is the file's name."""
    files = sorted(p.relative_to(DATA / name) for p in (DATA / name).glob("*/**/*") if p.is_file())
    return [{"recording": f, "label": f.parts[0], "sitting": f.parts[1]} for f in files]


def model_of(scratch, name, rows):
    return trained(scratch, name, rows, *OPTIONS[name])


def evaluated(scratch, model, name, rows):
    folder = gather(Path(tempfile.mkdtemp(dir=scratch)), name, rows)
    return edgegas("evaluate", model, folder)[0]


def summed(scores):
    """Each label's shares over several scores' windows."""
    counts = {}
    for score in scores:
        for label, own in score["by_label"].items():
            counts.setdefault(label, []).append(own)
    return {
        label: {
            result: 100 * np.average([o[result] for o in own], weights=[o["count"] for o in own])
            for result in ("right", "wrong", "none", "clean")
        }
        for label, own in sorted(counts.items())
    }


def naming(by_label):
    """Labels count equally, and a gas that is called clean air has a wrong name."""
    right = np.mean([own["right"] for own in by_label.values()])
    wrong = np.mean([own["wrong"] + own["clean"] for own in by_label.values()])
    each = ", ".join(f"{label} {own['right']:.0f}" for label, own in by_label.items())
    return [right, wrong, each if len(by_label) < 5 else ""]


def figures(score):
    return [100 * score["balanced_accuracy"], *naming(summed([score]))]


def pooled(scores):
    """Takes pairs of a label and a score of that label alone."""
    by_label = summed(score for _, score in scores)
    recalls = []
    for label in by_label:
        own = [score for each, score in scores if each == label]
        counts = [score["count"] for score in own]
        recalls.append(np.average([score["balanced_accuracy"] for score in own], weights=counts))
    return [percent(recalls), *naming(by_label)]


def untaught_smells(scratch):
    table = [["Set", "Wrongly given a name, %", "By smell"]]
    for name in ("solvent-scans", "places", "home"):
        rows = rows_of(name)

        def named(label, name=name, rows=rows):
            model = model_of(scratch, name, [row for row in rows if row["label"] != label])
            return 100 - summed([evaluated(scratch, model, name, rows)])[label]["none"]

        labels = sorted({row["label"] for row in rows} - {OPTIONS[name][-1]})
        shares = in_parallel(named, labels)
        each = ", ".join(f"{a} {share:.0f}" for a, share in zip(labels, shares, strict=True))
        table.append([name, np.mean(shares), each])
    return table


def smellnet(scratch):
    name, rows = "smellnet/train", rows_of("smellnet/train")
    foods = sorted({row["label"] for row in rows})

    def by_food(fifth):
        model = model_of(scratch, name, [row for row in rows if row["label"] not in fifth])
        (score,) = edgegas("evaluate", model, DATA / "smellnet" / "test")
        shares = summed([score])
        named = np.mean([100 - shares.pop(food)["none"] for food in fifth])
        return [100 * score["balanced_accuracy"], *naming(shares)[:2], named]

    model = model_of(scratch, name, rows)
    whole = {
        part: figures(edgegas("evaluate", model, DATA / "smellnet" / part)[0])[:3]
        for part in ("test", "later")
    }
    fifths = np.mean(in_parallel(by_food, [foods[first::5] for first in range(5)]), axis=0)
    return [
        [*HEADINGS[:4], "An untaught food gets a name"],
        ["`test`", *whole["test"], ""],
        [
            "`test`, with ten foods at a time untaught",
            *fifths,
        ],
        ["**`later`**", *whole["later"], ""],
    ]


def peers(_):
    """They must always choose, so only their accuracy compares."""
    from sklearn.ensemble import ExtraTreesClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import SVC

    table = [["Set", "Method", "Accuracy, %"]]
    x, y, day, stay = table_of("home", ReadOptions(), moments_of)
    for title, peer in {
        "Decision trees (`ExtraTrees`)": ExtraTreesClassifier(
            300, class_weight="balanced", random_state=0
        ),
        "A support vector machine": SVC(class_weight="balanced", probability=True, random_state=0),
    }.items():
        scores = [
            balanced_accuracy(y[day > e], guesses(peer, x, y, stay, day > e)) for e in HOME_ENDS
        ]
        table.append(
            ["home, tested after 12 and 20 August", title, "{:.1f}, {:.1f}".format(*scores)]
        )

    options = ReadOptions(("5",), time_column="1", time_unit="ms", step_column="6")
    x, y, day, stay = table_of("solvent-scans", options, lambda levels: levels)
    for title, peer in {
        "Logistic regression": LogisticRegression(class_weight="balanced", max_iter=2000),
        "A network of 16 neurons": MLPClassifier((16,), max_iter=2000, random_state=0),
    }.items():
        held_out = np.empty_like(y)
        for left_out in set(day):
            held_out[day == left_out] = guesses(peer, x, y, stay, day == left_out)
        table.append(["solvent-scans, each day left out", title, balanced_accuracy(y, held_out)])
    return table


def table_of(name, options, features_of):
    """Features, labels, sittings and recordings."""
    parts = [
        (features_of(np.log(read_file(DATA / name / row["recording"], options).values)), row)
        for row in rows_of(name)
    ]
    about = [(r["label"], r["sitting"], str(r["recording"])) for x, r in parts for _ in x]
    return np.vstack([x for x, _ in parts]), *np.transpose(about)


def moments_of(levels):
    """For each window and channel: the mean, and the logs of the deviation and the mean step."""
    levels = levels[np.isfinite(levels).all(axis=1)]
    count = len(levels) // HOME_WINDOW
    windows = levels[: count * HOME_WINDOW].reshape(count, HOME_WINDOW, levels.shape[1])
    movements = [windows.std(axis=1), np.abs(np.diff(windows, axis=1)).mean(axis=1)]
    return np.hstack([windows.mean(axis=1), *np.log(np.add(movements, 1e-4))])


def guesses(peer, x, y, stays, is_tested):
    """With edgegas's own filter over the windows of each recording."""
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    fitted = make_pipeline(StandardScaler(), peer).fit(x[~is_tested], y[~is_tested])
    labels, stays = fitted.classes_, stays[is_tested]
    belief, goes_on = ffi.new("double[]", len(labels)), [False, *(stays[1:] == stays[:-1]).tolist()]
    windows = zip(fitted.predict_proba(x[is_tested]).tolist(), goes_on, strict=True)
    return labels[[lib.eg_believe(belief, len(labels), *window) for window in windows]]


TABLES = (peers, untaught_smells, smellnet)
