"""Continuous framing: windows back to back, for a smell that has no onset."""

import math
from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.native import Fields, lib, new
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import WARMING_UP, Condition
from edgegas.signal.settings import SignalSettings
from edgegas.signal.window import Frame, Window, mend_spikes


class ContinuousFramer:
    """`ExposureFramer` describes each member."""

    baseline = None

    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        sizes, width = settling_fields(settings), len(settings.channels)
        arrays = {"frames": [0] * sizes["capacity"] * width, "scratch": [0] * sizes["capacity"]}
        self._settling = new("eg_settling", {**sizes, **arrays})
        self._spike_limits = [spike_limit(settings)] * width
        self._length = settings.window
        self.clean_air = list(clean_air)
        self._frames: list[Frame] = []
        self._count = 0
        self.condition: Condition | None = WARMING_UP
        """None once the verdicts tell the state."""

    @property
    def is_open(self) -> bool:
        return bool(self._frames)

    @property
    def is_settled(self) -> bool:
        return bool(lib.eg_settling_motion(self._settling) == lib.EG_STEADY)

    @property
    def frames_wanted(self) -> int:
        return self._length - len(self._frames)

    def go_by(self, clean_air: Sequence[CleanAir]) -> None:
        self.clean_air = list(clean_air)

    def step(self, times_s: list[float], levels: list[Frame]) -> list[Window | Condition]:
        for frame in levels:
            lib.eg_settling_add(self._settling, frame)
        self._frames += levels
        if len(self._frames) < self._length:
            return []
        frames, self._frames = np.array(self._frames), []
        if self._length > 1:  # most heater scans are not
            mend_spikes(frames, self._spike_limits)
        window = window_of(times_s[-1], frames)
        window.motion = lib.eg_settling_end_window(self._settling)
        window.trusted = window.motion == lib.EG_STEADY or self._settling.is_warm
        window.number = self._count
        self._count += 1
        if window.trusted:
            self.condition = None
        return [window]

    def step_in_fault(self, time_s: float, levels: Frame) -> list[Window]:
        return self.close(time_s)

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        """Part of a window is of no use."""
        self._frames, self._count, self.condition = [], 0, WARMING_UP
        return []

    def rezero(self) -> None:
        """There is no baseline to reset."""


def settling_fields(settings: SignalSettings) -> Fields:
    minute = max(round(settings.rules.lasting_s * settings.samples_per_s), 2)
    return {
        "channels": len(settings.channels),
        "minute": minute,
        "capacity": max(minute + 1, settings.window),
        "limit": settings.settled_move or math.inf,
    }


def spike_limit(settings: SignalSettings) -> float:
    return settings.rules.steady_spike * (settings.settled_move or math.inf)


def window_of(time_s: float, levels: Floats) -> Window:
    medians = np.median(levels, axis=0) if len(levels) > 1 else levels[0]
    return Window(time_s, None, levels - medians, medians, final=True)
