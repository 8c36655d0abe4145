"""The score that `train` prints, beside what its model does on recordings that it never saw."""

import csv
import tempfile
from itertools import combinations
from pathlib import Path

from common import edgegas, fold_table, gather, in_parallel

from tables.steady import HOME_ENDS, OPTIONS, evaluated, naming, rows_of, summed

HEADINGS = ["%", "Printed", "Its 95% interval", "The result", "Right name", "Wrong name"]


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


def compared(title, promise, result):
    doubt = "" if promise["better_than_chance"] else ", and no better than chance"
    return [
        title,
        f"{100 * promise['balanced_accuracy']:.1f}{doubt}",
        f"{100 * promise['low']:.0f} to {100 * promise['high']:.0f}",
        100 * result["balanced_accuracy"],
        *naming(summed([result]))[:2],
    ]


def later_days(scratch):
    rows = rows_of("home")

    def after(end):
        earlier = [row for row in rows if row["sitting"] <= end]
        model, promise = printed(scratch, "home", earlier, *OPTIONS["home"])
        result = evaluated(scratch, model, "home", [row for row in rows if row["sitting"] > end])
        return compared(f"home, trained up to {end[-2:]} August", promise, result)

    return [HEADINGS, *in_parallel(after, HOME_ENDS)]


def other_specimens(scratch):
    """Each three of pineapple's five fruit, tried on the other two."""
    rows = [row for row in fold_table("pineapple") if not row["recording"].startswith("air")]
    fruit = sorted({row["specimen"] for row in rows})

    def trained_on(chosen):
        own = [row for row in rows if row["specimen"] in chosen]
        model, promise = printed(scratch, "pineapple", own)
        result = evaluated(scratch, model, "pineapple", [row for row in rows if row not in own])
        return compared(f"Fruit {', '.join(each[-2:] for each in chosen)}", promise, result)

    return [HEADINGS, *in_parallel(trained_on, list(combinations(fruit, 3)))]


TABLES = (later_days, other_specimens)
