"""MsDL+Corr as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from edgegas.arrays import Floats
from edgegas.features.msdl import PAPER_RADII, PAPER_SKIPS, Reservoir


class MsDLCorr(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Windows, one on each row, to MsDL+Corr features. The defaults are the paper's.

    Parameters
    ----------
    units : the reservoir's size.
    skips, radii : each time scale in samples, and the spectral radius that goes with it.
    ridge : the readout's penalty.
    input_scale : input weights are drawn from ± this.
    random_state : the seed for the reservoir's weights.
    """

    def __init__(
        self,
        units: int = 50,
        skips: Sequence[int] = PAPER_SKIPS,
        radii: Sequence[float] = PAPER_RADII,
        ridge: float = 1.0,
        input_scale: float = 0.5,
        random_state: int = 42,
    ) -> None:
        self.units = units
        self.skips = skips
        self.radii = radii
        self.ridge = ridge
        self.input_scale = input_scale
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        validate_data(self, X)
        self.reservoir_ = Reservoir.draw(
            self.units,
            tuple(self.skips),
            tuple(self.radii),
            self.ridge,
            self.input_scale,
            self.random_state,
        )
        self._n_features_out = self.reservoir_.feature_count  # for get_feature_names_out
        return self

    def transform(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        windows = validate_data(self, X, reset=False, dtype=np.float64)
        return self.reservoir_.features(windows)
