"""Smells that stay: frames to windows that lie back to back. csrc/framer.c holds the logic."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import State
from edgegas.native import Fields, ffi, lib, new, reason_name, state_name
from edgegas.samples.frames import Block
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import OTHER_PROFILE, Condition, interruption
from edgegas.signal.health import channel_fields, have_profile, pace_fields
from edgegas.signal.resample import bridged_s
from edgegas.signal.settings import SignalSettings
from edgegas.signal.timeline import Timeline
from edgegas.signal.window import Step, Window

_REASONS = {reason_name(code): code for code in range(1, lib.EG_OWN_REASON)}


class SteadyPath:
    """It adds only the Pi's clock and its check of the heater. `PuffPath` describes each member."""

    baseline = None
    clean_air: Sequence[CleanAir] = ()

    def __init__(self, settings: SignalSettings, timeline: Timeline) -> None:
        self.timeline = timeline
        self._own_faults: list[Condition] = []  # those that the C knows only by their number
        self._arrivals_s = [timeline.now_s]  # of the readings that the framer is taking
        self._done = ffi.new("size_t *")
        self._steps: list[Step] = []
        self._failure: BaseException | None = None
        self._begin(settings)

    def _begin(self, settings: SignalSettings) -> None:
        self._use(settings)
        self._memory = ffi.new("double[]", lib.eg_framer_memory(self._struct))
        self._repeats = ffi.new("uint32_t[]", len(settings.channels))
        self._framer = ffi.new("eg_framer *")
        listening = (lib.hear_the_framer, ffi.NULL)
        lib.eg_framer_begin(self._framer, self._struct, self._memory, self._repeats, *listening)
        if self._pace:  # for a stream whose first frames come with no times
            self._framer.pace = self._pace[0]

    def _use(self, settings: SignalSettings) -> None:
        self.settings = settings
        self._struct = new("eg_framer_settings", framer_fields(settings))
        self._pace = self._struct.pace

    @property
    def has_open_window(self) -> bool:
        return bool(self._framer.filled)

    @property
    def is_settled(self) -> bool:
        return bool(lib.eg_framer_is_settled(self._framer))

    def feed_block(self, block: Block) -> list[Step]:
        steps = self.interrupt("restart") if block.restarted else []
        times_s = self.timeline.times_s(len(block.values), block.times_s, self.settings)
        self._struct.pace = ffi.NULL if block.times_s is None else self._pace
        trained_s = self.settings.scans.steps_s if self.settings.scans else ()
        if block.steps_s is None or not trained_s:
            return steps + self._take(times_s, block.values)
        first = 0
        for has_profile, scans in groupby(have_profile(block.steps_s, trained_s)):
            some = slice(first, first + len(list(scans)))
            first = some.stop
            if has_profile:
                steps += self._take(times_s[some], block.values[some])
            else:
                self.timeline.now_s = float(times_s[some.start])
                steps += self._break(OTHER_PROFILE)
        return steps

    def interrupt(self, reason: str) -> list[Step]:
        return self._break(interruption(reason))

    def finish(self) -> list[Step]:
        """Part of a window is of no use."""
        self._begin(self.settings)
        return []

    def rezero(self) -> list[Step]:
        """There is no baseline to reset."""
        return []

    def return_to(self, clean_air: Sequence[CleanAir]) -> list[Step]:
        return self._call_now(lib.eg_framer_start_over)

    def change_settings(self, settings: SignalSettings) -> None:
        if settings.without_ranges() != self.settings.without_ranges():
            self._begin(settings)
            return
        self._use(settings)
        self._framer.settings, self._framer.health.channels = self._struct, self._struct.channels

    def _take(self, times_s: Floats, readings: Floats) -> list[Step]:
        elapsed_ms = 1000 * np.diff(times_s, prepend=self._arrivals_s[-1])
        self._arrivals_s = times_s.tolist()
        arrays = (np.ascontiguousarray(each, np.float64) for each in (elapsed_ms, readings))
        given = [ffi.from_buffer("double[]", each) for each in arrays]
        steps = self._call(lib.eg_framer_add_all, *given, len(times_s), self._done)
        self._done[0] = 0
        self._arrivals_s = self._arrivals_s[-1:]
        if self._framer.has_frames:
            self.timeline.now_s = self._framers_time_s()
        return steps

    def _break(self, fault: Condition) -> list[Step]:
        if fault.reason not in _REASONS and fault not in self._own_faults:
            self._own_faults.append(fault)
        code = _REASONS.get(fault.reason) or lib.EG_OWN_REASON + self._own_faults.index(fault)
        return self._call_now(lib.eg_framer_interrupt, code)

    def _call_now(self, function: Any, *arguments: Any) -> list[Step]:
        """For what happens between readings."""
        self._framer.ago_ms = 1000 * (self._arrivals_s[-1] - self.timeline.now_s)
        return self._call(function, *arguments)

    def _call(self, function: Any, *arguments: Any) -> list[Step]:
        """Returns what the framer told its listener meanwhile."""
        self._framer.context = handle = ffi.new_handle(self)
        function(self._framer, *arguments)
        del handle
        steps, failure = self._steps, self._failure
        self._steps, self._failure = [], None
        if failure:
            raise failure
        return steps

    def _framers_time_s(self) -> float:
        return float(self._arrivals_s[self._done[0]] - self._framer.ago_ms / 1000)

    def _hear(self, told: Any) -> None:
        time_s = self.timeline.now_s = self._framers_time_s()
        self._steps.append(self._window(time_s, told) if told else self._state(time_s))

    def _window(self, time_s: float, told: Any) -> Window:
        levels = np.empty((self.settings.window, len(self.settings.channels)))
        lib.eg_framer_copy(self._framer, ffi.from_buffer("double[]", levels))
        window = window_of(time_s, levels)
        window.motion, window.trusted, window.number = told.motion, told.is_warm, told.number
        return window

    def _state(self, time_s: float) -> State:
        told = self._framer.announced
        if told.reason >= lib.EG_OWN_REASON:
            return State(round(time_s, 3), *self._own_faults[told.reason - lib.EG_OWN_REASON])
        condition = Condition(state_name(told.state), reason_name(told.reason))
        if told.channel != lib.EG_NO_CHANNEL:
            condition = self.settings.blame(condition, told.channel)
        return State(round(time_s, 3), *condition)


