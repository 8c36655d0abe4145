"""A fitted stage in Python: what the exported graph must compute."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from edgegas.arrays import Floats, Ints
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.training.fit import embedding
from edgegas.training.fit.calibration import FLOOR


@dataclass(frozen=True)
class Scaler:
    """Scales in double and then rounds: in float, a forest's thresholds would fall otherwise."""

    mean: Floats
    scale: Floats
    clip: float

    @classmethod
    def fit(cls, blocks: list[Floats], real: Ints, paper: bool) -> "Scaler":
        spreads = [block[real].std(axis=0, dtype=np.float64) for block in blocks]
        if not paper:  # a feature that hardly varies must not be blown up into noise
            spreads = [spread + 0.05 * np.median(spread) for spread in spreads]
        spread = np.hstack(spreads)
        mean = np.hstack([block[real].mean(axis=0, dtype=np.float64) for block in blocks])
        return cls(mean, 1 / np.where(spread > 1e-12, spread, 1), 10 if paper else 5)

    def __call__(self, features: Floats) -> Floats:
        scaled = np.empty(features.shape, np.float32)
        for row, own in enumerate(features):
            scaled[row] = np.clip((own - self.mean) * self.scale, -self.clip, self.clip)
        return scaled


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

    @classmethod
    def of(cls, matrix: Floats, largest_input: float) -> "Projection":
        column_steps = np.maximum(np.abs(matrix).max(axis=0), 1e-30).astype(np.float64) / 127
        steps_per_unit = np.float32(127 / largest_input)
        return cls(
            np.rint(matrix / column_steps).astype(np.int8),
            steps_per_unit,
            column_steps / steps_per_unit,
        )

    def __call__(self, scaled: Floats) -> Floats:
        matrix = self.matrix.astype(np.float64)
        parts = np.array_split(scaled, len(scaled) // 128 + 1)
        sums = [np.rint(part * self.steps_per_unit).astype(np.float64) @ matrix for part in parts]
        return np.asarray(np.vstack(sums) * self.scale)


@dataclass(frozen=True)
class FittedStage:
    class_count: int
    scaler: Scaler
    projection: Projection
    """To the embedding, followed by the ridge classifier's scores if it is used."""
    intercept: Floats | None
    estimator: Any
    """A scikit-learn classifier in place of the ridge, or None."""
    estimator_reads_embedding: bool
    ensemble: DriftEnsemble | None
    ensemble_share: float
    sharpness: float | None
    known: Floats
    known_y: Ints

    def infer(self, features: Floats) -> tuple[Floats, Floats]:
        """Probabilities and novelty."""
        scaled = self.scaler(features)
        projected = self.projection(scaled)
        points = projected[:, : self.known.shape[1]]
        probabilities: Floats = np.zeros((len(features), self.class_count))
        if self.intercept is not None:
            probabilities = softmax(projected[:, points.shape[1] :] + self.intercept, axis=1)
        elif self.estimator is not None:
            inputs = points.astype(np.float32) if self.estimator_reads_embedding else scaled
            probabilities = self.estimator.predict_proba(inputs)
        if self.ensemble:
            own = self.ensemble.predict_proba(points)
            probabilities = probabilities + self.ensemble_share * (own - probabilities)
        if self.sharpness:
            probabilities = softmax(self.sharpness * np.log(probabilities + FLOOR), axis=1)
        named = probabilities.argmax(axis=1)
        return probabilities, embedding.novelty(points, named, self.known, self.known_y)
