"""The recipes, as data. Fitting reads these fields, and never asks which recipe it has."""

from dataclasses import dataclass

import numpy as np

from edgegas.features.views import ViewName
from edgegas.model.card import Certainty, RecipeName
from edgegas.training.fit.ridge import Ridge

ENSEMBLE_SHARES = (0.1, 0.3, 0.5, 0.7)
"""The ensemble's share of a verdict is chosen from these."""


@dataclass(frozen=True)
class Recipe:
    has_stages: bool
    """It also learns from shorter windows, for early answers or a shorter final one."""
    augments: bool
    """It also learns from varied copies, or from overlapping windows."""
    learns_from_validation: bool
    """Its final fit includes the validation block of a label's only record."""
    reservoir_view: ViewName | None
    """What MsDL+Corr reads, if not the framing's usual view."""
    convolution_features: int
    """For each of two views."""
    feature_type: type[np.floating]
    spread_floor: float
    """Of a family's median spread. It keeps a feature that hardly varies from becoming noise."""
    clip: float
    """In standard deviations."""
    ridge: Ridge
    tunes_ridge: bool
    forest_reads_embedding: bool
    """Otherwise `rf` and `lr` read the scaled features."""
    first_ensemble_shares: tuple[float, ...]
    """Before any update."""
    calibrates: bool
    certainty: Certainty
    least_accepted: float
    """The share of held-out known windows that the novelty threshold must accept."""


RECIPES: dict[RecipeName, Recipe] = {
    "auto": Recipe(
        has_stages=True,
        augments=True,
        learns_from_validation=True,
        reservoir_view=None,
        convolution_features=5040,
        feature_type=np.float32,  # half the memory
        spread_floor=0.05,
        clip=5,
        ridge=Ridge(mix=(0.1, 1, 1)),
        tunes_ridge=True,
        forest_reads_embedding=True,
        first_ensemble_shares=ENSEMBLE_SHARES,
        calibrates=True,
        certainty=Certainty(before_recovery=0.6, after_recovery=0.4, margin=0.1),
        least_accepted=0.85,
    ),
    "paper": Recipe(
        has_stages=False,
        augments=False,
        learns_from_validation=False,
        reservoir_view="reading",
        convolution_features=0,
        feature_type=np.float64,
        spread_floor=0,
        clip=10,
        ridge=Ridge(mix=(1,)),
        tunes_ridge=False,
        forest_reads_embedding=False,
        first_ensemble_shares=(0.0,),
        calibrates=False,
        # A forest's votes are not calibrated, so only a near tie says anything.
        certainty=Certainty(before_recovery=0, after_recovery=0, margin=0.02),
        least_accepted=1,
    ),
}
