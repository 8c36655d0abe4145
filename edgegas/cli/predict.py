from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import islice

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

_LINES_IN_A_WRITE = 1000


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
                    lines = (json_line(event, source, recording.sensor) for event in events)
                    for some in _gathered(lines):
                        print("\n".join(some))
                else:
                    of_a_kit = "" if recording.sensor is None else f", sensor {recording.sensor}"
                    for some in _gathered(_summary(events, model.card)):
                        show(*(f"{source}{of_a_kit}: {line}" for line in some))
        except EdgegasError as error:
            say(*complaint(error, args.words))
            status = 1
    return status


def _gathered(lines: Iterator[str]) -> Iterator[list[str]]:
    return iter(lambda: list(islice(lines, _LINES_IN_A_WRITE)), [])


def _summary(events: Iterable[Event], card: Card) -> Iterator[str]:
    if card.only_watches:  # its verdicts have no names, so only its states say anything
        states = (event for event in events if isinstance(event, State))
        yield from (f"{describe(s, watches=True)}, at {s.time_s:,.0f} s" for s in states)
        return
    state, has_found = None, False
    for event in events:
        if isinstance(event, State):
            state = event
        # A continuous model judges the windows of a warm-up too, and never names them.
        is_warming = state and state.state == "warming_up" and not card.signal.has_onsets
        if isinstance(event, Verdict) and event.final and not is_warming:
            has_found = True
            yield f"{describe(event)}, {_when(event, card)}"
    if not has_found:
        end = describe(state, card.recipe.watch) if state else "it began"
        yield f"no exposure found; it ends as {end}"


def _when(verdict: Verdict, card: Card) -> str:
    if card.signal.rate_hz is None:
        return f"at sample {verdict.time_s + 1:.0f}"
    if verdict.onset_s is None:
        return f"at {verdict.time_s:.10g} s"
    return f"onset at {verdict.onset_s:.10g} s"
