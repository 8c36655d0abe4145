from argparse import ArgumentParser, Namespace

from edgegas.cli import arguments
from edgegas.cli.output import say, show
from edgegas.errors import EdgegasError
from edgegas.events import State, Verdict
from edgegas.live.outputs.lines import json_line
from edgegas.model.inference import Model
from edgegas.monitor import predict
from edgegas.reading.files import read_file
from edgegas.terminal.words import describe


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", nargs="+", metavar="FILE")
    arguments.add_json(parser)
    arguments.add_reading(parser)


def main(args: Namespace) -> int:
    model = Model.load(args.model)
    options = arguments.read_options(args).expecting(model.card.expected)
    status = 0
    for source in args.files:
        try:
            events = predict(model, read_file(source, options))
        except EdgegasError as error:
            say(f"edgegas: {error}")
            status = 1
            continue
        finals = [event for event in events if isinstance(event, Verdict) and event.final]
        if args.json:
            for event in events:
                print(json_line(event, source))
        elif finals:
            for verdict in finals:
                when = (
                    f"at {verdict.time_s:g} s"
                    if verdict.onset_s is None
                    else f"onset at {verdict.onset_s:g} s"
                )
                show(f"{source}: {describe(verdict)}, {when}")
        else:
            states = [describe(event) for event in events if isinstance(event, State)]
            show(f"{source}: no exposure found; it ends as {states[-1] if states else 'it began'}")
    return status
