"""Which levels may be called clean air."""

import math
from dataclasses import dataclass

from edgegas.signal.settings import ChannelSettings

_DEAD_BELOW_FLOOR = math.log(10)
"""A replaced sensor may read several times lower than training's, but not ten times."""
_SUSPECT_BELOW_FLOOR = math.log(2)
_COLLAPSE = math.log(4)
"""Nor does a working sensor jump by this much to twice beyond training's range."""


@dataclass
class CleanAir:
    """It starts as training's range, and follows the sensor from then on.

    It is the one thing that is handed across a gap, a restart or a change of model.
    """

    floor: float | None
    ceiling: float | None
    """A steady level above this is gas."""

    @classmethod
    def as_trained(cls, channel: ChannelSettings) -> "CleanAir":
        return cls(channel.clean_floor, channel.clean_ceiling)

    def rezero(self) -> None:
        self.floor = self.ceiling = None

    def is_exceeded_by(self, level: float) -> bool:
        return self.ceiling is not None and level > self.ceiling

    def is_dead(self, level: float) -> bool:
        return self.floor is not None and level < self.floor - _DEAD_BELOW_FLOOR

    def has_collapsed(self, level: float, baseline: float) -> bool:
        if self.floor is None:
            return False
        return level < self.floor - _SUSPECT_BELOW_FLOOR and level < baseline - _COLLAPSE
