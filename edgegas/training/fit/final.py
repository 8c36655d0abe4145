"""The last fit of a stage, on all of its rows, with the settings that the folds have chosen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from edgegas.arrays import Floats, Ints, Mask
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.training.fit.calibration import Fusion
from edgegas.training.fit.features import Features, Projection, Scaler, Table, project
from edgegas.training.fit.novelty import Likelihood, Neighbours
from edgegas.training.fit.out_of_core import OutOfCore
from edgegas.training.fit.recipes import RECIPES, Recipe
from edgegas.training.fit.ridge import Ridge, among
from edgegas.training.fit.rows import Rows
from edgegas.training.fit.voters import HeldOut, Voters, embedding_dual


@dataclass(frozen=True)
class FittedStage:
    """What the exported graph must compute."""

    class_count: int
    scaler: Scaler
    projection: Projection
    """To the embedding, followed by the ridge classifier's scores if it is used."""
    intercept: Floats | None
    """Of the ridge classifier."""
    estimator: Any
    """A scikit-learn classifier in place of the ridge, or None."""
    estimator_reads_embedding: bool
    ensemble: DriftEnsemble | None
    fusion: Fusion
    dimensions: int
    """Of the embedding."""
    neighbours: Neighbours | None = None
    likelihood: Likelihood | None = None
    """These are the tests for strangers. A finished stage has one or both."""

    def infer(self, features: Floats, statistics: Floats | None = None) -> tuple[Floats, Floats]:
        """Probabilities and novelty."""
        points, scores = np.hsplit(self.projection(features, self.scaler), [self.dimensions])
        classifier_vote: Floats = np.zeros((len(features), self.class_count))
        ensemble_vote: Floats = np.zeros_like(classifier_vote)
        if self.intercept is not None:
            classifier_vote = softmax(scores + self.intercept, axis=1)
        elif self.estimator is not None:
            inputs = (
                points.astype(np.float32)
                if self.estimator_reads_embedding
                else self.scaler(features)
            )
            classifier_vote = self.estimator.predict_proba(inputs)
        if self.ensemble:
            ensemble_vote = self.ensemble.predict_proba(points)
        probabilities = self.fusion(classifier_vote, ensemble_vote)
        tests = [self.neighbours(points)] if self.neighbours else []
        if self.likelihood and statistics is not None:
            tests.append(self.likelihood(statistics))
        named = np.arange(len(features)), probabilities.argmax(axis=1)
        return probabilities, np.max(tests, axis=0)[named]


def is_in_final_fit(rows: Rows, recipe: Recipe) -> Mask:
    return ~rows.is_validation | recipe.learns_from_validation


def final_fit(
    features: Features,
    gram: Floats,
    ridge: Ridge,
    held_out: HeldOut,
    voters: Voters,
    fusion: Fusion,
    out_of_core: OutOfCore | None,
) -> tuple[FittedStage, Floats]:
    """The stage without its tests for strangers, and every row's place in its embedding."""
    rows, recipe = voters.rows, RECIPES[voters.choices.name]
    train = np.flatnonzero(is_in_final_fit(rows, recipe))
    dual = embedding_dual(among(gram, train), rows.y[train])
    dimensions = dual.shape[1]
    intercept, ridge_factor = None, held_out.ridge_factor
    if ridge_factor is not None:
        if out_of_core:
            ridge_dual = ridge_factor * out_of_core.dual(ridge, features, gram, rows, train)
        else:
            ridge_dual = ridge_factor * ridge.dual(gram.astype(np.float64), rows, train)
        dual = np.hstack([dual, ridge_dual])
        intercept = ridge_dual.sum(axis=0) + held_out.ridge_biases
    projection = project(features, ridge.shares, train, dual)

    def embedded(raw: Table) -> Floats:
        return projection(raw, features.scaler)[:, :dimensions]

    def inputs_of(raw: Table) -> Floats:
        return voters.estimator_inputs(raw, features.scaler, embedded(raw))

    estimator = None
    if voters.has_estimator:
        inputs = [
            inputs_of(features.raw)[train],
            *map(inputs_of, out_of_core.features() if out_of_core else ()),
        ]
        estimator = _fitted_estimator(voters, np.vstack(inputs), train, out_of_core)

    points = embedded(features.raw)
    fitted = FittedStage(
        class_count=rows.class_count,
        scaler=features.scaler,
        projection=projection,
        intercept=intercept,
        estimator=estimator,
        estimator_reads_embedding=recipe.forest_reads_embedding,
        ensemble=voters.fit_ensemble(points, train) if voters.has_ensemble else None,
        fusion=fusion,
        dimensions=dimensions,
    )
    return fitted, points


def _fitted_estimator(
    voters: Voters, inputs: Floats, train: Ints, out_of_core: OutOfCore | None
) -> Any:
    """`inputs` are those of the training rows, followed by those out of core."""
    rows = voters.rows.only(train)
    rows = rows.followed_by(out_of_core.rows) if out_of_core else rows
    return replace(voters, rows=rows).fit_estimator(inputs, np.arange(len(inputs)))
