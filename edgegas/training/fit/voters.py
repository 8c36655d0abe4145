"""The forest or logistic regression, and the ensemble, which can be fitted on any of the rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.model.card import Choices, Classifier
from edgegas.training.fit.recipes import ENSEMBLE_SHARES, RECIPES
from edgegas.training.fit.rows import Rows
from edgegas.training.fit.scaling import Scaler
from edgegas.training.fit.table import Table

_SVM_C = 16
_SVM_WIDTH = 0.25
"""γ is this over the embedding's variance. The embedding is whitened, so one setting serves."""


@dataclass(frozen=True)
class Voters:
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
        return ensemble.fit_batches(points[train], rows.y, rows.groups, rows.batches)


def _estimator(classifier: Classifier) -> Any:
    # These take megabytes that an update on a Pi seldom has a use for.
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression

    if classifier == "rf":
        return RandomForestClassifier(200, random_state=42)  # as in the paper
    return LogisticRegression(max_iter=2000)
