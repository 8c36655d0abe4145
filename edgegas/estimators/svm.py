"""One member of the ensemble: pairwise RBF SVMs with Platt probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from edgegas.arrays import Floats, Ints
from edgegas.estimators.folds import assign_folds

SURE = 1e-7
"""A pair's probability stays this far from 0 and 1, as in LibSVM, so that coupling is solvable."""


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
        scaled = (x - self.offset) * self.scale
        distances = euclidean_distances(scaled, self.support.astype(np.float64), squared=True)
        decisions = self.machines.decisions(np.exp(-self.gamma * distances))
        return np.asarray(np.clip(expit(decisions * self.slopes + self.shifts), SURE, 1 - SURE))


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
    distances = euclidean_distances(x, squared=True)
    c, gamma, held_out = _best_of(grid, distances, y, assign_folds(y, groups, fold_count))
    kernel = np.exp(-gamma * distances)
    machines = fit_machines(kernel, y, c, len(classes))
    # A class with one group is never held out: its pairs fall back on their training margins.
    held_out = np.where(
        np.isnan(held_out), machines.decisions(kernel[:, machines.support]), held_out
    )
    sigmoids = []
    for pair, (i, j) in enumerate(combinations(range(len(classes)), 2)):
        rows = (y == i) | (y == j)
        sigmoids.append(_platt(held_out[rows, pair], y[rows] == i))
    slopes, shifts = np.transpose(sigmoids)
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
    """C, gamma, and their held-out decisions."""
    best: tuple[float, float, Floats] | None = None
    best_accuracy = -1.0
    for gamma, points in groupby(grid, key=lambda point: point[1]):
        kernel = np.exp(-gamma * distances)
        for c, _ in points:
            decisions = _held_out_decisions(kernel, y, folds, c)
            accuracy = _accuracy(decisions, y) if len(grid) > 1 else 0
            if accuracy > best_accuracy:
                best, best_accuracy = (c, gamma, decisions), accuracy
    assert best
    return best


def _held_out_decisions(kernel: Floats, y: Ints, folds: Ints, c: float) -> Floats:
    class_count = int(y.max()) + 1
    decisions = np.full((len(y), class_count * (class_count - 1) // 2), np.nan)
    for fold in np.unique(folds[folds >= 0]):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        if len(np.unique(y[train])) > 1:
            machines = fit_machines(kernel[np.ix_(train, train)], y[train], c, class_count)
            decisions[test] = machines.decisions(kernel[np.ix_(test, train[machines.support])])
    return decisions


def _accuracy(decisions: Floats, y: Ints) -> float:
    votes = np.zeros((len(y), y.max() + 1))
    for pair, (i, j) in enumerate(combinations(range(votes.shape[1]), 2)):
        votes[:, i] += decisions[:, pair] > 0
        votes[:, j] += decisions[:, pair] <= 0
    return float(np.mean(votes.argmax(axis=1) == y))


def _platt(decisions: Floats, positive: np.ndarray) -> tuple[float, float]:
    """The sigmoid's slope and shift, by Newton's method on Platt's softened targets."""
    count = positive.sum()
    targets = np.where(positive, (count + 1) / (count + 2), 1 / (len(positive) - count + 2))
    design = np.column_stack([decisions, np.ones(len(decisions))])

    def loss(weights: Floats) -> float:
        z = design @ weights
        return float(np.sum(np.logaddexp(0, z) - targets * z))

    weights = np.zeros(2)
    for _ in range(50):
        p = expit(design @ weights)
        hessian = design.T @ (design * (p * (1 - p))[:, None]) + 1e-9 * np.eye(2)
        step = np.linalg.solve(hessian, design.T @ (p - targets))
        while loss(weights - step) > loss(weights) and np.abs(step).max() > 1e-9:
            step /= 2
        weights -= step
        if np.abs(step).max() < 1e-6:
            break
    if weights[0] <= 0:  # no better than chance when held out: a reversed SVM would be noise
        return 0.0, 0.0
    return float(weights[0]), float(weights[1])
