from argparse import ArgumentParser, Namespace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from edgegas.atomic import write_atomically
from edgegas.cli import arguments
from edgegas.cli.output import progress, say, show, show_json
from edgegas.errors import EdgegasError, UsageError, naming
from edgegas.extras import require_extra
from edgegas.model.file import ModelFile
from edgegas.model.store import require_windows

if TYPE_CHECKING:
    from edgegas.microcontroller.scores import Scores

_MARK = "edgegas_model.h"
"""Every export has this file."""


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add("--target", choices=["c", "arduino", "esphome"], default="c", help="(default c)")
    for memory, usual in (("flash", "256kB"), ("ram", "64kB")):
        about = f"the most that it may take (default {usual})"
        add(f"--{memory}", type=arguments.board_memory, default=usual, metavar="SIZE", help=about)
    arguments.add_folds(parser, default=3)
    arguments.add_json(parser)


def main(args: Namespace) -> None:
    require_extra("train", "`export`")
    file = ModelFile.read(args.model)
    with naming(args.model):
        _require_exportable(file, args.target)
    _require_own_folder(args.output, args.model)
    from edgegas.microcontroller import budget, check, scores, targets
    from edgegas.microcontroller.small import SmallModel
    from edgegas.microcontroller.teacher import Teacher

    with progress(as_json=False) as step:
        steps = count()
        step("Fitting a small model", next(steps), args.folds + 1)
        teacher = Teacher.of(file)
        units = budget.units_within(budget.Size(args.flash, args.ram), teacher)
        small = SmallModel.of(teacher, units)
        check.require_parity(small, teacher)
        files = targets.files_of(small, check.check_fields(small), args.target)

        def on_fold() -> None:
            step("Scoring on held-out windows", next(steps), args.folds + 1)

        held_out = (
            scores.held_out_scores(teacher, units, args.folds, on_fold) if args.folds else None
        )

    for name, data in files.items():
        path = args.output / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (path.exists() and targets.YOURS.fullmatch(name)):
            write_atomically(path, data)
    size = budget.size_of(small.fields)
    if args.json:
        facts = {"output": str(args.output), "target": args.target, "units": units}
        sizes = {"flash_bytes": size.flash, "ram_bytes": size.ram}
        show_json({"event": "exported", **facts, **sizes, "held_out": _plain(held_out)})
        return
    if held_out:
        show(*_table(held_out))
    elif args.folds:
        say("There is no score, because no label has a recording to spare.")
    show(
        f"It takes about {size.flash / 1000:.1f} kB of flash and {size.ram / 1000:.1f} kB of RAM "
        "on a Cortex-M4F, by estimate.",
        f"Wrote {args.output}. Its README.md says what to do next.",
    )


def _require_exportable(file: ModelFile, target: str) -> None:
    card, store = file.contents(with_store=True)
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


def _require_own_folder(folder: Path, model: Path) -> None:
    """An export has a README.md and a model.onnx, which must not replace a person's own."""
    if model.resolve() == (folder / "model.onnx").resolve():
        raise UsageError(f"{folder}: the export would replace the model; choose another folder.")
    places = (folder / place / _MARK for place in ("", "src", "components/edgegas"))
    if folder.exists() and any(folder.iterdir()) and not any(map(Path.exists, places)):
        raise UsageError(
            f"{folder}: it holds other files; give a new folder, or an earlier export."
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
