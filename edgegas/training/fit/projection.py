"""Step 6: one matrix from the scaled features to the embedding and the ridge's scores."""

from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.training.fit.scaling import Scaled

_STEPS = 127
"""On each side of zero, in eight bits."""
_ROWS_AT_ONCE = 128
"""It bounds the copy in double precision."""


@dataclass(frozen=True)
class Projection:
    """A matrix product in 8-bit integers. The matrix is most of a model's size and time.

    Over thousands of features the rounding averages out, and the sums are exact on any processor.
    """

    matrix: Ints
    steps_per_unit: np.float32
    """Of the input."""
    scale: Floats
    """Of each output."""

    def __call__(self, scaled: Floats) -> Floats:
        matrix = self.matrix.astype(np.float64)
        parts = np.array_split(scaled, len(scaled) // _ROWS_AT_ONCE + 1)
        sums = [np.rint(part * self.steps_per_unit).astype(np.float64) @ matrix for part in parts]
        return np.asarray(np.vstack(sums) * self.scale)


def project(scaled: Scaled, shares: Floats, train: Ints, dual: Floats) -> Projection:
    """The projection that computes `gram @ dual`, where the Gram matrix mixes by `shares`."""
    by_row = np.zeros((len(scaled.features), dual.shape[1]), np.float32)
    by_row[train] = dual
    feature_weights = np.repeat(shares / scaled.widths, scaled.widths)
    matrix = scaled.features.T @ by_row * feature_weights[:, None]

    column_steps = np.maximum(np.abs(matrix).max(axis=0), 1e-30).astype(np.float64) / _STEPS
    steps_per_unit = np.float32(_STEPS / scaled.scaler.clip)
    rounded = np.rint(matrix / column_steps).astype(np.int8)
    return Projection(rounded, steps_per_unit, column_steps / steps_per_unit)
