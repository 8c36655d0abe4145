from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from edgegas.cli import arguments, source
from edgegas.cli.output import progress, say, show, show_json
from edgegas.errors import EdgegasError, naming
from edgegas.extras import require_extra
from edgegas.microcontroller.folder import ExportFolder
from edgegas.microcontroller.wiring import wiring_of
from edgegas.model.card import Card
from edgegas.model.file import ModelFile
from edgegas.model.store import Store, require_windows

if TYPE_CHECKING:
    from edgegas.microcontroller.scores import Scores


_ON_AN_AVR = "An AVR keeps the tables in RAM too, and needs about {:.1f} kB of it; a Mega has 8."
_ONE_SITTING = (
    "This model knows one sitting, and a board knows no date. On another day it may give wrong "
    "names, so record a second sitting before you rely on it."
)
_UNKNOWN_HEATER = (
    "The recordings do not give their heater profile, and their pace is not that of HP-354. "
    "For a BME68x on our driver, export again with --heater-profile and --duty-cycle."
)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add("--target", choices=["c", "arduino", "esphome"], default="c", help="(default c)")
    for memory, usual in (("flash", "256kB"), ("ram", "64kB")):
        about = f"the most that it may take (default {usual})"
        add(f"--{memory}", type=arguments.board_memory, default=usual, metavar="SIZE", help=about)
    source.add_heater(parser)
    arguments.add_folds(parser, default=3)
    arguments.add_json(parser)


def main(args: Namespace) -> None:
    require_extra("train", "`export`")
    file = ModelFile.read(args.model)
    card, store = file.contents(with_store=True)
    with naming(args.model):
        _require_exportable(card, store, args.target)
        wiring = wiring_of(card, source.heater_choice(args))
    folds = 0 if card.only_watches else args.folds  # a board has the very same limits
    folder = ExportFolder(args.output, args.target)
    from edgegas.microcontroller import budget, check, scores, targets
    from edgegas.microcontroller.small import SmallModel
    from edgegas.microcontroller.teacher import Teacher

    with progress(as_json=False) as step:
        steps = count()
        step("Fitting a small model", next(steps), folds + 1)
        teacher = Teacher.of(file, card, store)
        units = budget.units_within(budget.Size(args.flash, args.ram), teacher)
        small = SmallModel.of(teacher, units)
        check.require_parity(small, teacher)
        files = targets.files_of(small, check.check_fields(small), wiring, args.target)

        def on_fold() -> None:
            step("Scoring on held-out windows", next(steps), folds + 1)

        held_out = scores.held_out_scores(teacher, units, folds, on_fold) if folds else None

    if kept := folder.write(files):
        say(f"Kept as you changed them, so see that they suit this model: {', '.join(kept)}.")
    if card.expected.channels.is_scan and not (wiring.is_bme68x or wiring.is_cycled):
        say(_UNKNOWN_HEATER)
    if card.only_days and len(card.labels) > 1:
        say(_ONE_SITTING)
    size = budget.size_of(small.fields)
    if args.json:
        facts = {"output": str(args.output), "target": args.target, "units": units}
        sizes = {"flash_bytes": size.flash, "ram_bytes": size.ram}
        show_json({"event": "exported", **facts, **sizes, "held_out": _plain(held_out)})
        return
    if held_out:
        show(*_table(held_out))
    elif folds:
        say("There is no score, because no label has a recording to spare.")
    show(
        f"It takes about {size.flash / 1000:.1f} kB of flash and {size.ram / 1000:.1f} kB of RAM "
        "on a Cortex-M4F, by estimate.",
        *([_ON_AN_AVR.format(size.avr_ram / 1000)] if args.target == "arduino" else []),
        f"Wrote {args.output}. Its README.md says what to do next.",
    )


def _require_exportable(card: Card, store: Store, target: str) -> None:
    if card.signal.has_onsets:
        raise EdgegasError(
            "it is a model of puffs, whose tracker and features are too large for a "
            "microcontroller; run it on a Pi, or record each smell while it stays and train with "
            "--framing continuous."
        )
    require_windows(store)
    if card.gives_no_names:
        raise EdgegasError("it is no better than chance and gives no names; record more days.")
    if card.signal.rate_hz is None and target != "c":
        raise EdgegasError(
            "its recordings had no times, so a board cannot know how often to read; "
            "train it again with --rate."
        )


def _plain(scores: "Scores | None") -> dict[str, object] | None:
    if scores is None:
        return None
    return {
        "windows": scores.windows,
        "full": scores.full._asdict(),
        "small": scores.small._asdict(),
    }


def _table(scores: "Scores") -> list[str]:
    rows = {"the Pi's model": scores.full, "the small model": scores.small}
    return [
        f"On {scores.windows:,} held-out stored windows, each judged by itself:",
        "  accuracy  right name  wrong name",
        *(f"  {s.accuracy:8.1%}  {s.right:10.1%}  {s.wrong:10.1%}  {n}" for n, s in rows.items()),
    ]
