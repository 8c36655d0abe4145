"""Balanced accuracy, with an interval."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from edgegas.datasets.labelled import Labelled
from edgegas.model.store import Example
from edgegas.model.worth import balanced_accuracy

_Z = 1.96
"""For a 95% interval."""
_DRAWS = 1000
_LIKE_CHANCE = 1.2
"""Times chance. This little is of no use, however many recordings show it."""


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.0%} (95% interval {self.low:.0%} to {self.high:.0%})"


def estimate_accuracy(
    items: Sequence[Labelled | Example], guesses: Sequence[str | None], counts_groups: bool = False
) -> Estimate:
    """The interval is the wider of two: Wilson's, and a bootstrap that reweighs whole groups.

    With `counts_groups`, all of a group's windows of one label are worth one outcome.
    """
    truth = [item.label for item in items]
    value = balanced_accuracy(truth, guesses)
    labels = np.unique(truth, return_inverse=True)[1]
    groups = np.unique([item.group for item in items], return_inverse=True)[1]
    tried, passed = np.zeros((2, groups.max() + 1, labels.max() + 1))
    np.add.at(tried, (groups, labels), 1)
    np.add.at(passed, (groups, labels), np.array(truth, object) == np.array(guesses, object))

    counts = (tried > 0 if counts_groups else tried).sum(axis=0)
    wilson_low, wilson_high = _wilson(value, _effective_count(counts))
    draws = np.random.default_rng(0).exponential(size=(_DRAWS, len(tried)))
    resampled = np.mean((draws @ passed) / (draws @ tried), axis=1)
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return Estimate(value, max(min(wilson_low, low), 0.0), min(max(wilson_high, high), 1.0))


def is_like_chance(
    truth: Sequence[str], guesses: Sequence[str | None], recordings: Sequence[str]
) -> bool:
    """Whether labels that were dealt to the recordings at random could have scored as much.

    Halfway to perfect is believed of even a few recordings, whose wide interval says the rest.
    """
    counts = Counter(label for label, _ in set(zip(truth, recordings, strict=True)))
    if len(counts) < 2:
        return False
    value, chance = balanced_accuracy(truth, guesses), 1 / len(counts)
    low, _ = _wilson(value, _effective_count(list(counts.values())))
    return value < (1 + chance) / 2 and (low <= chance or value <= _LIKE_CHANCE * chance)


def _effective_count(counts: ArrayLike) -> float:
    """A mean over labels with these counts is as certain as this many outcomes of one label."""
    return float(np.size(counts) ** 2 / np.sum(np.divide(1, counts)))


def _wilson(share: float, count: float) -> tuple[float, float]:
    stretch = 1 + _Z**2 / count
    centre = (share + _Z**2 / (2 * count)) / stretch
    half = _Z * np.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / stretch
    return float(centre - half), float(centre + half)
