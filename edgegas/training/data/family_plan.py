"""The feature families and the density that a framing offers, before anything is learned."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgegas.arrays import Floats
from edgegas.features.families import Kernel
from edgegas.features.views import ViewName
from edgegas.training.data.augment import Variation

Mix = Mapping[str, float]
"""The weight of each family, by name. One that is not named has none."""


@dataclass(frozen=True)
class FamilyPlan:
    view: ViewName
    kernel: Kernel
    reach: float = 1.0
    """For `fourier`: the distance, in standard deviations, at which windows stop being alike."""
    whitens: bool = False
    """For `fourier`: small differences between channels count as much as what they share."""
    movement: float = 1.0
    """For `fourier` of moments: the weight of how a channel moves, beside that of its level."""


@dataclass(frozen=True)
class DensityPlan:
    """The first shrinkage and floor stand, unless held-out groups prefer others."""

    view: ViewName
    shrinkages: tuple[float, ...]
    """How far each label's covariance is drawn to the average of all."""
    floors: tuple[Floats, ...]
    """Covariances that are added: what another day may bring that training did not show."""
    accepted: float
    """The share of held-out known windows that lie within the limit of the distance."""
    least_distance: float
    """In standard deviations. A lower limit would refuse known windows for no gain."""
    variations: tuple[Variation, ...] = ()
    weighs_odds: bool = False
    """A window must also be likelier under its label than under something else."""
    covers: tuple[ViewName, ...] = ()
    """A classifier that reads only these needs no other test for strangers."""


@dataclass(frozen=True)
class SearchSpace:
    families: Mapping[str, FamilyPlan]
    mixes: tuple[Mix, ...]
    """The first is the default, and the others are tried against it."""
    penalties: tuple[float, ...]
    """Of the ridge, likewise."""
    trial_penalty: float | None = None
    """The mixes are tried with this, where the default is too smooth to show what they can do."""
    tunes_ensemble: bool = True
    """Otherwise the ensemble, which follows its training windows closely, keeps a small share."""
