"""How long a verdict's list of candidates must be, by what held-out sittings show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgegas.arrays import Floats
from edgegas.model.card import ALWAYS_A_CANDIDATE, Card

_MISSED = 0.1
"""A list should hold the truth nine times in ten."""
_NEVER_A_CANDIDATE = 0.02
"""One mislabelled recording would otherwise put every label in every list."""


class Vote(NamedTuple):
    """What a fold that did not train on an example made of it. Labels are given by number."""

    example: int
    truth: int
    probabilities: Floats
    is_sure: bool
    novelty: float

    @property
    def is_familiar(self) -> bool:
        return self.novelty <= 1

    @property
    def likeliest(self) -> int:
        return int(self.probabilities.argmax())

    def is_named(self, card: Card) -> bool:
        is_excused = card.recipe.only_taught and card.labels[self.likeliest] != card.clean_label
        return self.is_sure and (self.is_familiar or is_excused)


def least_candidate(votes: Sequence[Vote]) -> float:
    """The probability from which a label must be listed. Labels count equally.

    It goes by the windows that get no name, since only those have a list. The paper's recipe has
    no held-out probabilities.
    """
    unnamed = [v for v in votes if v.probabilities.any() and not (v.is_sure and v.is_familiar)]
    if not unnamed:
        return ALWAYS_A_CANDIDATE
    needed = [
        1 if vote.likeliest == vote.truth else vote.probabilities[vote.truth] for vote in unnamed
    ]
    weights = 1 / np.bincount([vote.truth for vote in votes])[[vote.truth for vote in unnamed]]
    least = np.quantile(needed, _MISSED, weights=weights, method="inverted_cdf")
    return float(np.clip(least, _NEVER_A_CANDIDATE, ALWAYS_A_CANDIDATE))
