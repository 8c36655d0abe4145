"""Puffs on one sensor, beside aeon's MiniRocket."""

import tempfile
from pathlib import Path

import numpy as np
from common import (
    DATA,
    WINE_RATE_HZ,
    balanced_accuracy,
    each_fold,
    edgegas,
    first_finals,
    fold_table,
    gas_of,
    in_parallel,
    likeliest,
    percent,
    rate_options,
    trained,
    verdicts_on,
)

from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions

# The lead-in that must stay clean, and MiniRocket's window, in seconds.
SETS = {"voc6": (22, 140), "plume": (60, 210), "wine-unit-a": (5, 81), "wine-unit-b": (5, 81)}
VOC6_GAS_OFF_S = 115
WRONG_SAMPLES = (0.1, 0.5, 0.8, 1.25, 2, 10)


def series(name, row):
    recording = read_file(DATA / name / row["recording"], ReadOptions(rate_hz=WINE_RATE_HZ))
    return recording.times_s, recording.values[:, 0]


def minirocket(name, rows, is_trained, onsets_s):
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
            inputs[is_trained & found], y[is_trained & found]
        )
        results.append(np.where(found[~is_trained], classifier.predict(inputs[~is_trained]), None))
    return results


def one_sensor(scratch):
    table = {name: cross_validated(scratch, name) for name in SETS}
    # wine-unit-b's labels played no part in designing the recipe.
    *designed_on, unseen = ([name, *figures] for name, figures in table.items())
    means = np.mean([row[1:6] for row in designed_on], axis=0)
    headings = ["%", "edgegas's accuracy", "MiniRocket, raw", "MiniRocket, standardised"]
    headings += ["Right gas among the guesses", "Number of guesses"]
    headings += ["No name", "Wrong name", "False alarms before the puff"]
    return [headings, *designed_on, ["**Mean of these three**", *means, "", "", ""], unseen]


def cross_validated(scratch, name):
    rows = fold_table(name.split("-")[0])
    files, folds = [DATA / name / row["recording"] for row in rows], list(each_fold(rows))

    def events_of(fold):
        return edgegas("predict", trained(scratch, name, fold[0]), *files, *rate_options(name))

    labels, names, lists, guesses, too_soon = [], [], [], [[], [], []], []
    for (_, tested), events in zip(folds, in_parallel(events_of, folds), strict=True):
        verdicts = np.array(first_finals(events, files))
        is_tested = np.array([row in tested for row in rows])
        peers = minirocket(name, rows, ~is_tested, [v and v["onset_s"] for v in verdicts])
        for own, new in zip(guesses, [map(likeliest, verdicts[is_tested]), *peers], strict=True):
            own.extend(new)
        labels += [row["label"] for row in tested]
        names += map(gas_of, verdicts[is_tested])
        lists += [verdict["candidates"] if verdict else [] for verdict in verdicts[is_tested]]
        too_soon += [is_exposed_too_soon(name, row, events) for row in tested]
    return [
        *(balanced_accuracy(labels, own) for own in guesses),
        *listing(labels, lists),
        *naming(labels, names)[1:],
        percent(too_soon),
    ]


def listing(labels, lists):
    """How often a list holds the truth, and its mean length. Labels count equally."""
    figures = np.array([(100 * (a in b), len(b)) for a, b in zip(labels, lists, strict=True)])
    return np.mean([figures[np.equal(labels, own)].mean(axis=0) for own in set(labels)], axis=0)


def is_exposed_too_soon(name, row, events):
    file = DATA / name / row["recording"]
    start_s = np.loadtxt(file, delimiter=",", skiprows=1)[0, 0] if file.suffix == ".csv" else 0
    exposed = (e for e in events if e["source"] == str(file) and e.get("state") == "exposed")
    return any(event["time_s"] + start_s < SETS[name][0] for event in exposed)