def _keep_failure(_: object, failure: BaseException, traceback: Any) -> None:
    """No exception can pass through the C, not even Ctrl-C's. `SteadyPath._call` raises it."""
    ffi.from_handle(traceback.tb_frame.f_locals["context"])._failure = failure


@ffi.def_extern(onerror=_keep_failure)  # type: ignore[untyped-decorator]
def hear_the_framer(context: Any, window: Any) -> None:
    ffi.from_handle(context)._hear(window)


def framer_fields(settings: SignalSettings) -> Fields:
    return {
        "channels": channel_fields(settings),
        "period_ms": 0 if settings.longest_pause_s else 1000 / settings.samples_per_s,
        "slowest_ms": 1000 / settings.slowest_hz if settings.slowest_hz else math.inf,
        "bridged_ms": 1000 * bridged_s(settings.samples_per_s, settings.longest_pause_s),
        "pace": settings.scans and [pace_fields(settings.scans)],
        "window": settings.window,
        "spike_limit": settings.rules.steady_spike * (settings.settled_move or math.inf),
        "settling": settling_fields(settings),
    }


def settling_fields(settings: SignalSettings) -> Fields:
    minute = max(round(settings.rules.lasting_s * settings.samples_per_s), 2)
    return {
        "channels": len(settings.channels),
        "minute": minute,
        "capacity": max(minute + 1, settings.window),
        "limit": settings.settled_move or math.inf,
    }


def window_of(time_s: float, levels: Floats) -> Window:
    medians = np.median(levels, axis=0) if len(levels) > 1 else levels[0]
    return Window(time_s, None, levels - medians, medians, final=True)
