"""Turning votes into probabilities that mean what they say."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

from edgegas.arrays import Floats
from edgegas.training.fit.rows import Rows

FLOOR = 1e-3
"""Added to probabilities before their logarithm is taken."""
_SHARPEST_FUSION = 5
"""Votes that are probabilities already need little more."""
_BIAS_PENALTY = 1e-3
"""On the biases' squares. It keeps them small where held-out rows say little."""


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
    """The factor that makes softmax(factor * scores) fit held-out rows best."""
    if not rows.is_held_out.any():
        return Sharpening(limit / 5, 0.0)
    loss, bounds = _held_out_loss(rows), (limit / 1000, limit)
    best = minimize_scalar(
        lambda factor: loss(factor * scores),
        bounds=bounds,
        method="bounded",
        options={"xatol": 0.01},
    )
    return Sharpening(float(best.x), float(best.fun))


def sharpen_with_biases(scores: Floats, rows: Rows, limit: float) -> tuple[float, Floats]:
    """For grades. A regression shrinks towards the middle grade, which a bias for each undoes."""
    start = np.append(sharpen(scores, rows, limit).factor, np.zeros(rows.class_count))
    if not rows.is_held_out.any():
        return start[0], start[1:]
    loss = _held_out_loss(rows)

    def penalised(tried: Floats) -> float:
        factor, biases = tried[0], tried[1:]
        return loss(factor * scores + biases) + _BIAS_PENALTY * float(biases @ biases)

    bounds = [(limit / 1000, limit), *[(-limit, limit)] * rows.class_count]
    best = minimize(penalised, start, method="L-BFGS-B", bounds=bounds).x
    return float(best[0]), best[1:]


def _held_out_loss(rows: Rows) -> Callable[[Floats], float]:
    """Targets are softened as Platt's are, so that a few lucky exposures cannot buy certainty."""
    weights, doubt = rows.judging_weights(), 1 / (rows.is_scored.sum() + 2)
    targets = np.eye(rows.class_count)[rows.y] * (1 - doubt) + doubt / rows.class_count

    def loss(scores: Floats) -> float:
        losses = -(targets * log_softmax(scores, axis=1)).sum(axis=1)
        return float(np.average(losses, weights=weights))

    return loss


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
