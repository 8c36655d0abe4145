"""Training in continuous framing. `framing.Framing` describes each member."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
from scipy.linalg import block_diag

from edgegas.arrays import Floats
from edgegas.datasets.labelled import Labelled
from edgegas.model.card import Card, Certainty
from edgegas.model.levels import label_levels
from edgegas.model.store import Example
from edgegas.samples.origin import Expected
from edgegas.signal.continuous import settling_fields, window_of
from edgegas.signal.settings import SignalSettings
from edgegas.signal.window import Window
from edgegas.training.data.augment import Variation, drifted
from edgegas.training.data.family_plan import DensityPlan, FamilyPlan, Mix, SearchSpace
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

_CERTAINTY = Certainty(before_recovery=0.7, after_recovery=0.7, margin=0.1)
"""Windows keep coming, so a first name can wait for a clear one."""
_CERTAINTY_OF_A_GRADE = Certainty(before_recovery=0.9, after_recovery=0.9, margin=0.1)
"""Two neighbours are a useful answer too, so one grade alone is given only when it is plain."""

_LEVELS = {
    "levels": FamilyPlan("levels", "fourier"),
    "fine levels": FamilyPlan("levels", "fourier", reach=0.5, whitens=True),
    "linear levels": FamilyPlan("levels", "linear"),
}
_MOMENTS = {
    "movement": FamilyPlan("movement", "fourier"),
    "linear levels and movement": FamilyPlan("moments", "linear"),
    "levels and movement": FamilyPlan("moments", "fourier"),
    "fine levels and movement": FamilyPlan("moments", "fourier", 0.5, whitens=True, movement=0.3),
}
_DYNAMICS = {
    "MsDL+Corr": FamilyPlan("overall_centred", "msdl"),
    "convolutions": FamilyPlan("centred", "convolutions"),
}
_LEVEL_MIXES: tuple[Mix, ...] = (
    {"levels": 1},
    {"levels": 1, "linear levels": 1},
    {"fine levels": 1},
)
_MOMENT_MIXES: tuple[Mix, ...] = (
    {"levels and movement": 1, "linear levels and movement": 1},
    {"levels": 1, "movement": 1},
    {"fine levels and movement": 1},
)
_LEVELS_AND_DYNAMICS: Mix = {"MsDL+Corr": 0.1, "convolutions": 1, "levels": 1}
_DYNAMIC_MIXES: tuple[Mix, ...] = (
    {"MsDL+Corr": 0.1, "convolutions": 1},
    _LEVELS_AND_DYNAMICS,
    {"MsDL+Corr": 0.1, "convolutions": 1, "fine levels": 1.5},
)
_ENOUGH_SITTINGS = 3
"""Of each label. With fewer, folds say little of another day, and fine levels win by luck."""
_PENALTIES = (3.0, 0.3, 0.03)
"""Smooth by default, since another day's levels are never quite the same."""

_SHRINKAGES = (0.3, 0.1, 0.6, 0.9)
_LEVEL_FLOORS = (0.03, 0.01, 0.003)
"""What each channel may differ by on another day."""
_SITTINGS_FOR_A_FLOOR = 4
"""Of each label in each batch. Fewer may be alike by luck, so the first floor is assumed."""
_COMMON_FLOORS = (0.035, 0.1)
"""What warmth and humidity do to all channels together: within a day, and between days."""
_MOVEMENT_FLOOR = 0.1
"""In the logarithm of a movement, which one short window gives no more exactly."""
_ACCEPTED = 0.9
_LEAST_DISTANCE = 2.0
"""Where days are alike, this holds all but about one window in a hundred."""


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

    def search_space(
        self, examples: Sequence[Example], signal: SignalSettings, length: int
    ) -> SearchSpace:
        families, mixes = dict(_LEVELS), _LEVEL_MIXES
        if length > 1:
            families, mixes = families | _MOMENTS, (*_MOMENT_MIXES, *mixes)
        if length >= SHORTEST_WINDOW:
            families, mixes = families | _DYNAMICS, (*mixes, *_DYNAMIC_MIXES)
        counts = _sitting_counts(examples)
        shows_sittings = all(example.sitting for example in examples)
        if shows_sittings and min(counts) < _ENOUGH_SITTINGS:
            mixes = tuple(mix for mix in mixes if not any(families[name].whitens for name in mix))
        if shows_sittings and max(counts) == 1:
            # Folds within a sitting would reward whatever best remembers the sitting.
            # Dynamics depend less on the day, so they are in the default where there are any.
            first = (_LEVELS_AND_DYNAMICS,) if length >= SHORTEST_WINDOW else ()
            return SearchSpace(families, (*first, *mixes), _PENALTIES[:1], tunes_ensemble=False)
        return SearchSpace(families, mixes, _PENALTIES, trial_penalty=_PENALTIES[1])

    def density(
        self, examples: Sequence[Example], signal: SignalSettings, length: int
    ) -> DensityPlan | None:
        occasions = {(e.label, e.batch, e.sitting or e.group) for e in examples}
        fewest = min(Counter((label, batch) for label, batch, _ in occasions).values())
        level_floors = _LEVEL_FLOORS if fewest >= _SITTINGS_FOR_A_FLOOR else _LEVEL_FLOORS[:1]
        width = len(signal.channels)
        movement = _MOVEMENT_FLOOR**2 * np.eye(2 * width if length > 1 else 0)
        return DensityPlan(
            "moments" if length > 1 else "levels",
            _SHRINKAGES,
            tuple(
                block_diag(floor**2 * np.eye(width) + common**2, movement)
                for floor, common in product(level_floors, _COMMON_FLOORS)
            ),
            _ACCEPTED,
            _LEAST_DISTANCE,
            weighs_odds=True,
            covers=("levels", "movement", "moments"),
        )

    def with_guards(self, card: Card, examples: Sequence[Example]) -> Card:
        certainty = _CERTAINTY_OF_A_GRADE if card.grades else _CERTAINTY
        return replace(
            card,
            certainty=certainty if card.steadies else card.certainty,
            label_levels=label_levels(examples, card.labels),
        )

    def lead_in(self, signal: SignalSettings) -> int:
        return 0


def _sitting_counts(examples: Sequence[Example]) -> list[int]:
    """By label. A batch whose recordings do not show their sittings counts as one."""
    sittings = {(example.label, example.batch, example.sitting) for example in examples}
    return list(Counter(label for label, _, _ in sittings).values())


def _settled_move(curves: Sequence[Floats], signal: SignalSettings) -> float:
    moves = []
    for levels in (signal.levels(curve[len(curve) // 2 :]) for curve in curves if len(curve) > 3):
        span = min(settling_fields(signal)["minute"], len(levels) - 1)
        moves.append(np.quantile(np.abs(levels[span:] - levels[:-span]).mean(axis=1), 0.95))
    return max(_SETTLED_MARGIN * float(np.quantile(moves or [0], 0.95)), _LEAST_SETTLED_MOVE)
