"""How long a window is, and which of its stages a model keeps."""

from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.errors import EdgegasError
from edgegas.model.store import Example

_FEWEST_SAMPLES = 20
_LEAST_RESPONSE = 10
"""The fewest samples after the onset in any stage."""
_FEWEST_TO_COMPARE = 10
_STANDARD_ERRORS = 2
_LEAST_GAIN = 0.002
"""A shorter window must gain this much in Brier score, beyond what could be luck."""


def covered_length(examples: Sequence[Example]) -> int:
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


def stage_lengths(window: int, lead: int, shares: Sequence[float]) -> tuple[int, ...]:
    lengths = {max(int(window * share), lead + _LEAST_RESPONSE) for share in shares}
    return tuple(sorted({min(length, window) for length in lengths}))


def best_stages(choices: Sequence[slice], held_out: Sequence[dict[int, Floats]], y: Ints) -> slice:
    """The choice with the longest window, unless another has a clearly better Brier score.

    `held_out` has each stage's probabilities by example, and `y` each example's label.
    """
    longest = choices[-1]
    shared = sorted(set.intersection(*map(set, held_out)))
    if len(shared) < _FEWEST_TO_COMPARE:
        return longest
    weights = 1 / np.bincount(y[shared])[y[shared]]
    truth = np.eye(y.max() + 1)[y[shared]]

    def losses(choice: slice) -> Floats:
        final_stage = held_out[choice][-1]
        probabilities = np.array([final_stage[example] for example in shared])
        return np.asarray(((probabilities - truth) ** 2).sum(axis=1))

    def advantage(choice: slice) -> float:
        if choice == longest:
            return 0
        gains = (losses(longest) - losses(choice)) * weights / weights.mean()
        luck = _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
        return float(gains.mean() - luck - _LEAST_GAIN)

    return max(choices, key=advantage)
