"""The live plot's points: frames averaged over slots of time, and numbered so that a browser is
sent each only once.
"""

from collections import deque
from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Block, typical_rate

_POINTS = 400
"""Across the plot: about one for each pixel of a phone."""
_RATE_SAMPLES = 100

Point = tuple[int, float, list[float]]
"""Its serial number, its time, and the mean of each gas channel."""


class Plot:
    def __init__(self) -> None:
        self.serial = 0
        """Of the newest point."""
        self._points: deque[Point] = deque(maxlen=_POINTS + 1)
        self.channels: Channels | None = None
        self._last_slot: list[tuple[Floats, Floats]] = []
        self._recent_times_s: Floats = np.zeros(0)

    @property
    def rate_hz(self) -> float | None:
        return typical_rate(self._recent_times_s)

    @property
    def latest_s(self) -> float | None:
        return float(self._recent_times_s[-1]) if len(self._recent_times_s) else None

    def points_after(self, serial: int) -> list[Point]:
        return [point for point in self._points if point[0] > serial]

    def add(self, blocks: Sequence[Block], span_s: float) -> None:
        if blocks[-1].channels != self.channels:
            self.channels, self._last_slot = blocks[-1].channels, []
            self._points.clear()
        fitting = [block for block in blocks if block.channels == self.channels]
        parts = [(block.times_s, block.values) for block in fitting if block.times_s is not None]
        new_times_s = [times_s for times_s, _ in parts]
        self._recent_times_s = np.hstack([self._recent_times_s, *new_times_s])[-_RATE_SAMPLES:]

        times_s, values = map(np.concatenate, zip(*self._last_slot, *parts, strict=True))
        slots = times_s // (span_s / _POINTS)
        starts = np.flatnonzero(np.diff(slots, prepend=-np.inf))
        # The last slot may get more frames, so it waits for the next.
        self._last_slot = [(times_s[starts[-1] :], values[starts[-1] :])]
        means = np.add.reduceat(values, starts)[:-1] / np.diff(starts)[:, None]
        for time_s, frame in zip(times_s[starts[:-1]].tolist(), means.tolist(), strict=True):
            self.serial += 1
            self._points.append((self.serial, time_s, frame))
