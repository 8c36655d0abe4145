"""Uneven samples to an even rate, however they are chunked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats

_BRIDGED_S = 1.5
"""A sensor takes seconds to respond, so little can happen in a hole this short."""
_BRIDGED_SAMPLES = 3.5
"""Two lost lines, with room for jitter."""


def bridged_s(rate_hz: float, longest_pause_s: float | None) -> float:
    """A longer time with no frame is a gap."""
    return longest_pause_s or max(_BRIDGED_S, _BRIDGED_SAMPLES / rate_hz)


@dataclass(frozen=True)
class Run:
    """Frames with no break among them."""

    readings: Floats
    times_s: Floats
    follows_break: bool
    """Or comes first of all."""


class Resampler:
    """Interpolates, and never averages: that would change the noise, which the features use.

    A lost line or two is bridged. A longer hole, or a clock that runs backwards, is a break.
    """

    def __init__(self, rate_hz: float | None, longest_pause_s: float | None = None) -> None:
        """With no rate, times count samples. With a longest pause, frames pass as they are."""
        self._rate_hz = rate_hz or 1.0
        self._keeps_frames = longest_pause_s is not None
        self.bridged_s = bridged_s(self._rate_hz, longest_pause_s)
        self._last_s = -math.inf
        self._origin_s = 0.0
        self._last_position = 0.0  # on the grid of even samples
        self._last_frame: Floats = np.zeros(0)

    def restart(self) -> None:
        self._last_s = -math.inf

    def feed(self, times_s: Floats, readings: Floats) -> Iterator[Run]:
        """Times and readings must be finite."""
        steps = times_s - np.concatenate(([self._last_s], times_s[:-1]))
        breaks = (steps < 0) | (steps > self.bridged_s)
        edges = [0, *(np.flatnonzero(breaks[1:]) + 1).tolist(), len(times_s)]
        for first, end in pairwise(edges):
            if end > first:
                yield self._run(times_s[first:end], readings[first:end], bool(breaks[first]))

    def _run(self, times_s: Floats, readings: Floats, follows_break: bool) -> Run:
        if follows_break:
            self._origin_s = float(times_s[0])
            self._last_position = -1.0
            self._last_frame = readings[:1]
        self._last_s = float(times_s[-1])
        if self._keeps_frames:
            return Run(readings, times_s, follows_break)
        # Rounding puts a sample that is on the grid exactly on it, whatever the clock's origin.
        positions = np.round((times_s - self._origin_s) * self._rate_hz, 3)
        positions = np.concatenate(([self._last_position], positions))
        readings = np.concatenate((self._last_frame, readings))
        is_later = np.concatenate(([True], positions[1:] > positions[:-1]))
        positions, readings = positions[is_later], readings[is_later]
        self._last_position = float(positions[-1])
        self._last_frame = readings[-1:].copy()
        grid = np.arange(math.floor(positions[0]) + 1, math.floor(positions[-1]) + 1)
        even = np.array([np.interp(grid, positions, channel) for channel in readings.T]).T
        return Run(even, self._origin_s + grid / self._rate_hz, follows_break)
