"""Which of the stages that were fitted a model keeps."""

from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats, Ints

_FEWEST_TO_COMPARE = 10
_STANDARD_ERRORS = 2
_LEAST_GAIN = 0.002
"""Another window must gain this much in Brier score, beyond what could be luck."""


def best_stages(choices: Sequence[slice], held_out: Sequence[dict[int, Floats]], y: Ints) -> slice:
    """The last choice, unless another has a clearly better Brier score.

    `held_out` has each stage's probabilities by example, and `y` each example's label.
    """
    default = choices[-1]
    shared = sorted(set.intersection(*map(set, held_out)))
    if len(shared) < _FEWEST_TO_COMPARE:
        return default
    weights = 1 / np.bincount(y[shared])[y[shared]]
    truth = np.eye(y.max() + 1)[y[shared]]

    def losses(choice: slice) -> Floats:
        final_stage = held_out[choice][-1]
        probabilities = np.array([final_stage[example] for example in shared])
        return np.asarray(((probabilities - truth) ** 2).sum(axis=1))

    def advantage(choice: slice) -> float:
        if choice == default:
            return 0
        gains = (losses(default) - losses(choice)) * weights / weights.mean()
        luck = _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
        return float(gains.mean() - luck - _LEAST_GAIN)

    return max(choices, key=advantage)
