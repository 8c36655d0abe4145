"""The live view, which fits 80 × 24."""

import time
from collections import deque

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from edgegas.events import Verdict
from edgegas.live.keyboard import Keyboard
from edgegas.live.messages import Heartbeat, Message, Note
from edgegas.live.status import Status
from edgegas.samples.frames import Block, typical_rate
from edgegas.samples.trace import Trace
from edgegas.terminal.chart import chart, sparklines
from edgegas.terminal.words import describe, guess_words, printable, zeroing_sentence

_COLOURS = {"clean_air": "green", "exposed": "yellow", "recovering": "cyan", "warming_up": "blue"}
_MOST_BARS = 7
_RECENT_VERDICTS = 3
_OTHER_LINES = 8
"""Headings, the link's line, and two lines for a note."""
_CHART_HEIGHTS = (3, 16)
_FEWEST_SHOWN = 70
"""Frames, however short the window."""
_LABEL_WIDTH = 17
_SECOND_QUESTION = "Is the air clean all the same? Then press y."
_REDRAW_S = 0.45
"""Just under a heartbeat, so that a backlog of them is drawn once."""


class LiveView:
    wants: tuple[type, ...] = (Verdict, Block, Note, Heartbeat)

    def __init__(self, keyboard: Keyboard) -> None:
        self._keyboard = keyboard
        self._trace = Trace(0)
        self._recent: deque[str] = deque([""] * _RECENT_VERDICTS, _RECENT_VERDICTS)
        self._note = ""
        self._is_of_an_outage = False
        self._drawn_s = 0.0
        self._live = Live(console=Console(), auto_refresh=False, redirect_stderr=False)
        self._live.start()

    def take(self, message: Message) -> None:
        match content := message.content:
            case Block():
                signal = message.status.card.signal
                self._trace.seconds = max(2 * signal.window_s, _FEWEST_SHOWN / signal.samples_per_s)
                self._trace.add(content)
                self._note = "" if self._is_of_an_outage else self._note
            case Note(text=text):
                self._is_of_an_outage = content.is_of_an_outage
                self._note = f"{message.utc.astimezone():%H:%M} {text}"
            case Verdict(final=True):
                self._recent.appendleft(f"{message.utc.astimezone():%H:%M:%S}  {describe(content)}")
            case Heartbeat() if time.monotonic() - self._drawn_s > _REDRAW_S:
                self._drawn_s = time.monotonic()
                self._live.update(self._render(message.status), refresh=True)

    def close(self) -> None:
        self._live.stop()

    def _render(self, status: Status) -> Group:
        width, height = self._live.console.size
        bars = _bars(status, width)
        least, most = _CHART_HEIGHTS
        taken = len(bars) + len(_zeroing(status)) + _RECENT_VERDICTS + _OTHER_LINES
        chart_height = max(least, min(height - taken, most))
        lines = [
            _headline(status),
            *self._curve(status, width, chart_height),
            *bars,
            Text("Recent verdicts", "dim"),
            *map(Text, self._recent),
            _drift(status),
            *_zeroing(status),
            Text(_SECOND_QUESTION, "bold yellow")
            if self._keyboard.is_asking
            else Text(f"{self._link(status)}    z re-zero · q quit", "dim"),
        ]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        note = Text(printable(self._note), "yellow")
        note.truncate(2 * width - 20, overflow="ellipsis")  # two lines, wrapped between words
        return Group(*lines, note)

    def _curve(self, status: Status, width: int, height: int) -> list[Text]:
        channels, values = self._trace.channels, self._trace.since()[1]
        ambient = "".join(
            f"   {printable(name)} {value:.4g}" for name, value in status.ambient.items()
        )
        if len(channels.gas) > 1:
            shown = [printable(name) for name in channels.names[:height]]
            caption = (
                f"{len(shown)} of {len(channels.gas)} channels"
                if len(shown) < len(channels.gas)
                else "readings"
            )
            lines = sparklines(shown, values[:, : len(shown)], width)
        else:
            baseline = status.baseline[0] if status.baseline else None
            caption = (
                f"reading {status.readings[0]:.5g} {channels.gas[0].unit or ''}"
                if status.readings
                else ""
            )
            caption += "" if baseline is None else f"   baseline ··· {baseline:.5g}"
            lines = chart(values[:, 0], width, height, baseline)
        return [Text(caption + ambient, "dim"), *(Text(line, "cyan") for line in lines)]

    def _link(self, status: Status) -> str:
        rate_hz = typical_rate(self._trace.since()[0][-200:]) or 0
        counts = [f"{status.skipped.get(kind, 0)} {kind}" for kind in ("lost", "corrupt")]
        return " · ".join(
            [printable(status.source or "no board yet"), f"{rate_hz:.3g} Hz", *counts]
        )


def _headline(status: Status) -> Text:
    colour = _COLOURS.get(status.state.state, "red")
    badge = (
        f" {printable(describe(status.state, status.card.recipe.watch))} ",
        f"reverse {colour}",
    )
    verdict = status.verdict
    if (
        verdict
        and verdict.final
        and verdict.candidates
        and not verdict.gas
        and status.state.reason == verdict.reason
    ):
        # The state's reason is the verdict's, and the line has no room to give it twice.
        may_be_clean = verdict.leans_to(status.card.clean_label)
        badge = (" not sure ", "reverse") if may_be_clean else (" exposed ", f"reverse {colour}")
        return Text.assemble(badge, "  ", (printable(guess_words(verdict)), "italic"))
    return Text.assemble(badge, "  ", (describe(verdict) if verdict else "", "bold"))


def _drift(status: Status) -> Text:
    if status.drift is None:
        return Text("drift: not known yet", "dim")
    return Text(describe(status.drift), "red" if status.drift.batch_due else "dim")


def _zeroing(status: Status) -> list[Text]:
    if not (zeroing := status.zeroing):
        return []
    return [Text(f"{zeroing_sentence(zeroing.utc_s, zeroing.size(status.card))}  u undo", "dim")]


def _bars(status: Status, width: int) -> list[Text]:
    verdict = status.verdict
    shares = verdict.probabilities if verdict else dict.fromkeys(status.card.labels, 0.0)
    likeliest = sorted(shares, key=lambda label: -shares[label])[:_MOST_BARS]
    length = max(width - _LABEL_WIDTH - len("  100%") - 3, 5)
    bars = []
    for label in sorted(likeliest):
        name = Text(printable(label))
        name.truncate(_LABEL_WIDTH, overflow="ellipsis", pad=True)
        filled = round(shares[label] * length)
        colour = "green" if verdict and label == verdict.gas else "default"
        bar = [("█" * filled, colour), ("░" * (length - filled), "dim")]
        bars.append(Text.assemble(name, " ", *bar, f" {shares[label]:4.0%}"))
    return bars
