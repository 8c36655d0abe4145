"""The recipes, as data. Fitting reads these fields, and never asks which recipe it has."""

from dataclasses import dataclass

import numpy as np

from edgegas.model.card import Certainty, RecipeName
from edgegas.training.data.family_plan import FamilyPlan, SearchSpace
from edgegas.training.data.survey import SHORTEST_WINDOW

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
    search_space: SearchSpace | None
    """Its feature families, if not the framing's."""
    shortest_window: int
    feature_type: type[np.floating]
    spread_floor: float
    """Of a family's median spread. It keeps a feature that hardly varies from becoming noise."""
    clip: float
    """In standard deviations."""
    forest_reads_embedding: bool
    """Otherwise `rf` and `lr` read the scaled features."""
    first_ensemble_shares: tuple[float, ...]
    """Before any update."""
    calibrates: bool
    steadies: bool
    """In continuous framing, evidence builds over windows."""
    certainty: Certainty
    least_accepted: float
    """The share of held-out known windows that the novelty threshold must accept."""


RECIPES: dict[RecipeName, Recipe] = {
    "auto": Recipe(
        has_stages=True,
        augments=True,
        learns_from_validation=True,
        search_space=None,
        shortest_window=1,
        feature_type=np.float16,
        spread_floor=0.05,
        clip=5,
        forest_reads_embedding=True,
        first_ensemble_shares=ENSEMBLE_SHARES,
        calibrates=True,
        steadies=True,
        certainty=Certainty(before_recovery=0.6, after_recovery=0.4, margin=0.1),
        least_accepted=0.85,
    ),
    "paper": Recipe(
        has_stages=False,
        augments=False,
        learns_from_validation=False,
        search_space=SearchSpace(
            {"MsDL+Corr": FamilyPlan("reading", "msdl")}, ({"MsDL+Corr": 1},), (0.03,)
        ),
        shortest_window=SHORTEST_WINDOW,
        feature_type=np.float64,
        spread_floor=0,
        clip=10,
        forest_reads_embedding=False,
        first_ensemble_shares=(0.0,),
        calibrates=False,
        steadies=False,
        # A forest's votes are not calibrated, so only a near tie says anything.
        certainty=Certainty(before_recovery=0, after_recovery=0, margin=0.02),
        least_accepted=1,
    ),
}
