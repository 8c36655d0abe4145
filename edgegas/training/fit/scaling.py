"""Step 2: features to standard scores, and to a Gram matrix for each family."""

from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.training.fit.recipes import Recipe


@dataclass(frozen=True)
class Scaler:
    """Scales in double and then rounds: in float, a forest's thresholds would fall otherwise."""

    mean: Floats
    scale: Floats
    clip: float

    def __call__(self, features: Floats) -> Floats:
        scaled = np.empty(features.shape, np.float32)
        for number, row in enumerate(features):  # a row at a time needs no copy in double
            scaled[number] = np.clip((row - self.mean) * self.scale, -self.clip, self.clip)
        return scaled


@dataclass(frozen=True)
class Scaled:
    scaler: Scaler
    features: Floats
    widths: list[int]
    """Of the families."""
    grams: list[Floats]


def scale(blocks: list[Floats], learned_from: Mask, recipe: Recipe) -> Scaled:
    """`blocks` hold each family's features."""
    spreads = [block[learned_from].std(axis=0, dtype=np.float64) for block in blocks]
    spread = np.hstack([family + recipe.spread_floor * np.median(family) for family in spreads])
    mean = np.hstack([block[learned_from].mean(axis=0, dtype=np.float64) for block in blocks])
    scaler = Scaler(mean, 1 / np.where(spread > 1e-12, spread, 1), recipe.clip)
    features = scaler(np.hstack(blocks))
    widths = [block.shape[1] for block in blocks]
    parts = np.split(features, np.cumsum(widths)[:-1], axis=1)
    grams = [(part @ part.T).astype(np.float64) / part.shape[1] for part in parts]
    return Scaled(scaler, features, widths, grams)
