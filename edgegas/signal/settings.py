"""What training learns about a signal.

A *level* is the log of a reading, signed so that gas raises it. A change of 0.01 is about 1%.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

from edgegas.arrays import Floats, Mask
from edgegas.signal.conditions import Condition
from edgegas.signal.rules import Rules

FramingName = Literal["exposure", "continuous"]
LONGEST_WINDOW = 15_000
"""In samples. It bounds the memory and the time that a verdict takes on a Pi."""
LEAST_HEADROOM = 0.25
"""Clean air may lie this far above all of training's, however faint the sensor."""
LOST_SCANS = 2
"""In a row. More are no accident, but another pace."""
_SLOWEST_SHARE = 0.7
"""Of the model's rate. A slower stream lacks the detail that was learned."""

_Positive = Annotated[float, Meta(gt=1e-12, lt=1e30)]
_Seconds = Annotated[float, Meta(gt=1e-6, le=1e7)]
_Samples = Annotated[int, Meta(ge=0, le=10 * LONGEST_WINDOW)]


@dataclass(frozen=True)
class ChannelSettings:
    lowest: float
    """The lowest reading in training."""
    highest: float
    """The highest reading in training."""
    stuck_samples: int
    """This many equal readings in a row mean a dead sensor."""
    linear_scale: _Positive | None = None
    """For readings that can be zero or negative, a level is the reading over this."""
    direction: Literal[1, -1] = 1
    """1 if gas raises the reading, -1 if it lowers it."""
    least_step: _Positive = 0.025
    """The smallest rise in level that is an onset."""
    ripple: _Positive = 0.025
    """How far the level may dip and rise again within one exposure."""
    weak_response: float = 0.1
    """The rise in level of a weak training exposure."""
    clean_ceiling: float | None = None
    """A stream that starts above this level starts in gas."""
    clean_floor: float | None = None
    """The lowest level of clean air in training. Far below it, a sensor is dead."""
    clean_levels: tuple[float, float] | None = None
    """The lowest and the highest level of clean air in the newest batch."""
    noise: float = 0.0
    """The usual step in level from one sample to the next."""
    name: str = "gas"
    offset: float = 0.0
    """Added before the logarithm, for small counts that can be zero."""
    starts_exposures: bool = True
    """Its response stands clear of its wander. Other channels are only read."""
    may_be_pinned: bool = False
    """It is a heater step, which can sit at the end of its range in clean air."""
    full_scale: float | None = None
    """Of the ADC, where the board says."""

    @property
    def headroom(self) -> float:
        """How far above a batch's clean air a steady level may start, and not be gas."""
        return max(self.weak_response / 2, LEAST_HEADROOM)

    @property
    def scale(self) -> tuple[object, ...]:
        """Levels of another scale mean something else."""
        return self.direction, self.linear_scale, self.offset

    def level(self, readings: Floats) -> Floats:
        scaled = (
            np.log(readings + self.offset)
            if self.linear_scale is None
            else readings / self.linear_scale
        )
        return self.direction * scaled

    def reading(self, levels: Floats) -> Floats:
        signed = self.direction * levels
        return (
            np.exp(signed) - self.offset
            if self.linear_scale is None
            else signed * self.linear_scale
        )


@dataclass(frozen=True)
class ScanTiming:
    """How training's heater scans followed each other."""

    shortest_s: float
    """The usual time from one scan to the next."""
    cycle_s: tuple[float, float]
    """The range of the time that must keep coming: the same or, if there are any, a sleep."""
    patience: Annotated[int, Meta(ge=0, le=10_000)] = LOST_SCANS
    """How many other times may come in a row."""
    steps_s: tuple[float, ...] = ()
    """From each step to the next, where the recordings timed them."""

    @property
    def sleeps(self) -> bool:
        return self.patience > LOST_SCANS

    @property
    def burst(self) -> int:
        """How many scans a duty cycle has."""
        return max(self.patience - LOST_SCANS, 1)


@dataclass(frozen=True)
class SignalSettings:
    framing: FramingName
    rate_hz: Annotated[float, Meta(gt=1e-7, le=1e6)] | None
    """None for a continuous model that counts samples."""
    stages: Annotated[tuple[_Samples, ...], Meta(min_length=1)]
    """Window lengths in samples, shortest first."""
    channels: Annotated[tuple[ChannelSettings, ...], Meta(min_length=1)]
    lead: _Samples = 0
    """How many of a window's samples precede the onset."""
    settle_s: _Seconds = 5.0
    """How long a level must be steady to become the baseline."""
    longest_pause_s: _Seconds | None = None
    """If given, frames count as they come, however unevenly, and only a longer pause is a gap."""
    settled_move: _Positive | None = None
    """In continuous framing, a sensor whose levels move by more in a minute has not settled."""
    scans: ScanTiming | None = None
    rules: Rules = field(default_factory=Rules)

    @property
    def has_onsets(self) -> bool:
        return self.framing == "exposure"

    @property
    def samples_per_s(self) -> float:
        return self.rate_hz or 1.0

    @property
    def window(self) -> int:
        """The samples in a whole window."""
        return self.stages[-1]

    @property
    def window_s(self) -> float:
        return self.window / self.samples_per_s

    @property
    def cycle_windows(self) -> int:
        """In a duty cycle. A sensor that never sleeps has cycles of one window."""
        return math.ceil(self.scans.burst / self.window) if self.scans else 1

    @property
    def slowest_hz(self) -> float:
        return 0 if self.longest_pause_s else _SLOWEST_SHARE * (self.rate_hz or 0)

    def is_too_slow(self, rate_hz: float) -> bool:
        return rate_hz < self.slowest_hz

    def without_ranges(self) -> Self:
        """An update changes only those, and a stream can go on through that."""
        bare = (
            replace(
                c,
                lowest=0,
                highest=0,
                noise=0,
                clean_ceiling=None,
                clean_floor=None,
                clean_levels=None,
            )
            for c in self.channels
        )
        return replace(self, channels=tuple(bare))

    def has_the_levels_of(self, other: Self) -> bool:
        own, others = ([(c.name, c.scale) for c in each.channels] for each in (self, other))
        return own == others

    def is_usable(self, readings: Floats) -> Mask:
        """Frame by channel. A level is a logarithm, so zero is no reading on most channels."""
        least = [-c.offset if c.linear_scale is None else -np.inf for c in self.channels]
        return np.asarray(np.isfinite(readings) & (readings > least))

    def has_moved(self, baselines: Floats) -> bool:
        """Whether any lies beyond the clean air of the model's newest batch."""
        lowest, highest = np.transpose([c.clean_levels or (-np.inf, np.inf) for c in self.channels])
        margin = self.rules.usual_margin
        return bool(np.any((baselines < lowest - margin) | (baselines > highest + margin)))

    def blame(self, condition: Condition, channel: int) -> Condition:
        """Names the channel, if there are several."""
        return condition._replace(
            channel=self.channels[channel].name if len(self.channels) > 1 else None
        )

    def levels(self, readings: Floats) -> Floats:
        """Frames of readings to frames of levels."""
        columns = [channel.level(readings[:, c]) for c, channel in enumerate(self.channels)]
        return np.column_stack(columns)
