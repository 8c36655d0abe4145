"""Step 4: what each part of the model says of rows that it was not fitted on."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import softmax

from edgegas.arrays import Floats
from edgegas.training.fit.calibration import sharpen
from edgegas.training.fit.embedding import embedding_dual
from edgegas.training.fit.ridge import SHARPEST, Ridge
from edgegas.training.fit.scaling import Features
from edgegas.training.fit.voters import Voters


@dataclass(frozen=True)
class HeldOut:
    """Each array is row by label."""

    classifier_vote: Floats
    ensemble_vote: Floats
    distances: Floats
    ridge_factor: float | None
    """What makes probabilities of the ridge's scores, if it is the classifier."""


def cross_validate(voters: Voters, ridge: Ridge, gram: Floats, features: Features) -> HeldOut:
    rows = voters.rows
    classifier_vote, ensemble_vote, distances = np.zeros((3, len(rows.y), rows.class_count))
    for train, test in rows.splits():
        points = gram[:, train] @ embedding_dual(gram[np.ix_(train, train)], rows.y[train])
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
        return HeldOut(classifier_vote, ensemble_vote, distances, None)
    scores = ridge.held_out_scores(gram, rows)
    factor = sharpen(scores, rows, SHARPEST).factor
    return HeldOut(softmax(factor * scores, axis=1), ensemble_vote, distances, factor)
