"""Continuous framing: windows back to back, for a smell that has no onset."""

from array import array
from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import WARMING_UP, Condition
from edgegas.signal.framing import Frame, Window
from edgegas.signal.settings import SignalSettings


class ContinuousFramer:
    baseline = None

    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self._shape = (settings.window, len(settings.channels))
        self._levels = array("d")
        self.condition: Condition | None = WARMING_UP

    @property
    def is_open(self) -> bool:
        return bool(self._levels)

    def step(self, time_s: float, levels: Frame) -> list[Window | Condition]:
        self._levels.extend(levels)
        length, width = self._shape
        if len(self._levels) < length * width:
            return []
        window = window_of(time_s, np.array(self._levels).reshape(self._shape))
        del self._levels[:]
        self.condition = None
        return [window]

    def step_in_fault(self, time_s: float, levels: Frame) -> list[Window]:
        return self.close(time_s)

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        """Part of a window is of no use."""
        del self._levels[:]
        self.condition = WARMING_UP
        return []

    def rezero(self) -> None:
        """There is no baseline to reset."""


def window_of(time_s: float, levels: Floats) -> Window:
    medians = np.median(levels, axis=0)
    return Window(time_s, None, levels - medians, medians, final=True)
