"""Everything in a model file but its graph and its store. docs/model-format.md specifies it."""

from dataclasses import dataclass, field

from edgegas.features.families import Family
from edgegas.features.msdl import Reservoir
from edgegas.samples.origin import Expected
from edgegas.signal.settings import SignalSettings

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Recipe:
    name: str = "auto"
    classifier: str = "ridge"
    """`ridge`, `rf`, `lr`, or `ensemble` for the ensemble alone."""
    dimensions: int = 2
    pre_aging: int = 0


@dataclass(frozen=True)
class Stage:
    families: tuple[Family, ...]
    novelty_threshold: float
    """A window more novel than this is unfamiliar."""
    usual_novelty: float
    """The median novelty of known exposures."""
    shares: dict[str, float]
    """Each part's share of a verdict: the classifier and the ensemble's members."""


@dataclass(frozen=True)
class Batch:
    name: str
    added: str
    """A UTC date and time."""
    counts: dict[str, int]
    fingerprints: tuple[str, ...]
    accuracy_before: float | None = None
    accuracy_after: float | None = None


@dataclass(frozen=True)
class Card:
    labels: tuple[str, ...]
    clean_label: str | None
    recipe: Recipe
    signal: SignalSettings
    expected: Expected
    reservoir: Reservoir
    stages: tuple[Stage, ...]
    least_probability: tuple[float, float]
    """While the gas is still on, and once the recovery has been seen."""
    least_margin: float
    """Over the runner-up. A verdict below this, or below the least probability, is ambiguous."""
    level_range: tuple[float, float] | None
    """For continuous framing with no clean label: windows outside these levels are unfamiliar."""
    least_spread: float = 0.0
    """Likewise, so are windows whose levels have a smaller standard deviation than this."""
    batches: tuple[Batch, ...] = ()
    score: dict[str, float | str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION
