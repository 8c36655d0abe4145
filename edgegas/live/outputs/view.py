"""The live view, which fits 80 × 24."""

import time
from collections import deque

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from edgegas.events import Event, Verdict
from edgegas.live.messages import Letter, Note, Pulse, Summary
from edgegas.samples.frames import Block, typical_rate
from edgegas.samples.trace import Trace
from edgegas.terminal.chart import chart
from edgegas.terminal.words import describe, printable

_COLOURS = {"clean_air": "green", "exposed": "yellow", "recovering": "cyan", "warming_up": "blue"}
_BARS, _RECENT = 7, 3
_REDRAW_S = 0.45


class LiveView:
    wants: tuple[type, ...] = (Event, Block, Note, Pulse)

    def __init__(self, labels: tuple[str, ...], span_s: float) -> None:
        self._labels = labels
        self._summary, self._trace = Summary(), Trace(span_s)
        self._recent: deque[str] = deque(maxlen=_RECENT)
        self._note = ""
        self._drawn_s = 0.0
        self._live = Live(console=Console(), auto_refresh=False, redirect_stderr=False)
        self._live.start()

    def take(self, letter: Letter) -> None:
        match message := letter.message:
            case Block():
                self._trace.add(message)
            case Note(text=text):
                self._note = f"{letter.utc.astimezone():%H:%M} {text}"
            case Pulse() if time.monotonic() - self._drawn_s > _REDRAW_S:
                self._drawn_s = time.monotonic()
                self._live.update(self._render(message), refresh=True)
            case Event():
                self._summary.take(message)
                if isinstance(message, Verdict):
                    self._labels = tuple(message.probabilities)
                    if message.final:
                        self._recent.appendleft(
                            f"{letter.utc.astimezone():%H:%M:%S}  {describe(message)}"
                        )

    def close(self) -> None:
        self._live.stop()

    def _render(self, pulse: Pulse) -> Group:
        width, height = self._live.console.size
        state, verdict, drift = self._summary.state, self._summary.verdict, self._summary.drift
        times_s, values = self._trace.since()
        badge = (f" {printable(describe(state))} ", f"reverse {_COLOURS.get(state.state, 'red')}")
        bars = self._bars(width)
        curve = chart(
            values, width, int(max(3, min(height - len(bars) - _RECENT - 8, 16))), pulse.baseline
        )
        reading = (
            "" if pulse.reading is None else f"reading {pulse.reading:.5g} {self._trace.unit or ''}"
        )
        baseline = "" if pulse.baseline is None else f"   baseline ··· {pulse.baseline:.5g}"
        link = [printable(pulse.source), f"{typical_rate(times_s[-200:]) or 0:.3g} Hz"]
        link += [f"{pulse.skipped.get(kind, 0)} {kind}" for kind in ("lost", "corrupt")]
        lines = [
            Text.assemble(badge, "  ", (describe(verdict) if verdict else "", "bold")),
            Text(reading + baseline, "dim"),
            *(Text(line, "cyan") for line in curve),
            *bars,
            Text("Recent verdicts", "dim"),
            *map(Text, [*self._recent, *[""] * _RECENT][:_RECENT]),
            Text(
                describe(drift) if drift else "drift: known after five exposures",
                "red" if drift and drift.batch_due else "dim",
            ),
            Text(" · ".join(link) + "    z re-zero · q quit", "dim"),
        ]
        for line in lines:
            line.truncate(width, overflow="ellipsis")
        note = Text(printable(self._note), "yellow")
        note.truncate(2 * width - 20, overflow="ellipsis")
        return Group(*lines, note)

    def _bars(self, width: int) -> list[Text]:
        verdict = self._summary.verdict
        shares = verdict.probabilities if verdict else dict.fromkeys(self._labels, 0.0)
        shown = sorted(sorted(shares, key=lambda label: -shares[label])[:_BARS])
        length = max(width - 26, 5)
        bars = []
        for label in shown:
            name, filled = Text(printable(label)), round(shares[label] * length)
            name.truncate(17, overflow="ellipsis", pad=True)
            colour = "green" if verdict and label == verdict.gas else "default"
            empty = ("░" * (length - filled), "dim")
            bars.append(
                Text.assemble(name, " ", ("█" * filled, colour), empty, f" {shares[label]:4.0%}")
            )
        return bars
