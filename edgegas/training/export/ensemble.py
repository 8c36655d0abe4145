"""The whole ensemble as standard ONNX operators, in double precision."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.estimators.svm import SURE, Member
from edgegas.training.export.graph import Graph


def ensemble_graph(g: Graph, points: str, ensemble: DriftEnsemble) -> str:
    """Probabilities from an ensemble that was fitted with `scale=False`."""
    members, pair_weights = list(ensemble.members_), list(ensemble.pair_weights_)
    weights = list(ensemble.weights_)
    if ensemble.pooled_:
        members.append(ensemble.pooled_)
        pair_weights.append(np.ones(len(ensemble.pooled_.pairs)))
        weights.append(ensemble.pooled_weight_)
    k = len(ensemble.classes_)
    seen = np.array([np.isin(np.arange(k), member.classes) for member in members], np.float64)
    r = g("Concat", *(_pair_probabilities(g, points, member) for member in members), axis=1)
    votes = _couple(g, r, members, pair_weights, seen)  # window, member, class
    if ensemble.pooled_:
        unseen = g("Mul", g("Gather", votes, [len(members) - 1], axis=1), 1 - seen)
        votes = g("Add", g("Mul", votes, g("Sub", 1.0, g("ReduceSum", unseen, [2]))), unseen)
    total = g("ReduceSum", g("Mul", votes, np.array(weights)[:, None]), [1], keepdims=0)
    return g("Gather", g("Max", total, 0.0), np.argsort(ensemble.arrivals_), axis=1)


def _pair_probabilities(g: Graph, points: str, member: Member) -> str:
    scaled = g("Mul", g("Sub", points, member.offset), member.scale)
    kernel = g("Exp", g("Mul", g.squared_distances(scaled, member.support), -member.gamma))
    return g("Clip", g("Sigmoid", g("Gemm", kernel, member.dual, member.intercept)), SURE, 1 - SURE)


def _couple(
    g: Graph, r: str, members: list[Member], pair_weights: list[Floats], seen: Floats
) -> str:
    """Solves every member's coupling at once. A class that a member lacks gets x = 0."""
    count, k = seen.shape
    pair_count = sum(len(weights) for weights in pair_weights)
    places, weights = np.zeros((count, k, k), np.int64), np.zeros((count, k, k))
    pairs = [(m, *pair) for m, member in enumerate(members) for pair in member.pairs]
    for place, ((m, i, j), weight) in enumerate(zip(pairs, np.hstack(pair_weights), strict=True)):
        places[m, i, j], places[m, j, i] = place, place + pair_count
        weights[m, i, j] = weights[m, j, i] = weight
    t = g("Mul", g("Gather", g("Concat", r, g("Sub", 1.0, r), axis=1), places, axis=1), weights)
    diagonal = g("Mul", g("ReduceSumSquare", t, [2]), np.eye(k))
    q = g("Sub", diagonal, g("Mul", t, g("Transpose", t, perm=[0, 1, 3, 2])))
    rest = seen[:, :, None] * seen[:, None, :] + np.eye(k) * (1 - seen[:, :, None])
    widened = g("Pad", q, [0, 0, 0, 0, 0, 0, 0, 1])
    system = g("Add", widened, np.concatenate([rest, seen[:, :, None]], axis=2))
    # ONNX has no solver. The matrix is positive definite, so Gauss-Jordan needs no pivoting.
    for pivot in range(k):
        row = g("Gather", system, [pivot], axis=2)
        row = g("Div", row, g("Gather", row, [pivot], axis=3))
        factors = g("Sub", g("Gather", system, [pivot], axis=3), np.eye(k)[:, [pivot]])
        system = g("Sub", system, g("Mul", factors, row))
    solution = g("Gather", system, k, axis=3)
    return g("Div", solution, g("ReduceSum", solution, [2]))
