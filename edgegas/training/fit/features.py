"""The rows' features: how they are kept, scaled, compared, and projected in the graph."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
from scipy.linalg.blas import ssyrk

from edgegas.arrays import Floats, Ints, Mask
from edgegas.training.fit.recipes import Recipe

_COLUMNS_AT_ONCE = 256
"""The sum of so many products of eight-bit numbers is still exact in single precision."""
_STEPS = 127
"""On each side of zero, in eight bits."""


@dataclass(frozen=True)
class Table:
    """Every row's features, which are most of training's memory.

    It holds differences from the first row, for which even half precision is ample: the graph
    rounds each scaled feature to eight bits.
    """

    first_row: Floats
    differences: Floats
    widths: list[int]
    """Of the families."""

    @classmethod
    def of(cls, parts: Iterable[list[Floats]], row_count: int, dtype: type[np.floating]) -> "Table":
        """Each part holds the next few rows of each family."""
        done = 0
        for blocks in parts:
            rows = np.hstack(blocks, dtype=np.float64)
            if not done:
                differences = np.empty((row_count, rows.shape[1]), dtype)
                table = cls(rows[0].copy(), differences, [block.shape[1] for block in blocks])
            table.differences[done : done + len(rows)] = rows - table.first_row
            done += len(rows)
        return table

    def only(self, families: Mask) -> "Table":
        if families.all():
            return self
        columns = np.repeat(families, self.widths)
        widths = list(compress(self.widths, families))
        return Table(self.first_row[columns], self.differences[:, columns], widths)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.differences.shape

    def __len__(self) -> int:
        return len(self.differences)

    def only_rows(self, rows: Mask) -> "Table":
        return Table(self.first_row, self.differences[rows], self.widths)

    def __getitem__(self, place: tuple[slice | Mask, slice]) -> Floats:
        """Rows and columns, in double precision."""
        return np.asarray(self.differences[place] + self.first_row[place[1]])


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
            # BLAS adds to the lower triangle in place, where NumPy would make a whole new matrix.
            weight, gram = 1 / self.raw.widths[family], grams[family].T
            ssyrk(weight, part.T, beta=1, c=gram, trans=True, overwrite_c=True)
        for gram in grams:
            gram += np.tril(gram, -1).T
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
    for columns in family_columns(raw.widths):
        spread[columns] += recipe.spread_floor * np.median(spread[columns])
    return Features(raw, Scaler(mean, 1 / np.where(spread > 1e-12, spread, 1), recipe.clip))


def family_columns(widths: Sequence[int]) -> list[slice]:
    return [slice(start, stop) for start, stop in pairwise([0, *np.cumsum(widths).tolist()])]


def column_parts(widths: Sequence[int]) -> Iterator[tuple[int, slice]]:
    for family, columns in enumerate(family_columns(widths)):
        for first in range(columns.start, columns.stop, _COLUMNS_AT_ONCE):
            yield family, slice(first, min(first + _COLUMNS_AT_ONCE, columns.stop))


@dataclass(frozen=True)
class Projection:
    """A matrix product in 8-bit integers. The matrix is most of a model's size and time.

    Over thousands of features the rounding averages out, and the sums are exact on any processor.
    """

    matrix: Ints
    widths: list[int]
    """How many features each family has."""
    steps_per_unit: np.float32
    """Of the input."""
    scales: Floats
    """A row for each family, and a column for each output. Families do not share a scale, because
    a small family has much larger weights, beside which a large family's would round to zero."""

    def __call__(self, features: Floats | Table, scaler: Scaler) -> Floats:
        outputs = np.zeros((len(features), self.matrix.shape[1]))
        for family, columns in column_parts(self.widths):
            steps = np.rint(scaler(features, columns) * self.steps_per_unit)
            outputs += steps @ self.matrix[columns].astype(np.float32) * self.scales[family]
        return outputs


def project(features: Features, shares: Floats, train: Ints, dual: Floats) -> Projection:
    """The projection that computes `gram @ dual`, where the Gram matrix mixes by `shares`."""
    widths = features.raw.widths
    by_row = np.zeros((len(features.raw), dual.shape[1]), np.float32)
    by_row[train] = dual
    weights = (shares / widths).tolist()
    matrix = np.vstack([part.T @ by_row * weights[family] for family, _, part in features.parts()])
    largest = [np.abs(matrix[own]).max(axis=0) for own in family_columns(widths)]
    steps = np.maximum(largest, 1e-30).astype(np.float64) / _STEPS
    rounded = np.rint(matrix / steps.repeat(widths, axis=0)).astype(np.int8)
    steps_per_unit = np.float32(_STEPS / features.scaler.clip)
    return Projection(rounded, widths, steps_per_unit, steps / steps_per_unit)
