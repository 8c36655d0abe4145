"""What the page shows of this moment. It is an output of the live loop."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Event
from edgegas.live.messages import Heartbeat, Message, Note
from edgegas.live.outputs.web.words import headline
from edgegas.live.status import Status
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Block, typical_rate
from edgegas.samples.units import without_brackets

_POINTS = 400
"""Across the plot: about one for each pixel of a phone."""
_SHORTEST_SPAN_S = 60.0
_FEWEST_SHOWN = 70
"""Frames, however slow the board."""
_RATE_SAMPLES = 100
_NOTES_SHOWN = 3
_MOST_BARS = 8

Point = tuple[int, float, list[float]]
"""Its serial number, its time, and the mean of each gas channel."""


class Now:
    wants: tuple[type, ...] = (Event, Block, Note, Heartbeat)

    def __init__(self, status: Status) -> None:
        self.status = status
        self.on_change: Callable[[], None] = lambda: None
        self._lock = threading.Lock()
        self._waiting: list[Block] = []
        self._channels: Channels | None = None
        self._points: deque[Point] = deque(maxlen=_POINTS + 1)
        self._serial = 0
        self._unplotted: tuple[Floats, Floats] | None = None
        self._times_s: deque[float] = deque(maxlen=_RATE_SAMPLES)
        self._notes: deque[dict[str, Any]] = deque(maxlen=_NOTES_SHOWN)
        self._view: dict[str, Any] | None = None

    def take(self, message: Message) -> None:
        content = message.content
        if isinstance(content, Block):
            self._waiting.append(content)  # they are plotted together, which costs far less
            return
        with self._lock:
            self.status, self._view = message.status, None
            if isinstance(content, Note):
                self._notes.appendleft({"utc_s": message.utc.timestamp(), "text": content.text})
            self._plot_waiting()
        self.on_change()

    def close(self) -> None:
        """It holds nothing."""

    def view(self, after_serial: int) -> dict[str, Any]:
        """With the plot's points that a browser does not have yet."""
        with self._lock:
            self._view = self._view or self._made_view()
            points = [point for point in self._points if point[0] > after_serial]
            return {**self._view, "points": points, "serial": self._serial}

    @property
    def _span_s(self) -> float:
        signal = self.status.card.signal
        window_s = signal.window_s if signal.rate_hz else 0
        return max(2 * window_s, _SHORTEST_SPAN_S, _FEWEST_SHOWN / (signal.rate_hz or math.inf))

    def _plot_waiting(self) -> None:
        blocks, self._waiting = self._waiting, []
        if not blocks:
            return
        if blocks[-1].channels != self._channels:
            self._channels, self._unplotted = blocks[-1].channels, None
            self._points.clear()
        parts = [
            (b.times_s, b.values)
            for b in blocks
            if b.channels == self._channels and b.times_s is not None
        ]
        self._times_s.extend(np.hstack([times_s for times_s, _ in parts])[-_RATE_SAMPLES:].tolist())
        times_s, values = map(
            np.concatenate, zip(*filter(None, [self._unplotted]), *parts, strict=True)
        )
        slots = times_s // (self._span_s / _POINTS)
        starts = np.flatnonzero(np.diff(slots, prepend=-np.inf))
        # The last slot may get more frames, so it waits for the next.
        self._unplotted = (times_s[starts[-1] :], values[starts[-1] :])
        means = np.add.reduceat(values, starts)[:-1] / np.diff(starts)[:, None]
        for time_s, frame in list(zip(times_s[starts].tolist(), means.tolist(), strict=False))[
            -_POINTS:
        ]:
            self._serial += 1
            self._points.append((self._serial, time_s, frame))

    def _made_view(self) -> dict[str, Any]:
        status, card = self.status, self.status.card
        verdict, channels = status.verdict, card.expected.channels.gas
        shares = verdict.probabilities if verdict and len(card.labels) > 1 else {}
        likeliest = sorted(shares, key=lambda label: -shares[label])[:_MOST_BARS]
        has_rate = status.readings and len(self._times_s) > 1
        return {
            "utc_s": time.time(),
            "headline": headline(status),
            "probabilities": [[label, shares[label]] for label in likeliest],
            "is_final": bool(verdict and verdict.final),
            "gas": verdict.gas if verdict and verdict.final else None,
            "channels": [
                {"name": without_brackets(c.name) or c.name, "unit": c.unit} for c in channels
            ],
            "readings": status.readings,
            "baseline": status.baseline or self._clean_readings(),
            "ambient": status.ambient,
            "span_s": self._span_s,
            "longest_pause_s": card.signal.longest_pause_s,
            "drift": status.drift and status.drift.to_dict(),
            "source": status.source,
            "rate_hz": typical_rate(np.array(self._times_s)) if has_rate else None,
            "lost": status.skipped.get("lost", 0),
            "corrupt": status.skipped.get("corrupt", 0),
            "notes": list(self._notes),
            "can_rezero": card.can_rezero and status.readings is not None,
        }

    def _clean_readings(self) -> list[float] | None:
        """A continuous model has no baseline, but it may know where clean air reads."""
        card, shift = self.status.card, self.status.memory.shift
        if not (card.clean_label and card.label_levels):
            return None
        levels = card.label_levels[card.labels.index(card.clean_label)].middle - np.array(
            shift or 0
        )
        return [
            float(c.reading(level)) for c, level in zip(card.signal.channels, levels, strict=True)
        ]
