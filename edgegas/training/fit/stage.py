"""Fits one stage. Each step has a file of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.features import families
from edgegas.features.families import Family
from edgegas.features.views import Windows
from edgegas.model.card import Card, Stage
from edgegas.model.store import Example
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.fit.calibration import Fusion, fuse
from edgegas.training.fit.embedding import embedding_dual
from edgegas.training.fit.families import learn_family
from edgegas.training.fit.fitted import FittedStage
from edgegas.training.fit.held_out import cross_validate
from edgegas.training.fit.projection import project
from edgegas.training.fit.recipes import RECIPES, Recipe
from edgegas.training.fit.ridge import Ridge, tune
from edgegas.training.fit.rows import Rows, rows_of
from edgegas.training.fit.scaling import Scaled, scale
from edgegas.training.fit.threshold import novelty_limits
from edgegas.training.fit.voters import Voters

_ROWS_AT_ONCE = 64


@dataclass(frozen=True)
class StageFit:
    fitted: FittedStage
    entry: Stage
    """For the card."""
    features: Floats
    """Of every training row."""
    held_out: dict[int, Floats]
    """By example, its probabilities from the fold that did not train on it."""


def fit_stage(examples: Sequence[Example], card: Card, length: int) -> StageFit:
    recipe = RECIPES[card.recipe.name]
    framing = FRAMINGS[card.signal.framing]
    offer = recipe.offer or framing.offer(examples, card.signal, length)
    responses, rows = rows_of(
        examples, card.labels, length, framing.variations if recipe.augments else ()
    )
    references = np.array([examples[index].reference for index in rows.examples])

    recorded = Windows(responses[~rows.is_copy], references[~rows.is_copy], card.signal)
    chosen = tuple(learn_family(plan, recorded) for plan in offer.families.values())
    del recorded
    blocks = _features(responses, references, chosen, card, recipe)
    del responses  # the fit needs the memory

    scaled = scale(blocks, _is_in_final_fit(rows, recipe) & ~rows.is_copy, recipe)
    ridge = tune(offer, scaled.grams, rows)
    gram = ridge.gram(scaled.grams)
    voters = Voters(rows, card.recipe, ridge.recency)
    held_out = cross_validate(voters, ridge, gram, scaled.features)
    votes = (held_out.classifier_vote, held_out.ensemble_vote)
    ensemble_shares = voters.ensemble_shares if offer.tunes_ensemble else voters.ensemble_shares[:1]
    fusion = fuse(*votes, ensemble_shares, rows, recipe.calibrates)
    fitted, points = _final_fit(scaled, gram, ridge, held_out.ridge_factor, voters, fusion)
    del scaled

    probabilities = fusion(*votes)
    # Without a vote to go by, a window is measured against its own label.
    named = probabilities.argmax(axis=1) if voters.has_ensemble else rows.y
    novelties = held_out.distances[np.arange(len(named)), named]
    limits = novelty_limits(novelties, rows, points, recipe.least_accepted)
    weights = {
        name: round(float(share), 3)
        for name, share in zip(offer.families, ridge.shares, strict=True)
    }
    entry = Stage(chosen, limits.threshold, limits.usual, _shares(fitted, rows), weights)
    scored = np.flatnonzero(rows.is_scored)
    by_example = {int(rows.examples[row]): probabilities[row] for row in scored}
    return StageFit(fitted, entry, np.hstack(blocks), by_example)


def _features(
    responses: Floats, references: Floats, chosen: Sequence[Family], card: Card, recipe: Recipe
) -> list[Floats]:
    """For each family. A few rows at a time, since every view is a copy."""
    parts = []
    for first in range(0, len(responses), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        windows = Windows(responses[rows], references[rows], card.signal)
        blocks = families.features(windows, chosen, card.reservoir)
        parts.append([block.astype(recipe.feature_type, copy=False) for block in blocks])
    return [np.vstack(family) for family in zip(*parts, strict=True)]


def _is_in_final_fit(rows: Rows, recipe: Recipe) -> Mask:
    return ~rows.is_validation | recipe.learns_from_validation


def _final_fit(
    scaled: Scaled,
    gram: Floats,
    ridge: Ridge,
    ridge_factor: float | None,
    voters: Voters,
    fusion: Fusion,
) -> tuple[FittedStage, Floats]:
    """The stage, and every row's place in its embedding."""
    rows, recipe = voters.rows, RECIPES[voters.choices.name]
    train = np.flatnonzero(_is_in_final_fit(rows, recipe))
    dual = embedding_dual(gram[np.ix_(train, train)], rows.y[train])
    dimensions = dual.shape[1]
    intercept = None
    if ridge_factor is not None:
        ridge_dual = ridge_factor * ridge.dual(gram, rows, train)
        dual = np.hstack([dual, ridge_dual])
        intercept = ridge_dual.sum(axis=0)
    projection = project(scaled, ridge.shares, train, dual)
    points = projection(scaled.features)[:, :dimensions]
    fitted = FittedStage(
        class_count=rows.class_count,
        scaler=scaled.scaler,
        projection=projection,
        intercept=intercept,
        estimator=voters.fit_estimator(voters.estimator_inputs(scaled.features, points), train),
        estimator_reads_embedding=recipe.forest_reads_embedding,
        ensemble=voters.fit_ensemble(points, train) if voters.has_ensemble else None,
        fusion=fusion,
        known=points[train].astype(np.float32),
        known_y=rows.y[train],
    )
    return fitted, points


def _shares(fitted: FittedStage, rows: Rows) -> dict[str, float]:
    """Each part's share of a verdict."""
    ensemble, ensemble_share = fitted.ensemble, fitted.fusion.ensemble_share
    shares = {"classifier": 1 - ensemble_share}
    if ensemble:
        shares["all batches"] = ensemble_share * ensemble.pooled_weight_
        batches = np.unique(rows.batches)[ensemble.member_batches_]
        for batch, weight in zip(batches, ensemble.weights_, strict=True):
            shares[f"batch {batch + 1}"] = ensemble_share * weight
    return {part: round(float(share), 4) for part, share in shares.items() if share}
