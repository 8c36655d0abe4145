"""A re-zero. It is what today's clean air reads, so it belongs to the device and fits any model."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated

import numpy as np
from msgspec import Meta

from edgegas.arrays import Floats
from edgegas.model.card import Card
from edgegas.samples.about import Air


def air_of(card: Card, levels: Floats) -> Air:
    pairs = zip(_keys(card), card.signal.channels, levels, strict=True)
    return {key: float(channel.reading(level)) for key, channel, level in pairs}


def levels_of(card: Card, air: Air) -> Floats | None:
    """None if the model reads other channels."""
    readings = np.array([[air.get(key, math.nan) for key in _keys(card)]])
    return card.signal.levels(readings)[0] if card.signal.is_usable(readings).all() else None


def _keys(card: Card) -> list[str]:
    return [
        f"{channel.name} {channel.unit or ''}".strip() for channel in card.expected.channels.gas
    ]


@dataclass(frozen=True)
class Zeroing:
    air: Air
    trained_air: Air
    """Of the model that was in use."""
    utc_s: Annotated[float, Meta(ge=0, le=1e10)] | None = None

    def shift(self, card: Card) -> Floats | None:
        """What makes these levels those of the model's clean air. None if it does not apply."""
        levels, trained = levels_of(card, self.air), card.clean_levels
        if levels is None or trained is None or self._is_outdated(card, levels, trained):
            return None
        return np.asarray(trained - levels)

    def in_force_for(self, card: Card) -> "Zeroing | None":
        return None if self.shift(card) is None else self

    def size(self, card: Card) -> float:
        """How far the furthest channel read from training's clean air, as a share of that."""
        shift = self.shift(card)
        if shift is None:
            return 0.0
        directions = [channel.direction for channel in card.signal.channels]
        return float(np.abs(np.expm1(-shift * directions)).max())

    def _is_outdated(self, card: Card, levels: Floats, trained: Floats) -> bool:
        """Whether the model has learned clean air that is newer than this."""
        then = levels_of(card, self.trained_air)
        if then is None or np.allclose(then, trained):
            return False
        if self.utc_s and card.clean_air_date:
            date = datetime.fromtimestamp(self.utc_s).date().isoformat()
            if card.clean_air_date != date:
                return card.clean_air_date > date
        # Dates do not tell, so it is newer if the sensor has drifted further the same way.
        return bool((trained - levels) @ (levels - then) > 0)
