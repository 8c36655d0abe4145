"""Training in continuous framing. `framing.Framing` describes each member."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats
from edgegas.model.card import Card, Certainty, KnownLevels
from edgegas.model.levels import label_levels
from edgegas.model.store import Example
from edgegas.samples.origin import Expected
from edgegas.signal.continuous import settling_samples, window_of
from edgegas.signal.framing import Window
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.augment import Variation, drifted
from edgegas.training.data.family_plan import FamilyPlan, Mix, Offer
from edgegas.training.data.labelled import Labelled
from edgegas.training.data.splits import by_sitting
from edgegas.training.data.survey import SHORTEST_WINDOW, survey_channels

_PAPERS_WINDOW = 1500
_LONGEST_DEFAULT_S = 600
"""Nobody wants to wait longer for an answer."""
_WINDOWS_IN_A_RECORD = 6
"""The fewest, so that some can be held out."""
_STAGES = (1 / 32, 1 / 4, 1)
_SETTLED_MARGIN = 2
_LEAST_SETTLED_MOVE = 0.05
"""A sensor is still warming while it moves by more than both: this much in level, and this many
times what nearly all of training did in its later half."""
_LEVEL_MARGIN = 0.1
_RANGE_MARGIN = 1 / 20
"""A window may lie outside training's levels by 10%, and by this share of their range."""
_DOUBTED_SHARE = 0.2
_MOST_DEMANDED = 0.9
"""Without enough sittings, probabilities are too bold for another day. A first name then needs
as much as all but this share of held-out windows had, up to this probability."""
_QUIETER = 5
"""A window this many times quieter than every gas was is no gas."""

_LEVELS = {
    "levels": FamilyPlan("levels", "waves"),
    "fine levels": FamilyPlan("levels", "waves", reach=0.5, whitens=True),
    "linear levels": FamilyPlan("levels", "linear"),
}
_DYNAMICS = {
    "MsDL+Corr": FamilyPlan("overall_centred", "msdl"),
    "movement": FamilyPlan("centred", "convolutions"),
    "shape": FamilyPlan("standardised", "convolutions"),
}
_LEVEL_MIXES: tuple[Mix, ...] = (
    {"levels": 1},
    {"levels": 1, "linear levels": 1},
    {"fine levels": 1},
)
_LEVELS_AND_DYNAMICS: Mix = {"MsDL+Corr": 0.1, "movement": 1, "shape": 1, "levels": 1}
_DYNAMIC_MIXES: tuple[Mix, ...] = (
    {"MsDL+Corr": 0.1, "movement": 1, "shape": 1},
    _LEVELS_AND_DYNAMICS,
    {"MsDL+Corr": 0.1, "movement": 1, "shape": 0.3, "fine levels": 1.5},
    {"MsDL+Corr": 0.1, "movement": 1, "levels": 1},  # a quiet channel's shape is only its noise
)
_ENOUGH_SITTINGS = 3
"""Of each label. With fewer, folds say little of another day, and fine levels win by luck."""
_PENALTIES = (3.0, 0.3, 0.03)
"""Smooth by default, since another day's levels are never quite the same."""


