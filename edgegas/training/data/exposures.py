"""Training in exposure framing. `framing.Framing` describes each member."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError
from edgegas.features.views import PATTERN_BINS
from edgegas.model.card import Card
from edgegas.model.store import Example
from edgegas.samples.origin import Expected
from edgegas.signal.exposure import mostly_recover
from edgegas.signal.settings import SignalSettings
from edgegas.signal.ticks import FEWEST_TO_SETTLE
from edgegas.signal.window import Window
from edgegas.training.data.augment import VARIATIONS
from edgegas.training.data.family_plan import DensityPlan, FamilyPlan, SearchSpace
from edgegas.training.data.responses import FEWEST_SAMPLES, survey_responses
from edgegas.training.data.survey import SHORTEST_WINDOW, survey_channels

_WINDOW_OVER_DURATION = 1.6
"""Past the plateau, the start of the recovery tells gases apart too."""
_SETTLE_S = 5
_BLIP = 1 / 3
"""Of a recording's highest response. A lower one is not learned as its gas."""
_STAGES = (1 / 6, 1 / 2, 3 / 4, 1)
_LEAST_RESPONSE = 10
"""The fewest samples after the onset in any stage."""
_FEWEST_SAMPLES = 20

_FAMILIES = {
    "MsDL+Corr": FamilyPlan("overall", "msdl"),
    "response": FamilyPlan("response", "convolutions"),
    "shape": FamilyPlan("shape", "convolutions"),
}
_MIXES = tuple(
    dict(zip(_FAMILIES, weights, strict=True))
    for weights in ((0.1, 1, 1), (0.1, 0.2, 1), (0.1, 1, 0.2), (1, 0.3, 0.3))
)
_PENALTIES = (0.03, 0.005, 0.2)
_ONE_SENSOR = SearchSpace(_FAMILIES, _MIXES, _PENALTIES)
_PATTERN = {"pattern": FamilyPlan("pattern", "linear")}
_ONE_GAS = SearchSpace(_PATTERN, ({"pattern": 1},), _PENALTIES[:1])
"""With no other gas to show which features matter, thousands of them hide a stranger in noise."""
_ARRAY = SearchSpace(
    {**_FAMILIES, **_PATTERN},
    (*({**mix, "pattern": 0.3} for mix in _MIXES), {**_MIXES[0], "pattern": 5}),
    _PENALTIES,
)
_PATTERN_FLOOR = 0.03
"""Of a pattern's length. A few dozen exposures say little of most of its directions."""
_LEAST_DISTANCE = 0.7
"""In standard deviations, which that floor makes large. Real exposures lie at about half."""
_ACCEPTED = 0.99
"""Nearly all, since the nearest neighbour has refused some already."""
_ACCEPTED_OF_ONE_CURVE = 0.9
"""With one gas on one sensor, nothing else stands between a stranger and the name."""


class Exposures:
    unit = "exposures"
    needs_times = True
    splits_a_record_in_time = False
    stored_windows = 200
    shortest_window = SHORTEST_WINDOW
    counts_sittings = False
    variations = VARIATIONS
    no_window = "no clean onset was found"

    def no_examples_message(self, label: str) -> str:
        return (
            f"No recording of {label} shows a response after a lead-in of clean air; if it is "
            "clean air, name it with --clean-label, and otherwise try --framing continuous."
        )

    def select(self, items: Sequence[Labelled], clean_label: str | None) -> list[Labelled]:
        """Clean air is only a lead-in."""
        return [item for item in items if item.label != clean_label]

    def survey(self, curves: Sequence[Floats], expected: Expected) -> SignalSettings:
        per_s = expected.rate_hz or 1.0
        channels, usable = survey_channels(curves, expected)
        usable = [curve for curve in usable if len(curve) >= FEWEST_SAMPLES]
        if not usable:
            raise EdgegasError(
                "No recording has even ten usable samples; try --framing continuous."
            )
        channels, shapes = survey_responses(usable, channels, per_s)
        short_lead_in_s = float(np.quantile(shapes.lead_in, 0.1)) / per_s
        settle_s = max(min(short_lead_in_s / 2, _SETTLE_S), FEWEST_TO_SETTLE / per_s)
        window = max(int(_WINDOW_OVER_DURATION * np.median(shapes.duration)), SHORTEST_WINDOW)
        lead = max(2, round(min(settle_s * per_s, window / 10)))
        return SignalSettings(
            "exposure",
            expected.rate_hz,
            (window,),
            channels,
            lead,
            settle_s,
            expected.longest_pause_s,
        )

    def learnable(self, windows: Sequence[Window]) -> list[Window]:
        heights = [window.response.max(initial=0) for window in windows]
        least = _BLIP * max(heights, default=0)
        return [
            window
            for window, height in zip(windows, heights, strict=True)
            if window.trusted and height >= least
        ]

    def between(
        self,
        windows: Sequence[Window],
        signal: SignalSettings,
        count: int,
        random: np.random.Generator,
    ) -> Iterator[Window]:
        """None, since a window always starts at an onset."""
        return iter(())

    def stages(
        self, examples: Sequence[Example], signal: SignalSettings, is_given: bool
    ) -> tuple[int, ...]:
        window = signal.window if is_given else _covered_length(examples)
        lengths = {max(int(window * share), signal.lead + _LEAST_RESPONSE) for share in _STAGES}
        return tuple(sorted({min(length, window) for length in lengths}))

    def search_space(
        self, examples: Sequence[Example], signal: SignalSettings, length: int
    ) -> SearchSpace:
        if len({example.label for example in examples}) == 1:
            return _ONE_GAS
        return _ONE_SENSOR if len(signal.channels) == 1 else _ARRAY

    def density(
        self, examples: Sequence[Example], signal: SignalSettings, length: int
    ) -> DensityPlan | None:
        """One sensor's curve tells several gases' strangers no better than the neighbours do."""
        width = len(signal.channels)
        if width == 1 and len({example.label for example in examples}) > 1:
            return None
        floor = _PATTERN_FLOOR**2 * np.eye(PATTERN_BINS * width)
        accepted = _ACCEPTED if width > 1 else _ACCEPTED_OF_ONE_CURVE
        return DensityPlan("pattern", (1,), (floor,), accepted, _LEAST_DISTANCE, VARIATIONS)

    def stage_choices(self, count: int) -> list[slice]:
        """At least two are kept, which leaves room for an early answer."""
        return [slice(0, end) for end in range(2, count + 1)]

    def with_guards(self, card: Card, examples: Sequence[Example]) -> Card:
        windows = [example.response[: card.signal.window] for example in examples]
        return replace(card, learned_recovery=mostly_recover(windows, card.signal.rules))

    def lead_in(self, signal: SignalSettings) -> int:
        return max(FEWEST_TO_SETTLE, round(signal.settle_s * signal.samples_per_s))


def _covered_length(examples: Sequence[Example]) -> int:
    """The longest window that nearly every exposure, and most of each label's, lasts for."""
    lengths = np.array([len(example.response) for example in examples])
    labels = np.array([example.label for example in examples])
    unbroken = lengths[lengths >= np.median(lengths) / 2]
    label_medians = [np.median(lengths[labels == label]) for label in set(labels)]
    limit = min(np.quantile(unbroken, 0.1), *label_medians)
    # A window that is a little shorter may keep a few more examples.
    length = int(min(lengths[lengths >= 0.9 * limit].min(), limit))
    if length < _FEWEST_SAMPLES:
        raise EdgegasError(
            f"The recordings end about {length} samples after their onsets, which is too soon to "
            "tell gases apart; record for longer, or name a clean-air label with --clean-label."
        )
    return length
