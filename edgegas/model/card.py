"""Everything in a model file but its graph and its store. docs/model-format.md specifies it."""

from collections.abc import Set
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from edgegas.arrays import Floats
from edgegas.features.families import Family
from edgegas.features.msdl import Reservoir
from edgegas.features.views import ViewName
from edgegas.model.levels import LabelLevels
from edgegas.model.watch import Watch
from edgegas.samples.origin import Expected
from edgegas.samples.quantity import Quantity
from edgegas.signal.settings import SignalSettings

FORMAT_VERSION = 4
ALWAYS_A_CANDIDATE = 1 / 8
"""A label this probable is listed, however well the held-out sittings went. They are few."""

RecipeName = Literal["auto", "paper"]
Classifier = Literal["ridge", "rf", "lr", "ensemble"]


@dataclass(frozen=True)
class Choices:
    """How the person asked for the model to be made."""

    name: RecipeName = "auto"
    classifier: Classifier = "ridge"
    """`ensemble` is the ensemble alone."""
    dimensions: int = 2
    pre_aging: int = 0
    only_taught: bool = False
    """No other smell can reach the sensor, so a gas need not pass the test for strangers."""
    watch: bool = False
    """The clean label is usual air, which may wander."""
    order: tuple[str, ...] = ()
    """These labels are grades, in this order."""

    def arranged(self, labels: Set[str]) -> tuple[str, ...]:
        """As a model lists them: by the alphabet, and then any grades in their order."""
        grades = [label for label in self.order if label in labels]
        return (*sorted(labels - {*grades}), *grades)


@dataclass(frozen=True)
class Certainty:
    """A verdict that is less certain than this is ambiguous."""

    before_recovery: float
    """The least probability while the gas is still on."""
    after_recovery: float
    margin: float
    """The least lead over the runner-up."""


@dataclass(frozen=True)
class Calibration:
    """What is known of one gas's regression at one stage. The regression is in the graph."""

    lowest: float
    highest: float
    """Of the amounts that it was calibrated with."""
    spread: Annotated[float, Meta(ge=0, le=100)]
    """Half of the 90% interval, in the logarithm of the amount."""
    positions: tuple[float, float]
    """The least and the greatest that the calibration's responses had."""
    usual_misfit: Annotated[float, Meta(gt=0)]
    clean_air: tuple[tuple[float, float], ...]
    """For exposures, each channel's lowest and highest baseline."""
    drift: float
    """What the batches since its last amounts have shown. At 1, it no longer holds."""
    error: float
    """The median share by which held-out recordings were off."""
    strength_error: float | None
    """The same with a whole strength held out, where there are three or more."""
    strengths: tuple[float, ...]
    """The logarithms of its amounts, if they are few enough to leave gaps."""
    spread_between: float
    """What is added to the spread, for each unit of distance from the nearest of those."""


@dataclass(frozen=True)
class Stage:
    families: tuple[Family, ...]
    novelty_threshold: float
    """A window more novel than this is unfamiliar."""
    usual_novelty: float
    """The median novelty of known exposures."""
    shares: dict[str, float]
    """Each part's share of a verdict: the classifier and the ensemble's members."""
    family_weights: dict[str, float] = field(default_factory=dict)
    """For people to read; the graph has them built in."""
    calibrations: dict[str, Calibration] = field(default_factory=dict)
    """By gas."""
    density_view: ViewName | None = None
    """What the graph's densities read, if it has any."""

    def __post_init__(self) -> None:
        if not self.usual_novelty < self.novelty_threshold:
            raise ValueError("the novelty threshold must lie above the usual novelty")


@dataclass(frozen=True)
class Naming:
    """The shares of a batch that got the right name, and a wrong one. The rest got none."""

    right: float
    wrong: float

    def __str__(self) -> str:
        return f"{self.right:.0%} rightly and {self.wrong:.0%} wrongly"


@dataclass(frozen=True)
class Batch:
    name: str
    added: str
    """A UTC date and time."""
    counts: dict[str, int]
    fingerprints: tuple[str, ...]
    accuracy_before: float | None = None
    accuracy_after: float | None = None
    """These two count the most probable label, whether or not it was named."""
    named_before: Naming | None = None
    named_after: Naming | None = None
    drift: float = 0.0
    """How unlike it was to the model that it was added to, on the drift indicator's scale."""
    unused: tuple[str, ...] = ()
    """The fingerprints of its recordings that gave no window."""
    lessons: tuple[str, ...] = ()
    """For each fingerprint, what it was taught as, where that is known."""
    suspects: dict[str, str] = field(default_factory=dict)
    """By fingerprint, the other name that a recording got when it was held out."""
    retired: tuple[str, ...] = ()
    """The labels for which newer batches have taken its place."""
    recorded_utc_s: dict[str, float] = field(default_factory=dict)
    """For each label that it taught, the latest that its newest recording can have ended."""
    only_sittings: dict[str, str] = field(default_factory=dict)
    """For each label that has one sitting in it, the name of that sitting."""
    days: tuple[date, ...] = ()
    """On which those sittings were recorded."""

    @property
    def gain(self) -> str:
        """What is known of the model before and after it, in words."""
        parts = []
        if self.named_before and self.named_after:
            parts.append(f"named {self.named_before} before, and {self.named_after} after")
        if self.accuracy_before is not None and self.accuracy_after is not None:
            parts.append(
                f"the most probable gas was {self.accuracy_before:.0%} right before, "
                f"and {self.accuracy_after:.0%} after"
            )
        return "; ".join(parts)


def lesson(label: str, amount: Quantity | None) -> str:
    return f"{label}, {amount}" if amount else label


