"""The lowest clean air of each of the last day's hours, and whether gas has crept above it."""

from dataclasses import dataclass
from typing import Any, Self

from edgegas.native import ffi, in_ms, lib


@dataclass(frozen=True)
class Lows:
    """What an `eg_slow_rise` knows, in a form that can be saved."""

    hourly: tuple[float, ...] = ()
    into_hour_ms: int = 0
    has_crept: bool = False

    @classmethod
    def of(cls, rise: Any) -> Self:
        return cls(tuple(ffi.unpack(rise.lows, rise.count)), rise.into_hour_ms, rise.has_crept)

    def as_struct(self) -> Any:
        hourly, into_hour_ms = self.hourly[-lib.EG_HOURLY_LOWS :], in_ms(self.into_hour_ms / 1000)
        return ffi.new("eg_slow_rise *", [hourly, len(hourly), into_hour_ms, self.has_crept])

    def after_absence(self, away_s: float) -> Self:
        rise = self.as_struct()
        lib.eg_slow_rise_skip(rise, int(min(max(away_s / 3600, 0), lib.EG_HOURLY_LOWS)))
        return self.of(rise)
