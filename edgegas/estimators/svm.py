"""One member of the ensemble: pairwise RBF SVMs with Platt probabilities."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit
from sklearn.svm import SVC

from edgegas.arrays import Floats, Ints, Mask
from edgegas.estimators.folds import assign_folds

# With many labels, a fold has only a row or two of each, and that is no mistake.
warnings.filterwarnings("ignore", "The number of unique classes", UserWarning, r"sklearn\.svm")

SURE = 1e-7
"""A pair's probability stays this far from 0 and 1, as in LibSVM, so that coupling is solvable."""
_MOST_NEWTON_STEPS = 50
"""About ten are needed."""
_CONVERGED = 1e-6
_TINY = 1e-9
"""It outweighs rounding, and no more."""


@dataclass(frozen=True)
class Machines:
    """An SVM for each pair of classes. They share their support vectors, as in LibSVM."""

    support: Ints
    """Rows of the training set, in order of class."""
    counts: Ints
    """How many belong to each class."""
    coefficients: Floats
    """Support vector by the other class of a pair, so they grow with the classes, not the pairs."""
    intercepts: Floats
    """By pair. NaN for a pair with a class that training lacked."""

    def decisions(self, kernel: Floats) -> Floats:
        """By row and pair, positive for its first class. `kernel` is row by support vector."""
        ends = np.cumsum(self.counts)[:-1]
        parts = zip(np.hsplit(kernel, ends), np.vsplit(self.coefficients, ends), strict=True)
        sums = np.stack([columns @ weights for columns, weights in parts], axis=1)
        first, second = np.triu_indices(len(self.counts), 1)
        return np.asarray(sums[:, first, second] + sums[:, second, first] + self.intercepts)

    def own_decisions(self, kernel: Floats, y: Ints) -> Floats:
        """Row by class: only the pairs of that class with the row's own, which are far fewer."""
        is_of_class = np.repeat(np.eye(len(self.counts)), self.counts, axis=0)
        from_own = (kernel * is_of_class.T[y]) @ self.coefficients
        from_other = (kernel * self.coefficients.T[y]) @ is_of_class
        return np.asarray(
            from_own + from_other + self.intercepts[_pair_numbers(len(self.counts))[y]]
        )


class _Duels(NamedTuple):
    """Each row against each class but its own."""

    pairs: Ints
    is_first: Mask
    """The row is of the pair's first class."""
    decisions: Floats

    @classmethod
    def of(cls, own_decisions: Floats, y: Ints) -> Self:
        class_count = own_decisions.shape[1]
        rows, others = np.nonzero(y[:, None] != np.arange(class_count))
        pairs = _pair_numbers(class_count)[y[rows], others]
        return cls(pairs, y[rows] < others, own_decisions[rows, others])


@dataclass(frozen=True)
class Member:
    classes: Ints
    offset: Floats
    scale: Floats
    gamma: float
    support: Floats
    machines: Machines
    slopes: Floats
    shifts: Floats
    """Of each pair's Platt sigmoid."""

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(self.classes.tolist(), 2))

    def pair_probabilities(self, x: Floats) -> Floats:
        """For each pair (i, j), the probability of i, given that it is one of the two."""
        decisions = self.machines.decisions(self._kernel(x))
        return np.asarray(np.clip(expit(decisions * self.slopes + self.shifts), SURE, 1 - SURE))

    def pair_accuracies(self, x: Floats, labels: Ints) -> Floats:
        """On the rows of each pair's two classes. It is 1 where there are none."""
        is_known = np.isin(labels, self.classes)
        y = np.searchsorted(self.classes, labels[is_known])
        duels = _Duels.of(self.machines.own_decisions(self._kernel(x[is_known]), y), y)
        says_first = duels.decisions * self.slopes[duels.pairs] + self.shifts[duels.pairs] > 0
        errors = np.bincount(duels.pairs, says_first != duels.is_first, len(self.slopes))
        return 1 - errors / np.maximum(np.bincount(duels.pairs, minlength=len(self.slopes)), 1)

    def _kernel(self, x: Floats) -> Floats:
        scaled = (x - self.offset) * self.scale
        return np.asarray(np.exp(-self.gamma * _squared_distances(scaled, self.support)))


def fit_member(
    x: Floats,
    y: Ints,
    groups: Ints,
    offset: Floats,
    scale: Floats,
    grid: Sequence[tuple[float, float]],
    fold_count: int,
) -> Member:
    """Chooses (C, gamma) from `grid`, and fits the sigmoids, on folds that keep groups whole.

    LibSVM's own calibration would put windows of one recording on both sides.
    """
    x = (x - offset) * scale
    classes, y = np.unique(y, return_inverse=True)
    distances = _squared_distances(x, x)
    c, gamma, held_out = _best_of(grid, distances, y, assign_folds(y, groups, fold_count))
    kernel = np.exp(-gamma * distances)
    machines = fit_machines(kernel, y, c, len(classes))
    # A class with one group is never held out: its pairs fall back on their training margins.
    margins = machines.own_decisions(kernel[:, machines.support], y)
    slopes, shifts = _platt(_Duels.of(np.where(np.isnan(held_out), margins, held_out), y))
    support = x[machines.support].astype(np.float32)
    return Member(classes, offset, scale, gamma, support, machines, slopes, shifts)


