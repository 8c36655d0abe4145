"""What the page shows of this moment. It is an output of the live loop."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

from edgegas.events import Event, ModelSwapped
from edgegas.live.history.labeller import Guess
from edgegas.live.messages import MODEL, OUTAGE, PASSING, Heartbeat, Message, Note, Over
from edgegas.live.outputs.web.plot import Plot
from edgegas.live.outputs.web.words import headline
from edgegas.live.status import Status
from edgegas.model.drift import FEWEST_VERDICTS
from edgegas.model.zeroing import air_of, is_like_a_smell, levels_of, size_of, todays_air
from edgegas.samples.frames import Block
from edgegas.samples.units import symbol, without_brackets
from edgegas.terminal.words import REZERO_ENDED

_SHORTEST_SPAN_S = 60.0
_FEWEST_SHOWN = 70
"""Frames, however slow the board."""
_NOTES_SHOWN = 8
_MOST_BARS = 8


class Now:
    wants: tuple[type, ...] = (Event, Block, Note, Over, Heartbeat)

    def __init__(self, status: Status) -> None:
        self.status = status
        self.on_change: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._waiting: list[Block] = []
        self._plot = Plot()
        self._notes: dict[object, dict[str, Any]] = {}  # by cause, and oldest first
        self._note_count = 0
        self._view: dict[str, Any] | None = None

    def take(self, message: Message) -> None:
        content = message.content
        if isinstance(content, Block):
            self._waiting.append(content)  # they are plotted together, which costs far less
            return
        with self._lock:
            if not isinstance(content, Note | Over):  # whose status may be from before a model
                self.status = message.status
            self._view = None
            self._follow_notes(message)
            if self._waiting:
                self._plot.add(self._waiting, self._span_s)
                self._waiting = []
        self.on_change()

    def close(self) -> None:
        """It holds nothing."""

    def dismiss(self, name: str) -> None:
        with self._lock:
            self._notes = {cause: n for cause, n in self._notes.items() if n["name"] != name}
            self._view = None

    def _follow_notes(self, message: Message) -> None:
        match message.content:
            case Note(text, cause) if cause != PASSING:
                self._note_count += 1
                about = {"name": str(self._note_count), "utc_s": message.utc.timestamp()}
                self._notes.pop(cause or text, None)
                self._notes[cause or text] = {**about, "text": text, "is_outage": cause == OUTAGE}
                if len(self._notes) > _NOTES_SHOWN:
                    del self._notes[next(iter(self._notes))]
            case Over(cause):
                self._notes.pop(cause, None)
            case ModelSwapped():
                self._notes.pop(MODEL, None)
        if message.status.readings:
            self._notes.pop(OUTAGE, None)

    def view(self, after_serial: int) -> dict[str, Any]:
        """With the plot's points that a browser does not have yet."""
        with self._lock:
            self._view = self._view or self._made_view()
            points = self._plot.points_after(after_serial)
            return {**self._view, "points": points, "serial": self._plot.serial}

    @property
    def _span_s(self) -> float:
        if self.status.model_card is None:
            return max(_SHORTEST_SPAN_S, _FEWEST_SHOWN / (self._plot.rate_hz or math.inf))
        signal = self.status.card.signal
        window_s = signal.window_s if signal.rate_hz else 0
        return max(2 * window_s, _SHORTEST_SPAN_S, _FEWEST_SHOWN / (signal.rate_hz or math.inf))

    def _made_view(self) -> dict[str, Any]:
        status, card = self.status, self.status.model_card
        channels = card.expected.channels if card else self._plot.channels
        return {
            "utc_s": time.time(),
            "headline": headline(status),
            "channels": [
                {"name": without_brackets(c.name) or c.name, "unit": symbol(c.unit)}
                for c in (channels.gas if channels else ())
            ],
            "readings": status.readings,
            "ambient": status.ambient,
            "span_s": self._span_s,
            "source": status.source,
            "time_s": self._plot.latest_s,
            "rate_hz": self._plot.rate_hz if status.readings else None,
            "lost": status.skipped.get("lost", 0),
            "corrupt": status.skipped.get("corrupt", 0),
            "notes": list(reversed(self._notes.values())),
            **(self._of_the_model() if card else {}),
        }

    def _of_the_model(self) -> dict[str, Any]:
        status, card = self.status, self.status.card
        verdict, zeroing = status.verdict, status.zeroing
        # An alarm that is like no smell would show usual air as sure.
        has_shares = len(card.labels) > 1 and not (
            card.watch and verdict and not verdict.candidates
        )
        shares = verdict.probabilities if verdict and has_shares else {}
        likeliest = sorted(shares, key=lambda label: -shares[label])[:_MOST_BARS]
        candidates = verdict.candidates if verdict and verdict.final and not verdict.gas else ()
        counted = "puffs" if card.signal.has_onsets else "verdicts on a settled smell"
        return {
            "probabilities": [[label, shares[label]] for label in likeliest],
            "is_final": bool(verdict and verdict.final),
            "gas": verdict.gas if verdict and verdict.final else None,
            "candidates": candidates,
            "guess": Guess(status.run, verdict.time_s, verdict.onset_s, "".join(candidates[:1]))
            if verdict and (candidates or (status.memory.alarm and not verdict.gas))
            else None,
            "grade": verdict and verdict.grade,
            "watches": card.recipe.watch,
            "baseline": status.baseline or self._clean_readings(),
            "longest_pause_s": card.signal.longest_pause_s,
            "drift": status.drift and status.drift.to_dict(),
            "drift_needs": f"{FEWEST_VERDICTS} {counted}",
            "can_rezero": card.clean_levels is not None and status.readings is not None,
            "zeroing": zeroing and {"utc_s": zeroing.utc_s, "size": zeroing.size(card)},
            "ended_zeroing": REZERO_ENDED if status.memory.zeroing and not zeroing else None,
            "doubts_zeroing": self._doubts_zeroing(),
            "next_rezero": self._next_rezero(),
        }

    def _doubts_zeroing(self) -> bool:
        """Whether a re-zero was as large as a smell, and the air has since gone back."""
        card, zeroing, now = self.status.card, self.status.zeroing, self.status.settled_levels
        zero, trained = levels_of(card, zeroing.air) if zeroing else None, card.latest_air
        if zero is None or trained is None or now is None:
            return False
        has_gone_back = abs(now - trained).mean() < abs(now - zero).mean()
        return bool(has_gone_back) and is_like_a_smell(card, zero - trained)

    def _next_rezero(self) -> dict[str, Any] | None:
        """How far a re-zero would move clean air, if it were made now."""
        card, levels = self.status.card, self.status.settled_levels
        air = todays_air(card, self.status.zeroing)
        if levels is None or air is None:
            return None
        return {
            "size": size_of(card, levels - air),
            "is_large": is_like_a_smell(card, levels - air),
        }

    def _clean_readings(self) -> list[float] | None:
        """A continuous model has no baseline, but it may know where clean air reads."""
        card, zeroing = self.status.card, self.status.zeroing
        levels = todays_air(card, zeroing)
        if levels is None or not card.label_levels or card.watch:
            return None
        return list(air_of(card, levels).values())
