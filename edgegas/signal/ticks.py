"""One channel's recent past, in *ticks*: medians of about half a second of samples."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.settings import SignalSettings

FEWEST_TO_SETTLE = 4
"""Steadiness compares two halves, and a half of one tick would be all noise."""
_NOISE_ALLOWANCE = 3
"""A change within this many typical steps between ticks cannot be told from noise."""
_NOISE_SAMPLES = 200
"""Of each curve: enough for a median."""
_QUARTILE_IN_SIGMAS = 0.6745


@dataclass(frozen=True)
class Pace:
    """A model's durations, counted in ticks."""

    samples_per_tick: int
    tick_s: float
    settle: int
    smoothing: int
    lasting: int
    baseline: int
    window: int

    @property
    def quickest_exposure(self) -> int:
        """From one rise to the next."""
        return min(self.window, self.lasting)

    @classmethod
    def of(cls, signal: SignalSettings) -> "Pace":
        rules = signal.rules
        samples = max(1, round(signal.samples_per_s * signal.settle_s / rules.ticks_to_settle))
        tick_s = samples / signal.samples_per_s
        settle = max(FEWEST_TO_SETTLE, round(signal.settle_s / tick_s))
        lasting = max(3 * settle, round(rules.lasting_s / tick_s))
        return cls(
            samples_per_tick=samples,
            tick_s=tick_s,
            settle=settle,
            # A median moves once just over half of its ticks have.
            smoothing=2 * round(rules.hold_share * settle) - 1,
            lasting=lasting,
            baseline=max(2 * lasting, round(rules.baseline_s / tick_s)),
            window=round(signal.window / samples),
        )


class Ticks:
    def __init__(self, pace: Pace) -> None:
        self.pace = pace
        self._levels: deque[float] = deque(maxlen=pace.lasting)
        self._smoothed: deque[float] = deque(maxlen=pace.lasting)

    def add(self, level: float) -> float:
        """Returns the smoothed level: a median, so a step must hold and a dropout is ignored."""
        self._levels.append(level)
        recent = sorted(islice(reversed(self._levels), self.pace.smoothing))
        smooth = recent[len(recent) // 2]
        self._smoothed.append(smooth)
        return smooth

    def latest(self, count: int) -> list[float]:
        return list(self._levels)[-count:]

    def lowest(self, count: int) -> float:
        """Of the latest smoothed levels."""
        return min(islice(reversed(self._smoothed), count))

    def has_held(self, tolerance: float, noises: float = _NOISE_ALLOWANCE) -> bool:
        """For the last minute."""
        return is_steady(list(self._levels), tolerance, noises)


class Baseline:
    """A running median, which follows drift and ignores the start of a rise."""

    def __init__(self, levels: Iterable[float], memory: int) -> None:
        self._memory = memory
        self._arrivals = deque(levels)
        self._sorted = sorted(self._arrivals)
        self._measure()

    def add(self, level: float) -> None:
        self._arrivals.append(level)
        insort(self._sorted, level)
        if len(self._arrivals) > self._memory:
            del self._sorted[bisect_left(self._sorted, self._arrivals.popleft())]
        self._measure()

    def _measure(self) -> None:
        count = len(self._sorted)
        self.level = self._sorted[count // 2]
        self.sigma = (self._sorted[count * 3 // 4] - self.level) / _QUARTILE_IN_SIGMAS
        """The noise on the side of gas, from the upper quartile. Dips cannot cause an onset."""


def is_steady(levels: Sequence[float], tolerance: float, noises: float = _NOISE_ALLOWANCE) -> bool:
    """Whether they change from end to end by no more than `tolerance`, or than their noise."""
    half = len(levels) // 2
    change = 2 * abs(median(levels[-half:]) - median(levels[:half]))
    return change <= tolerance or change <= noises * noise_of(levels)


def noise_of(levels: Sequence[float]) -> float:
    """The usual step from one level to the next, apart from any slope."""
    steps = [later - earlier for earlier, later in pairwise(levels)]
    slope = median(steps)
    return median(abs(step - slope) for step in steps)


def usual_noise(curves: Sequence[Floats], lead: int = 0) -> float:
    """The noise that nine in ten of a channel's curves of levels stay within.

    Noise can be larger in clean air, where the reading is small, so the `lead` counts by itself.
    """
    if lead:
        return max(usual_noise(curves), usual_noise([curve[:lead] for curve in curves]))
    noises = []
    for curve in curves:
        steps = np.abs(np.diff(curve[:_NOISE_SAMPLES]))
        # A coarse ADC mostly repeats itself, and its noise is then one count.
        moves = sorted(steps[steps > 0].tolist()) or [0.0]
        noises.append(moves[len(moves) // 2])
    return float(sorted(noises)[len(noises) * 9 // 10])
