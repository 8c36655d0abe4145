from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from edgegas.atomic import require_writable
from edgegas.cli import arguments
from edgegas.cli.output import (
    counted,
    listed,
    progress,
    say,
    show,
    show_json,
    show_score,
    write_report,
)
from edgegas.errors import EdgegasError, UsageError
from edgegas.extras import require_extra
from edgegas.memory import release_freed_memory
from edgegas.model.card import Choices, Classifier
from edgegas.model.file import ModelFile, digest_on_disk
from edgegas.model.versions import replace_model, require_replaceable
from edgegas.samples.labels import label_key

if TYPE_CHECKING:
    from edgegas.datasets.dataset import DataSet


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the .onnx file to write")
    add(
        "--recipe",
        choices=["auto", "paper"],
        default="auto",
        help="paper: MsDL+Corr exactly as published",
    )
    add(
        "--classifier",
        choices=["ridge", "rf", "lr", "ensemble"],
        help="default: ridge, or rf for the paper",
    )
    add(
        "--window",
        type=arguments.window,
        metavar="140s|1500",
        help="seconds or samples (default: chosen)",
    )
    add(
        "--framing",
        choices=["exposure", "continuous"],
        help="default: exposure, if the recordings show onsets",
    )
    add(
        "--only-taught",
        action="store_true",
        help="no other smell can reach the sensor, so name the nearest one",
    )
    question = parser.add_mutually_exclusive_group().add_argument
    question(
        "--watch",
        action="store_true",
        help="the clean label is usual air, so raise an alarm for any unusual rise",
    )
    question(
        "--order",
        type=arguments.comma_list,
        default=(),
        metavar="A,B,C",
        help="the labels are grades, in this order",
    )
    arguments.add_folds(parser, default=4)
    add("--report", type=arguments.html_file, metavar="FILE.html", help="write a report")
    arguments.add_json(parser)
    arguments.add_data_set(parser)


def main(args: Namespace) -> None:
    require_extra("train", "`train`")
    require_replaceable(args.output)
    if args.report:
        require_writable(args.report)
        if not args.folds:
            raise UsageError("--report needs a score, which --folds 0 skips.")
    from edgegas.datasets import dataset
    from edgegas.training import train
    from edgegas.training.report.advice import advice

    options = arguments.read_options(args)
    data = dataset.load(args.data, options, arguments.labelling(args))
    channels = data.items[0].recording.channels
    plural = "s" if len(data.items) > 1 else ""
    say(f"Read {len(data.items)} recording{plural}: {counted(data.counts.items())}.", *data.notes)
    say(f"Gas channels: {listed(channels.gas)}.")
    if channels.ambient:
        say(
            f"Ambient, and never used to pick a gas: {', '.join(c.name for c in channels.ambient)}."
        )
    classifier: Classifier = args.classifier or ("rf" if args.recipe == "paper" else "ridge")
    choices = Choices(
        args.recipe,
        classifier,
        only_taught=args.only_taught,
        watch=args.watch,
        order=_grades(args.order, data),
    )
    window = args.window and train.Length(*args.window)
    plan = train.Plan(choices, args.framing, window, args.folds)
    with progress(as_json=False) as step:
        trained = train.train(data, args.data.resolve().name, plan, options, step)
    say(*trained.notes)
    say(*replace_model(args.output, trained.data))
    release_freed_memory()
    if args.report:
        from edgegas.training.report.page import score_report, watch_report

        title, notes = f"Training on {args.data.resolve().name}", data.notes + trained.notes
        if trained.score:
            page = score_report(title, trained.score, notes, ModelFile.read(args.output))
        elif trained.card.watch:
            page = watch_report(title, trained.card, notes)
        else:
            raise EdgegasError(f"{args.output} was written, but with no score there is no report.")
        write_report(args.report, page)

    signal, watch = trained.card.signal, trained.card.watch
    windows = trained.window_counts
    if args.json:
        about = {
            "channels": channels.names,
            "framing": signal.framing,
            "stages": signal.stages,
            "windows": windows,
            "watch": watch and watch.summary(),
            "digest": digest_on_disk(args.output),
            "notes": data.notes + trained.notes,
        }
        scores = {
            **trained.card.score,
            **(trained.score.details() if trained.score else {}),
            "advice": advice(trained.score) if trained.score else [],
        }
        show_json({"event": "trained", "model": str(args.output), **about, **scores})
        return
    length = f"{signal.window:,} sample{'s' if signal.window > 1 else ''}"
    if signal.rate_hz:
        length += f" ({round(signal.window_s, 1):g} s at {signal.rate_hz:g} Hz)"
    if trained.score:
        show_score(trained.score)
    show(*(watch.sentences() if watch else ()))
    if windows:
        show(f"Windows: {counted(windows.items())}.")
    show(f"Wrote {args.output}: {signal.framing} framing, with a window of {length}.")


def _grades(order: tuple[str, ...], data: "DataSet") -> tuple[str, ...]:
    """As the data set spells them."""
    from edgegas.datasets.labelled import spellings_of

    if not order:
        return ()
    spellings = spellings_of(data.counts)
    order = tuple(spellings.get(label_key(label), label) for label in order)
    if unknown := [label for label in order if label not in data.counts]:
        raise UsageError(f"--order names {unknown[0]}, which is none of {', '.join(data.counts)}.")
    if len(order) < 2 or len(set(order)) < len(order):
        raise UsageError("--order needs two or more labels, with each named once.")
    if data.clean_label in order:
        raise UsageError(f"Clean air is no grade; leave {data.clean_label} out of --order.")
    if others := [label for label in data.counts if label not in (*order, data.clean_label)]:
        raise UsageError(
            f"--order leaves out {', '.join(others)}; give each label its place, or use "
            "--skip-labels or --clean-label."
        )
    return order
