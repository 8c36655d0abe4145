"""Feature families: a view of the window, and the kernel that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.convolution import Convolutions
from edgegas.features.msdl import Reservoir
from edgegas.features.views import VIEWS, ViewName, Windows

Kernel = Literal["msdl", "convolutions", "linear", "fourier"]


@dataclass(frozen=True)
class Family:
    view: ViewName
    kernel: Kernel
    convolutions: tuple[Convolutions, ...] = ()
    """One for each of the view's series."""
    matrix: Floats | None = None
    """For `linear` and `fourier`. Its last row is added to the product with the rest."""


def features(windows: Windows, families: Sequence[Family], reservoir: Reservoir) -> list[Floats]:
    """For each family, a row of features for each window."""
    return [_features(VIEWS[family.view](windows), family, reservoir) for family in families]


def _features(seen: Floats, family: Family, reservoir: Reservoir) -> Floats:
    if family.kernel == "msdl":
        series = _stretched(seen.reshape(-1, seen.shape[2]), reservoir.shortest_window)
        return reservoir.features(series).reshape(len(seen), -1)
    if family.kernel == "convolutions":
        return np.hstack([each.features(seen[:, n]) for n, each in enumerate(family.convolutions)])
    mixed = seen if family.matrix is None else seen @ family.matrix[:-1] + family.matrix[-1]
    # Cosines of random mixtures let a linear classifier act as one with an RBF kernel.
    # Single precision is eight times as fast, and the graph rounds each to eight bits.
    return np.cos(mixed, dtype=np.float32) if family.kernel == "fourier" else mixed


def _stretched(series: Floats, length: int) -> Floats:
    """An early stage of a slow sensor may be shorter than the reservoir's longest skip."""
    actual = series.shape[1]
    if actual >= length:
        return series
    positions = np.linspace(0, actual - 1, length)
    return np.array([np.interp(positions, np.arange(actual), each) for each in series])
