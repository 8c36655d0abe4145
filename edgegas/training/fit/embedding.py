"""A small space in which exposures of one gas lie close together, and novelty is a distance."""

import numpy as np
from scipy.linalg import eigh

from edgegas.arrays import Floats, Ints

_DIMENSIONS = 64
"""More adds little accuracy, and the projection is most of a model's size."""
_SHRINKAGE = 0.002
"""Added to the scatter, so that a direction in which training hardly varied is not blown up."""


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
