"""Everything that training does differently for the two framings, behind one interface."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from edgegas.arrays import Floats
from edgegas.datasets.labelled import Labelled
from edgegas.model.card import Card
from edgegas.model.store import Example
from edgegas.samples.origin import Expected
from edgegas.signal.settings import FramingName, SignalSettings
from edgegas.signal.window import Window
from edgegas.training.data.augment import Variation
from edgegas.training.data.continuous import Continuous
from edgegas.training.data.exposures import Exposures
from edgegas.training.data.family_plan import DensityPlan, SearchSpace


class Framing(Protocol):
    unit: str
    """What a score counts."""
    needs_times: bool
    shortest_window: int
    counts_sittings: bool
    """Its features carry the day of recording, so its score must hold out whole sittings."""
    splits_a_record_in_time: bool
    """Whether a label's only record can be scored, by holding out its end."""
    stored_windows: int
    """How many examples a model keeps for its updates."""
    variations: tuple[Variation, ...]
    no_window: str
    """Why a recording gave no example."""

    def no_examples_message(self, label: str) -> str: ...

    def select(self, items: Sequence[Labelled], clean_label: str | None) -> list[Labelled]:
        """The recordings, or the parts of them, that are learned from."""

    def survey(self, curves: Sequence[Floats], expected: Expected) -> SignalSettings:
        """Settings for evenly spaced frames, with one stage that is as long as could be useful."""

    def learnable(self, windows: Sequence[Window]) -> list[Window]:
        """Those of a recording's windows that show its label."""

    def between(
        self,
        windows: Sequence[Window],
        signal: SignalSettings,
        count: int,
        random: np.random.Generator,
    ) -> Iterator[Window]:
        """More windows, `count` for each of these, where a live one could start anywhere."""

    def stages(
        self, examples: Sequence[Example], signal: SignalSettings, is_given: bool
    ) -> tuple[int, ...]:
        """The window lengths to fit. The last is the surveyed one, if the person gave it."""

    def stage_choices(self, count: int) -> list[slice]:
        """The runs of those stages that a model may keep. The last is the default."""

    def search_space(
        self, examples: Sequence[Example], signal: SignalSettings, length: int
    ) -> SearchSpace:
        """The feature families, and the settings to try, for windows of this length."""

    def density(
        self, examples: Sequence[Example], signal: SignalSettings, length: int
    ) -> DensityPlan | None:
        """What a window must be likely in, to be named."""

    def with_guards(self, card: Card, examples: Sequence[Example]) -> Card:
        """Adds what the monitor needs to know of the examples, beyond their features."""

    def lead_in(self, signal: SignalSettings) -> int:
        """How many samples at the start of a recording are known to be clean air."""


FRAMINGS: dict[FramingName, Framing] = {"exposure": Exposures(), "continuous": Continuous()}
