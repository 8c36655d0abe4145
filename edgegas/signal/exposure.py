"""Exposure framing: one growing window for each exposure, from just before its onset."""

from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from statistics import median

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import NEW_ONSET, UNSTABLE, Condition
from edgegas.signal.framing import Frame, Window
from edgegas.signal.onset import Tracker
from edgegas.signal.response import Onset
from edgegas.signal.settings import SignalSettings
from edgegas.signal.ticks import Pace

_MOST_LEFTOVER = 1 / 4
"""Of the new response. With more of the last exposure left, the two cannot be told apart."""
_RECOVERED = 0.8
"""Of the peak. A response that ends below this shows its recovery."""


@dataclass
class _OpenWindow:
    onset: Onset
    onset_s: float
    levels: "array[float]"
    """Frame after frame."""
    stages: list[int]
    """The lengths at which a verdict is still due."""


class ExposureFramer:
    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self._settings = settings
        self._width = len(settings.channels)
        self._tracker = Tracker(settings, clean_air[0])
        pace = Pace.of(settings)
        self._samples_per_tick = pace.samples_per_tick
        self._lag = pace.smoothing * pace.samples_per_tick  # the most that an onset is seen late by
        self._recent: deque[Frame] = deque(maxlen=self._lag + settings.lead)
        self._tick: list[float] = []
        self._open: _OpenWindow | None = None

    @property
    def condition(self) -> Condition:
        return self._tracker.condition

    @property
    def baseline(self) -> Floats | None:
        level = self._tracker.baseline
        return None if level is None else np.array([level])

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def step(self, time_s: float, levels: Frame) -> list[Window | Condition]:
        if not self._recent:
            self._tracker.glance(levels[0])
        self._recent.append(levels)
        self._tick.append(levels[0])
        if self._open:
            self._open.levels.extend(levels)
        news = self._end_tick(time_s) if len(self._tick) == self._samples_per_tick else []
        if self._open and len(self._open.levels) >= self._open.stages[0] * self._width:
            news += self._end_stage(time_s, self._open)
        return news

    def step_in_fault(self, time_s: float, levels: Frame) -> list[Window]:
        # Tracking goes on, so that a quiet ADC that only looks stuck does not miss an onset.
        windows = [news for news in self.step(time_s, levels) if isinstance(news, Window)]
        spoilt = [replace(window, trusted=False) for window in windows]
        return spoilt + self.close(time_s, trusted=False)

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        """An open exposure is judged on what it has so far."""
        if self._open is None:
            return []
        window = self._window(time_s, self._open, final=True)
        self._open = None
        return [window if trusted else replace(window, trusted=False)]

    def rezero(self) -> None:
        self._tracker.rezero()

    def _end_tick(self, time_s: float) -> list[Window | Condition]:
        had_not_cleared = self.condition.state in ("exposed", "recovering")
        onset = self._tracker.step(median(self._tick))
        self._tick.clear()
        if onset is None:
            return [*self.close(time_s, trusted=False)] if self.condition == UNSTABLE else []
        ended = self._begin(time_s, onset)
        return [*ended, NEW_ONSET] if had_not_cleared else [*ended]

    def _begin(self, time_s: float, onset: Onset) -> list[Window]:
        """Opens a window, and returns the one that this ends, if any."""
        # Counting samples above the trigger dates the crossing even when noise recrosses it.
        looked_at = islice(reversed(self._recent), self._lag)
        age = max(1, sum(frame[0] > onset.trigger for frame in looked_at))
        if self._open:
            del self._open.levels[-age * self._width :]
        ended = self.close(time_s)

        lead = self._settings.lead
        padding: list[Frame] = [[onset.foot]] * lead  # for a stream that began just before
        frames = [*padding, *self._recent][-(age + lead) :]
        self._open = _OpenWindow(
            onset,
            onset_s=time_s - (age - 1) / self._settings.samples_per_s,
            levels=array("d", chain.from_iterable(frames)),
            stages=list(self._settings.stages),
        )
        return ended

    def _end_stage(self, time_s: float, open_window: _OpenWindow) -> list[Window]:
        length = len(open_window.levels) // self._width
        open_window.stages = [stage for stage in open_window.stages if stage > length]
        if open_window.stages:
            return [self._window(time_s, open_window, final=False)]
        return self.close(time_s)

    def _window(self, time_s: float, open_window: _OpenWindow, final: bool) -> Window:
        feet = np.array([open_window.onset.foot])
        response = np.array(open_window.levels).reshape(-1, self._width) - feet
        peak = response.max(initial=0)
        return Window(
            time_s,
            open_window.onset_s,
            response,
            feet,
            final,
            trusted=open_window.onset.leftover <= _MOST_LEFTOVER * peak,
            remaining=remaining_share(response),
        )


def remaining_share(response: Floats) -> float:
    """How much of its peak a response has left at its end."""
    overall = response.sum(axis=1)
    peak = overall.max(initial=0)
    return float(overall[-1] / peak) if peak > 0 else 0.0


def mostly_recover(responses: Sequence[Floats]) -> bool:
    return median(map(remaining_share, responses)) < _RECOVERED
