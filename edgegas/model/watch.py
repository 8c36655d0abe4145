"""What a model that watches knows of usual air. csrc/watch.c keeps the watch.

Every number here is in the one level that `eg_watched_level` makes of all channels.
"""

import math
from dataclasses import dataclass
from datetime import date

DAY_S = 86_400


@dataclass(frozen=True)
class UsualAir:
    """A recording of usual air, or one day of a longer one. An update needs no more of it."""

    fingerprint: str
    day: date | None
    seconds: float
    lowest: float
    middle: float
    highest: float
    rises: tuple[float, ...]
    """For each hour, the highest against the half hour before."""
    excused: float = 0
    """The rise of an alarm that a person called nothing."""


@dataclass(frozen=True)
class Watch:
    """`eg_watch_limits` in csrc/steps.h describes the first five members."""

    either_way: bool
    usual: float
    met: float
    furthest: float
    sudden: float
    air: tuple[UsualAir, ...] = ()
    held_out_alarms: int | None = None
    """When each day is judged by the limits of the others. None if there is only one."""

    @property
    def seconds(self) -> float:
        return sum(each.seconds for each in self.air)

    @property
    def alarms_per_day(self) -> float | None:
        return None if self.held_out_alarms is None else self.held_out_alarms * DAY_S / self.seconds

    def summary(self) -> dict[str, float | None]:
        return {
            "watched_s": self.seconds,
            "alarms_per_day": self.alarms_per_day,
            "sudden_factor": math.exp(self.sudden),
            "furthest_factor": math.exp(self.furthest),
        }

    def sentences(self) -> list[str]:
        limits = (
            f"It raises an alarm when the readings {'move' if self.either_way else 'fall'} by a "
            f"factor of {math.exp(self.sudden):.2f} against their last half hour, or of "
            f"{math.exp(self.furthest):.2f} against the middle of usual air."
        )
        return [self._trust(), limits] if self.air else [limits]

    def _trust(self) -> str:
        learned = f"It has learned {duration_words(self.seconds)} of usual air."
        if self.alarms_per_day is None:
            return (
                f"{learned} Nothing shows yet how another day differs, so it may raise false "
                "alarms, and miss a faint smell. Let it learn again after a few days."
            )
        return (
            f"{learned} With each day held out in turn, that air raised "
            f"{self.alarms_per_day:.1f} alarms a day ({self.held_out_alarms} in all)."
        )


def duration_words(seconds: float) -> str:
    if seconds < 1.5 * 3600:
        return f"{seconds / 60:.0f} minutes"
    return f"{seconds / 3600:.1f} hours" if seconds < 2 * DAY_S else f"{seconds / DAY_S:.1f} days"
