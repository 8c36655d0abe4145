"""MsDL+Corr features: a reservoir's readouts at several time scales, and lagged correlations."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from edgegas.arrays import Floats
from edgegas.features import binding

PAPER_SKIPS = (1, 2, 4, 8, 16, 32)
PAPER_RADII = (0.30, 0.50, 0.70, 0.80, 0.90, 0.95)


@dataclass(frozen=True)
class Reservoir:
    w_in: Floats
    w0: Floats
    skips: tuple[int, ...]
    radii: tuple[float, ...]
    ridge: float

    def __post_init__(self) -> None:
        units = len(self.w0)
        if self.w0.shape != (units, units) or self.w_in.shape != (units, 3):
            raise ValueError("w0 must be square, and w_in must have three columns")
        if not self.skips or len(self.skips) != len(self.radii):
            raise ValueError("give one radius for each skip")
        if not all(1 <= skip < binding.MAX_LENGTH for skip in self.skips) or not self.ridge > 0:
            raise ValueError("the skips and the ridge must be positive")

    @classmethod
    def draw(
        cls,
        units: int = 50,
        skips: tuple[int, ...] = PAPER_SKIPS,
        radii: tuple[float, ...] = PAPER_RADII,
        ridge: float = 1.0,
        input_scale: float = 0.5,
        seed: int = 42,
    ) -> "Reservoir":
        """Random weights. The defaults are the paper's."""
        if not 1 <= units <= binding.MAX_UNITS:
            raise ValueError(f"a reservoir has 1 to {binding.MAX_UNITS} units, not {units}")
        random = np.random.RandomState(seed)
        w_in = random.uniform(-input_scale, input_scale, (units, 3))
        w = random.uniform(-1, 1, (units, units))
        return cls(w_in, w / np.abs(np.linalg.eigvals(w)).max(), skips, radii, ridge)

    @property
    def feature_count(self) -> int:
        """For each skip: a readout for each of three inputs, its error, and two correlations."""
        return len(self.skips) * (3 * len(self.w0) + 3)

    @property
    def shortest_window(self) -> int:
        return max(self.skips) + 3

    def features(self, windows: Floats, variant: str = binding.BEST_VARIANT) -> Floats:
        if windows.ndim != 2 or windows.shape[1] < self.shortest_window:
            raise ValueError(
                f"windows must have the shape (n, T) with T of at least {self.shortest_window}, "
                f"not {windows.shape}"
            )
        return binding.msdl_corr(
            windows, self.skips, self.radii, self.ridge, self.w_in, self.w0, variant
        )


@cache
def paper_reservoir() -> Reservoir:
    return Reservoir.draw()


def msdl_corr(windows: ArrayLike) -> Floats:
    """The paper's 918 features for each row of `windows`, which has at least 35 columns."""
    return paper_reservoir().features(np.atleast_2d(np.asarray(windows, np.float64)))
