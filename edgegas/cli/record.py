import sys
import threading
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict
from datetime import date
from pathlib import Path

from edgegas.board.link import Outage
from edgegas.cli import arguments, source
from edgegas.cli.output import say, show, show_json
from edgegas.errors import EdgegasError, UsageError
from edgegas.reading.source import Source
from edgegas.recording.cues import Cue, Guide
from edgegas.recording.doses import require_own_table, wanted_amounts
from edgegas.recording.jars import JarRecorder
from edgegas.recording.recorder import Recorder
from edgegas.recording.takes import (
    USUAL_EXPOSURES,
    USUAL_STAY_S,
    USUAL_STAYS,
    Timing,
    remaining_stays,
    remaining_takes,
)
from edgegas.samples.labels import is_folder_name
from edgegas.samples.trace import Trace
from edgegas.terminal.chart import chart, sparklines
from edgegas.terminal.keys import on_keys
from edgegas.terminal.words import printable

Display = Callable[[Cue], None]
_CHART_HEIGHT = 10


def labels(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",") if name.strip()]
    for name in names:
        if not is_folder_name(name):
            raise ArgumentTypeError(f"{name!r} cannot be the name of a folder")
    if not names or len({name.casefold() for name in names}) < len(names):
        raise ArgumentTypeError("name each gas once, as in ethanol,acetone")
    return names


def add_arguments(parser: ArgumentParser) -> None:
    add, timing = parser.add_argument, Timing()
    add(
        "folder",
        type=Path,
        metavar="DIR",
        help="the data set; what is there already counts as done",
    )
    add("--labels", type=labels, required=True, metavar="A,B,C", help="the gases")
    add(
        "--amounts",
        action="append",
        default=[],
        metavar="GAS=10,50,100ppm",
        help="known amounts to present in turn; repeat it for other gases",
    )
    add(
        "--repeats",
        type=arguments.whole,
        metavar="N",
        help="takes of each (default 10, or 2 a day with --steady)",
    )
    add(
        "--lead",
        type=arguments.duration,
        default=timing.lead_s,
        metavar="15s",
        help="steady clean air before each",
    )
    add(
        "--exposure",
        type=arguments.duration,
        default=timing.exposure_s,
        metavar="40s",
        help="varied by ±30%%",
    )
    add(
        "--recovery",
        type=arguments.duration,
        default=timing.recovery_s,
        metavar="50s",
        help="recorded after each",
    )
    add(
        "--steady",
        type=arguments.duration,
        nargs="?",
        const=USUAL_STAY_S,
        metavar="4m",
        help="for smells that stay: how long to record in each",
    )
    add("--no-prompts", action="store_true", help="for scripts: never wait for Enter")
    arguments.add_json(parser)
    source.add_arguments(parser)
    arguments.add_reading(parser)


def main(args: Namespace) -> None:
    prompts = not (args.no_prompts or args.json)
    if prompts and not sys.stdin.isatty():
        raise UsageError("There is no terminal to press Enter in; give --no-prompts.")
    recorder = _recorder(args, prompts)
    reader = source.open_source(args)
    enter = threading.Event()
    arguments.stop_on_sigterm()
    try:
        with closing(reader), ExitStack() as stack:
            redraw = stack.enter_context(_live(recorder)) if prompts else None
            if prompts:
                stack.enter_context(on_keys(lambda key: enter.set() if key in "\r\n" else None))
            _guide(recorder, reader, enter, _as_json if args.json else _as_text, redraw)
    except KeyboardInterrupt:
        recorder.interrupt("it was stopped")
        say(f"Stopped with {_to_go(recorder)}. The same command carries on from here.")
        raise


def _recorder(args: Namespace, prompts: bool) -> Guide:
    amounts = wanted_amounts(args.amounts, args.labels)
    if amounts:
        require_own_table(args.folder)
    # By default, every amount is presented at least once in a sitting, or twice as puffs.
    strengths = max(map(len, amounts.values()), default=0)
    if args.steady:
        day, repeats = date.today().isoformat(), args.repeats or max(USUAL_STAYS, strengths)
        stays = remaining_stays(args.folder, day, args.labels, repeats, args.steady, amounts)
        return JarRecorder(args.folder, day, stays, prompts)
    timing = Timing(args.lead, args.exposure, args.recovery)
    repeats = args.repeats or max(USUAL_EXPOSURES, 2 * strengths)
    takes = remaining_takes(args.folder, args.labels, repeats, timing, amounts)
    return Recorder(args.folder, takes, timing, prompts)


def _guide(
    recorder: Guide,
    reader: Source,
    enter: threading.Event,
    tell: Display,
    redraw: Display | None,
) -> None:
    cues, has_read = recorder.begin(), False
    while True:
        for cue in cues:
            latest = cue
            if not redraw or cue.step in ("saved", "retake", "done"):
                tell(cue)
        if redraw:
            redraw(latest)
        if recorder.step == "done":
            return
        cues = recorder.go() if enter.is_set() else []
        enter.clear()
        for item in reader.poll():
            if isinstance(item, Outage):
                will_heal = reader.has_connected and reader.can_reconnect
                if item.reason == "disconnected" and not will_heal:
                    raise EdgegasError(item.explanation)
                say(item.explanation)
                cues += recorder.interrupt("the readings stopped")
            elif recorder.takes:
                if not has_read:
                    say(*reader.notes)
                has_read = True
                cues += recorder.feed(item)


def _to_go(recorder: Guide) -> str:
    count = len(recorder.takes)
    return f"{count} take{'' if count == 1 else 's'} to go"


def _as_text(cue: Cue) -> None:
    show(cue.text)


def _as_json(cue: Cue) -> None:
    show_json(
        {
            "event": "cue",
            "step": cue.step,
            **(asdict(cue.take) if cue.take else {}),
            "text": cue.text,
        }
    )


@contextmanager
def _live(recorder: Guide) -> Iterator[Display]:
    from rich.live import Live
    from rich.text import Text

    with Live(transient=True, refresh_per_second=5) as live:
        shown: list[Cue] = []

        def redraw(cue: Cue) -> None:
            if cue.step in ("ready", "remove") and shown != [cue]:
                live.console.bell()  # the person's eyes are on the sample
            shown[:] = [cue]
            curve = "\n".join(_curves(recorder.trace, live.console.width))
            left = (
                ""
                if recorder.seconds_left is None
                else f"{max(recorder.seconds_left, 0):.0f} s left · "
            )
            status = f"{left}{_to_go(recorder)} · Ctrl-C pauses"
            text = printable(cue.text) + (" Then press Enter." if cue.step == "ready" else "")
            live.update(Text.assemble((curve, "cyan"), "\n", (text, "bold"), "\n", (status, "dim")))

        yield redraw


def _curves(trace: Trace, width: int) -> list[str]:
    names, frames = trace.channels.names[:_CHART_HEIGHT], trace.since()[1]
    if len(names) == 1:
        return chart(frames[:, 0], width, _CHART_HEIGHT)
    return sparklines(list(map(printable, names)), frames[:, : len(names)], width)
