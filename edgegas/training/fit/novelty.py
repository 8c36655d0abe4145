"""The tests for strangers. Each gives 0 for a usual window and 1 at its limit."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from edgegas.arrays import Floats, Ints, Mask
from edgegas.training.data.family_plan import DensityPlan
from edgegas.training.fit.density import Density, DensityFit
from edgegas.training.fit.recipes import Recipe
from edgegas.training.fit.rows import Rows

_MOST_ACCEPTED = 0.95
"""The greatest share of held-out known windows that the nearest neighbour must accept."""
_TIMES_USUAL = 1.8
"""Up to that, its limit is this many medians, so that a few odd recordings cannot open the door."""
_LEAST_TIMES_USUAL = 1.2
_ENOUGH_NEW_ROWS = 20
_REACH_OF_FEW = 1.3
"""Fewer rows of a new batch say little, and may raise that limit by only this factor."""

_FAR = 2.0
"""In standard deviations: the limit of a density's distance, if nothing can be held out."""

_STRANGERS_REFUSED = 0.8
_MOST_KNOWN_REFUSED = 0.22
"""The odds must refuse the former share of left-out labels, if that costs at most the latter of
held-out known windows. With too few labels to leave one out, they must be even."""
_LEAST_LOG_ODDS = -0.5
"""However much another day differs. Below this, the window is clearly something else."""
_ODDS_REACH = 2.0
"""In log odds, below a label's median, which holds nearly all of its own windows. The limit is
never higher, since a label that overlaps others cannot stand out from all of them together."""


class Limits(NamedTuple):
    """Of one test. Each is a number, or has one for each label."""

    usual: Floats | float
    limit: Floats | float

    def scaled(self, values: Floats) -> Floats:
        return np.asarray((values - self.usual) / (self.limit - self.usual))


@dataclass(frozen=True)
class Neighbours:
    """The training rows, in the embedding."""

    known: Floats
    known_y: Ints
    limits: Limits

    def __call__(self, points: Floats) -> Floats:
        """Point by label, from the distance to the label's nearest row."""
        apart = cdist(points, self.known)
        nearest = [apart[:, self.known_y == y].min(axis=1) for y in np.unique(self.known_y)]
        return self.limits.scaled(np.column_stack(nearest))


@dataclass(frozen=True)
class Likelihood:
    density: Density
    distance_limits: Limits
    odds_limits: Limits | None

    def __call__(self, statistics: Floats) -> Floats:
        """Window by label."""
        density = self.density
        log_odds = density.log_odds(statistics) if self.odds_limits else None
        return self.of(density.labels.distances(statistics), log_odds)

    def of(self, distances: Floats, log_odds: Floats | None) -> Floats:
        novelty = self.distance_limits.scaled(distances)
        if self.odds_limits is None or log_odds is None:
            return novelty
        return np.asarray(np.maximum(novelty, self.odds_limits.scaled(log_odds)))


def neighbours_of(
    held_out: Floats, rows: Rows, points: Floats, trained: Mask, recipe: Recipe
) -> Neighbours:
    """`held_out` is each row's distance in the fold that did not train on it."""
    limits = _neighbour_limits(held_out, rows, points, recipe.least_accepted)
    return Neighbours(points[trained].astype(np.float32), rows.y[trained], limits)


def _neighbour_limits(
    held_out: Floats, rows: Rows, points: Floats, least_accepted: float
) -> Limits:
    is_known = rows.is_scored & np.isfinite(held_out)
    if is_known.sum() < 2:
        apart = np.where(rows.y == rows.y[:, None], np.inf, cdist(points, points)).min(axis=1)
        return Limits(0.0, float(np.median(apart)) / 2 + 1e-6)

    limit = _neighbour_limit(held_out[is_known], least_accepted)
    usual = float(np.median(held_out[is_known]))
    # A quiet sensor's windows lie so close together that a room's warmth would look new.
    drifted = held_out[rows.is_drifted & rows.is_held_out & np.isfinite(held_out)]
    if len(drifted) >= 2:
        limit = max(limit, _neighbour_limit(drifted, least_accepted))
    newest = held_out[is_known & rows.is_newest]
    if len(newest) >= 2:
        reach = np.inf if len(newest) >= _ENOUGH_NEW_ROWS else _REACH_OF_FEW * limit
        limit = max(limit, min(_neighbour_limit(newest, least_accepted), reach))
        usual = float(np.median(newest))
    return Limits(usual, max(limit, _LEAST_TIMES_USUAL * usual) + 1e-6)


def _neighbour_limit(distances: Floats, least_accepted: float) -> float:
    # A new value can exceed all of a small sample.
    most = _MOST_ACCEPTED * ((len(distances) + 1) / len(distances))
    ceiling = np.quantile(distances, min(most, 1)) * max(most, 1)
    floor = ceiling if least_accepted == 1 else np.quantile(distances, least_accepted)
    return float(np.clip(_TIMES_USUAL * np.median(distances), floor, ceiling))


def likelihood_of(fit: DensityFit, plan: DensityPlan) -> Likelihood:
    distances = fit.distances[np.arange(len(fit.rows.y)), fit.rows.y]
    usual = _held_out_quantile(distances, fit.rows, 0.5, otherwise=0.0)
    accepted = _held_out_quantile(distances, fit.rows, plan.accepted, otherwise=_FAR)
    limit = max(accepted, plan.least_distance, _LEAST_TIMES_USUAL * usual)
    odds_limits = _odds_limits(fit) if plan.weighs_odds else None
    return Likelihood(fit.density, Limits(usual, limit), odds_limits)


def _odds_limits(fit: DensityFit) -> Limits:
    rows = fit.rows
    own = np.arange(len(rows.y)), rows.y
    strangers = [np.quantile(odds, _STRANGERS_REFUSED) for odds in fit.strangers_log_odds]
    affordable = _held_out_quantile(fit.log_odds[own], rows, _MOST_KNOWN_REFUSED, otherwise=0.0)
    limit = max(min(float(np.mean(strangers)), affordable), _LEAST_LOG_ODDS) if strangers else 0

    trained = fit.density.log_odds(fit.points)[own]
    usual = np.array([np.median(trained[rows.newest_of(y)]) for y in range(rows.class_count)])
    return Limits(usual, np.minimum(limit, usual - _ODDS_REACH))


def _held_out_quantile(values: Floats, rows: Rows, share: float, otherwise: float) -> float:
    kept = rows.is_scored & np.isfinite(values)
    if kept.sum() < 2:
        return otherwise
    weights = rows.judging_weights()[kept]
    return float(np.quantile(values[kept], share, weights=weights, method="inverted_cdf"))