@dataclass(frozen=True)
class Card:
    labels: Annotated[tuple[str, ...], Meta(min_length=1)]
    clean_label: str | None
    recipe: Choices
    signal: SignalSettings
    expected: Expected
    reservoir: Reservoir
    stages: tuple[Stage, ...]
    certainty: Certainty
    least_candidate: float = ALWAYS_A_CANDIDATE
    """The probability from which a label is a candidate."""
    usual_anomaly_of_air: float = 0
    usual_anomaly_of_gas: float = 0
    """For a continuous model, what another sitting or specimen may show. That much is no drift."""
    label_levels: tuple[LabelLevels, ...] = ()
    """For a continuous model, in the order of `labels`."""
    watch: Watch | None = None
    """The limits of usual air, if the recipe asks for them."""
    newer_air: tuple[float, ...] | None = None
    """The levels of clean air that it was given after its last gas. It acts as a re-zero does."""
    exported_air_utc_s: float = 0
    """`latest_air_utc_s` for a model that `export` wrote, which has no batches."""
    steadies: bool = False
    """Evidence builds over windows, in continuous framing."""
    learned_recovery: bool = False
    """Most training windows reached into the recovery."""
    gives_no_names: bool = False
    """It was no better than chance on held-out recordings."""
    amount_units: dict[str, str] = field(default_factory=dict)
    """For each gas that has been given amounts."""
    renames: tuple[tuple[str, str], ...] = ()
    """What labels are called in its data sets, and what it calls them."""
    batches: tuple[Batch, ...] = ()
    retrained: str = ""
    """The UTC date and time at which it last learned all of its batches anew."""
    score: dict[str, float | int | str] = field(default_factory=dict)
    format_version: int = FORMAT_VERSION

    @property
    def lineage(self) -> str:
        """The same for a model and for all of its updates."""
        return " ".join(f"{first.name} {first.added}" for first in self.batches[:1])

    @property
    def made(self) -> str:
        """A UTC date and time. It is empty for a model that `export` wrote."""
        return max([self.retrained, *(newest.added for newest in self.batches[-1:])])

    @cached_property
    def grades(self) -> tuple[str, ...]:
        """Those of the recipe that it has learned. One alone has no order."""
        grades = tuple(label for label in self.recipe.order if label in self.labels)
        return grades if len(grades) > 1 else ()

    @property
    def only_watches(self) -> bool:
        return self.recipe.watch and self.labels == (self.clean_label,)

    @property
    def zero_label(self) -> str | None:
        """The label whose air gases are measured from. Usual air wanders too far to serve so."""
        return None if self.recipe.watch else self.clean_label

    @cached_property
    def knows_one_gas(self) -> bool:
        """Then training cannot show that it tells gases apart."""
        return len(set(self.labels) - {self.clean_label}) == 1

    @cached_property
    def only_days(self) -> frozenset[date]:
        """Those of a model of smells that stay in which no gas has had a second sitting."""
        if self.signal.has_onsets or not self.steadies:
            return frozenset()
        first: dict[str, str] = {}
        for batch in self.batches:
            for gas in batch.counts.keys() - {self.clean_label}:
                sitting = batch.only_sittings.get(gas)
                if sitting is None or first.setdefault(gas, sitting) != sitting:
                    return frozenset()
        return frozenset(day for batch in self.batches for day in batch.days)

    @property
    def clean_levels(self) -> Floats | None:
        """The middle of the clean air that its graph knows, if it knows any."""
        if self.label_levels and self.clean_label is not None:
            return self.label_levels[self.labels.index(self.clean_label)].middle
        ranges = [channel.clean_levels for channel in self.signal.channels if channel.clean_levels]
        return np.mean(ranges, axis=1) if ranges else None

    @property
    def latest_air(self) -> Floats | None:
        return self.clean_levels if self.newer_air is None else np.array(self.newer_air)

    @cached_property
    def latest_air_utc_s(self) -> float:
        """When the newest clean air that it was given was recorded, at the latest."""
        times_s = (batch.recorded_utc_s.get(self.clean_label or "", 0) for batch in self.batches)
        return max(times_s, default=self.exported_air_utc_s)

    @property
    def gas_levels(self) -> list[LabelLevels]:
        pairs = zip(self.labels, self.label_levels, strict=False)
        return [levels for label, levels in pairs if label != self.clean_label]

    @property
    def calibrations(self) -> dict[str, Calibration]:
        """By gas, that of the last stage which has one."""
        return {gas: each for stage in self.stages for gas, each in stage.calibrations.items()}

    def require_consistent(self) -> None:
        """Of a finished card. Each field's own type was checked as it was decoded."""
        signal = self.signal
        widths = {len(side) for own in self.label_levels for side in (own.lowest, own.highest)}
        widths |= {len(self.newer_air or signal.channels)}
        facts = {
            "stages": len(self.stages) == len(signal.stages),
            "windows": signal.stages[0] > 0 and list(signal.stages) == sorted(set(signal.stages)),
            "lead": signal.lead < signal.window,
            "labels": self.clean_label in (None, *self.labels),
            "levels": len(self.label_levels) in (0, len(self.labels)),
            "grades": not self.grades
            or (bool(self.label_levels) and self.labels == self.recipe.arranged({*self.labels})),
            "limits of usual air": not self.watch or bool(self.clean_label and self.label_levels),
            "amounts": all(set(s.calibrations) <= set(self.amount_units) for s in self.stages),
            "channels": widths | {len(self.expected.channels.gas)} == {len(signal.channels)},
        }
        if wrong := [part for part, holds in facts.items() if not holds]:
            raise ValueError(f"the card's {wrong[0]} do not fit the rest of it")