def naming(labels, names):
    """The right gas, none, and a wrong one."""
    pairs = list(zip(labels, names, strict=True))
    right = percent([name == label for label, name in pairs])
    wrong = percent([name not in (None, label) for label, name in pairs])
    return right, percent([name is None for name in names]), wrong


def left_out(scratch, name):
    """For each gas, how often it gets no name from a model of all the other gases' recordings."""
    rows = fold_table(name.split("-")[0])

    def unnamed(gas):
        model = trained(scratch, name, [row for row in rows if row["label"] != gas])
        verdicts = verdicts_on(model, name, [row for row in rows if row["label"] == gas])
        return percent([not gas_of(verdict) for verdict in verdicts])

    gases = sorted({row["label"] for row in rows})
    return dict(zip(gases, in_parallel(unnamed, gases), strict=True))


def untaught_puffs(scratch):
    table = [["Set", "Rightly given no name, %", "By gas"]]
    for name in ("voc6", "plume", "voc6-array", "plume-array"):
        shares = left_out(scratch, name)
        each = ", ".join(f"{gas} {share:.0f}" for gas, share in shares.items())
        table.append([name, np.mean(list(shares.values())), each])
    return table


def alterations(values, random):
    """A voc6 response as a leak or a bad line might make it. These are not real."""
    baseline, end = np.median(values[:15]), VOC6_GAS_OFF_S - 5
    noise = random.normal(0, 0.001, 200)
    tail = values[VOC6_GAS_OFF_S:] - baseline
    recovery = baseline + tail * (values[69] - baseline) / tail[0]
    is_wrong = np.arange(len(values)) == random.integers(20, 160)
    return {
        "As recorded": values,
        "The gas never leaves, as in a leak": np.r_[values[:end], (values[end] + noise).round(3)],
        "Half as long": np.r_[values[:70], recovery],
        "Half as strong": baseline + (values - baseline) / 2,
        "Twice as strong": baseline + (values - baseline) * 2,
        **{
            f"One reading × {factor:g}": values * np.where(is_wrong, factor, 1)
            for factor in WRONG_SAMPLES
        },
    }


def altered_puffs(scratch):
    def names_of(numbered):
        number, (learned, tested) = numbered
        random, folder, cases = (
            np.random.default_rng(number),
            Path(tempfile.mkdtemp(dir=scratch)),
            {},
        )
        for row in tested:
            for case, values in alterations(series("voc6", row)[1], random).items():
                file = folder / f"{len(cases)}.txt"
                np.savetxt(file, values)
                cases[file] = case, row["label"]
        events = edgegas("predict", trained(scratch, "voc6", learned), *cases, "--rate", 1)
        return zip(cases.values(), map(gas_of, first_finals(events, cases)), strict=True)

    tally = {}
    for fold in in_parallel(names_of, enumerate(each_fold(fold_table("voc6")))):
        for (case, label), name in fold:
            tally.setdefault(case, []).append((label, name))
    rows = [[case, *naming(*zip(*pairs, strict=True))] for case, pairs in tally.items()]
    return [["%", "Right name", "No name", "Wrong name"], *rows]


def shuffled_labels(scratch):
    rows, table = fold_table("voc6"), [["Shuffle", "Score, %", "Interval from", "to", "Chance"]]
    for seed in range(3):
        labels = np.random.default_rng(seed).permutation([row["label"] for row in rows])
        folder = scratch / str(seed)
        for n, (row, label) in enumerate(zip(rows, labels, strict=True)):
            (folder / label).mkdir(parents=True, exist_ok=True)
            (folder / label / f"{n}.csv").symlink_to(DATA / "voc6" / row["recording"])
        (score,) = edgegas("train", folder, "-o", scratch / "model.onnx")
        figures = ("balanced_accuracy", "low", "high", "chance")
        table.append([seed + 1, *(100 * score[figure] for figure in figures)])
    return table


TABLES = (one_sensor, untaught_puffs, altered_puffs, shuffled_labels)
