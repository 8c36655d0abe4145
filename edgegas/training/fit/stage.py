"""Fits one stage. Each step has a file of its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card, Stage
from edgegas.model.store import Example
from edgegas.training.data.family_plan import Offer
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.fit.calibration import fuse
from edgegas.training.fit.families import Extractor
from edgegas.training.fit.final import final_fit, is_in_final_fit
from edgegas.training.fit.fitted import FittedStage
from edgegas.training.fit.held_out import cross_validate
from edgegas.training.fit.overflow import Overflow
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.fit.ridge import Ridge, tune
from edgegas.training.fit.rows import Rows, rows_of
from edgegas.training.fit.scaling import Features, scale
from edgegas.training.fit.table import Table
from edgegas.training.fit.threshold import novelty_limits
from edgegas.training.fit.voters import Voters


@dataclass(frozen=True)
class StageFit:
    fitted: FittedStage
    entry: Stage
    """For the card."""
    features: Table
    """Of every training row."""
    held_out: dict[int, Floats]
    """By example, its probabilities from the fold that did not train on it."""


def fit_stage(
    examples: Sequence[Example], card: Card, length: int, beyond: Sequence[Example] = ()
) -> StageFit:
    """`beyond` are the examples of a large data set that are not in its core."""
    recipe = RECIPES[card.recipe.name]
    framing = FRAMINGS[card.signal.framing]
    offer = recipe.offer or framing.offer(examples, card.signal, length)
    responses, rows = rows_of(
        examples, card.labels, length, framing.variations if recipe.augments else ()
    )
    references = np.array([examples[index].reference for index in rows.examples])
    extractor = Extractor.learn(offer, examples, card, length)
    release_freed_memory()
    raw = extractor.table(responses, references, recipe.feature_type)

    features = scale(raw, is_in_final_fit(rows, recipe) & ~rows.is_copy, recipe)
    ridge, gram = _tuned(offer, features, rows)

    release_freed_memory()
    voters = Voters(rows, card.recipe, ridge.recency)
    held_out = cross_validate(voters, ridge, gram, features)
    votes = (held_out.classifier_vote, held_out.ensemble_vote)
    ensemble_shares = voters.ensemble_shares if offer.tunes_ensemble else voters.ensemble_shares[:1]
    fusion = fuse(*votes, ensemble_shares, rows, recipe.calibrates)
    overflow = Overflow.of(beyond, extractor, length)
    fitted, points = final_fit(
        features, gram, ridge, held_out.ridge_factor, voters, fusion, overflow
    )

    probabilities = fusion(*votes)
    # Without a vote to go by, a window is measured against its own label.
    named = probabilities.argmax(axis=1) if voters.has_ensemble else rows.y
    novelties = held_out.distances[np.arange(len(named)), named]
    limits = novelty_limits(novelties, rows, points, recipe.least_accepted)
    weights = {
        name: round(float(share), 3)
        for name, share in zip(offer.families, ridge.shares, strict=True)
    }
    entry = Stage(
        extractor.families, limits.threshold, limits.usual, _shares(fitted, rows), weights
    )
    scored = np.flatnonzero(rows.is_scored)
    by_example = {int(rows.examples[row]): probabilities[row] for row in scored}
    return StageFit(fitted, entry, raw, by_example)


def _tuned(offer: Offer, features: Features, rows: Rows) -> tuple[Ridge, Floats]:
    """The ridge, and its mix of the families' Gram matrices."""
    grams = features.grams()
    ridge = tune(offer, grams, rows)
    return ridge, ridge.gram(grams)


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
