"""Continuous framing: windows back to back, for a smell that has no onset."""

from array import array
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import WARMING_UP, Condition
from edgegas.signal.framing import Frame, Window
from edgegas.signal.settings import SignalSettings

_FEWEST_SETTLING = 2


class ContinuousFramer:
    baseline = None

    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self._shape = (settings.window, len(settings.channels))
        self._levels = array("d")
        self._count = 0
        self._warm_up = _WarmUp(settings)
        self.condition: Condition | None = WARMING_UP

    @property
    def is_open(self) -> bool:
        return bool(self._levels)

    def step(self, time_s: float, levels: Frame) -> list[Window | Condition]:
        self._levels.extend(levels)
        length, width = self._shape
        if len(self._levels) < length * width:
            return []
        frames = np.array(self._levels).reshape(self._shape)
        del self._levels[:]
        window = replace(
            window_of(time_s, frames), trusted=self._warm_up.is_over(frames), number=self._count
        )
        self._count += 1
        if window.trusted:
            self.condition = None
        return [window]

    def step_in_fault(self, time_s: float, levels: Frame) -> list[Window]:
        return self.close(time_s)

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        """Part of a window is of no use."""
        del self._levels[:]
        self._count = 0
        self.condition = WARMING_UP
        return []

    def rezero(self) -> None:
        """There is no baseline to reset."""


class _WarmUp:
    """A heater's ramp passes through the levels of other smells, so none of it may be named."""

    def __init__(self, settings: SignalSettings) -> None:
        self._limit = settings.settled_move
        self._span = settling_samples(settings)
        self._recent: Floats = np.zeros((0, len(settings.channels)))

    def is_over(self, frames: Floats) -> bool:
        """Until a minute has passed, it goes by what there is."""
        if self._limit is None:
            return True
        recent = self._recent = np.vstack([self._recent, frames])[
            -max(self._span + 1, len(frames)) :
        ]
        if len(recent) < 2:
            return False
        end = max(len(recent) // 10, 1)
        moved = np.abs(np.median(recent[-end:], axis=0) - np.median(recent[:end], axis=0)).mean()
        is_steady = bool(moved <= self._limit * max(len(recent) / (self._span + 1), 1))
        if is_steady and len(recent) > self._span:
            self._limit = None
        return is_steady


def settling_samples(settings: SignalSettings) -> int:
    return max(round(settings.rules.lasting_s * settings.samples_per_s), _FEWEST_SETTLING)


def window_of(time_s: float, levels: Floats) -> Window:
    medians = np.median(levels, axis=0)
    return Window(time_s, None, levels - medians, medians, final=True)
