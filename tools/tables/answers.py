"""What a person is told of a smell that stays, on a day, a place or a sensor that is new."""

import shutil
from typing import NamedTuple

import numpy as np
from common import DATA, edgegas, gather, in_parallel, trained

from edgegas import Monitor
from tables.air import new_folder, part_of_kit
from tables.steady import HOME_ENDS, OPTIONS, rows_of, summed

FIRST_LATER_SPICES = "2025-04-12"
GRADES = ("excellent", "good", "acceptable", "spoiled")
GAINS = {"As recorded": 1, "Every reading halved": 0.5, "Every reading doubled": 2}


class Trial(NamedTuple):
    options: tuple
    """They end with the clean label."""
    training: object
    tested: object


def split(scratch, name, is_tested):
    rows = rows_of(name)
    tested = [row for row in rows if is_tested(row["sitting"])]
    parts = [row for row in rows if row not in tested], tested
    return Trial(OPTIONS[name], *(gather(new_folder(scratch), name, part) for part in parts))


def trials_by_row(scratch):
    def each_sitting(name):
        sittings = sorted({row["sitting"] for row in rows_of(name)})
        return [split(scratch, name, sitting.__eq__) for sitting in sittings]

    halves = [part_of_kit(scratch, "kit-fruit", half) for half in (range(4), range(4, 8))]
    return {
        **{
            f"home, tested after {end[-2:]} August": [split(scratch, "home", end.__lt__)]
            for end in HOME_ENDS
        },
        "solvent-scans, each day left out": each_sitting("solvent-scans"),
        "places, each place left out": each_sitting("places"),
        "spices, tested from 12 April": [split(scratch, "spices", FIRST_LATER_SPICES.__le__)],
        "kit-fruit, half the sensors left out": [
            Trial(("--clean-label", "air"), *halves[::turn]) for turn in (1, -1)
        ],
    }


def model_of(trial, *options):
    model = trial.training.with_suffix(".onnx")
    edgegas("train", trial.training, "-o", model, "--folds", 0, *trial.options, *options)
    return model


def naming(scores, clean_label):
    """The gases' right and wrong names, with clean air as a wrong one, and false alarms."""
    by_label = summed(scores)
    air, gases = by_label.pop(clean_label), by_label.values()
    wrong = np.mean([own["wrong"] + own["clean"] for own in gases])
    return [np.mean([own["right"] for own in gases]), wrong, air["wrong"]]


def table_of(scratch, headings, scores_of, figures_of):
    by_row = trials_by_row(scratch)
    scores = iter(in_parallel(scores_of, [trial for own in by_row.values() for trial in own]))
    figures = {
        title: figures_of([each for _ in own for each in next(scores)], own[0].options[-1])
        for title, own in by_row.items()
    }
    figures["**Mean**"] = np.mean(list(figures.values()), axis=0)
    return [["%", *headings], *([title, *own] for title, own in figures.items())]


def other_days(scratch):
    def scores_of(trial):
        """Each label is scored by itself, so that several trials can be pooled."""
        model = model_of(trial)
        return [edgegas("evaluate", model, alone(own))[0] for own in trial.tested.iterdir()]

    def alone(label_folder):
        folder = new_folder(scratch)
        shutil.copytree(label_folder, folder / label_folder.name, symlinks=True)
        return folder

    def figures_of(scores, clean_label):
        def balanced(figure):
            by_label = {}
            for score in scores:
                by_label.setdefault(*score["by_label"], []).append((score[figure], score["count"]))
            pairs = (np.transpose(own) for own in by_label.values())
            return np.mean([np.average(values, weights=counts) for values, counts in pairs])

        lists = [100 * balanced("candidates_right"), balanced("candidates_length")]
        return [100 * balanced("balanced_accuracy"), *naming(scores, clean_label), *lists]

    headings = ["Accuracy", "Right name", "Wrong name", "Air gets a gas's name"]
    table = table_of(
        scratch, [*headings, "Right among the guesses", "Number of guesses"], scores_of, figures_of
    )
    return [table[0], *([*row[:-1], f"{row[-1]:.2f}"] for row in table[1:])]


def only_taught(scratch):
    def scores_of(trial):
        return edgegas("evaluate", model_of(trial, "--only-taught"), trial.tested)

    headings = ["Right name", "Wrong name", "Air gets a gas's name"]
    return table_of(scratch, headings, scores_of, naming)


def batches_asked_for(scratch):
    """Four cuts of beef are left out at a time, and each is played through its four grades."""
    cuts = sorted(path.name for path in (DATA / "beef" / GRADES[0]).iterdir())

    def asks(model, cut, gain):
        parts = [
            np.loadtxt(DATA / "beef" / grade / cut, delimiter=",", skiprows=1) for grade in GRADES
        ]
        events = Monitor(model).feed(gain * np.vstack(parts)[:, 1:])
        return any(getattr(event, "batch_due", False) for event in events)

    def counts(tested):
        rows = [{"recording": f"{g}/{cut}"} for g in GRADES for cut in cuts if cut not in tested]
        model = trained(scratch, "beef", rows)
        return [sum(asks(model, cut, gain) for cut in tested) for gain in GAINS.values()]

    totals = np.sum(in_parallel(counts, [cuts[n : n + 4] for n in range(0, len(cuts), 4)]), axis=0)
    return [
        [f"{len(cuts)} new cuts of beef", "Requests for a batch"],
        *zip(GAINS, totals, strict=True),
    ]


TABLES = (other_days, only_taught, batches_asked_for)
