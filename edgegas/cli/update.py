from argparse import SUPPRESS, ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from msgspec import to_builtins

from edgegas.atomic import require_writable
from edgegas.cli import arguments
from edgegas.cli.output import counted, progress, say, show, show_json, write_report
from edgegas.errors import EdgegasError
from edgegas.extras import require_extra
from edgegas.live import saved
from edgegas.memory import release_freed_memory, require_memory, share_one_heap
from edgegas.model.file import ModelFile, digest_on_disk
from edgegas.model.inference import Model
from edgegas.model.versions import replace_model, require_replaceable
from edgegas.project.outcomes import PROGRESS_OPTION, Outcome


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="NEW",
        help="default: replace MODEL, keeping the old one",
    )
    add(
        "--ensemble",
        choices=["1d", "2d"],
        help="2d also weights each pair of gases (default: as before)",
    )
    add(
        "--pre-aging",
        type=int,
        choices=[0, 1, 2],
        help="which batches set the weights (default: as before)",
    )
    add("--force", action="store_true", help="add a batch that is worse or looks mislabelled")
    add(
        "--report",
        type=arguments.html_file,
        metavar="FILE.html",
        help="plot the history and the weights",
    )
    add(PROGRESS_OPTION, action="store_true", help=SUPPRESS)
    arguments.add_json(parser)
    arguments.add_data_set(parser)


def main(args: Namespace) -> None:
    require_extra("train", "`update`")
    require_memory()
    share_one_heap()
    output, digest = args.output or args.model, digest_on_disk(args.model)
    model = Model.load(args.model)
    card, zeroings = model.card, saved.zeroings_for(args.model, model)
    del model  # the fit needs the memory
    require_replaceable(output)
    if args.report:
        require_writable(args.report)
    from edgegas.datasets import dataset
    from edgegas.training.update.add import update
    from edgegas.training.update.checks import RefusedError

    name = args.data.resolve().name
    options = arguments.read_options(args)
    batch = dataset.load_for(card, args.data, options, arguments.labelling(args))
    how = replace(
        card.recipe,
        dimensions=int(args.ensemble[0]) if args.ensemble else card.recipe.dimensions,
        pre_aging=card.recipe.pre_aging if args.pre_aging is None else args.pre_aging,
    )
    say(f"Updating from {counted(batch.counts.items())}.")
    try:
        with progress(args.progress_as_json) as step:
            updated = update(
                ModelFile.read(args.model), batch, name, how, args.force, step, zeroings
            )
    except RefusedError as refusal:
        if args.json:
            show_json(to_builtins(Outcome(False, str(refusal), refusal.reason, refusal.can_force)))
        raise
    notes = (*updated.notes, *updated.doubts)
    say(*notes)
    if output == args.model and digest_on_disk(output) != digest:
        raise EdgegasError(f"{output} was replaced during the update; run the update again.")
    release_freed_memory()
    say(*replace_model(output, updated.data, like=args.model))
    if args.report:
        from edgegas.training.report.page import history_report

        write_report(args.report, history_report(f"Updates to {output.name}", updated.card))

    added = updated.card.batches[-1]
    before, after = added.named_before, added.named_after
    message = f"Added {name} to {output}."
    if before and after:
        message += (
            f" Of what it had not learned, the old model named {before}, and the new one {after}."
        )
    if watch := updated.card.watch:
        message = " ".join([message, *watch.sentences()])
    if args.json:
        outcome = Outcome(
            accepted=True,
            message=message,
            is_confirmed=not updated.doubts,
            before=before.right if before else None,
            after=after.right if after else None,
            wrong_before=before.wrong if before else None,
            wrong_after=after.wrong if after else None,
            notes=notes,
        )
        show_json(to_builtins(outcome))
    else:
        show(message, *([] if args.output else [f"To undo this: edgegas restore {output}"]))
