"""A density for each label, and one for "something else". They say whether a window is likely."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.features.views import VIEWS
from edgegas.model.card import Card
from edgegas.model.store import Example
from edgegas.training.data.family_plan import DensityPlan
from edgegas.training.fit.families import in_parts
from edgegas.training.fit.rows import Rows, rows_of

DEGREES_OF_FREEDOM = 8
"""Another day strays further than a normal distribution allows."""
_WIDE = 0.3
"""A stranger may lie this far off, even in a direction in which no taught smell differs."""
_MOST_ROUNDS = 5
"""Of labels that are left out in turn, to play the stranger."""


@dataclass(frozen=True)
class StudentT:
    """Several distributions side by side. Results are point by distribution."""

    means: Floats
    whiteners: Floats
    """One for each mean, or one for all. They have single precision, as in the file."""

    @classmethod
    def of(cls, means: Floats, covariances: Floats) -> Self:
        whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).transpose(0, 2, 1)
        return cls(means, whiteners.astype(np.float32))

    @property
    def width(self) -> int:
        return int(self.means.shape[1])

    @property
    def log_heights(self) -> Floats:
        diagonals = np.diagonal(self.whiteners, axis1=1, axis2=2).astype(np.float64)
        return np.asarray(np.log(diagonals).sum(axis=1))

    def squares(self, points: Floats) -> Floats:
        """Of Mahalanobis distances."""
        whiteners = np.broadcast_to(self.whiteners, (len(self.means), self.width, self.width))
        pairs = zip(self.means, whiteners, strict=True)
        return np.column_stack([(((points - mean) @ w) ** 2).sum(axis=1) for mean, w in pairs])

    def distances(self, points: Floats) -> Floats:
        """In standard deviations, as the root mean square over the dimensions."""
        return np.asarray(np.sqrt(self.squares(points) / self.width))

    def log_densities(self, points: Floats) -> Floats:
        """Less a constant, which depends only on the width."""
        power = (DEGREES_OF_FREEDOM + self.width) / 2
        falls = power * np.log1p(self.squares(points) / DEGREES_OF_FREEDOM)
        return np.asarray(self.log_heights - falls)


@dataclass(frozen=True)
class Density:
    labels: StudentT
    strangers: StudentT
    """One that is spread as all labels are together, and a wider one."""

    @property
    def log_prior(self) -> float:
        """Something else is as likely beforehand as all of the labels together."""
        return -float(np.log(len(self.labels.means)))

    def log_odds(self, points: Floats) -> Floats:
        """Point by label, against something else."""
        something_else = self.strangers.log_densities(points).max(axis=1, keepdims=True)
        return np.asarray(self.labels.log_densities(points) - something_else + self.log_prior)


class _Smoothing(NamedTuple):
    shrinkage: float
    floor: Floats


@dataclass(frozen=True)
class _Scatter:
    """Each label's mean and covariance."""

    means: Floats
    covariances: Floats

    @classmethod
    def of(cls, points: Floats, y: Ints, weights: Floats) -> Self:
        owns = [(points[y == label], weights[y == label]) for label in np.unique(y)]
        means = [np.average(own, axis=0, weights=weight) for own, weight in owns]
        covariances = [np.cov(own.T, aweights=weight, bias=True) for own, weight in owns]
        return cls(np.array(means), np.array(list(map(np.atleast_2d, covariances))))

    def only(self, labels: Ints) -> "_Scatter":
        return _Scatter(self.means[labels], self.covariances[labels])

    def density(self, smoothing: _Smoothing) -> Density:
        shrinkage, floor = smoothing
        pooled = self.covariances.mean(axis=0, keepdims=True)
        own = pooled if shrinkage == 1 else pooled + (1 - shrinkage) * (self.covariances - pooled)
        together = pooled[0] + np.cov(self.means.T, bias=True)
        wide = np.diag(np.diag(together) + _WIDE**2)
        centres = np.tile(self.means.mean(axis=0), (2, 1))
        return Density(
            StudentT.of(self.means, own + floor),
            StudentT.of(centres, np.array([together + floor, wide])),
        )


@dataclass(frozen=True)
class DensityFit:
    density: Density
    rows: Rows
    points: Floats
    distances: Floats
    log_odds: Floats
    """Both are row by label, from the fold that did not train on the row, or else NaN."""
    strangers_log_odds: list[Floats]
    """For each round of labels that were left out, the best odds that each of their rows got."""


def fit_density(
    plan: DensityPlan, examples: Sequence[Example], card: Card, length: int, recency: float
) -> DensityFit:
    """The smoothing stands for how much another day differs, so held-out groups choose it."""
    responses, rows = rows_of(examples, card.labels, length, plan.variations)
    references = np.array([examples[index].reference for index in rows.examples])
    points = np.vstack(list(map(VIEWS[plan.view], in_parts(responses, references, card.signal))))
    weights = rows.sitting_weights(recency)
    folds = [
        (_Scatter.of(points[train], rows.y[train], weights[train]), test)
        for train, test in rows.splits()
        if len(np.unique(rows.y[train])) == rows.class_count
    ]
    judging = rows.judging_weights()

    def likelihood(smoothing: _Smoothing) -> float:
        total = 0.0
        for scatter, test in folds:
            densities = scatter.density(smoothing).labels.log_densities(points[test])
            total += float(judging[test] @ densities[np.arange(len(test)), rows.y[test]])
        return total

    smoothing = max(map(_Smoothing._make, product(plan.shrinkages, plan.floors)), key=likelihood)
    distances, log_odds = np.full((2, len(points), rows.class_count), np.nan)
    for scatter, test in folds:
        density = scatter.density(smoothing)
        distances[test] = density.labels.distances(points[test])
        log_odds[test] = density.log_odds(points[test])

    scatter = _Scatter.of(points, rows.y, weights)
    strangers = _as_strangers(scatter, smoothing, points, rows.y) if plan.weighs_odds else []
    return DensityFit(scatter.density(smoothing), rows, points, distances, log_odds, strangers)


def _as_strangers(
    scatter: _Scatter, smoothing: _Smoothing, points: Floats, y: Ints
) -> list[Floats]:
    """It takes three labels, since one that is left alone has nothing to stand out from."""
    labels = np.arange(len(scatter.means))
    odds = []
    for turn in range(min(len(labels), _MOST_ROUNDS) if len(labels) > 2 else 0):
        rest = scatter.only(labels[labels % _MOST_ROUNDS != turn]).density(smoothing)
        odds.append(rest.log_odds(points[y % _MOST_ROUNDS == turn]).max(axis=1))
    return odds
