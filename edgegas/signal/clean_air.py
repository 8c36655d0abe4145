"""Which levels may be called clean air."""

import math
from copy import copy
from dataclasses import dataclass, field, replace

from edgegas.signal.conditions import CLEAN_AIR, ONSET_MISSED, SLOW_RISE, Condition
from edgegas.signal.settings import ChannelSettings
from edgegas.signal.steps import SlowRise

_DEAD_BELOW_FLOOR = math.log(10)
"""A replaced sensor may read several times lower than training's, but not ten times."""
_SUSPECT_BELOW_FLOOR = math.log(2)
_COLLAPSE = math.log(4)
"""Nor does a working sensor jump by this much to twice beyond training's range."""
_GAS_SHARE = 1 / 2
"""Of a weak training response. A level this far above clean air is gas, even with no onset."""
_USUAL_MARGIN = math.log(1.15)
"""Above training's clean air: one day against another."""
_KNOWN_FOR_S = 6 * 3600
"""After being off for longer than this, drift alone could look like a weak leak."""


@dataclass
class CleanAir:
    """One channel's clean air. It starts as training's range, and follows the sensor from then on.

    It is the one thing that is handed across a gap, a restart or a change of model.
    """

    trained: ChannelSettings
    floor: float | None
    usual: float | None
    """A level up to this is called clean air as soon as it is steady."""
    ceiling: float | None
    """A level above this is gas."""
    slow_rise: SlowRise = field(default_factory=SlowRise)
    rezeroed_at: float | None = None
    """The level that a person said was clean. It stands in for training's."""

    def __post_init__(self) -> None:
        self.slow_rise = copy(self.slow_rise)  # so that `replace` makes a whole copy

    @classmethod
    def as_trained(cls, channel: ChannelSettings) -> "CleanAir":
        usual = channel.clean_levels[1] + _USUAL_MARGIN if channel.clean_levels else None
        return cls(channel, channel.clean_floor, usual, channel.clean_ceiling)

    def for_model(self, channel: ChannelSettings) -> "CleanAir":
        """What still holds under another model."""
        old = self.trained
        if _scale_of(channel) != _scale_of(old):
            return CleanAir.as_trained(channel)  # its levels mean something else
        if channel.clean_levels != old.clean_levels and self._is_outdated_by(channel):
            return CleanAir.as_trained(channel)
        floors = [floor for floor in (self.floor, channel.clean_floor) if floor is not None]
        return replace(self, trained=channel, floor=min(floors, default=None))

    def after_absence(self, away_s: float) -> "CleanAir":
        """What still holds after a time with no readings."""
        if self.slow_rise.has_crept or away_s <= _KNOWN_FOR_S:
            return replace(self)
        later = CleanAir.as_trained(self.trained)
        if self.rezeroed_at is not None:
            later.rezero(self.rezeroed_at)
        return replace(later, floor=self.floor, slow_rise=self.slow_rise.after_absence(away_s))

    def rezero(self, level: float) -> None:
        self.rezeroed_at = self.floor = level
        self.usual = level + _USUAL_MARGIN
        self.ceiling = level + self.trained.headroom
        self.slow_rise = SlowRise()

    def follow(self, baseline: float, threshold: float, elapsed_s: float) -> None:
        """Takes the baseline of a moment of clean air, and the rise that would be an onset."""
        self.usual = baseline + threshold
        self.ceiling = baseline + max(2 * threshold, _GAS_SHARE * self.trained.weak_response)
        if self.floor is None:
            self.floor = baseline
        self.slow_rise.follow(baseline, elapsed_s)

    def note_gas(self, baseline: float, threshold: float, height: float) -> None:
        """Sets the ceiling so that even after a restart, a leak of this height is still gas."""
        self.ceiling = baseline + max(
            threshold, _GAS_SHARE * min(height, self.trained.weak_response)
        )

    def is_beyond_a_slow_rise(self, level: float) -> bool:
        """Whether the level lies further above the last day's clean air than drift goes."""
        return self.slow_rise.is_beyond(level, self.trained.weak_response)

    def creeps_to(self, level: float) -> bool:
        """Takes a level that was reached with no onset, and says whether that is a slow rise."""
        return self.slow_rise.creeps_to(level, self.trained.weak_response)

    def call(self, level: float) -> Condition:
        """What a steady level is, when nothing is known of how it came about."""
        if not self.slow_rise.has_crept and self.is_exceeded_by(level):
            return ONSET_MISSED
        return SLOW_RISE if self.creeps_to(level) else CLEAN_AIR

    def is_exceeded_by(self, level: float) -> bool:
        return self.ceiling is not None and level > self.ceiling

    def is_unusual(self, level: float) -> bool:
        return self.usual is not None and level > self.usual

    def is_dead(self, level: float) -> bool:
        return self.floor is not None and level < self.floor - _DEAD_BELOW_FLOOR

    def has_collapsed(self, level: float, baseline: float) -> bool:
        if self.floor is None:
            return False
        return level < self.floor - _SUSPECT_BELOW_FLOOR and level < baseline - _COLLAPSE

    def _is_outdated_by(self, channel: ChannelSettings) -> bool:
        """Whether the model's newest batch found clean air where this would call it gas.

        A batch whose range merely reaches that high does not count, or it could clear a leak.
        """
        if channel.clean_levels is None or self.usual is None:
            return False
        lowest, highest = channel.clean_levels
        old_ceiling = self.trained.clean_ceiling
        is_another_sensor = old_ceiling is not None and highest > old_ceiling
        knows_nothing = self.rezeroed_at is None and not self.slow_rise.lows.hourly
        return lowest > self.usual or is_another_sensor or knows_nothing


def is_as_trained(channel: ChannelSettings, baseline: float) -> bool:
    """Whether a baseline lies where the model's newest batch had clean air."""
    lowest, highest = channel.clean_levels or (-math.inf, math.inf)
    return lowest - _USUAL_MARGIN <= baseline <= highest + _USUAL_MARGIN


def _scale_of(channel: ChannelSettings) -> tuple[object, ...]:
    return channel.direction, channel.linear_scale, channel.offset
