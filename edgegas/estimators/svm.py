"""One member of the ensemble: pairwise RBF SVMs with Platt probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.svm import SVC

from edgegas.arrays import Floats, Ints
from edgegas.estimators.folds import assign_folds

SURE = 1e-7
"""A pair's probability stays this far from 0 and 1, as in LibSVM, so that coupling is solvable."""


@dataclass(frozen=True)
class Member:
    classes: Ints
    offset: Floats
    scale: Floats
    gamma: float
    support: Floats
    dual: Floats
    """Support vectors by pairs, with each pair's Platt slope folded in."""
    intercept: Floats

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations(self.classes.tolist(), 2))

    def pair_probabilities(self, x: Floats) -> Floats:
        """For each pair (i, j), the probability of i, given that it is one of the two."""
        distances = euclidean_distances(
            (x - self.offset) * self.scale, self.support.astype(np.float64), squared=True
        )
        decisions = np.exp(-self.gamma * distances) @ self.dual + self.intercept
        return np.asarray(np.clip(expit(decisions), SURE, 1 - SURE))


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
    classes = np.unique(y)
    pairs = list(combinations(classes.tolist(), 2))
    distances = euclidean_distances(x, squared=True)
    folds = assign_folds(y, groups, fold_count)
    trials = []
    for gamma in dict.fromkeys(gamma for _, gamma in grid):
        kernel = np.exp(-gamma * distances)
        for c in (c for c, its_gamma in grid if its_gamma == gamma):
            decisions = _held_out_decisions(kernel, y, folds, c, pairs)
            trials.append((_accuracy(decisions, y, pairs), c, gamma, decisions))
    _, c, gamma, held_out = max(trials, key=lambda trial: trial[0])
    kernel = np.exp(-gamma * distances)
    dual, intercept = _fit_pairs(kernel, y, c, pairs)
    # A class with one group is never held out: its pairs fall back on their training margins.
    margins = kernel @ dual + intercept
    slopes, shifts = np.zeros(len(pairs)), np.zeros(len(pairs))
    for p, (i, j) in enumerate(pairs):
        rows = (y == i) | (y == j)
        decisions = np.where(np.isnan(held_out[rows, p]), margins[rows, p], held_out[rows, p])
        slopes[p], shifts[p] = _platt(decisions, y[rows] == i)
    used = dual.any(axis=1)
    return Member(
        classes,
        offset,
        scale,
        gamma,
        x[used].astype(np.float32),
        dual[used] * slopes,
        intercept * slopes + shifts,
    )


def _fit_pairs(
    kernel: Floats, y: Ints, c: float, pairs: list[tuple[int, int]]
) -> tuple[Floats, Floats]:
    """Dual coefficients for every row and pair. A pair with an absent class gets NaN."""
    dual, intercept = np.zeros((len(y), len(pairs))), np.full(len(pairs), np.nan)
    if len(np.unique(y)) < 2:
        return dual, intercept
    svm = SVC(C=c, kernel="precomputed").fit(kernel, y)
    sign = -1 if len(svm.classes_) == 2 else 1  # scikit-learn flips a binary problem
    for svm_pair, (a, b) in enumerate(combinations(range(len(svm.classes_)), 2)):
        p = pairs.index((svm.classes_[a], svm.classes_[b]))
        for side, row in ((a, b - 1), (b, a)):
            on_side = y[svm.support_] == svm.classes_[side]
            dual[svm.support_[on_side], p] = sign * svm.dual_coef_[row, on_side]
        intercept[p] = sign * svm.intercept_[svm_pair]
    return dual, intercept


def _held_out_decisions(
    kernel: Floats, y: Ints, folds: Ints, c: float, pairs: list[tuple[int, int]]
) -> Floats:
    decisions = np.full((len(y), len(pairs)), np.nan)
    for fold in np.unique(folds[folds >= 0]):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        dual, intercept = _fit_pairs(kernel[np.ix_(train, train)], y[train], c, pairs)
        decisions[test] = kernel[np.ix_(test, train)] @ dual + intercept
    return decisions


def _accuracy(decisions: Floats, y: Ints, pairs: list[tuple[int, int]]) -> float:
    votes = np.zeros((len(y), y.max() + 1))
    for p, (i, j) in enumerate(pairs):
        votes[:, i] += decisions[:, p] > 0
        votes[:, j] += decisions[:, p] <= 0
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
