"""The score that `train` prints, beside what its model does on recordings that it never saw."""

import csv
import tempfile
from itertools import combinations
from pathlib import Path

from common import edgegas, fold_table, gather, in_parallel

from tables.steady import HOME_ENDS, OPTIONS, evaluated, figures, pooled, rows_of

HEADINGS = [
    "%",
    "Printed accuracy",
    "Its 95% interval",
    "Real accuracy",
    "Right name",
    "Wrong name",
]


def printed(scratch, name, rows, *options):
    """The model, and what `train` says of it."""
    folder = gather(Path(tempfile.mkdtemp(dir=scratch)), name, rows)
    if "specimen" in rows[0]:
        with (folder / "recordings.csv").open("w", newline="") as file:
            table = csv.DictWriter(file, rows[0])
            table.writeheader()
            table.writerows(rows)
    model = folder.with_suffix(".onnx")
    return model, edgegas("train", folder, "-o", model, *options)[0]


def promised(score):
    doubt = "" if score["better_than_chance"] else " †"
    return [
        f"{100 * score['balanced_accuracy']:.1f}{doubt}",
        f"{100 * score['low']:.0f} to {100 * score['high']:.0f}",
    ]


def later_days(scratch):
    rows = rows_of("home")

    def after(end):
        earlier = [row for row in rows if row["sitting"] <= end]
        model, promise = printed(scratch, "home", earlier, *OPTIONS["home"])
        result = evaluated(scratch, model, "home", [row for row in rows if row["sitting"] > end])
        return [f"home, trained up to {end[-2:]} August", *promised(promise), *figures(result)[:3]]

    return [HEADINGS, *in_parallel(after, HOME_ENDS)]


def other_specimens(scratch):
    """Pineapple's four stages of ripeness. Its five fruit are too few for one choice to tell."""
    rows = [row for row in fold_table("pineapple") if not row["recording"].startswith("air")]
    fruit = sorted({row["specimen"] for row in rows})

    def trained_on(chosen):
        own = [row for row in rows if row["specimen"] in chosen]
        model, promise = printed(scratch, "pineapple", own)
        result = evaluated(scratch, model, "pineapple", [row for row in rows if row not in own])
        return [
            f"Fruit {', '.join(each[-2:] for each in chosen)}",
            *promised(promise),
            *figures(result)[:3],
        ]

    def scores_without(left_out):
        own = [row for row in rows if row["specimen"] != left_out]
        model, _ = printed(scratch, "pineapple", own, "--folds", 0)
        tested = [row for row in rows if row not in own]
        return {
            label: evaluated(
                scratch, model, "pineapple", [r for r in tested if label_of(r) == label]
            )
            for label in set(map(label_of, tested))
        }

    scores = [pair for own in in_parallel(scores_without, fruit) for pair in own.items()]
    whole = [
        "Each fruit left out in turn",
        *promised(printed(scratch, "pineapple", rows)[1]),
        *pooled(scores)[:3],
    ]
    return [HEADINGS, whole, *in_parallel(trained_on, list(combinations(fruit, 3)))]


def label_of(row):
    return row["recording"].partition("/")[0]


TABLES = (later_days, other_specimens)
