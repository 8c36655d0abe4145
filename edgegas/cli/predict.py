from argparse import ArgumentParser, Namespace

from edgegas.cli import arguments
from edgegas.cli.output import complaint, say, show
from edgegas.datasets.labelled import day_of
from edgegas.errors import EdgegasError
from edgegas.events import Event, State, Verdict
from edgegas.live.outputs.lines import json_line
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.monitor import predict
from edgegas.reading.files import read_recordings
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
            for recording in read_recordings(source, options):
                events = predict(model, recording, day=day_of(recording))
                if args.json:
                    lines = [json_line(event, source, recording.sensor) for event in events]
                    print(
                        "".join(f"{line}\n" for line in lines), end=""
                    )  # one write, not one a line
                else:
                    of_a_kit = "" if recording.sensor is None else f", sensor {recording.sensor}"
                    show(*(f"{source}{of_a_kit}: {line}" for line in _summary(events, model.card)))
        except EdgegasError as error:
            say(*complaint(error, args.words))
            status = 1
    return status


def _summary(events: list[Event], card: Card) -> list[str]:
    if card.only_watches:  # its verdicts have no names, so only its states say anything
        states = [event for event in events if isinstance(event, State)]
        return [f"{describe(state, watches=True)}, at {state.time_s:,.0f} s" for state in states]

    def when(verdict: Verdict) -> str:
        if card.signal.rate_hz is None:
            return f"at sample {verdict.time_s + 1:.0f}"
        return (
            f"at {verdict.time_s:g} s"
            if verdict.onset_s is None
            else f"onset at {verdict.onset_s:g} s"
        )

    finals = _finals_after_warm_up(events)
    ends = [describe(event, card.recipe.watch) for event in events if isinstance(event, State)]
    lines = [f"{describe(verdict)}, {when(verdict)}" for verdict in finals]
    return lines or [f"no exposure found; it ends as {ends[-1] if ends else 'it began'}"]


def _finals_after_warm_up(events: list[Event]) -> list[Verdict]:
    """A continuous model judges the windows of a warm-up too, and never names them."""
    finals, is_warming = [], False
    for event in events:
        if isinstance(event, State):
            is_warming = event.state == "warming_up"
        elif (
            isinstance(event, Verdict)
            and event.final
            and not (is_warming and event.onset_s is None)
        ):
            finals.append(event)
    return finals
