"""Exported models: beside the Pi's on held-out recordings, and on emulated cores."""

import sys
import tempfile
from pathlib import Path

from common import DATA, edgegas, gather, in_parallel

from edgegas.model.inference import Model
from tables.steady import HEADINGS, HOME_ENDS, evaluated, figures, model_of, pooled, rows_of

sys.path.append(str(Path(__file__).parents[2] / "tests"))
import cores

LAST_SOLVENT_DAY = "2024-11-25"


def with_export(scratch, name, rows):
    """The Pi's model, and the small one."""
    full = model_of(scratch, name, rows)
    folder = Path(tempfile.mkdtemp(dir=scratch)) / "c"
    edgegas("export", full, "-o", folder, "--folds", 0)
    return full, folder / "model.onnx"


def held_out(scratch, name, last_trained):
    rows = rows_of(name)
    later = [row for row in rows if row["sitting"] > last_trained]
    models = with_export(scratch, name, [row for row in rows if row not in later])
    return models, gather(Path(tempfile.mkdtemp(dir=scratch)), name, later)


def smellnet(scratch):
    name = "smellnet/train"
    return with_export(scratch, name, rows_of(name)), DATA / "smellnet" / "test"


def each_sitting_left_out(scratch, name):
    rows = rows_of(name)

    def scores_of(sitting):
        models = with_export(scratch, name, [row for row in rows if row["sitting"] != sitting])
        tested = {}
        for row in (row for row in rows if row["sitting"] == sitting):
            tested.setdefault(row["label"], []).append(row)
        return [
            [(label, evaluated(scratch, model, name, own)) for label, own in tested.items()]
            for model in models
        ]

    scores = in_parallel(scores_of, sorted({row["sitting"] for row in rows}))
    return [pooled([pair for sitting in scores for pair in sitting[n]]) for n in range(2)]


def exported_scores(scratch):
    def both(models, tested):
        return [figures(edgegas("evaluate", model, tested)[0]) for model in models]

    scores = {
        "solvent-scans, each day left out": each_sitting_left_out(scratch, "solvent-scans"),
        "places, each place left out": each_sitting_left_out(scratch, "places"),
        **{
            f"home, tested after {end[-2:]} August": both(*held_out(scratch, "home", end))
            for end in HOME_ENDS
        },
        "SmellNet's `test`": both(*smellnet(scratch)),
    }
    return [
        ["%: full model / exported model", *HEADINGS[1:4]],
        *(
            [name, *(f"{full[n]:.1f} / {small[n]:.1f}" for n in range(3))]
            for name, (full, small) in scores.items()
        ),
    ]


def exported_costs(scratch):
    day_before = max(
        r["sitting"] for r in rows_of("solvent-scans") if r["sitting"] < LAST_SOLVENT_DAY
    )
    sets = {
        "solvent-scans": held_out(scratch, "solvent-scans", day_before),
        "home": held_out(scratch, "home", HOME_ENDS[0]),
        "SmellNet": smellnet(scratch),
    }
    table = [["Model", "Core", "Flash, kB", "RAM, kB", "Instructions", "Same verdict"]]
    for name, ((_, small), tested) in sets.items():
        model = Model.load(small)
        recordings = cores.recordings_in(tested, model)
        for core in cores.CORES:
            replays = cores.replayed(small.parent, recordings, core)
            share, count = cores.agreement(model, recordings, replays)
            flash, ram, instructions = cores.cost(small.parent, recordings, core)
            same = f"{share:.1%} of {count:,}"
            table.append(
                [name, core, flash / 1000, ram / 1000, f"{round(instructions, -3):,}", same]
            )
    return table


TABLES = (exported_scores, exported_costs)
