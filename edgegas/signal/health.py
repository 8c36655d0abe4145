"""Whether the readings can be believed: a dead or clipped sensor, and a heater's timing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats
from edgegas.native import LONGEST_MS, Fields, ffi, fields_of, in_ms, lib, new, reason_name
from edgegas.signal.conditions import OTHER_PROFILE, SCAN_TIMING, Condition
from edgegas.signal.settings import ScanTiming, SignalSettings

_FEWEST_RAILED_SAMPLES = 3
"""A peak may touch the rail for a sample or two, and still keep its shape."""


def channel_fields(signal: SignalSettings) -> list[Fields]:
    railed = max(_FEWEST_RAILED_SAMPLES, round(signal.rules.railed_s * signal.samples_per_s))
    return [fields_of("eg_channel", each, railed_samples=railed) for each in signal.channels]


class Health:
    def __init__(self, signal: SignalSettings) -> None:
        zeros = [0] * len(signal.channels)
        self._health = new("eg_health", {"count": len(zeros), "readings": zeros, "repeats": zeros})
        self.expect(signal)

    def expect(self, signal: SignalSettings) -> None:
        """Takes the same channels, with other ranges."""
        self._signal = signal
        self._ranges = new("eg_health", {"channels": channel_fields(signal)})
        self._health.channels = self._ranges.channels

    def stretches(self, readings: Floats) -> Iterator[tuple[slice, Condition | None]]:
        """The frames, cut wherever their fault changes."""
        faults = np.empty((len(readings), 2), np.intc)
        frames = ffi.from_buffer("double[]", np.ascontiguousarray(readings))
        lib.eg_health_add(self._health, frames, len(faults), ffi.from_buffer("eg_fault[]", faults))
        changes = np.flatnonzero((faults[1:] != faults[:-1]).any(axis=1)) + 1
        for first, end in pairwise([0, *changes.tolist(), len(faults)] if len(faults) else []):
            reason, channel = faults[first].tolist()
            fault = Condition("fault", reason_name(reason))
            if channel != lib.EG_NO_CHANNEL:
                fault = self._signal.blame(fault, channel)
            yield slice(first, end), fault if reason else None


def pace_fields(timing: ScanTiming) -> Fields:
    return {
        "shortest_ms": in_ms(timing.shortest_s),
        "least_ms": in_ms(timing.cycle_s[0]),
        "most_ms": in_ms(timing.cycle_s[1]),
        "patience": timing.patience,
        "others": 0 if timing.sleeps else timing.patience,
    }


class ScanCheck:
    """A pulsed heater's readings depend on its timing, so scans must keep that of training."""

    def __init__(self, timing: ScanTiming) -> None:
        self._steps_s = timing.steps_s
        self._pace = new("eg_scan_pace", pace_fields(timing))
        self._latest_s: float | None = None

    def faults(self, times_s: Floats, steps_s: Floats | None) -> list[Condition | None]:
        """For each scan. `steps_s` is scan by step, where the source timed the steps."""
        are_alike = [True] * len(times_s)
        if steps_s is not None and self._steps_s:
            are_alike = have_profile(steps_s, self._steps_s)
        scans = zip(map(self._fault_of_pace, times_s.tolist()), are_alike, strict=True)
        return [fault if is_alike else OTHER_PROFILE for fault, is_alike in scans]

    def _fault_of_pace(self, time_s: float) -> Condition | None:
        before_s, self._latest_s = self._latest_s, time_s
        holds = before_s is None or lib.eg_scan_pace_add(self._pace, in_ms(time_s - before_s))
        return None if holds else SCAN_TIMING


def have_profile(steps_s: Floats, trained_s: Sequence[float]) -> list[bool]:
    """For each scan. `steps_s` is scan by step."""
    if steps_s.shape[1] != len(trained_s):
        return [False] * len(steps_s)
    trained_ms = ffi.new("uint32_t[]", list(map(in_ms, trained_s)))
    scans_ms = np.clip(np.rint(1000 * steps_s), 0, LONGEST_MS).astype(int).tolist()
    return [lib.eg_scan_has_profile(scan, trained_ms, len(scan)) for scan in scans_ms]
