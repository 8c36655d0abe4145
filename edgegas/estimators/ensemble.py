"""The two-dimensional SVM ensemble, which keeps a classifier accurate as a sensor drifts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from edgegas.arrays import Floats, Ints
from edgegas.estimators.svm import Member, fit_member

_LEAST_WEIGHT = 1e-3
_C_GRID = tuple(2.0**power for power in (-5, -2, 1, 4, 7, 10))
_GAMMA_GRID = tuple(2.0**power for power in (-10, -7, -4, -1, 2, 5))
_POOLED_C = 100.0
_MOST_ENTRIES = 250_000
"""In the matrices that are solved at once. It bounds the memory for many classes."""
_GROUPS_IN_A_BATCH = 2**32
"""More than there can be, so that groups of different batches never share a number."""


@dataclass(frozen=True)
class _Batch:
    x: Floats
    y: Ints
    groups: Ints


def couple(member: Member, pair_weights: Floats, x: Floats, class_count: int) -> Floats:
    """Wu, Lin and Weng's second method, with each pair's probabilities scaled by its weight."""
    k = len(member.classes)
    if len(x) > 1 and len(x) * k * k > _MOST_ENTRIES:
        return np.vstack(
            [couple(member, pair_weights, half, class_count) for half in np.array_split(x, 2)]
        )
    first, second = np.triu_indices(k, 1)
    r = member.pair_probabilities(x)
    t = np.zeros((len(x), k, k))
    t[:, first, second], t[:, second, first] = pair_weights * r, pair_weights * (1 - r)
    q = np.eye(k) * (t**2).sum(axis=1)[:, None] - t * t.transpose(0, 2, 1)
    solution = np.linalg.solve(q + 1, np.ones((len(x), k, 1)))[..., 0]
    probabilities = np.zeros((len(x), class_count))
    probabilities[:, member.classes] = solution / solution.sum(axis=1, keepdims=True)
    return probabilities


class DriftEnsemble(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier that keeps up with drift. Each `partial_fit` adds a batch.

    Each batch trains a member. Members, and the pairwise SVMs within each, are weighted by their
    accuracy on a reference set. `DriftEnsemble(pooled_share=0, max_members=None)` is the paper's.

    Parameters
    ----------
    dimensions : 2 weights the pairs as well as the members; 1 weights only the members.
    pre_aging : the reference set is the newest batch (0), the newest batch while its own member
        stays out (1), or all batches (2).
    pooled_share : the share of the vote for one more member, trained on all batches so far.
        It also speaks for the classes that a member has not seen.
    max_members : beyond this many, the oldest member is dropped.
    max_samples : how many of each class's newest samples are remembered.
    c_grid, gamma_grid, cv : each member chooses from these by `cv`-fold cross-validation.
    scale : scale each member's features to [-1, 1], and compress and standardise the
        pooled member's.
    """

    def __init__(
        self,
        dimensions: int = 2,
        pre_aging: int = 0,
        pooled_share: float = 0.7,
        max_members: int | None = 8,
        max_samples: int = 2000,
        c_grid: tuple[float, ...] = _C_GRID,
        gamma_grid: tuple[float, ...] = _GAMMA_GRID,
        cv: int = 10,
        scale: bool = True,
    ) -> None:
        self.dimensions = dimensions
        self.pre_aging = pre_aging
        self.pooled_share = pooled_share
        self.max_members = max_members
        self.max_samples = max_samples
        self.c_grid = c_grid
        self.gamma_grid = gamma_grid
        self.cv = cv
        self.scale = scale

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Forgets every earlier batch, and starts with this one."""
        self.n_batches_ = 0
        return self.partial_fit(X, y, groups=groups)

    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Adds a batch, which may lack classes or bring new ones.

        `classes` is optional. Each of them gets a column in `predict_proba`, which is zero until
        a batch has shown that class. Rows of one of the `groups` are never split by
        cross-validation.
        """
        self._add(X, y, groups, classes)
        return self._weigh()

    def fit_batches(self, X: Floats, y: Ints, groups: Ints, batches: Ints) -> Self:
        """The same as one `partial_fit` for each value of `batches`, in order, but faster."""
        self.n_batches_ = 0
        for batch in np.unique(batches):
            self._add(X[batches == batch], y[batches == batch], groups[batches == batch])
        return self._weigh()

    def predict_proba(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        x = validate_data(self, X, reset=False, dtype=np.float64)
        k = len(self.classes_)
        pooled: Floats = np.zeros((len(x), k))
        if self.pooled_:
            pooled = couple(self.pooled_, np.ones(1), self._compressed(x), k)
        total = self.pooled_weight_ * pooled
        for member, pair_weights, weight in zip(
            self.members_, self.pair_weights_, self.weights_, strict=True
        ):
            unseen = pooled * ~np.isin(np.arange(k), member.classes)
            seen_share = 1 - unseen.sum(axis=1, keepdims=True)
            total += weight * (seen_share * couple(member, pair_weights, x, k) + unseen)
        if not self.members_ and not self.pooled_:
            seen = np.unique(self._pool.y)
            total[:, seen] += 1 / len(seen)
        return np.asarray(np.maximum(total, 0)[:, np.argsort(self.arrivals_)])

    def predict(self, X: ArrayLike) -> np.ndarray:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _add(
        self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None, classes: ArrayLike | None = None
    ) -> None:
        if self.dimensions not in (1, 2) or self.pre_aging not in (0, 1, 2):
            raise ValueError("dimensions must be 1 or 2, and pre_aging 0, 1 or 2")
        if not 0 <= self.pooled_share <= 1:
            raise ValueError("pooled_share must be from 0 to 1")
        is_first = not getattr(self, "n_batches_", 0)
        x, labels = validate_data(self, X, y, reset=is_first, dtype=np.float64)
        check_classification_targets(labels)
        if groups is not None and np.shape(groups) != labels.shape:
            raise ValueError("groups must have one entry for each sample")
        if classes is not None and not np.isin(labels, classes).all():
            raise ValueError("y holds a label that is not in classes")
        if is_first:
            self.arrivals_: np.ndarray[Any, Any] = labels[:0]
            self.n_batches_ = 0
            self._pool = _Batch(x[:0], np.zeros(0, int), np.zeros(0, int))
            self._trained: dict[int, Member] = {}

        # Members number the classes in order of arrival, so a new class changes none of them.
        announced = labels if classes is None else np.asarray(classes)
        self.arrivals_ = np.concatenate([self.arrivals_, np.setdiff1d(announced, self.arrivals_)])
        self.classes_ = np.sort(self.arrivals_)
        codes = np.argsort(self.arrivals_)[np.searchsorted(self.classes_, labels)]
        numbers = np.arange(len(x)) if groups is None else np.unique(groups, return_inverse=True)[1]
        batch = _Batch(x.copy(), codes, numbers + self.n_batches_ * _GROUPS_IN_A_BATCH)
        self._pool = _pooled(self._pool, batch, self.max_samples)
        self._newest_batch = batch
        if len(np.unique(codes)) > 1:
            self._trained[self.n_batches_] = self._fit_member(batch)
        if self.max_members and len(self._trained) > self.max_members:
            del self._trained[min(self._trained)]
        self.n_batches_ += 1

    def _fit_member(self, batch: _Batch) -> Member:
        low, high = batch.x.min(axis=0), batch.x.max(axis=0)
        scale = 2 / np.where(high > low, high - low, np.inf) if self.scale else np.ones(len(low))
        grid = [(c, gamma) for gamma in self.gamma_grid for c in self.c_grid]
        return fit_member(batch.x, batch.y, batch.groups, (low + high) / 2, scale, grid, self.cv)

    def _fit_pooled(self, pool: _Batch) -> Member:
        # Responses span decades as a sensor ages, so large values are compressed like a logarithm.
        self.softness_ = np.median(np.abs(pool.x), axis=0) / 3
        self.softness_[self.softness_ == 0] = 1
        x = self._compressed(pool.x)
        spread = x.std(axis=0)
        scale = 1 / np.where(spread > 0, spread, np.inf) if self.scale else np.ones(len(spread))
        grid = [(_POOLED_C, float(0.25 / (np.sum((spread * scale) ** 2) or 1)))]
        return fit_member(x, pool.y, pool.groups, x.mean(axis=0), scale, grid, min(self.cv, 5))

    def _compressed(self, x: Floats) -> Floats:
        return np.arcsinh(x / self.softness_) if self.scale else x

    def _weigh(self) -> Self:
        reference = self._pool if self.pre_aging == 2 else self._newest_batch
        voting = dict(self._trained)
        if self.pre_aging == 1 and len(voting) > 1:
            voting.pop(self.n_batches_ - 1, None)
        differs = self.n_batches_ > 1 or self.scale  # from the first batch's own member
        pools = self.pooled_share > 0 and differs and len(np.unique(self._pool.y)) > 1
        self.pooled_ = self._fit_pooled(self._pool) if pools else None
        self.pooled_weight_ = (self.pooled_share if voting else 1.0) if pools else 0.0
        self.member_batches_, self.members_ = list(voting), list(voting.values())
        self.pair_weights_ = [self._pair_weights(member, reference) for member in self.members_]
        accuracies = np.full(len(voting), _LEAST_WEIGHT)
        for m, (member, weights) in enumerate(zip(self.members_, self.pair_weights_, strict=True)):
            if (known := np.isin(reference.y, member.classes)).any():
                guesses = couple(member, weights, reference.x[known], len(self.classes_)).argmax(1)
                accuracies[m] = max(np.mean(guesses == reference.y[known]), _LEAST_WEIGHT)
        self.weights_ = (1 - self.pooled_weight_) * accuracies / accuracies.sum()
        return self

    def _pair_weights(self, member: Member, reference: _Batch) -> Floats:
        if self.dimensions == 1:
            return np.ones(len(member.pairs))
        return np.maximum(member.pair_accuracies(reference.x, reference.y), _LEAST_WEIGHT)


def _pooled(old: _Batch, new: _Batch, per_class: int) -> _Batch:
    y = np.hstack([old.y, new.y])
    rows = np.sort(np.hstack([np.flatnonzero(y == c)[-per_class:] for c in np.unique(y)]))
    return _Batch(
        np.vstack([old.x, new.x])[rows], y[rows], np.hstack([old.groups, new.groups])[rows]
    )
