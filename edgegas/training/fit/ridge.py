"""Ridge classification on Gram matrices, since there are far more features than rows."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from edgegas.arrays import Floats, Ints
from edgegas.training.data.family_plan import Mix, SearchSpace
from edgegas.training.fit.calibration import sharpen
from edgegas.training.fit.rows import Rows

SHARPEST = 30.0
"""The most that a ridge's scores are multiplied by, to make probabilities."""
_CLEARLY_BETTER = 0.85
"""With a few dozen exposures, small differences in loss are luck; the default then stands."""
_RECENCIES = (1.0, 0.05)


@dataclass(frozen=True)
class Ridge:
    mix: tuple[float, ...]
    """The weight of each feature family."""
    penalty: float
    recency: float = 0.3
    """The weight of a batch, over that of the next."""
    grades: int = 0
    """So many of the last labels are grades."""

    @property
    def shares(self) -> Floats:
        return np.array([weight / sum(self.mix) for weight in self.mix])

    def gram(self, grams: Floats) -> Floats:
        return np.asarray(np.tensordot(self.shares.astype(grams.dtype), grams, 1))

    def dual(self, gram: Floats, rows: Rows, train: Ints) -> Floats:
        """Scores are (gram + 1) @ dual; the 1 gives an intercept. It keeps `gram`'s precision."""
        weights = rows.only(train).training_weights(self.recency)
        system = among(gram, train)
        system += 1
        system[np.diag_indices(len(train))] += self.penalty / weights
        targets = self.targets(rows.class_count).astype(gram.dtype)
        return solve_positive(system, targets[rows.y[train]])

    def held_out_scores(self, gram: Floats, rows: Rows) -> Floats:
        scores = np.zeros((len(rows.y), rows.class_count))
        for train, test in rows.splits():
            scores[test] = (gram[test][:, train] + 1) @ self.dual(gram, rows, train)
        return scores

    def targets(self, class_count: int) -> Floats:
        """The scores that each label should get: the nearer another label is, the higher.

        Labels with no order are all equally far apart. Grades lie along a line of that length,
        which leads away from the others. So the fit is a regression on the grade's number.
        """
        places = np.eye(class_count)
        if self.grades:
            along = np.linspace(0, np.sqrt(2), self.grades)[:, None]
            places[-self.grades :] = places[-self.grades] + along * places[-1]
        scores = -((places[:, None] - places) ** 2).sum(axis=2) / 2
        return np.asarray(scores - scores.mean(axis=1, keepdims=True))


def among(gram: Floats, rows: Ints) -> Floats:
    """The Gram matrix of some rows alone. This is several times as fast as `np.ix_`."""
    return np.asarray(gram.take(rows, axis=0).take(rows, axis=1))


def solve_positive(system: Floats, right: Floats) -> Floats:
    """It overwrites `system`. That is symmetric, and its transpose spares LAPACK a copy."""
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, right, check_finite=False))


def tune(space: SearchSpace, grams: Floats, rows: Rows, grades: int) -> Ridge:
    """Tries one setting at a time by cross-validation."""

    @cache
    def loss(ridge: Ridge) -> float:
        return sharpen(ridge.held_out_scores(ridge.gram(grams), rows), rows, SHARPEST).loss

    def best_of(default: Ridge, trials: list[Ridge]) -> Ridge:
        best = min(trials, key=loss, default=default)
        return best if best != default and loss(best) < _CLEARLY_BETTER * loss(default) else default

    ridge = Ridge(_weights(space.mixes[0], space), space.penalties[0], grades=grades)
    if len(space.mixes) == len(space.penalties) == 1:
        return ridge
    if len(np.unique(rows.batches)) > 1:
        ridge = best_of(ridge, [replace(ridge, recency=recency) for recency in _RECENCIES])
    trial = replace(ridge, penalty=space.trial_penalty or ridge.penalty)
    ridge = best_of(ridge, [replace(trial, mix=_weights(mix, space)) for mix in space.mixes])
    return best_of(ridge, [replace(ridge, penalty=penalty) for penalty in space.penalties])


def _weights(mix: Mix, space: SearchSpace) -> tuple[float, ...]:
    return tuple(mix.get(name, 0) for name in space.families)
