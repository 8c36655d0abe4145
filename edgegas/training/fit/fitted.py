"""A fitted stage in Python: what the exported graph must compute."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import softmax

from edgegas.arrays import Floats
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.training.fit.calibration import Fusion
from edgegas.training.fit.novelty import Likelihood, Neighbours
from edgegas.training.fit.projection import Projection
from edgegas.training.fit.scaling import Scaler


@dataclass(frozen=True)
class FittedStage:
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
