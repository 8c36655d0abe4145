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
_PARTS = 10
"""Of the last minute. Their medians are compared, so that a spike is no move."""
_STILL_MOVING = 1 / 5
"""Of the last minute's pace. Below it a level has arrived, so a step need not wait a minute."""


class ContinuousFramer:
    baseline = None

    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self._shape = (settings.window, len(settings.channels))
        self._levels = array("d")
        self._count = 0
        self._last_minute = _LastMinute(settings)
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
        is_warm, is_moving = self._last_minute.add(frames)
        window = replace(
            window_of(time_s, frames), trusted=is_warm, is_moving=is_moving, number=self._count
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


class _LastMinute:
    """A level that moves passes through those of other smells, and must not get their names."""

    def __init__(self, settings: SignalSettings) -> None:
        self._limit = settings.settled_move
        self._span = settling_samples(settings)
        self._levels: Floats = np.zeros((0, len(settings.channels)))
        self._is_warm = False

    def add(self, frames: Floats) -> tuple[bool, bool]:
        """Whether the warm-up is over, and whether the level is still on its way somewhere."""
        if self._limit is None:
            return True, False
        count = max(self._span + 1, len(frames))
        levels = self._levels = np.vstack([self._levels, frames])[-count:]
        if len(levels) < 2:
            return False, False
        part = max(len(levels) // _PARTS, 1)
        last = np.median(levels[-part:], axis=0)
        move = last - np.median(levels[:part], axis=0)
        # Until a minute has passed, it goes by what there is.
        if np.abs(move).mean() <= self._limit * max(len(levels) / (self._span + 1), 1):
            self._is_warm = self._is_warm or len(levels) > self._span
            return True, False
        pace = move / (len(levels) - part)
        latest_pace = (last - np.median(levels[-2 * part : -part], axis=0)) / part
        return self._is_warm, bool(abs(latest_pace @ pace) > _STILL_MOVING * (pace @ pace))


def settling_samples(settings: SignalSettings) -> int:
    return max(round(settings.rules.lasting_s * settings.samples_per_s), _FEWEST_SETTLING)


def window_of(time_s: float, levels: Floats) -> Window:
    medians = np.median(levels, axis=0)
    return Window(time_s, None, levels - medians, medians, final=True)
