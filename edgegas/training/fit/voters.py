"""The voters beside the ridge, the embedding that they read, and their held-out votes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn import config_context

from edgegas.arrays import Floats, Ints
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.model.card import Choices, Classifier
from edgegas.training.fit.calibration import sharpen, sharpen_with_biases
from edgegas.training.fit.features import Features, Scaler, Table
from edgegas.training.fit.recipes import ENSEMBLE_SHARES, RECIPES
from edgegas.training.fit.ridge import SHARPEST, Ridge, among
from edgegas.training.fit.rows import Rows

_SVM_C = 16
_SVM_WIDTH = 0.25
"""γ is this over the embedding's variance. The embedding is whitened, so one setting serves."""
_DIMENSIONS = 64
"""More adds little accuracy, and the projection is most of a model's size."""
_SHRINKAGE = 0.002
"""Added to the scatter, so that a direction in which training hardly varied is not blown up."""


@dataclass(frozen=True)
class Voters:
    """The forest or logistic regression, and the ensemble. They can be fitted on any rows."""

    rows: Rows
    choices: Choices
    recency: float

    @property
    def ensemble_shares(self) -> tuple[float, ...]:
        if self.rows.class_count == 1:
            return (0.0,)
        if self.choices.classifier == "ensemble":
            return (1.0,)
        is_update = self.rows.batches.any()
        return ENSEMBLE_SHARES if is_update else RECIPES[self.choices.name].first_ensemble_shares

    @property
    def has_ensemble(self) -> bool:
        return any(self.ensemble_shares)

    @property
    def has_estimator(self) -> bool:
        return self.choices.classifier in ("rf", "lr")

    def estimator_inputs(self, features: Table, scaler: Scaler, points: Floats) -> Floats:
        return points if RECIPES[self.choices.name].forest_reads_embedding else scaler(features)

    def fit_estimator(self, inputs: Floats, train: Ints) -> Any:
        """None unless the classifier is `rf` or `lr`."""
        if not self.has_estimator:
            return None
        rows = self.rows.only(train)
        weights = rows.training_weights(self.recency) if self.has_ensemble else None
        estimator = _estimator(self.choices.classifier)
        return estimator.fit(inputs[train].astype(np.float32), rows.y, sample_weight=weights)

    def fit_ensemble(self, points: Floats, train: Ints) -> DriftEnsemble:
        rows = self.rows.only(train)
        gamma = _SVM_WIDTH / max(points[train].var(axis=0).sum(), 1e-9)
        ensemble = DriftEnsemble(
            self.choices.dimensions,
            self.choices.pre_aging,
            c_grid=(_SVM_C,),
            gamma_grid=(gamma,),
            cv=3,
            scale=False,
        )
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return ensemble.fit_batches(points[train], rows.y, rows.groups, rows.batches)


def _estimator(classifier: Classifier) -> Any:
    # These take megabytes that an update on a Pi seldom has a use for.
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    if classifier == "rf":
        return RandomForestClassifier(200, random_state=42)  # as in the paper
    return LogisticRegression(max_iter=2000)


def embedding_dual(gram: Floats, y: Ints) -> Floats:
    """A window's Gram row times this is its place in a small space, where novelty is a distance.

    Its axes are the leading principal components, whitened by the scatter within labels: a
    direction in which one gas varies anyway then counts for little.
    """
    count = min(_DIMENSIONS, len(y))
    variances, axes = eigh(gram, subset_by_index=(len(y) - count, len(y) - 1))
    kept = variances > 1e-6 * max(variances[-1], 1e-6)
    if not kept.any():
        return np.zeros((len(y), 1))
    dual = axes[:, kept] / np.sqrt(variances[kept])
    scatter = gram @ dual
    for label in np.unique(y):
        scatter[y == label] -= scatter[y == label].mean(axis=0)
    covariance = scatter.T @ scatter / len(y) + _SHRINKAGE * np.eye(dual.shape[1])
    return np.asarray(dual @ np.linalg.cholesky(np.linalg.inv(covariance)))


@dataclass(frozen=True)
class HeldOut:
    """Each array is row by label."""

    classifier_vote: Floats
    ensemble_vote: Floats
    distances: Floats
    ridge_factor: float | None = None
    ridge_biases: Floats | float = 0
    """These make probabilities of the ridge's scores, if it is the classifier."""


def cross_validate(voters: Voters, ridge: Ridge, gram: Floats, features: Features) -> HeldOut:
    rows = voters.rows
    classifier_vote, ensemble_vote, distances = np.zeros((3, len(rows.y), rows.class_count))
    for train, test in rows.splits():
        points = gram[train].T @ embedding_dual(among(gram, train), rows.y[train])
        apart = cdist(points[test], points[train])
        for label in range(rows.class_count):
            distances[test, label] = apart[:, rows.y[train] == label].min(axis=1, initial=np.inf)
        # With no ensemble there is nothing to choose, which spares a forest for each fold.
        if not voters.has_ensemble:
            continue
        ensemble = voters.fit_ensemble(points, train)
        ensemble_vote[np.ix_(test, ensemble.classes_)] = ensemble.predict_proba(points[test])
        inputs = voters.estimator_inputs(features.raw, features.scaler, points)
        if (estimator := voters.fit_estimator(inputs, train)) is not None:
            classifier_vote[np.ix_(test, estimator.classes_)] = estimator.predict_proba(
                inputs[test]
            )

    if voters.choices.classifier != "ridge":
        return HeldOut(classifier_vote, ensemble_vote, distances)
    scores = ridge.held_out_scores(gram, rows)
    biases: Floats | float = 0
    if ridge.grades:
        factor, biases = sharpen_with_biases(scores, rows, SHARPEST)
    else:
        factor = sharpen(scores, rows, SHARPEST).factor
    vote = softmax(factor * scores + biases, axis=1)
    return HeldOut(vote, ensemble_vote, distances, factor, biases)
