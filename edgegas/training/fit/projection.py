"""Step 6: one matrix from the scaled features to the embedding and the ridge's scores."""

from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.training.fit.scaling import Features, Scaler, column_parts
from edgegas.training.fit.table import Table

_STEPS = 127
"""On each side of zero, in eight bits."""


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

    def __call__(self, features: Floats | Table, scaler: Scaler) -> Floats:
        sums = np.zeros((len(features), len(self.scale)))
        for _, columns in column_parts([features.shape[1]]):
            steps = np.rint(scaler(features, columns) * self.steps_per_unit)
            sums += steps.astype(np.float64) @ self.matrix[columns].astype(np.float64)
        return np.asarray(sums * self.scale)


def project(features: Features, shares: Floats, train: Ints, dual: Floats) -> Projection:
    """The projection that computes `gram @ dual`, where the Gram matrix mixes by `shares`."""
    by_row = np.zeros((len(features.raw), dual.shape[1]), np.float32)
    by_row[train] = dual
    weights = (shares / features.raw.widths).tolist()
    matrix = np.vstack([part.T @ by_row * weights[family] for family, _, part in features.parts()])
    column_steps = np.maximum(np.abs(matrix).max(axis=0), 1e-30).astype(np.float64) / _STEPS
    steps_per_unit = np.float32(_STEPS / features.scaler.clip)
    rounded = np.rint(matrix / column_steps).astype(np.int8)
    return Projection(rounded, steps_per_unit, column_steps / steps_per_unit)
