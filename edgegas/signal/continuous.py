"""Continuous framing: windows back to back, for a smell that has no onset."""

import math
from array import array
from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import WARMING_UP, Condition
from edgegas.signal.framing import Frame, Window
from edgegas.signal.settings import SignalSettings
from edgegas.signal.steps import LastMinute, Motion, mend_spikes

_FEWEST_SETTLING = 2


class ContinuousFramer:
    baseline = None

    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self._shape = (settings.window, len(settings.channels))
        self._levels = array("d")
        self._count = 0
        limit = settings.settled_move or math.inf
        self._spike_limits = [settings.rules.steady_spike * limit] * len(settings.channels)
        self._last_minute = LastMinute(
            len(settings.channels), settling_samples(settings), settings.window, limit
        )
        self.condition: Condition | None = WARMING_UP

    @property
    def is_open(self) -> bool:
        return bool(self._levels)

    @property
    def is_settled(self) -> bool:
        return self._last_minute.motion == Motion.STEADY

    def step(self, time_s: float, levels: Frame) -> list[Window | Condition]:
        self._last_minute.add(levels)
        self._levels.extend(levels)
        length, width = self._shape
        if len(self._levels) < length * width:
            return []
        frames = np.array(self._levels).reshape(self._shape)
        del self._levels[:]
        mend_spikes(frames, self._spike_limits)
        motion = self._last_minute.end_window()
        is_warm = motion == Motion.STEADY or self._last_minute.is_warm
        window = window_of(time_s, frames, is_warm, motion, self._count)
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


def settling_samples(settings: SignalSettings) -> int:
    return max(round(settings.rules.lasting_s * settings.samples_per_s), _FEWEST_SETTLING)


def window_of(
    time_s: float,
    levels: Floats,
    trusted: bool = True,
    motion: Motion = Motion.STEADY,
    number: int = 0,
) -> Window:
    medians = np.median(levels, axis=0) if len(levels) > 1 else levels[0]
    return Window(time_s, None, levels - medians, medians, True, trusted, motion, number)
