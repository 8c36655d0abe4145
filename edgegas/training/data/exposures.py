"""Training in exposure framing. `framing.Framing` describes each member."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.views import ViewName
from edgegas.model.card import Card
from edgegas.model.store import Example
from edgegas.signal.exposure import mostly_recover
from edgegas.signal.framing import Window
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.augment import VARIATIONS
from edgegas.training.data.dataset import Labelled
from edgegas.training.data.responses import survey_responses
from edgegas.training.data.survey import SHORTEST_WINDOW, survey_channel

_WINDOW_OVER_DURATION = 1.6
"""Past the plateau, the start of the recovery tells gases apart too."""
_SETTLE_S = 5
_FEWEST_TO_SETTLE = 4
_BLIP = 1 / 3
"""Of a recording's highest response. A lower one is not learned as its gas."""


class Exposures:
    unit = "exposures"
    needs_times = True
    splits_a_record_in_time = False
    stored_windows = 200
    sized_view: ViewName = "response"
    shape_view: ViewName = "shape"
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

    def survey(self, curves: Sequence[Floats], rate_hz: float | None) -> SignalSettings:
        per_s = rate_hz or 1.0
        channel, usable = survey_channel([curve[:, 0] for curve in curves], per_s)
        channel, shapes = survey_responses(usable, channel, per_s)
        short_lead_in_s = float(np.quantile(shapes.lead_in, 0.1)) / per_s
        settle_s = max(min(short_lead_in_s / 2, _SETTLE_S), _FEWEST_TO_SETTLE / per_s)
        window = max(int(_WINDOW_OVER_DURATION * np.median(shapes.duration)), SHORTEST_WINDOW)
        lead = max(2, round(min(settle_s * per_s, window / 10)))
        return SignalSettings("exposure", rate_hz, (window,), (channel,), lead, settle_s)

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

    def stage_shares(self, window_was_given: bool) -> tuple[float, ...]:
        return (1 / 6, 1 / 2, 3 / 4, 1)

    def stage_choices(self, count: int) -> list[slice]:
        """At least two are kept, which leaves room for an early answer."""
        return [slice(0, end) for end in range(2, count + 1)]

    def with_guards(self, card: Card, examples: Sequence[Example]) -> Card:
        windows = [example.response[: card.signal.window] for example in examples]
        return replace(card, learned_recovery=mostly_recover(windows))

    def lead_in(self, signal: SignalSettings) -> int:
        return max(_FEWEST_TO_SETTLE, round(signal.settle_s * signal.samples_per_s))
