"""Puffs: the one causal path from frames to windows, which training and live use share."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.frames import Block
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import (
    GAP,
    OTHER_PROFILE,
    OUT_OF_RANGE,
    RAILED,
    SCAN_TIMING,
    Announcer,
    Condition,
    interruption,
)
from edgegas.signal.exposure import ExposureFramer
from edgegas.signal.health import Health, ScanCheck
from edgegas.signal.resample import Resampler, Run
from edgegas.signal.settings import SignalSettings
from edgegas.signal.timeline import Timeline
from edgegas.signal.window import Frame, Step, Window

_SPOILING = {condition.reason for condition in (RAILED, SCAN_TIMING, OTHER_PROFILE)}
"""These faults were under way before they were seen, so they spoil the open window."""


class PuffPath:
    """Frames in; changes of state and windows out. It does no I/O and reads no clock."""

    def __init__(
        self, settings: SignalSettings, timeline: Timeline, clean_air: Sequence[CleanAir] = ()
    ) -> None:
        """`clean_air` is what an earlier run knew of each channel."""
        self.timeline = timeline
        self._announcer = Announcer()
        self._usable_s = timeline.now_s  # the time of the latest frame that had every reading
        self._levels: Frame = ()
        self._configure(settings, carried_over(clean_air, settings))

    def _configure(self, settings: SignalSettings, clean_air: Sequence[CleanAir]) -> None:
        self.settings = settings
        self._resampler = Resampler(settings.rate_hz, settings.longest_pause_s)
        self._health = Health(settings)
        self._restart_timing()
        self._start_framing(clean_air)

    def _restart_timing(self) -> None:
        self._resampler.restart()
        self._scan_check = ScanCheck(self.settings.scans) if self.settings.scans else None

    def _start_framing(self, clean_air: Sequence[CleanAir]) -> None:
        self._framer = ExposureFramer(self.settings, clean_air)
        self._has_frames = False  # since the last break

    @property
    def clean_air(self) -> list[CleanAir]:
        return self._framer.clean_air

    @property
    def has_open_window(self) -> bool:
        return self._framer.is_open

    @property
    def is_settled(self) -> bool:
        """A new sensor may read out of range, and a re-zero is the cure for that."""
        condition = self._announcer.condition
        is_sound = not self._announcer.is_in_fault or (
            condition is not None and condition.reason == OUT_OF_RANGE.reason
        )
        return is_sound and self._framer.is_settled

    @property
    def levels(self) -> Floats | None:
        """Of the latest frame, if none has been lost since."""
        return np.array(self._levels) if self._has_frames else None

    @property
    def baseline(self) -> tuple[float, ...] | None:
        """Each channel's reading in clean air, while it is known."""
        levels = self._framer.baseline
        if levels is None:
            return None
        pairs = zip(self.settings.channels, levels, strict=True)
        return tuple(float(channel.reading(level)) for channel, level in pairs)

    def feed_block(self, block: Block) -> list[Step]:
        steps = self.interrupt("restart") if block.restarted else []
        times_s = self.timeline.times_s(len(block.values), block.times_s, self.settings)
        if self._scan_check is None or block.times_s is None:
            return steps + self._take_frames(times_s, block.values)
        first = 0
        for fault, scans in groupby(self._scan_check.faults(times_s, block.steps_s)):
            some = slice(first, first + len(list(scans)))
            first = some.stop
            if fault:
                self.timeline.now_s = float(times_s[some.start])
                self._resampler.restart()
                steps += self._break(fault)
            else:
                steps += self._take_frames(times_s[some], block.values[some])
        return steps

    def interrupt(self, reason: str) -> list[Step]:
        """No window spans a break: the open one ends, and the baseline settles anew."""
        self._restart_timing()
        return self._break(interruption(reason))

    def finish(self) -> list[Step]:
        windows = self._framer.close(self.timeline.now_s)
        self._restart_timing()
        self._start_framing(self.clean_air)
        return [*windows]

    def rezero(self) -> list[Step]:
        """Takes the present level as the baseline. Call it only when `is_settled`."""
        windows = self._framer.close(self.timeline.now_s)
        self._framer.rezero()
        return [*windows, *self._announce(self._framer.condition)]

    def return_to(self, clean_air: Sequence[CleanAir]) -> list[Step]:
        """What was known of clean air earlier. The level is judged anew, as after a start."""
        windows = self._framer.close(self.timeline.now_s)
        has_state = self._has_frames and not self._announcer.is_in_fault
        self._start_framing(carried_over(clean_air, self.settings))
        self._has_frames = has_state
        return [*windows, *(self._announce(self._framer.condition) if has_state else [])]

    def change_settings(self, settings: SignalSettings) -> None:
        """For another model. If clean air is where it was, nothing restarts."""
        clean_air = carried_over(self.clean_air, settings)
        is_same_air = [air.ceiling for air in clean_air] == [air.ceiling for air in self.clean_air]
        if is_same_air and settings.without_ranges() == self.settings.without_ranges():
            self.settings = settings
            self._health.expect(settings)
            self._framer.go_by(clean_air)
            return
        self._announcer = Announcer()
        self._usable_s = self.timeline.now_s
        self._configure(settings, clean_air)

    def _break(self, condition: Condition) -> list[Step]:
        windows = self._framer.close(self.timeline.now_s, trusted=condition.reason not in _SPOILING)
        self._start_framing(self.clean_air)
        return [*windows, *self._announce(condition)]

    def _announce(self, condition: Condition) -> list[Step]:
        return [*self._announcer.announce(self.timeline.now_s, condition)]

    def _take_frames(self, times_s: Floats, readings: Floats) -> list[Step]:
        steps: list[Step] = []
        is_usable = np.asarray(self.settings.is_usable(readings).all(axis=1))
        changes = np.flatnonzero(is_usable[1:] != is_usable[:-1]) + 1
        for first, end in pairwise([0, *changes.tolist(), len(is_usable)]):
            take = self._take_usable if is_usable[first] else self._take_unusable
            steps += take(times_s[first:end], readings[first:end])
        return steps

    def _take_unusable(self, times_s: Floats, readings: Floats) -> list[Step]:
        unbridged = np.flatnonzero(times_s - self._usable_s > self._resampler.bridged_s)
        is_reported = self._announcer.is_in_fault and not self._has_frames
        if not len(unbridged) or is_reported:
            return []
        self.timeline.now_s = float(times_s[unbridged[0]])
        frame = readings[unbridged[0]]
        failed = np.flatnonzero(~self.settings.is_usable(frame))
        fault = RAILED if np.isfinite(frame[failed[0]]) else GAP
        self._resampler.restart()
        return self._break(
            fault if len(failed) == len(frame) else self.settings.blame(fault, failed[0])
        )

    def _take_usable(self, times_s: Floats, readings: Floats) -> list[Step]:
        self._usable_s = float(times_s[-1])
        runs = self._resampler.feed(times_s, readings)
        return [step for run in runs for step in self._take_run(run)]

    def _take_run(self, run: Run) -> list[Step]:
        steps = self._break(GAP) if run.follows_break and self._has_frames else []
        self._has_frames |= len(run.readings) > 0
        times_s, levels = run.times_s.tolist(), self.settings.levels(run.readings).tolist()
        for frames, fault in self._health.stretches(run.readings):
            done = frames.start
            while done < frames.stop:
                # A state that is still to be announced belongs to the very next frame.
                is_in_step = not fault and self._framer.condition == self._announcer.condition
                count = self._framer.frames_wanted if is_in_step else 1
                end = min(done + count, frames.stop)
                self.timeline.now_s = times_s[end - 1]
                if fault:
                    steps += self._announce(fault)
                    steps += self._framer.step_in_fault(self.timeline.now_s, levels[done])
                else:
                    steps += self._take_levels(times_s[done:end], levels[done:end])
                done = end
        return steps

    def _take_levels(self, times_s: list[float], levels: list[Frame]) -> list[Step]:
        self._levels = levels[-1]
        news = self._framer.step(times_s, levels)
        condition = self._framer.condition
        if not news and condition == self._announcer.condition:
            return []
        steps: list[Step] = []
        for item in news:
            if isinstance(item, Window):
                steps.append(item)
            elif not self._announcer.is_in_fault:
                steps += self._announce(item)
        return self._announce(condition) + steps


def carried_over(known: Sequence[CleanAir], settings: SignalSettings) -> list[CleanAir]:
    """What is known of clean air under these settings, given what was known under any others."""
    channels, rules = settings.channels, settings.rules
    if len(known) != len(channels):
        return [CleanAir.as_trained(channel, rules) for channel in channels]
    return [air.for_model(channel, rules) for air, channel in zip(known, channels, strict=True)]
