"""Ridge classification, solved on Gram matrices: there are far more features than windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import solve

from edgegas.arrays import Floats, Ints, Mask
from edgegas.training.fit.calibration import sharpen
from edgegas.training.fit.rows import Rows

SHARPEST = 30.0
_CLEARLY_BETTER = 0.85
"""With a few dozen exposures, small differences in loss are luck; the default then stands."""


@dataclass(frozen=True)
class Ridge:
    mix: tuple[float, ...] = (0.1, 1, 1)
    """The weight of each feature family: MsDL+Corr, then the convolutions with and without size."""
    penalty: float = 0.03
    recency: float = 0.3

    @property
    def shares(self) -> Floats:
        return np.array([weight / sum(self.mix) for weight in self.mix])

    def gram(self, grams: Sequence[Floats]) -> Floats:
        return np.asarray(sum(share * gram for share, gram in zip(self.shares, grams, strict=True)))

    def dual(self, gram: Floats, rows: Rows, train: Ints, class_count: int) -> Floats:
        """Scores are (gram + 1) @ dual; the 1 gives an intercept."""
        own = rows.only(train)
        system = gram[np.ix_(train, train)] + 1
        system[np.diag_indices(len(train))] += self.penalty / own.training_weights(self.recency)
        targets = np.eye(class_count)[own.y] - 1 / class_count
        return np.asarray(solve(system, targets, assume_a="pos", check_finite=False))

    def held_out_scores(self, gram: Floats, rows: Rows, class_count: int) -> Floats:
        scores = np.zeros((len(rows.y), class_count))
        for train, test in rows.splits():
            scores[test] = (gram[np.ix_(test, train)] + 1) @ self.dual(
                gram, rows, train, class_count
            )
        return scores


def choose(grams: Sequence[Floats], rows: Rows, class_count: int) -> Ridge:
    """Tries one setting at a time by cross-validation."""

    def loss(ridge: Ridge) -> float:
        return sharpen(ridge.held_out_scores(ridge.gram(grams), rows, class_count), rows, SHARPEST)[
            1
        ]

    choices: dict[str, list[object]] = {
        "recency": [1.0, 0.05] if len(np.unique(rows.batches)) > 1 else [],
        "mix": [(0.1, 0.2, 1), (0.1, 1, 0.2), (1, 0.3, 0.3)],
        "penalty": [0.005, 0.2],
    }
    best = Ridge()
    best_loss = loss(best)
    for name, values in choices.items():
        trials = [replace(best, **{name: value}) for value in values]  # type: ignore[arg-type]
        trial_loss, trial = min(
            ((loss(t), t) for t in trials), key=lambda t: t[0], default=(best_loss, best)
        )
        if trial_loss < _CLEARLY_BETTER * best_loss:
            best, best_loss = trial, trial_loss
    return best


def size_is_the_label(grams: Sequence[Floats], rows: Rows, class_count: int) -> bool:
    """Whether rescaled copies do real harm, as they do when the labels are concentrations."""

    def accuracy(kept: Mask) -> float:
        own, gram = rows.only(kept), Ridge().gram(grams)[np.ix_(kept, kept)]
        right = Ridge().held_out_scores(gram, own, class_count).argmax(axis=1) == own.y
        return float(np.sum(right & own.held_out & ~own.is_copy) / np.sum(~own.is_copy))

    everything = np.ones(len(rows.y), bool)
    return (
        bool(rows.is_rescaled.any()) and accuracy(~rows.is_rescaled) > accuracy(everything) + 0.15
    )
