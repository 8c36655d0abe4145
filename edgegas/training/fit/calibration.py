"""Turning votes into probabilities that mean what they say."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from edgegas.arrays import Floats
from edgegas.training.fit.rows import Rows

FLOOR = 1e-3
"""Added to probabilities before their logarithm is taken."""
_SHARPEST_FUSION = 5
"""Votes that are probabilities already need little more."""


class Sharpening(NamedTuple):
    factor: float
    loss: float


@dataclass(frozen=True)
class Fusion:
    ensemble_share: float
    sharpness: float | None

    def __call__(self, classifier_vote: Floats, ensemble_vote: Floats) -> Floats:
        mixed = classifier_vote + self.ensemble_share * (ensemble_vote - classifier_vote)
        if self.sharpness is None:
            return mixed
        return np.asarray(softmax(self.sharpness * np.log(mixed + FLOOR), axis=1))


def sharpen(scores: Floats, rows: Rows, limit: float) -> Sharpening:
    """The factor that makes softmax(factor * scores) fit held-out rows best.

    Targets are softened as Platt's are, so that a few lucky exposures cannot buy certainty.
    """
    weights = rows.judging_weights()
    if not weights.any():
        return Sharpening(limit / 5, 0.0)
    class_count = scores.shape[1]
    doubt = 1 / (rows.is_scored.sum() + 2)
    targets = np.eye(class_count)[rows.y] * (1 - doubt) + doubt / class_count

    def loss(factor: float) -> float:
        losses = -(targets * log_softmax(factor * scores, axis=1)).sum(axis=1)
        return float(np.average(losses, weights=weights))

    bounds = (limit / 1000, limit)
    best = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 0.01})
    return Sharpening(float(best.x), float(best.fun))


def fuse(
    classifier_vote: Floats,
    ensemble_vote: Floats,
    shares: tuple[float, ...],
    rows: Rows,
    calibrates: bool,
) -> Fusion:
    """The ensemble's share and the sharpness that fit the held-out votes best."""
    fits = {}
    for share in shares:
        mixed = Fusion(share, None)(classifier_vote, ensemble_vote)
        fits[share] = sharpen(np.log(mixed + FLOOR), rows, _SHARPEST_FUSION)
    best = min(shares, key=lambda share: fits[share].loss)
    return Fusion(best, fits[best].factor if calibrates else None)
