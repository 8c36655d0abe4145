"""The one causal path from samples to windows, which training and live use share."""

from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import State, StateName
from edgegas.signal.framing import ContinuousFramer, ExposureFramer, Window
from edgegas.signal.health import Health
from edgegas.signal.resample import Resampler
from edgegas.signal.settings import SignalSettings

Step = State | Window
_RANGES = ("lowest", "highest", "clean_ceiling", "clean_floor")


class SignalPath:
    """Samples in; changes of state and windows out. It does no I/O and reads no clock."""

    def __init__(self, settings: SignalSettings) -> None:
        self.settings = settings
        self._resampler = Resampler(settings.samples_per_s, None if settings.rate_hz else 3.5)
        self._health = Health(settings)
        self.framer = self._new_framer(settings.clean_ceiling)
        self._state: tuple[StateName, str | None] | None = None
        self._start_s = 0.0
        self._count = 0  # samples since the last break
        self._usable_s = 0.0
        self.time_s = 0.0

    def remember(self, ceiling: float | None) -> None:
        """Starts afresh, knowing from an earlier run where clean air ends."""
        self._resampler.restart()
        self.framer, self._count = self._new_framer(ceiling), 0

    def feed(self, times_s: Floats, readings: Floats) -> list[Step]:
        """Times are finite, and count from the first sample."""
        usable = np.isfinite(readings)
        if self.settings.linear_scale is None:
            usable &= readings > 0
        steps: list[Step] = []
        start = 0
        for end in [*(np.flatnonzero(usable[1:] != usable[:-1]) + 1).tolist(), len(usable)]:
            if end > start:
                take = self._take_usable if usable[start] else self._take_unusable
                steps += take(times_s[start:end], readings[start:end])
            start = end
        return steps

    def interrupt(self, state: StateName, reason: str) -> list[Step]:
        """No window spans a break: the open one ends, and the baseline settles anew."""
        steps: list[Step] = [*self.framer.close(self.time_s, trusted=reason != "railed")]
        self.remember(self.framer.ceiling)
        return steps + self._enter((state, reason))

    def rezero(self) -> list[Step]:
        windows = self.framer.close(self.time_s)
        self.framer.rezero()
        return [
            *windows,
            *([] if self._in_fault or not self._count else self._enter(self.framer.state)),
        ]

    def adopt(self, settings: SignalSettings) -> bool:
        """Takes an updated model's settings, unless they differ in more than their ranges."""
        ranges = {name: getattr(settings, name) for name in _RANGES}
        if replace(self.settings, **ranges) != settings:
            return False
        self.settings = self._health.settings = settings
        return True

    def successor(self, settings: SignalSettings) -> "SignalPath":
        """A fresh path for another model. It still knows clean air, if levels mean the same."""
        path, old = SignalPath(settings), self.settings
        path.time_s = path._usable_s = self.time_s
        same_levels = (settings.direction, settings.linear_scale) == (
            old.direction,
            old.linear_scale,
        )
        if same_levels and self.framer.ceiling is not None:
            path.remember(self.framer.ceiling)
        return path

    @property
    def _in_fault(self) -> bool:
        return self._state is not None and self._state[0] == "fault"

    def _new_framer(self, ceiling: float | None) -> ExposureFramer | ContinuousFramer:
        kind = ExposureFramer if self.settings.framing == "exposure" else ContinuousFramer
        return kind(self.settings, ceiling)

    def _enter(self, state: tuple[StateName, str | None] | None) -> list[Step]:
        changed, self._state = state != self._state, state
        return [State(round(self.time_s, 3), *state)] if changed and state else []

    def _take_unusable(self, times_s: Floats, readings: Floats) -> list[Step]:
        late = np.flatnonzero(times_s - self._usable_s > self._resampler.bridged_s)
        already_reported = self._in_fault and not self._count
        if not len(late) or already_reported:
            return []
        self.time_s = float(times_s[late[0]])
        return self.interrupt("fault", "railed" if np.isfinite(readings[late[0]]) else "gap")

    def _take_usable(self, times_s: Floats, readings: Floats) -> list[Step]:
        steps: list[Step] = []
        self._usable_s = float(times_s[-1])
        rate_hz = self.settings.samples_per_s
        for run in list(self._resampler.feed(times_s, readings)):
            if run.start_s is not None:
                if self._count:
                    steps += self.framer.close(self.time_s)
                    steps += self._enter(("fault", "gap"))
                    self.framer = self._new_framer(self.framer.ceiling)
                self._start_s, self._count = run.start_s, 0
            levels = self.settings.level(run.readings)
            for reading, level in zip(run.readings.tolist(), levels.tolist(), strict=True):
                self.time_s = self._start_s + self._count / rate_hz
                self._count += 1
                steps += self._take_sample(reading, level)
        return steps

    def _take_sample(self, reading: float, level: float) -> list[Step]:
        # The framer runs on through a fault: a quiet ADC that looks stuck must not miss an onset.
        onsets = self.framer.onsets
        windows = self.framer.step(self.time_s, level)
        if fault := self._health.fault(reading):
            spoilt = [replace(w, trusted=False) for w in windows if w.onset_s is not None]
            spoilt += self.framer.close(self.time_s, trusted=False)
            return self._enter(("fault", fault)) + spoilt
        state = self.framer.state
        if self.framer.onsets > onsets and self._state in (state, ("recovering", None)):
            self._state = state  # the last exposure's verdict no longer holds
            return [*windows, State(round(self.time_s, 3), "exposed", "new_onset")]
        if state == self._state and not windows:
            return []
        return self._enter(state) + windows
