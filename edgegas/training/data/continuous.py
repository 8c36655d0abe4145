"""Training in continuous framing. `framing.Framing` describes each member."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.views import ViewName
from edgegas.model.card import Card, KnownLevels
from edgegas.model.levels import label_levels
from edgegas.model.store import Example
from edgegas.signal.continuous import window_of
from edgegas.signal.framing import Window
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.augment import Variation
from edgegas.training.data.dataset import Labelled
from edgegas.training.data.survey import SHORTEST_WINDOW, survey_channel

_PAPERS_WINDOW = 1500
_WINDOWS_IN_A_RECORD = 6
"""The fewest, so that some can be held out."""
_LEVEL_MARGIN = 0.1
_RANGE_MARGIN = 1 / 20
"""A window may lie outside training's levels by 10%, and by this share of their range."""
_RAMP_TIMES_USUAL = 4
_LEAST_RAMP = 0.05
"""In level. A window must move by both of these to be part of a ramp."""
_QUIETER = 5
"""A window this many times quieter than every gas was is no gas."""


class Continuous:
    unit = "windows"
    needs_times = False
    splits_a_record_in_time = True
    stored_windows = 700
    sized_view: ViewName = "centred"
    shape_view: ViewName = "standardised"
    variations: tuple[Variation, ...] = ()
    no_window = "it holds no whole window"

    def no_examples_message(self, label: str) -> str:
        return f"No recording of {label} holds a whole window; give a shorter --window."

    def select(self, items: Sequence[Labelled], clean_label: str | None) -> list[Labelled]:
        """Clean air is a label like any other, so a run in a log is only its own samples."""
        return [replace(item, recording=item.core or item.recording) for item in items]

    def survey(self, curves: Sequence[Floats], rate_hz: float | None) -> SignalSettings:
        channel, _ = survey_channel([curve[:, 0] for curve in curves], rate_hz or 1.0)
        window = min(map(len, curves)) // _WINDOWS_IN_A_RECORD
        window = int(np.clip(window, SHORTEST_WINDOW, _PAPERS_WINDOW))
        return SignalSettings("continuous", rate_hz, (window,), (channel,))

    def learnable(self, windows: Sequence[Window]) -> list[Window]:
        """Not those at the start that move far more than the rest, as a cold heater makes them."""
        moves = [float(np.ptp(window.response, axis=0).max()) for window in windows]
        usual = np.median(moves[len(moves) // 2 :] or [0])
        limit = max(_RAMP_TIMES_USUAL * usual, _LEAST_RAMP)
        first = next((n for n, move in enumerate(moves) if move <= limit), 0)
        return list(windows[first:])

    def between(
        self,
        windows: Sequence[Window],
        signal: SignalSettings,
        count: int,
        random: np.random.Generator,
    ) -> Iterator[Window]:
        """Windows across the joins, since a live one starts anywhere in a heater's cycle."""
        length = signal.window
        for first, second in pairwise(windows):
            if round((second.time_s - first.time_s) * signal.samples_per_s) == length:
                levels = np.vstack([w.response + w.reference for w in (first, second)])
                for start in random.integers(1, length, count):
                    yield window_of(second.time_s, levels[start : start + length])

    def stage_shares(self, window_was_given: bool) -> tuple[float, ...]:
        return (1,) if window_was_given else (1 / 2, 1)

    def stage_choices(self, count: int) -> list[slice]:
        """One is kept, as the length of every window."""
        return [slice(stage, stage + 1) for stage in range(count)]

    def with_guards(self, card: Card, examples: Sequence[Example]) -> Card:
        known = None if card.clean_label else _known_levels(examples)
        return replace(card, known_levels=known, label_levels=label_levels(examples, card.labels))

    def lead_in(self, signal: SignalSettings) -> int:
        return 0


def _known_levels(examples: Sequence[Example]) -> KnownLevels:
    """Keeps a model that was never shown clean air from naming a gas in it.

    Steady gas and clean air can differ in nothing but level, and a record of repeated exposures
    has quiet stretches that are no gas at all.
    """
    levels = np.array([example.reference for example in examples])
    margin = _LEVEL_MARGIN + _RANGE_MARGIN * np.ptp(levels, axis=0)
    spreads = np.array([example.response.std() for example in examples])
    labels = np.array([example.label for example in examples])
    quietest = min(float(np.quantile(spreads[labels == label], 0.75)) for label in set(labels))
    return KnownLevels(
        lowest=tuple((levels.min(axis=0) - margin).tolist()),
        highest=tuple((levels.max(axis=0) + margin).tolist()),
        least_spread=quietest / _QUIETER,
    )
