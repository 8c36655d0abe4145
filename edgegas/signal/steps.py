"""The steps that a microcontroller runs too, through cffi. csrc/steps.h describes each one.

A struct only borrows its arrays, so each class keeps them for as long as it lives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import numpy as np

from edgegas._kernel import ffi, lib
from edgegas.arrays import Floats

_LONGEST_MS = 2**31
"""A longer time is cut to this, so that it fits a tick count."""


def in_ms(seconds: float) -> int:
    return min(max(round(1000 * seconds), 0), _LONGEST_MS)


def mend_spikes(levels: Floats, limits: Sequence[float]) -> None:
    """In place. `levels` is a contiguous array of time by channel."""
    length, width = levels.shape
    if length == 1:  # as most heater scans are
        return
    first = ffi.from_buffer("double[]", levels, require_writable=True)
    for channel, limit in enumerate(limits):
        lib.eg_mend_spikes(first + channel, length, width, limit)


class ScanPace:
    def __init__(
        self, shortest_s: float, cycle_s: tuple[float, float], patience: int, trusts_first: bool
    ) -> None:
        least_ms, most_ms = map(in_ms, cycle_s)
        others = 0 if trusts_first else patience
        self._pace = ffi.new(
            "eg_scan_pace *", [in_ms(shortest_s), least_ms, most_ms, patience, others]
        )

    def holds_after(self, interval_s: float) -> bool:
        return bool(lib.eg_scan_pace_add(self._pace, in_ms(interval_s)))


def have_profile(steps_s: Floats, trained_s: Sequence[float]) -> list[bool]:
    """For each scan. `steps_s` is scan by step."""
    if steps_s.shape[1] != len(trained_s):
        return [False] * len(steps_s)
    trained_ms = ffi.new("uint32_t[]", list(map(in_ms, trained_s)))
    scans_ms = np.clip(np.rint(1000 * steps_s), 0, _LONGEST_MS).astype(int).tolist()
    return [lib.eg_scan_has_profile(scan, trained_ms, len(scan)) for scan in scans_ms]


def is_pinned(scan: list[float]) -> bool:
    return bool(lib.eg_scan_is_pinned(scan, len(scan)))


class Motion(Enum):
    MOVING = lib.EG_MOVING
    ARRIVED = lib.EG_ARRIVED
    STEADY = lib.EG_STEADY


class LastMinute:
    """A level that moves passes through those of other smells, and must not get their names."""

    def __init__(self, channels: int, minute: int, window: int, limit: float) -> None:
        """`minute` and `window` are in frames."""
        capacity = max(minute + 1, window)
        self._borrowed = {
            "frames": ffi.new("double[]", capacity * channels),
            "scratch": ffi.new("double[]", capacity // 10 + 1),
        }
        sizes = {"channels": channels, "minute": minute, "capacity": capacity}
        self._settling = ffi.new("eg_settling *", {**sizes, "limit": limit, **self._borrowed})

    def add(self, levels: Sequence[float]) -> None:
        lib.eg_settling_add(self._settling, levels)

    def end_window(self) -> Motion:
        return Motion(lib.eg_settling_end_window(self._settling))

    @property
    def motion(self) -> Motion:
        return Motion(lib.eg_settling_motion(self._settling))

    @property
    def is_warm(self) -> bool:
        return bool(self._settling.is_warm)


@dataclass(frozen=True)
class Lows:
    """What a `SlowRise` knows, in a form that can be saved."""

    hourly: tuple[float, ...] = ()
    into_hour_ms: int = 0
    has_crept: bool = False


class SlowRise:
    """The lowest clean air of each of the last day's hours, and whether gas has crept above it."""

    def __init__(self, lows: Lows | None = None) -> None:
        lows = lows or Lows()
        hourly = lows.hourly[-lib.EG_HOURLY_LOWS :]
        into_hour_ms = in_ms(lows.into_hour_ms / 1000)
        self._rise = ffi.new("eg_slow_rise *", [hourly, len(hourly), into_hour_ms, lows.has_crept])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SlowRise) and self.lows == other.lows

    def __copy__(self) -> "SlowRise":
        return SlowRise(self.lows)

    @property
    def lows(self) -> Lows:
        rise = self._rise
        return Lows(tuple(ffi.unpack(rise.lows, rise.count)), rise.into_hour_ms, rise.has_crept)

    @property
    def has_crept(self) -> bool:
        return bool(self._rise.has_crept)

    def follow(self, level: float, elapsed_s: float) -> None:
        lib.eg_slow_rise_follow(self._rise, level, in_ms(elapsed_s))

    def is_beyond(self, level: float, weak_response: float) -> bool:
        return bool(lib.eg_slow_rise_is_beyond(self._rise, level, weak_response))

    def creeps_to(self, level: float, weak_response: float) -> bool:
        return bool(lib.eg_slow_rise_creeps_to(self._rise, level, weak_response))

    def after_absence(self, away_s: float) -> "SlowRise":
        later = SlowRise(self.lows)
        lib.eg_slow_rise_skip(later._rise, int(np.clip(away_s / 3600, 0, lib.EG_HOURLY_LOWS)))
        return later


def rise_of(levels: Floats, origin: Floats, directions: Sequence[int]) -> float:
    scratch = ffi.new("double[]", len(directions))
    return float(lib.eg_rise(levels.tolist(), origin.tolist(), directions, len(scratch), scratch))


class Creep:
    def __init__(self, stride: float) -> None:
        self._creep = ffi.new("eg_creep *", {"stride": stride})

    def goes_on(self, rise: float, is_sudden: bool) -> bool:
        """Takes each window."""
        return bool(lib.eg_creep_add(self._creep, rise, is_sudden))


class RecentAir:
    def __init__(self, channels: int, span: int) -> None:
        """`span` is in windows."""
        self._levels = ffi.new("double[]", channels)
        self._air = ffi.new("eg_recent_air *", [channels, span, self._levels, 0])

    def add(self, levels: Floats, is_steady: bool) -> None:
        lib.eg_recent_air_add(self._air, levels.tolist(), is_steady)

    @property
    def levels(self) -> Floats | None:
        """None unless the latest window was steady."""
        return np.array(list(self._levels)) if self._air.count else None


def rezero_refusal(
    is_settled: bool, is_gas_named: bool, force: bool
) -> Literal["not_settled", "gas_named"] | None:
    answer = lib.eg_rezero_ask(is_settled, is_gas_named, force)
    if answer == lib.EG_REZEROED:
        return None
    return "not_settled" if answer == lib.EG_NOT_SETTLED else "gas_named"


class Evidence:
    """A steady answer in continuous framing: the name changes only when the evidence has."""

    def __init__(self, labels: Sequence[str], clean_label: str | None) -> None:
        self._labels = labels
        self._against = ffi.new("double[]", len(labels))
        self._evidence = ffi.new(
            "eg_evidence *",
            [len(labels), self._number(clean_label), lib.EG_NO_LABEL, self._against],
        )

    def name(
        self, probabilities: list[float], own: str | None, is_unfamiliar: bool, is_on_its_way: bool
    ) -> str | None:
        """`own` is the name that the window would get by itself."""
        number = lib.eg_evidence_add(
            self._evidence, probabilities, self._number(own), is_unfamiliar, is_on_its_way
        )
        return None if number == lib.EG_NO_LABEL else str(self._labels[number])

    def _number(self, label: str | None) -> int:
        return int(lib.EG_NO_LABEL) if label is None else self._labels.index(label)
