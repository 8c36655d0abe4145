"""From the sizes of one gas's responses to the logarithm of its amount."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse import kron
from scipy.special import softmax

from edgegas.arrays import Floats

_CURVATURE = 0.3
"""The weight of each size's square beside the size. It lets the fit bend, and no more."""
_SPREAD_FLOOR = 0.1
"""Of the median spread. It keeps a size that hardly varies from becoming noise."""
_PENALTIES = np.geomspace(1e-4, 10, 11)
_TRUST = 0.5
"""Of the evidence for each ridge. With a dozen recordings, the best of many is partly luck."""


@dataclass(frozen=True)
class Regression:
    mean: Floats
    scale: Floats
    weights: Floats
    """For the standardised sizes, and in a second row for their squares."""
    intercept: float
    direction: Floats
    """The way that sizes move as the amount grows. A *position* is the distance along it."""
    curve: Floats
    """The sizes that go with a position: a constant, a slope and a bend for each."""

    def __call__(self, sizes: Floats) -> Floats:
        """For each window: the logarithm of the amount, the position, and the misfit."""
        z = (sizes - self.mean) * self.scale
        log_amounts = z @ self.weights[0] + z**2 @ self.weights[1] + self.intercept
        positions = z @ self.direction
        expected = np.vander(positions, 3, increasing=True) @ self.curve
        misfits = np.sqrt(np.mean((z - expected) ** 2, axis=1))
        return np.column_stack([log_amounts, positions, misfits])


def fit_regression(sizes: Floats, log_amounts: Floats, channel_count: int) -> Regression:
    """Each row is one recording, and they have at least two amounts."""
    mean, spread = sizes.mean(axis=0), sizes.std(axis=0)
    scale = 1 / (spread + _SPREAD_FLOOR * np.median(spread) + 1e-9)
    z, y = (sizes - mean) * scale, log_amounts - log_amounts.mean()

    can_bend = len(np.unique(y)) > 2 and len(y) > 4  # two strengths say nothing of a curve
    curvature = _CURVATURE * can_bend
    terms = np.hstack([z, curvature * z**2])
    weights = _averaged_ridges(terms - terms.mean(axis=0), y, channel_count)
    intercept = float(log_amounts.mean() - terms.mean(axis=0) @ weights)

    slopes = y @ z / (y @ y)
    direction = slopes / max(slopes @ slopes, 1e-12)
    powers = np.vander(z @ direction, 3, increasing=True) * [1, 1, can_bend]
    curve = np.linalg.lstsq(powers, z)[0]
    weights = weights.reshape(2, -1) * [[1], [curvature]]
    return Regression(mean, scale, weights, intercept, direction, curve)


def _averaged_ridges(terms: Floats, y: Floats, channel_count: int) -> Floats:
    """Many ridges' weights, averaged by how well each ridge predicts a row that it leaves out."""
    weights, evidence = [], []
    for summary, prior in _summaries(terms.shape[1] // 2 // channel_count, channel_count):
        own_weights, errors = _ridges(terms @ summary, y)
        weights.append(own_weights @ summary.T)
        evidence.append(np.log(prior) - _TRUST * len(y) * np.log(errors + 1e-12))
    shares = softmax(np.hstack(evidence))
    return np.asarray(shares @ np.vstack(weights))


@cache
def _summaries(time_count: int, channel_count: int) -> list[tuple[Any, float]]:
    """Matrices that reduce the terms to what one ridge reads, and how likely each is beforehand.

    A few recordings are often best explained by one sensor of an array, or by the mean over time.
    """
    channels = np.eye(channel_count)
    chosen = [
        (channels, 1.0),
        *((channels[:, [c]], 1 / channel_count) for c in range(channel_count)),
    ]
    return [
        (kron(np.kron(np.eye(2), times), columns, format="csr"), prior)
        for times in (np.eye(time_count), np.full((time_count, 1), 1 / time_count))
        for columns, prior in chosen
    ]


def _ridges(terms: Floats, y: Floats) -> tuple[Floats, Floats]:
    """For each penalty, the weights and the mean error with each row left out in turn."""
    root = np.sqrt(terms.shape[1])
    left, values, right = np.linalg.svd(terms / root, full_matrices=False)
    gains = values / (values**2 + _PENALTIES[:, None])
    along = left.T @ y
    fitted = (gains * values * along) @ left.T
    leverage = (gains * values) @ (left**2).T + 1 / len(y)
    errors = np.abs((y - fitted) / np.maximum(1 - leverage, 1e-9)).mean(axis=1)
    return (gains * along) @ right / root, errors
