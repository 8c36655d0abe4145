"""Which feature families a framing offers, before anything about them is learned."""

from collections.abc import Mapping
from dataclasses import dataclass

from edgegas.features.families import Kernel
from edgegas.features.views import ViewName

Mix = Mapping[str, float]
"""The weight of each family, by name. One that is not named has none."""


@dataclass(frozen=True)
class FamilyPlan:
    view: ViewName
    kernel: Kernel
    reach: float = 1.0
    """For waves: how many standard deviations apart two windows are, when they stop being alike."""
    whitens: bool = False
    """For waves: small differences between channels count as much as what they share."""


@dataclass(frozen=True)
class Offer:
    families: Mapping[str, FamilyPlan]
    mixes: tuple[Mix, ...]
    """The first is the default, and the others are tried against it."""
    penalties: tuple[float, ...]
    """Of the ridge, likewise."""
    trial_penalty: float | None = None
    """The mixes are tried with this, where the default is too smooth to show what they can do."""
    tunes_ensemble: bool = True
    """Otherwise the ensemble, which follows its training windows closely, keeps a small share."""