def fit_machines(kernel: Floats, y: Ints, c: float, class_count: int) -> Machines:
    """`y` counts classes from 0, and has at least two of them."""
    svm = SVC(C=c, kernel="precomputed").fit(kernel, y)
    present = svm.classes_
    sign = -1 if len(present) == 2 else 1  # scikit-learn flips a binary problem
    classes_of_support = y[svm.support_]
    coefficients = np.zeros((len(svm.support_), class_count))
    for label in present:
        rows = np.flatnonzero(classes_of_support == label)
        coefficients[np.ix_(rows, present[present != label])] = sign * svm.dual_coef_[:, rows].T
    intercepts = np.full((class_count, class_count), np.nan)
    first, second = np.triu_indices(len(present), 1)
    intercepts[present[first], present[second]] = sign * svm.intercept_
    counts = np.bincount(classes_of_support, minlength=class_count)
    return Machines(svm.support_, counts, coefficients, intercepts[np.triu_indices(class_count, 1)])


def _best_of(
    grid: Sequence[tuple[float, float]], distances: Floats, y: Ints, folds: Ints
) -> tuple[float, float, Floats]:
    """C, gamma, and their held-out `own_decisions`."""
    best: tuple[float, float, Floats] | None = None
    most_right = -1
    for gamma, points in groupby(grid, key=lambda point: point[1]):
        kernel = np.exp(-gamma * distances)
        for c, _ in points:
            decisions, right = np.full((len(y), y.max() + 1), np.nan), 0
            for machines, test, seen in _fitted_folds(kernel, y, folds, c):
                decisions[test] = machines.own_decisions(seen, y[test])
                if len(grid) > 1:
                    right += int(np.sum(_winners(machines, seen) == y[test]))
            if right > most_right:
                best, most_right = (c, gamma, decisions), right
    assert best
    return best


def _fitted_folds(
    kernel: Floats, y: Ints, folds: Ints, c: float
) -> Iterator[tuple[Machines, Ints, Floats]]:
    """Each with its test rows, and their kernel."""
    for fold in np.unique(folds[folds >= 0]):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(np.unique(y[train])) > 1:
            machines = fit_machines(kernel[np.ix_(train, train)], y[train], c, int(y.max()) + 1)
            yield machines, test, kernel[np.ix_(test, train[machines.support])]


def _winners(machines: Machines, kernel: Floats) -> Ints:
    decisions, class_count = machines.decisions(kernel), len(machines.counts)
    first, second = np.eye(class_count)[np.array(np.triu_indices(class_count, 1))]
    return np.asarray(((decisions > 0) @ first + (decisions <= 0) @ second).argmax(axis=1))


def _platt(duels: _Duels) -> tuple[Floats, Floats]:
    """Every pair's slope and shift at once, by Newton's method on Platt's softened targets."""
    pairs, is_first, x = duels

    def total(values: Floats | Mask) -> Floats:
        return np.asarray(np.bincount(pairs, values), float)

    firsts, seconds = total(is_first)[pairs], total(~is_first)[pairs]
    targets = np.where(is_first, (firsts + 1) / (firsts + 2), 1 / (seconds + 2))

    def log_odds(weights: Floats) -> Floats:
        return np.asarray(x * weights[pairs, 0] + weights[pairs, 1])

    def loss(weights: Floats) -> Floats:
        z = log_odds(weights)
        return total(np.logaddexp(0, z) - targets * z)

    weights = np.zeros((pairs.max() + 1, 2))
    for _ in range(_MOST_NEWTON_STEPS):
        p = expit(log_odds(weights))
        gradient = np.column_stack([total((p - targets) * x), total(p - targets)])
        moments = np.column_stack([total(p * (1 - p) * x**power) for power in (2, 1, 1, 0)])
        hessian = moments.reshape(-1, 2, 2) + _TINY * np.eye(2)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        worst = loss(weights) + _TINY
        while np.any(overshoots := loss(weights - step) > worst):
            step[overshoots] /= 2
        weights -= step
        if np.abs(step).max() < _CONVERGED:
            break
    weights[weights[:, 0] <= 0] = 0  # no better than chance when held out: reversed, it is noise
    return weights[:, 0], weights[:, 1]


def _pair_numbers(class_count: int) -> Ints:
    """Class by class."""
    first, second = np.triu_indices(class_count, 1)
    numbers = np.zeros((class_count, class_count), int)
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return numbers


def _squared_distances(points: Floats, others: Floats) -> Floats:
    """scikit-learn's own spends most of its time checking such small inputs."""
    others = others.astype(np.float64)
    squares = -2 * points @ others.T
    squares += (points**2).sum(axis=1)[:, None]
    squares += (others**2).sum(axis=1)
    return np.asarray(np.maximum(squares, 0, out=squares))
