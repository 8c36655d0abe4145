"""Fits one stage, and chooses which of the fitted stages a model keeps."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card, Stage
from edgegas.model.store import Example
from edgegas.training.data.family_plan import SearchSpace
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.fit.calibration import fuse
from edgegas.training.fit.density import fit_density
from edgegas.training.fit.families import Extractor
from edgegas.training.fit.features import Features, Table, scale
from edgegas.training.fit.final import FittedStage, final_fit, is_in_final_fit
from edgegas.training.fit.novelty import likelihood_of, neighbours_of
from edgegas.training.fit.out_of_core import OutOfCore
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.fit.ridge import Ridge, tune
from edgegas.training.fit.rows import Rows, rows_of
from edgegas.training.fit.voters import Voters, cross_validate

_MOST_BEYOND = 3000
"""Windows that help the core to fit a density, which has few numbers to learn."""
_FEWEST_TO_COMPARE = 10
_STANDARD_ERRORS = 2
_LEAST_GAIN = 0.002
"""Another window must gain this much in Brier score, beyond what could be luck."""


@dataclass(frozen=True)
class StageFit:
    fitted: FittedStage
    entry: Stage
    """For the card."""
    features: Table
    """Of every window that was recorded, and is no varied copy."""
    statistics: Floats
    """Of the density's rows. It has no columns if there is no density."""
    held_out: dict[int, Floats]
    """By example, its probabilities from the fold that did not train on it."""
    novelty: dict[int, float]
    """Likewise. The limit is 1."""


def fit_stage(
    examples: Sequence[Example], card: Card, length: int, beyond: Sequence[Example] = ()
) -> StageFit:
    """`beyond` are the examples of a large data set that are not in its core."""
    recipe = RECIPES[card.recipe.name]
    framing = FRAMINGS[card.signal.framing]
    space = recipe.search_space or framing.search_space(examples, card.signal, length)
    responses, rows = rows_of(
        examples, card.labels, length, framing.variations if recipe.augments else ()
    )
    references = np.array([examples[index].reference for index in rows.examples])
    extractor = Extractor.learn(space, examples, card, length)
    release_freed_memory()
    raw = extractor.table(responses, references, recipe.feature_type)

    is_scaled_by = is_in_final_fit(rows, recipe) & ~rows.is_copy
    features = scale(raw, is_scaled_by, recipe)
    ridge, gram = _tuned(space, features, rows, card)
    del raw
    has_weight = np.array(ridge.mix) > 0
    ridge = replace(ridge, mix=tuple(compress(ridge.mix, has_weight)))
    extractor = replace(extractor, families=tuple(compress(extractor.families, has_weight)))
    features = features.only(has_weight)

    release_freed_memory()
    voters = Voters(rows, card.recipe, ridge.recency)
    held_out = cross_validate(voters, ridge, gram, features)
    votes = (held_out.classifier_vote, held_out.ensemble_vote)
    ensemble_shares = voters.ensemble_shares if space.tunes_ensemble else voters.ensemble_shares[:1]
    fusion = fuse(*votes, ensemble_shares, rows, recipe.calibrates)
    out_of_core = OutOfCore.of(beyond, extractor, length)
    fitted, points = final_fit(features, gram, ridge, held_out, voters, fusion, out_of_core)

    probabilities = fusion(*votes)
    scored = np.flatnonzero(rows.is_scored)
    by_example = {int(rows.examples[row]): probabilities[row] for row in scored}

    # Without a vote to go by, a window is measured against its own label.
    named = probabilities.argmax(axis=1) if voters.has_ensemble else rows.y
    plan = framing.density(examples, card.signal, length)
    novelties = []
    statistics: Floats = np.zeros((1, 0))
    if not plan or not all(family.view in plan.covers for family in extractor.families):
        distances = held_out.distances[np.arange(len(named)), named]
        neighbours = neighbours_of(distances, rows, points, is_in_final_fit(rows, recipe), recipe)
        fitted = replace(fitted, neighbours=neighbours)
        novelties.append(neighbours.limits.scaled(distances))
    if plan:
        more = beyond[:: len(beyond) // _MOST_BEYOND + 1]
        fit = fit_density(plan, [*examples, *more], card, length, ridge.recency)
        likelihood, statistics = likelihood_of(fit, plan), fit.points
        fitted = replace(fitted, likelihood=likelihood)
        same_rows = np.searchsorted(fit.rows.examples, rows.examples)
        novelties.append(likelihood.of(fit.distances, fit.log_odds)[same_rows, named])

    novelty = np.max(novelties, axis=0)
    novelty_of = {int(rows.examples[row]): float(novelty[row]) for row in scored}
    names = compress(space.families, has_weight)
    entry = Stage(
        extractor.families,
        novelty_threshold=1.0,
        usual_novelty=_usual(novelty, rows),
        shares=_shares(fitted, rows),
        family_weights=dict(zip(names, ridge.shares.round(3).tolist(), strict=True)),
        density_view=plan.view if plan else None,
    )
    recorded = features.raw.only_rows(~rows.is_copy)
    return StageFit(fitted, entry, recorded, statistics, by_example, novelty_of)


def _tuned(space: SearchSpace, features: Features, rows: Rows, card: Card) -> tuple[Ridge, Floats]:
    """The ridge, and its mix of the families' Gram matrices."""
    grams = features.grams()
    ridge = tune(space, grams, rows, len(card.grades))
    return ridge, ridge.gram(grams)


def _usual(held_out: Floats, rows: Rows) -> float:
    """The median novelty of the newest batch's familiar windows. With one test, it is near 0."""
    familiar = held_out[rows.is_scored & rows.is_newest & (held_out < 1)]
    return max(float(np.median(familiar)), 0.0) if len(familiar) > 1 else 0.0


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


def best_stages(choices: Sequence[slice], held_out: Sequence[dict[int, Floats]], y: Ints) -> slice:
    """The last choice, unless another has a clearly better Brier score.

    `held_out` has each stage's probabilities by example, and `y` each example's label.
    """
    default = choices[-1]
    shared = sorted(set.intersection(*map(set, held_out)))
    if len(shared) < _FEWEST_TO_COMPARE:
        return default
    weights = 1 / np.bincount(y[shared])[y[shared]]
    truth = np.eye(y.max() + 1)[y[shared]]

    def losses(choice: slice) -> Floats:
        final_stage = held_out[choice][-1]
        probabilities = np.array([final_stage[example] for example in shared])
        return np.asarray(((probabilities - truth) ** 2).sum(axis=1))

    def advantage(choice: slice) -> float:
        if choice == default:
            return 0
        gains = (losses(default) - losses(choice)) * weights / weights.mean()
        luck = _STANDARD_ERRORS * gains.std() / np.sqrt(len(gains))
        return float(gains.mean() - luck - _LEAST_GAIN)

    return max(choices, key=advantage)
