"""A classifier that sees no gas. If it can tell the labels, they are tied to the day."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from edgegas.arrays import Floats
from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.dataset import Labelled
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.data.splits import regrouped
from edgegas.training.data.survey import even_curves
from edgegas.training.report.accuracy import Estimate, estimate_accuracy

_FOLDS = 4
_TREES = 50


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
    curves = even_curves([item.recording for item in items], signal.rate_hz)
    x = np.array([_level_noise_and_slope(curve[:length]) for curve in curves])
    forest = RandomForestClassifier(_TREES, class_weight="balanced", random_state=0)
    guesses = cross_val_predict(forest, x, y, cv=PredefinedSplit(folds))
    return estimate_accuracy(items, labels[guesses].tolist())


def _level_noise_and_slope(frames: Floats) -> Floats:
    if not len(frames):
        return np.zeros(3 * frames.shape[1])
    return np.hstack([np.median(frames, axis=0), frames.std(axis=0), frames[-1] - frames[0]])