class Continuous:
    unit = "windows"
    needs_times = False
    splits_a_record_in_time = True
    stored_windows = 700
    shortest_window = 1
    counts_sittings = True
    variations: tuple[Variation, ...] = (drifted,)
    no_window = "it holds no whole window"

    def no_examples_message(self, label: str) -> str:
        return f"No recording of {label} holds a whole window; give a shorter --window."

    def select(self, items: Sequence[Labelled], clean_label: str | None) -> list[Labelled]:
        """Clean air is a label like any other, so a run in a log is only its own samples."""
        return by_sitting([replace(item, recording=item.core or item.recording) for item in items])

    def survey(self, curves: Sequence[Floats], expected: Expected) -> SignalSettings:
        channels, usable = survey_channels(curves, expected)
        short = int(np.quantile([len(curve) for curve in curves], 0.1, method="lower"))
        window = min(max(short // _WINDOWS_IN_A_RECORD, SHORTEST_WINDOW), short, _PAPERS_WINDOW)
        if expected.rate_hz:
            window = min(window, round(_LONGEST_DEFAULT_S * expected.rate_hz))
        if expected.channels.is_scan:  # a scan is a whole measurement
            window = 1
        signal = SignalSettings(
            "continuous",
            expected.rate_hz,
            (max(window, 1),),
            channels,
            longest_pause_s=expected.longest_pause_s,
        )
        return replace(signal, settled_move=_settled_move(usable, signal))

    def learnable(self, windows: Sequence[Window]) -> list[Window]:
        """Not those of a warm-up, unless there is nothing else."""
        return [window for window in windows if window.trusted] or list(windows)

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
            if second.number == first.number + 1 and length > 1:
                levels = np.vstack([w.response + w.reference for w in (first, second)])
                for start in random.integers(1, length, min(count, length - 1)):
                    yield window_of(second.time_s, levels[start : start + length])

    def stages(
        self, examples: Sequence[Example], signal: SignalSettings, is_given: bool
    ) -> tuple[int, ...]:
        shares = (1,) if is_given or signal.window < SHORTEST_WINDOW else _STAGES
        return tuple(sorted({max(int(signal.window * share), 1) for share in shares}))

    def stage_choices(self, count: int) -> list[slice]:
        """One is kept, as the length of every window. The shortest answers soonest."""
        return [slice(stage, stage + 1) for stage in reversed(range(count))]

    def offer(self, examples: Sequence[Example], signal: SignalSettings, length: int) -> Offer:
        families, mixes = _LEVELS, _LEVEL_MIXES
        if length >= SHORTEST_WINDOW:
            families, mixes = {**_LEVELS, **_DYNAMICS}, (*_LEVEL_MIXES, *_DYNAMIC_MIXES)
        counts = _sitting_counts(examples)
        shows_sittings = all(example.sitting for example in examples)
        if shows_sittings and min(counts) < _ENOUGH_SITTINGS:
            mixes = tuple(mix for mix in mixes if "fine levels" not in mix)
        if shows_sittings and max(counts) == 1:
            # Folds within a sitting would reward whatever best remembers the sitting.
            # Dynamics depend less on the day, so they are in the default where there are any.
            first = (_LEVELS_AND_DYNAMICS,) if length >= SHORTEST_WINDOW else ()
            return Offer(families, (*first, *mixes), _PENALTIES[:1], tunes_ensemble=False)
        return Offer(families, mixes, _PENALTIES, trial_penalty=_PENALTIES[1])

    def with_guards(self, card: Card, examples: Sequence[Example], confidences: Floats) -> Card:
        # Clean air that was taught has a label to go to, and a short window's spread is chance.
        asks_for_life = not card.clean_label and card.signal.window >= SHORTEST_WINDOW
        known = _known_levels(examples, asks_for_life)
        card = replace(card, known_levels=known, label_levels=label_levels(examples, card.labels))
        if (
            not (card.steadies and confidences.size)
            or min(_sitting_counts(examples)) >= _ENOUGH_SITTINGS
        ):
            return card
        least = min(float(np.quantile(confidences, _DOUBTED_SHARE)), _MOST_DEMANDED)
        least = max(least, card.certainty.after_recovery)
        return replace(card, certainty=Certainty(least, least, card.certainty.margin))

    def lead_in(self, signal: SignalSettings) -> int:
        return 0


def _sitting_counts(examples: Sequence[Example]) -> list[int]:
    """By label. A batch whose recordings do not show their sittings counts as one."""
    sittings = {(example.label, example.batch, example.sitting) for example in examples}
    return list(Counter(label for label, _, _ in sittings).values())


def _settled_move(curves: Sequence[Floats], signal: SignalSettings) -> float:
    moves = []
    for levels in (signal.levels(curve[len(curve) // 2 :]) for curve in curves if len(curve) > 3):
        span = min(settling_samples(signal), len(levels) - 1)
        moves.append(np.quantile(np.abs(levels[span:] - levels[:-span]).mean(axis=1), 0.95))
    return max(_SETTLED_MARGIN * float(np.quantile(moves or [0], 0.95)), _LEAST_SETTLED_MOVE)


def _known_levels(examples: Sequence[Example], asks_for_life: bool) -> KnownLevels:
    """Keeps a model from naming a gas at a level that it never saw, as on a shifted baseline.

    A record of repeated exposures also has quiet stretches that are no gas at all.
    """
    levels = np.array([example.reference for example in examples])
    margin = _LEVEL_MARGIN + _RANGE_MARGIN * np.ptp(levels, axis=0)
    spreads = np.array([example.response.std() for example in examples])
    labels = np.array([example.label for example in examples])
    quietest = min(float(np.quantile(spreads[labels == label], 0.75)) for label in set(labels))
    return KnownLevels(
        lowest=tuple((levels.min(axis=0) - margin).tolist()),
        highest=tuple((levels.max(axis=0) + margin).tolist()),
        least_spread=quietest / _QUIETER if asks_for_life else 0.0,
    )
