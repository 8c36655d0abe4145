"""What each channel contributes, and whether one or two would do.

Training anew for every set of channels would take hours, so a quick linear classifier stands in.
"""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from edgegas.arrays import Floats
from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds
from edgegas.model.store import Example
from edgegas.training.data.examples import capped, cut_examples
from edgegas.training.report.scoring import Score

_FOLDS = 4
_MOMENTS = 8
_MOST_EXAMPLES = 1000
_AS_WELL = 0.02
"""In accuracy, below the model's own: about one recording in fifty."""


@dataclass(frozen=True)
class Contribution:
    name: str
    alone: float
    without: float


@dataclass(frozen=True)
class ChannelStudy:
    """Each figure is the stand-in's balanced accuracy on held-out folds."""

    together: float
    channels: list[Contribution]
    enough: tuple[str, ...]
    """One or two channels that do as well as the model does with all, if there are such."""

    @property
    def options(self) -> str:
        """Those that choose them. A column with no name goes by its number."""
        columns = [re.sub(r"^column (\d+)$", r"\1", name) for name in self.enough]
        return shlex.join(f"--column={column}" for column in columns)


def study_channels(score: Score) -> ChannelStudy | None:
    """A heater's steps cannot be chosen by an option, so they are not studied."""
    card = score.card
    names = [channel.name for channel in card.signal.channels]
    if len(names) < 2 or card.expected.channels.is_scan or score.is_like_chance:
        return None
    items = [item for item in score.items if item.label in score.labels]
    examples = capped(cut_examples(items, card.signal).examples, _MOST_EXAMPLES)
    if len({example.label for example in examples}) < 2:
        return None
    y = np.unique([example.label for example in examples], return_inverse=True)[1]
    folds = assign_folds(y, np.array([example.group for example in examples]), _FOLDS)
    if ALWAYS_TRAINED in folds:
        return None
    x = np.array([_summary(example, with_level=not score.has_onsets) for example in examples])

    @cache
    def accuracy(*chosen: int) -> float:
        stand_in = make_pipeline(StandardScaler(), RidgeClassifier(class_weight="balanced"))
        features = x[:, :, chosen].reshape(len(x), -1)
        guesses = cross_val_predict(stand_in, features, y, cv=PredefinedSplit(folds))
        return float(balanced_accuracy_score(y, guesses))

    every = range(len(names))
    contributions = [
        Contribution(names[c], accuracy(c), accuracy(*_all_but(every, c))) for c in every
    ]
    best = max(every, key=accuracy)
    partner = max(_all_but(every, best), key=lambda other: accuracy(best, other))
    wanted = max(accuracy(*every), score.accuracy.value) - _AS_WELL
    fewer = [few for few in ((best,), (best, partner)) if len(few) < len(names)]
    enough = next((few for few in fewer if accuracy(*few) >= wanted), ())
    return ChannelStudy(accuracy(*every), contributions, tuple(names[c] for c in enough))


def _summary(example: Example, with_level: bool) -> Floats:
    """Time by channel: the response at a few evenly spaced times."""
    times = np.linspace(0, len(example.response) - 1, _MOMENTS).astype(int)
    return np.asarray(example.response[times] + with_level * np.array(example.reference))


def _all_but(channels: Sequence[int], left_out: int) -> list[int]:
    return [channel for channel in channels if channel != left_out]
