"""The last fit of a stage, on all of its rows, with the settings that the folds have chosen."""

from dataclasses import replace
from typing import Any

import numpy as np

from edgegas.arrays import Floats, Ints, Mask
from edgegas.training.fit.calibration import Fusion
from edgegas.training.fit.embedding import embedding_dual
from edgegas.training.fit.fitted import FittedStage
from edgegas.training.fit.overflow import Overflow
from edgegas.training.fit.projection import project
from edgegas.training.fit.recipes import RECIPES, Recipe
from edgegas.training.fit.ridge import Ridge
from edgegas.training.fit.rows import Rows
from edgegas.training.fit.scaling import Features
from edgegas.training.fit.table import Table
from edgegas.training.fit.voters import Voters


def is_in_final_fit(rows: Rows, recipe: Recipe) -> Mask:
    return ~rows.is_validation | recipe.learns_from_validation


def final_fit(
    features: Features,
    gram: Floats,
    ridge: Ridge,
    ridge_factor: float | None,
    voters: Voters,
    fusion: Fusion,
    overflow: Overflow | None,
) -> tuple[FittedStage, Floats]:
    """The stage without its tests for strangers, and every row's place in its embedding."""
    rows, recipe = voters.rows, RECIPES[voters.choices.name]
    train = np.flatnonzero(is_in_final_fit(rows, recipe))
    dual = embedding_dual(gram[np.ix_(train, train)], rows.y[train])
    dimensions = dual.shape[1]
    intercept = None
    if ridge_factor is not None:
        if overflow:
            ridge_dual = ridge_factor * overflow.dual(ridge, features, gram, rows, train)
        else:
            ridge_dual = ridge_factor * ridge.dual(gram, rows, train)
        dual = np.hstack([dual, ridge_dual])
        intercept = ridge_dual.sum(axis=0)
    projection = project(features, ridge.shares, train, dual)

    def embedded(raw: Table) -> Floats:
        return projection(raw, features.scaler)[:, :dimensions]

    def inputs_of(raw: Table) -> Floats:
        return voters.estimator_inputs(raw, features.scaler, embedded(raw))

    estimator = None
    if voters.has_estimator:
        inputs = [
            inputs_of(features.raw)[train],
            *map(inputs_of, overflow.features() if overflow else ()),
        ]
        estimator = _fitted_estimator(voters, np.vstack(inputs), train, overflow)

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
    voters: Voters, inputs: Floats, train: Ints, overflow: Overflow | None
) -> Any:
    """`inputs` are those of the training rows, followed by the overflow's."""
    rows = voters.rows.only(train)
    rows = rows.followed_by(overflow.rows) if overflow else rows
    return replace(voters, rows=rows).fit_estimator(inputs, np.arange(len(inputs)))
