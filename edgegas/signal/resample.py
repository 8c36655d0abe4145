"""Uneven samples to an even rate, however they are chunked."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats

_BRIDGED_S = 1.5
_BRIDGED_SAMPLES = 3.5


@dataclass(frozen=True)
class Run:
    """Evenly spaced readings. `start_s` is set if they follow a break, or come first of all."""

    readings: Floats
    start_s: float | None


class Resampler:
    """Interpolates, and never averages: that would change the noise, which the features use.

    A lost line or two is bridged. A longer hole, or a clock that runs backwards, is a break.
    """

    def __init__(self, rate_hz: float, bridged_s: float | None = None) -> None:
        self._rate_hz = rate_hz
        self.bridged_s = bridged_s or max(_BRIDGED_S, _BRIDGED_SAMPLES / rate_hz)
        self._last_s = -math.inf
        self._origin_s = 0.0
        self._anchor = (0.0, 0.0)  # the latest position on the grid, and the reading there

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

    def _run(self, times_s: Floats, readings: Floats, fresh: bool) -> Run:
        if fresh:
            self._origin_s, self._anchor = float(times_s[0]), (-1.0, float(readings[0]))
        self._last_s = float(times_s[-1])
        # Rounding puts a sample that is on the grid exactly on it, whatever the clock's origin.
        positions = np.round((times_s - self._origin_s) * self._rate_hz, 3)
        positions = np.concatenate(([self._anchor[0]], positions))
        readings = np.concatenate(([self._anchor[1]], readings))
        later = np.concatenate(([True], positions[1:] > positions[:-1]))
        positions, readings = positions[later], readings[later]
        self._anchor = (float(positions[-1]), float(readings[-1]))
        grid = np.arange(math.floor(positions[0]) + 1, math.floor(positions[-1]) + 1)
        return Run(np.interp(grid, positions, readings), self._origin_s if fresh else None)
