from argparse import ArgumentParser, Namespace
from pathlib import Path

from edgegas.cli import arguments, model_facts, recording_facts
from edgegas.cli.output import show, show_json
from edgegas.model.inference import Model
from edgegas.reading.files import read_recordings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording, or an .onnx model")
    arguments.add_json(parser)
    arguments.add_reading(parser)


def main(args: Namespace) -> None:
    if ".onnx" in Path(args.file).suffixes:
        card = Model.load(args.file).card
        reports = [(model_facts.facts(card), model_facts.lines(card))]
    else:
        recordings = read_recordings(args.file, arguments.read_options(args))
        reports = [(recording_facts.facts(r), recording_facts.lines(r)) for r in recordings]
    for facts, lines in reports:
        if args.json:
            show_json({"source": args.file, **facts})
        else:
            show(args.file, *lines)
