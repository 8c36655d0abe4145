"""Exposure framing: one growing window for each exposure, from just before its onset."""

from array import array
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress, islice
from statistics import median

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import (
    BY_URGENCY,
    CLEAN_AIR,
    HEATER_CYCLE,
    NEW_ONSET,
    UNSTABLE,
    WARMING_UP,
    Condition,
)
from edgegas.signal.heater_cycle import HeaterCycle
from edgegas.signal.onset import Tracker
from edgegas.signal.response import Onset
from edgegas.signal.rules import Rules
from edgegas.signal.settings import SignalSettings
from edgegas.signal.ticks import Pace
from edgegas.signal.window import Frame, Window, mend_spikes


@dataclass
class _OpenWindow:
    onset_s: float
    feet: Floats
    """The level that each channel rose from."""
    leftover: float
    levels: "array[float]"
    """Frame after frame."""
    stages: list[int]
    """The lengths at which a verdict is still due."""
    joined: set[int]
    """The channels that have had an onset in it."""


class ExposureFramer:
    """Each channel has a tracker. The first onset on any that matters opens the window."""

    def __init__(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self._settings = settings
        self._rules = settings.rules
        self._width = len(settings.channels)
        self._trackers = [Tracker(settings, air) for air in clean_air]
        self._starts_exposures = [channel.starts_exposures for channel in settings.channels]
        self._conditions: list[Condition] = []
        pace = Pace.of(settings)
        self._samples_per_tick = pace.samples_per_tick
        self._lag = pace.smoothing * pace.samples_per_tick  # the most that an onset is seen late by
        self._recent: deque[Frame] = deque(maxlen=self._lag + settings.lead)
        self._recent_times_s: deque[float] = deque(maxlen=self._lag)
        self._tick: list[Frame] = []
        self._open: _OpenWindow | None = None
        self._heater_cycle = HeaterCycle(settings.rules, pace)
        self._spike_limits = [
            max(self._rules.spike * c.weak_response, c.ripple) for c in settings.channels
        ]
        self.condition: Condition = WARMING_UP

    @property
    def baseline(self) -> Floats | None:
        """Each channel's level in clean air, if it is known."""
        levels = [tracker.baseline for tracker in self._trackers]
        telling = compress(self._trackers, self._starts_exposures)
        is_clean = all(tracker.all_clear.called == CLEAN_AIR for tracker in telling)
        return np.array(levels) if is_clean and None not in levels else None

    @property
    def is_open(self) -> bool:
        """Whether a window has begun, and is still owed its final verdict."""
        return self._open is not None

    @property
    def is_settled(self) -> bool:
        """Whether the levels of this moment are steady enough to be taken as clean air."""
        return all(tracker.is_settled for tracker in self._trackers)

    @property
    def frames_wanted(self) -> int:
        """Until the next at which anything can happen."""
        wanted = self._samples_per_tick - len(self._tick) if self._recent else 1
        if not self._open:
            return wanted
        return max(min(wanted, self._open.stages[0] - len(self._open.levels) // self._width), 1)

    @property
    def clean_air(self) -> list[CleanAir]:
        return [tracker.all_clear.known for tracker in self._trackers]

    def go_by(self, clean_air: Sequence[CleanAir]) -> None:
        for tracker, known in zip(self._trackers, clean_air, strict=True):
            tracker.all_clear.go_by(known)

    def step(self, times_s: list[float], levels: list[Frame]) -> list[Window | Condition]:
        """Takes up to `frames_wanted`. A condition in the result is announced, and then passes."""
        time_s = times_s[-1]
        if not self._recent:  # so that a dead sensor is never said to be warming up
            for tracker, level in zip(self._trackers, levels[0], strict=True):
                tracker.all_clear.warm_up(level)
            self._update_condition()
        self._recent += levels
        self._recent_times_s += times_s
        self._tick += levels
        if self._open:
            self._open.levels.extend(chain.from_iterable(levels))
        news = self._end_tick(time_s) if len(self._tick) == self._samples_per_tick else []
        if self._open and len(self._open.levels) >= self._open.stages[0] * self._width:
            news += self._end_stage(time_s, self._open)
        return news

    def step_in_fault(self, time_s: float, levels: Frame) -> list[Window]:
        """Tracking goes on, so that a quiet ADC that only looks stuck does not miss an onset."""
        windows = [news for news in self.step([time_s], [levels]) if isinstance(news, Window)]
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
        for tracker in self._trackers:
            tracker.rezero()
        self._update_condition()

    def _update_condition(self) -> None:
        """The most urgent of the channels' conditions. Any channel can be at fault."""
        conditions = [tracker.condition for tracker in self._trackers]
        if conditions == self._conditions and self.condition != HEATER_CYCLE:
            return
        self._conditions = conditions
        pairs = zip(conditions, self._starts_exposures, strict=True)
        telling = (own for own, starts in pairs if starts or own.state == "fault")
        self.condition = min(telling, key=BY_URGENCY.index)
        if self.condition.state == "fault":
            self.condition = self._settings.blame(self.condition, conditions.index(self.condition))

    def _end_tick(self, time_s: float) -> list[Window | Condition]:
        had_not_cleared = self.condition.state in ("exposed", "recovering")
        onsets = self._step_trackers()
        self._update_condition()
        self._heater_cycle.step(sum(self._recent[-1]), self.condition == CLEAN_AIR, bool(onsets))
        if self._heater_cycle.is_seen:
            self.condition = HEATER_CYCLE
        spoils_windows = self._width > 1 or self.condition in (UNSTABLE, HEATER_CYCLE)
        if self.condition.state == "fault" and spoils_windows:
            return [*self.close(time_s, trusted=False)]
        if not onsets:
            return []
        ended = self._begin(time_s, onsets)
        return [*ended, NEW_ONSET] if had_not_cleared else [*ended]

    def _step_trackers(self) -> dict[int, Onset]:
        """By channel, the onsets that begin an exposure."""
        onsets = {}
        is_responding = [tracker.is_responding for tracker in self._trackers]
        for number, samples in enumerate(zip(*self._tick, strict=True)):
            onset = self._trackers[number].step(median(samples))
            if onset is None or not self._starts_exposures[number]:
                continue
            # A slower sensor joins the exposure under way, even while it recovers from the last.
            is_late = not is_responding[number] or (self._open and number not in self._open.joined)
            if self._open and any(is_responding) and is_late:
                self._open.joined.add(number)
            else:
                onsets[number] = onset
        self._tick.clear()
        return onsets

    def _begin(self, time_s: float, onsets: dict[int, Onset]) -> list[Window]:
        """Opens a window, and returns the one that this ends, if any."""
        # Counting samples above the trigger dates the crossing even when noise recrosses it.
        looked_at = list(islice(reversed(self._recent), self._lag))
        age = max(
            1,
            *(sum(frame[c] > onset.trigger for frame in looked_at) for c, onset in onsets.items()),
        )
        if self._open:
            del self._open.levels[-age * self._width :]
        ended = self.close(time_s)

        lead = self._settings.lead
        before = np.median(list(self._recent)[: max(len(self._recent) - age, 1)], axis=0)
        starts = [
            onsets.get(c) or tracker.level_at_onset(float(before[c]))
            for c, tracker in enumerate(self._trackers)
        ]
        feet = [start.foot for start in starts]
        padding: list[Frame] = [feet] * lead  # for a stream that began just before
        self._open = _OpenWindow(
            onset_s=self._recent_times_s[-age],
            feet=np.array(feet),
            leftover=max(start.leftover for start in starts),
            levels=array("d", chain.from_iterable([*padding, *self._recent][-(age + lead) :])),
            stages=list(self._settings.stages),
            joined=set(onsets),
        )
        return ended

    def _end_stage(self, time_s: float, open_window: _OpenWindow) -> list[Window]:
        length = len(open_window.levels) // self._width
        open_window.stages = [stage for stage in open_window.stages if stage > length]
        if open_window.stages:
            return [self._window(time_s, open_window, final=False)]
        return self.close(time_s)

    def _window(self, time_s: float, open_window: _OpenWindow, final: bool) -> Window:
        feet = open_window.feet
        response = np.array(open_window.levels).reshape(-1, self._width) - feet
        mend_spikes(response, self._spike_limits)
        peak = response.max(initial=0)
        return Window(
            time_s,
            open_window.onset_s,
            response,
            feet,
            final,
            trusted=open_window.leftover <= self._rules.most_leftover * peak,
            remaining=remaining_share(response),
        )


def remaining_share(response: Floats) -> float:
    """How much of its peak a response has left at its end."""
    overall = response.sum(axis=1)
    peak = overall.max(initial=0)
    return float(overall[-1] / peak) if peak > 0 else 0.0


def mostly_recover(responses: Sequence[Floats], rules: Rules) -> bool:
    return median(map(remaining_share, responses)) < rules.still_on
