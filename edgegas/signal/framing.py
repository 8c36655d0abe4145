"""The two ways to cut an unbroken run of levels into windows."""

import math
from collections import deque
from dataclasses import dataclass
from statistics import median

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import StateName
from edgegas.signal.onset import Onset, Tracker
from edgegas.signal.settings import SignalSettings


@dataclass(frozen=True)
class Window:
    time_s: float
    onset_s: float | None
    response: Floats
    """Levels above the baseline. An exposure that ended early is shorter than the last stage."""
    baseline: float
    """The level that `response` counts from: in continuous framing, the window's own median."""
    final: bool
    trusted: bool = True
    """False if the sensor failed, or if much of the last exposure was left when this one began."""


class ContinuousFramer:
    """Windows back to back."""

    baseline = math.nan
    onsets = 0

    def __init__(self, settings: SignalSettings, ceiling: float | None) -> None:
        self._length = settings.stages[-1]
        self._levels: list[float] = []
        self.ceiling = ceiling
        self.state: tuple[StateName, str | None] | None = ("warming_up", "settling")
        """None after the first window: from then on the verdicts tell the state."""

    @property
    def is_open(self) -> bool:
        return bool(self._levels)

    def step(self, time_s: float, level: float) -> list[Window]:
        self._levels.append(level)
        if len(self._levels) < self._length:
            return []
        levels, self._levels, self.state = np.array(self._levels), [], None
        middle = float(np.median(levels))
        return [Window(time_s, None, levels - middle, middle, final=True)]

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        self._levels, self.state = [], ("warming_up", "settling")
        return []

    def rezero(self) -> None:
        """There is no baseline to reset."""


class ExposureFramer:
    """One growing window for each exposure, from just before its onset."""

    def __init__(self, settings: SignalSettings, ceiling: float | None) -> None:
        self._settings = settings
        self._tracker = Tracker(settings, ceiling)
        self._tick: list[float] = []
        self._recent: deque[float] = deque(
            maxlen=self._tracker.span * self._tracker.tick + settings.lead
        )
        self._onset: Onset | None = None
        self._onset_s = 0.0
        self._levels: list[float] = []
        self._stages: list[int] = []
        self.onsets = 0

    @property
    def state(self) -> tuple[StateName, str | None]:
        return self._tracker.state

    @property
    def baseline(self) -> float:
        return self._tracker.baseline

    @property
    def ceiling(self) -> float | None:
        return self._tracker.ceiling

    @property
    def is_open(self) -> bool:
        return self._onset is not None

    def step(self, time_s: float, level: float) -> list[Window]:
        windows = []
        self._recent.append(level)
        self._tick.append(level)
        if self._onset:
            self._levels.append(level)
        if len(self._tick) == self._tracker.tick:
            onset, self._tick = self._tracker.step(median(self._tick)), []
            if onset:
                windows = self._begin(time_s, onset)
        if self._onset and len(self._levels) >= self._stages[0]:
            self._stages = [length for length in self._stages if length > len(self._levels)]
            windows += [self._window(time_s, self._onset)] if self._stages else self.close(time_s)
        return windows

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        """Ends the open exposure, if there is one, with what it has so far."""
        onset, self._onset = self._onset, None
        return [self._window(time_s, onset, final=True, trusted=trusted)] if onset else []

    def rezero(self) -> None:
        self._tracker.rezero()

    def _begin(self, time_s: float, onset: Onset) -> list[Window]:
        recent, lead = list(self._recent), self._settings.lead
        # Counting samples above the trigger dates the crossing even when noise recrosses it.
        looked_at = recent[-self._tracker.span * self._tracker.tick :]
        age = max(1, sum(level > onset.trigger for level in looked_at))
        del self._levels[-age:]
        ended = self.close(time_s)
        self.onsets += 1
        self._levels = ([onset.baseline] * lead + recent)[-(age + lead) :]
        self._onset, self._stages = onset, list(self._settings.stages)
        self._onset_s = time_s - (age - 1) / self._settings.samples_per_s
        return ended

    def _window(
        self, time_s: float, onset: Onset, final: bool = False, trusted: bool = True
    ) -> Window:
        response = np.array(self._levels) - onset.baseline
        trusted = trusted and onset.leftover <= response.max(initial=0) / 4
        return Window(time_s, self._onset_s, response, onset.baseline, final, trusted)
