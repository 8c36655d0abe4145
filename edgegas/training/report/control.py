"""Classifiers that see no gas. If one can tell the labels, they are tied to the day or the hour."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from edgegas.arrays import Floats
from edgegas.datasets.labelled import Labelled
from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.data.splits import Split, regrouped
from edgegas.training.data.survey import even_curves
from edgegas.training.report.accuracy import Estimate, estimate_accuracy

_FOLDS = 4
_TREES = 50
_MOMENTS = 4
_AGES = 50
"""Of each recording, which places a change of grade to within 2% of its length."""


def clean_air_control(items: Sequence[Labelled], signal: SignalSettings) -> Estimate | None:
    """The accuracy that the clean air at the start of each recording gives."""
    length = FRAMINGS[signal.framing].lead_in(signal)
    if not length:
        return None
    items = regrouped(items)
    labels, y = np.unique([item.label for item in items], return_inverse=True)
    folds = assign_folds(y, np.array([item.group for item in items]), _FOLDS)
    if ALWAYS_TRAINED in folds or len(labels) < 2:
        return None
    curves = even_curves([item.recording for item in items], signal)
    x = np.array([_level_noise_and_slope(curve[:length]) for curve in curves])
    forest = RandomForestClassifier(_TREES, class_weight="balanced", random_state=0)
    guesses = cross_val_predict(forest, x, y, cv=PredefinedSplit(folds))
    return estimate_accuracy(items, labels[guesses].tolist())


def _level_noise_and_slope(frames: Floats) -> Floats:
    if not len(frames):
        return np.zeros(3 * frames.shape[1])
    return np.hstack([np.median(frames, axis=0), frames.std(axis=0), frames[-1] - frames[0]])


def ambient_control(splits: Sequence[Split]) -> Estimate | None:
    """The accuracy that the ambient channels and the time give, on the same splits as the model."""
    everything = [item for split in splits for item in (*split.train, *split.test)]
    if not everything or len({item.recording.channels.ambient for item in everything}) > 1:
        return None
    has_dates = all(item.recording.started for item in everything)
    if not has_dates and not everything[0].recording.channels.ambient:
        return None
    tested: list[Labelled] = []
    guesses: list[str] = []
    for split in splits:
        x, trained = _surroundings(split.train, has_dates)
        labels, y = np.unique([item.label for item in trained], return_inverse=True)
        forest = RandomForestClassifier(_TREES, class_weight="balanced", random_state=0).fit(x, y)
        x, held_out = _surroundings(split.test, has_dates)
        tested += held_out
        guesses += labels[forest.predict(x)].tolist()
    return estimate_accuracy(tested, guesses)


def _surroundings(items: Sequence[Labelled], has_dates: bool) -> tuple[Floats, list[Labelled]]:
    """A few moments of each recording, and whose they are."""
    rows, owners = [], []
    for item in items:
        ambient, started = item.recording.ambient, item.recording.started
        when = [(started - datetime(2020, 1, 1)).total_seconds()] if has_dates and started else []
        for frame in ambient[:: len(ambient) // _MOMENTS + 1]:
            rows.append([*frame, *when])
            owners.append(item)
    return np.array(rows), owners


def clock_control(splits: Sequence[Split], grades: Sequence[str]) -> Estimate | None:
    """The accuracy that a piece's age alone gives, on the same splits as the model."""
    everything = [item for split in splits for item in (*split.train, *split.test)]
    began_s: dict[str, float] = defaultdict(lambda: math.inf)
    for item in everything:
        if item.label in grades:
            began_s[item.piece] = min(began_s[item.piece], _times_s(item)[0])

    def ages(items: Sequence[Labelled]) -> tuple[Floats, list[Labelled]]:
        graded = [item for item in items if item.label in grades]
        ages_s = [_times_s(item) - began_s[item.piece] for item in graded]
        return np.reshape(ages_s, (-1, 1)), [item for item in graded for _ in range(_AGES)]

    tested: list[Labelled] = []
    guesses: list[str] = []
    for split in splits:
        (known, learned), (asked, held_out) = ages(split.train), ages(split.test)
        if learned and held_out:
            tree = DecisionTreeClassifier(max_leaf_nodes=len(grades), class_weight="balanced")
            guesses += tree.fit(known, [item.label for item in learned]).predict(asked).tolist()
            tested += held_out
    return estimate_accuracy(tested, guesses, counts_groups=True) if tested else None


def _times_s(item: Labelled) -> Floats:
    return np.linspace(item.began_s, item.began_s + item.recording.duration_s, _AGES)
