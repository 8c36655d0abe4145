"""Turning scores into probabilities that mean what they say."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from edgegas.arrays import Floats
from edgegas.training.fit.rows import Rows

FLOOR = 1e-3
"""Added to probabilities before their logarithm is taken."""


def sharpen(scores: Floats, rows: Rows, limit: float) -> tuple[float, float]:
    """The factor that makes softmax(factor * scores) fit held-out rows best, and the loss there.

    Targets are softened as Platt's are, so that a few lucky exposures cannot buy certainty.
    """
    weights = rows.judging_weights()
    if not weights.any():
        return limit / 5, 0.0
    k, doubt = scores.shape[1], 1 / (np.sum(rows.held_out & ~rows.is_copy) + 2)
    targets = np.eye(k)[rows.y] * (1 - doubt) + doubt / k

    def loss(factor: float) -> float:
        losses = -(targets * log_softmax(factor * scores, axis=1)).sum(axis=1)
        return float(np.average(losses, weights=weights))

    best = minimize_scalar(
        loss, bounds=(limit / 1000, limit), method="bounded", options={"xatol": 0.01}
    )
    return float(best.x), float(best.fun)
