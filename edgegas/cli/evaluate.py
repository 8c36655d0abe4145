from argparse import ArgumentParser, Namespace
from pathlib import Path

from edgegas.atomic import require_writable
from edgegas.cli import arguments
from edgegas.cli.output import say, show_json, show_score, write_report
from edgegas.extras import require_extra
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument(
        "--report", type=arguments.html_file, metavar="FILE.html", help="write a report"
    )
    arguments.add_json(parser)
    arguments.add_data_set(parser)


def main(args: Namespace) -> None:
    require_extra("train", "`evaluate`")
    if args.report:
        require_writable(args.report)
    from edgegas.datasets import dataset
    from edgegas.training.data.framing import FRAMINGS
    from edgegas.training.report import scoring
    from edgegas.training.report.outcomes import outcomes_of

    model = Model.load(args.model)
    card = model.card
    options = arguments.read_options(args)
    data = dataset.load_for(card, args.data, options, arguments.labelling(args))
    items = FRAMINGS[card.signal.framing].select(data.items, data.clean_label)
    say(*data.notes)
    trained_on = {fingerprint for batch in card.batches for fingerprint in batch.fingerprints}
    method = "recordings that the model was not trained on"
    if seen := sum(item.recording.fingerprint in trained_on for item in items):
        method = (
            f"recordings of which {seen} of {len(items)} trained the model, "
            "so the score is too high"
        )
    in_clean_air = outcomes_of(model, data.unlearned_air(items))
    score = scoring.score(outcomes_of(model, items), method, items, card, in_clean_air)
    if args.report:
        from edgegas.training.report.page import score_report

        title = f"{args.model.name} on {args.data.resolve().name}"
        write_report(
            args.report, score_report(title, score, data.notes, ModelFile.read(args.model))
        )
    if args.json:
        scores = {**score.summary(), **score.details()}
        show_json({"event": "evaluated", "model": str(args.model), "trained_on": seen, **scores})
    else:
        show_score(score)
