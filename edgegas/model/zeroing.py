"""A re-zero. It is what today's clean air reads, so it belongs to the device and fits any model."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from msgspec import Meta

from edgegas.arrays import Floats
from edgegas.model.card import Card
from edgegas.samples.about import Air

_UtcSeconds = Annotated[float, Meta(ge=0, le=1e10)]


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
    utc_s: _UtcSeconds | None = None
    after_utc_s: _UtcSeconds = 0
    """When the model in use had its clean air recorded. The re-zero came after that, even if the
    device's clock was wrong."""

    def holds_for(self, card: Card) -> bool:
        """The newest word on clean air wins."""
        is_newest = max(self.utc_s or 0, self.after_utc_s) >= card.latest_air_utc_s
        return is_newest and card.clean_levels is not None and levels_of(card, self.air) is not None

    def size(self, card: Card) -> float:
        """How far it moves the model's clean air, as a share of the furthest channel's reading."""
        levels, trained = levels_of(card, self.air), card.latest_air
        return 0.0 if levels is None or trained is None else size_of(card, levels - trained)


def todays_air(card: Card, zeroing: Zeroing | None) -> Floats | None:
    """`zeroing` is the re-zero that is in force."""
    return levels_of(card, zeroing.air) if zeroing else card.latest_air


def shift_of(card: Card, zeroing: Zeroing | None) -> Floats | None:
    """From today's clean air to that which the graph knows. None if they are the same."""
    today, known = todays_air(card, zeroing), card.clean_levels
    if today is None or known is None or not (zeroing or card.newer_air):
        return None
    return np.asarray(known - today)


def size_of(card: Card, move: Floats) -> float:
    """How far the furthest channel's reading moves, as a share of what it was."""
    directions = [channel.direction for channel in card.signal.channels]
    return float(np.abs(np.expm1(move * directions)).max())


def is_like_a_smell(card: Card, move: Floats) -> bool:
    """Whether a move of the levels is as large as that into the weakest smell that was taught."""
    air = card.clean_levels
    sizes = [] if air is None else [np.abs(gas.middle - air).mean() for gas in card.gas_levels]
    of_puffs = np.mean([channel.weak_response for channel in card.signal.channels])
    return bool(np.abs(move).mean() >= min(sizes, default=of_puffs))
