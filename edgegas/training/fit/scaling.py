"""Step 2: features to standard scores a part at a time, and to a Gram matrix for each family."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.training.fit.recipes import Recipe
from edgegas.training.fit.table import Table

_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True)
class Scaler:
    """Scales in double and then rounds: in float, a forest's thresholds would fall otherwise."""

    mean: Floats
    scale: Floats
    clip: float

    def __call__(self, features: Floats | Table, columns: slice = slice(None)) -> Floats:
        scaled = features[:, columns] - self.mean[columns]
        scaled *= self.scale[columns]
        return np.asarray(np.clip(scaled, -self.clip, self.clip, out=scaled), np.float32)


@dataclass(frozen=True)
class Features:
    raw: Table
    scaler: Scaler

    def only(self, families: Mask) -> "Features":
        columns = np.repeat(families, self.raw.widths)
        scaler = Scaler(self.scaler.mean[columns], self.scaler.scale[columns], self.scaler.clip)
        return Features(self.raw.only(families), scaler)

    def parts(self) -> Iterator[tuple[int, slice, Floats]]:
        """Some columns of one family at a time: the family, the columns and their scaled values."""
        for family, columns in column_parts(self.raw.widths):
            yield family, columns, self.scaler(self.raw, columns)

    def grams(self) -> Floats:
        """For each family."""
        grams = np.zeros((len(self.raw.widths), len(self.raw), len(self.raw)), np.float32)
        for family, _, part in self.parts():
            grams[family] += part @ part.T
        grams /= np.array(self.raw.widths, np.float32)[:, None, None]
        return grams

    def likeness(self, others: Table, shares: Floats) -> Floats:
        """From other rows' raw features to these rows, as in the Gram matrices' mix."""
        likeness = np.zeros((len(others), len(self.raw)))
        for family, columns, part in self.parts():
            weight = shares[family] / self.raw.widths[family]
            likeness += weight * (self.scaler(others, columns) @ part.T)
        return likeness


def scale(raw: Table, learned_from: Mask, recipe: Recipe) -> Features:
    mean, spread = np.zeros((2, raw.shape[1]))
    for _, columns in column_parts(raw.widths):
        part = raw[learned_from, columns]
        mean[columns], spread[columns] = part.mean(axis=0), part.std(axis=0)
    for family in np.split(spread, np.cumsum(raw.widths)[:-1]):
        family += recipe.spread_floor * np.median(family)
    return Features(raw, Scaler(mean, 1 / np.where(spread > 1e-12, spread, 1), recipe.clip))


def column_parts(widths: Sequence[int]) -> Iterator[tuple[int, slice]]:
    for family, (start, end) in enumerate(pairwise([0, *np.cumsum(widths).tolist()])):
        for first in range(start, end, _COLUMNS_AT_ONCE):
            yield family, slice(first, min(first + _COLUMNS_AT_ONCE, end))
