"""A small space in which exposures of one gas lie close together, and novelty is a distance."""

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist

from edgegas.arrays import Floats, Ints
from edgegas.training.fit.rows import Rows

_DIMENSIONS = 64
_SHRINKAGE = 0.002
_KNOWN_ACCEPTED = (0.85, 0.95)
"""The least and the greatest share of held-out known windows that the threshold accepts."""
_TIMES_USUAL = 1.8
"""Between those it is this many medians, so that a few odd recordings cannot open the door."""


def embedding_dual(gram: Floats, y: Ints) -> Floats:
    """A window's coordinates are its Gram row times this.

    They are the leading principal components, whitened by the scatter within labels: a direction
    in which one gas varies anyway then counts for little.
    """
    count = min(_DIMENSIONS, len(y))
    variances, axes = eigh(gram, subset_by_index=(len(y) - count, len(y) - 1))
    kept = variances > 1e-6 * max(variances[-1], 1e-6)
    if not kept.any():
        return np.zeros((len(y), 1))
    dual = axes[:, kept] / np.sqrt(variances[kept])
    scatter = gram @ dual
    for label in np.unique(y):
        scatter[y == label] -= scatter[y == label].mean(axis=0)
    covariance = scatter.T @ scatter / len(y) + _SHRINKAGE * np.eye(dual.shape[1])
    return np.asarray(dual @ np.linalg.cholesky(np.linalg.inv(covariance)))


def novelty(points: Floats, named: Ints, known: Floats, known_y: Ints) -> Floats:
    """The distance to the nearest training window of the gas that would be named."""
    return np.asarray(np.where(known_y == named[:, None], cdist(points, known), np.inf).min(axis=1))


def novelty_limits(
    held_out: Floats, rows: Rows, points: Floats, lenient: bool
) -> tuple[float, float]:
    """The threshold for an unfamiliar window, and the usual novelty of a known one."""
    real = rows.held_out & ~rows.is_copy & np.isfinite(held_out)
    if real.sum() < 2:
        apart = np.where(rows.y == rows.y[:, None], np.inf, cdist(points, points)).min(axis=1)
        return float(np.median(apart)) / 2 + 1e-6, 0.0
    threshold, usual = _upper(held_out[real], lenient), np.median(held_out[real])
    if (newest := real & rows.is_newest).sum() >= 2:
        reach = np.inf if newest.sum() >= 20 else 1.3 * threshold  # a few windows say little
        threshold = max(threshold, min(_upper(held_out[newest], lenient), reach))
        usual = np.median(held_out[newest])
    return max(threshold, 1.2 * float(usual)) + 1e-6, float(usual)


def _upper(values: Floats, lenient: bool) -> float:
    least, most = _KNOWN_ACCEPTED
    most *= (len(values) + 1) / len(values)  # a new value can exceed all of a small sample
    ceiling = np.quantile(values, min(most, 1)) * max(most, 1)
    floor = ceiling if lenient else np.quantile(values, least)
    return float(np.clip(_TIMES_USUAL * np.median(values), floor, ceiling))
