"""What training learns about a sensor's signal."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgegas.arrays import Floats

Framing = Literal["exposure", "continuous"]


@dataclass(frozen=True)
class SignalSettings:
    """A *level* is the log of a reading, signed so that gas raises it. 0.01 is about 1%."""

    framing: Framing
    rate_hz: float | None
    """None for a continuous model that counts samples."""
    stages: tuple[int, ...]
    """Window lengths in samples, shortest first."""
    lowest: float
    """The lowest reading in training."""
    highest: float
    """The highest reading in training."""
    stuck_samples: int
    """This many equal readings in a row mean a dead sensor."""
    linear_scale: float | None = None
    """For readings that can be zero or negative, a level is the reading over this."""
    direction: int = 1
    """1 if gas raises the reading, -1 if it lowers it."""
    lead: int = 0
    """How many of a window's samples precede the onset."""
    settle_s: float = 5.0
    """How long a level must be steady to become the baseline."""
    least_step: float = 0.025
    """The smallest rise in level that is an onset."""
    ripple: float = 0.025
    """How far the level may dip and rise again within one exposure."""
    weak_response: float = 0.1
    """The rise in level of a weak training exposure."""
    clean_ceiling: float | None = None
    """A stream that starts above this level starts in gas."""
    clean_floor: float | None = None
    """The lowest level of clean air in training. Far below it, a sensor is dead."""

    @property
    def samples_per_s(self) -> float:
        return self.rate_hz or 1.0

    def is_too_slow(self, rate_hz: float) -> bool:
        """A faster stream is thinned out, but a slower one lacks the detail that was learned."""
        return rate_hz < 0.7 * (self.rate_hz or 0)

    def level(self, readings: Floats) -> Floats:
        scaled = np.log(readings) if self.linear_scale is None else readings / self.linear_scale
        return self.direction * scaled

    def reading(self, levels: Floats) -> Floats:
        signed = self.direction * levels
        return np.exp(signed) if self.linear_scale is None else signed * self.linear_scale
