"""The whole ensemble as standard ONNX operators, in double precision."""

from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats
from edgegas.estimators.ensemble import DriftEnsemble
from edgegas.estimators.svm import SURE, Machines, Member
from edgegas.training.export.graph import Graph


def ensemble_graph(g: Graph, points: str, ensemble: DriftEnsemble) -> str:
    """Its probabilities."""
    members, pair_weights = list(ensemble.members_), list(ensemble.pair_weights_)
    weights, inputs = list(ensemble.weights_), [points] * len(members)
    if ensemble.pooled_:
        members.append(ensemble.pooled_)
        pair_weights.append(np.ones(len(ensemble.pooled_.pairs)))
        weights.append(ensemble.pooled_weight_)
        inputs.append(_compressed(g, points, ensemble.softness_) if ensemble.scale else points)
    classes = np.arange(len(ensemble.classes_))
    knows = np.array([np.isin(classes, member.classes) for member in members], np.float64)

    pairs = [
        _pair_probabilities(g.within("member"), own, member)
        for own, member in zip(inputs, members, strict=True)
    ]
    joined = g("Concat", *pairs, axis=1, name="pair_probabilities")
    # Window by member by class.
    votes = _couple(g.within("coupling"), joined, members, pair_weights, knows)
    if ensemble.pooled_:
        pooled_vote = g("Gather", votes, [len(members) - 1], axis=1, name="pooled_vote")
        lent = g("Mul", pooled_vote, 1 - knows, name="for_unseen_classes")
        remainder = g("Sub", 1.0, g("ReduceSum", lent, [2]), name="for_seen_classes")
        votes = g("Add", g("Mul", votes, remainder), lent, name="completed_votes")
    weighted = g("Mul", votes, g.constant(np.array(weights)[:, None], "member_weights"))
    total = g("Max", g("ReduceSum", weighted, [1], keepdims=0), 0.0)
    return g("Gather", total, np.argsort(ensemble.arrivals_), axis=1, name="vote")


def _compressed(g: Graph, points: str, softness: Floats) -> str:
    """onnxruntime has no Asinh for double precision."""
    x = g("Div", points, softness)
    hypotenuse = g("Sqrt", g("Add", g("Mul", x, x), 1.0))
    size = g("Log", g("Add", g("Abs", x), hypotenuse))
    return g("Mul", g("Sign", x), size, name="compressed")


def _pair_probabilities(g: Graph, points: str, member: Member) -> str:
    scaled = g("Mul", g("Sub", points, member.offset), member.scale, name="scaled")
    distances = g.squared_distances(scaled, member.support, "support_vectors")
    kernel = g("Exp", g("Mul", distances, -member.gamma), name="kernel")
    decisions = _decisions(g, kernel, member.machines)
    log_odds = g("Add", g("Mul", decisions, member.slopes), member.shifts, name="log_odds")
    return g("Clip", g("Sigmoid", log_odds), SURE, 1 - SURE, name="pair_probabilities")


def _decisions(g: Graph, kernel: str, machines: Machines) -> str:
    """As `Machines.decisions`."""
    k = len(machines.counts)
    by_class = []
    for first, end in pairwise([0, *np.cumsum(machines.counts).tolist()]):
        columns = g("Slice", kernel, [first], [end], [1])
        by_class.append(g("MatMul", columns, g.constant(machines.coefficients[first:end], "dual")))
    sums = g("Concat", *by_class, axis=1, name="sums_by_class")
    i, j = np.triu_indices(k, 1)
    both = g("Add", g("Gather", sums, i * k + j, axis=1), g("Gather", sums, j * k + i, axis=1))
    return g("Add", both, machines.intercepts, name="decisions")


def _couple(
    g: Graph, joined: str, members: list[Member], pair_weights: list[Floats], knows: Floats
) -> str:
    """Every member's coupling at once, as `ensemble.couple` does it for one."""
    member_count, k = knows.shape
    all_weights = np.hstack(pair_weights)
    places = np.zeros((member_count, k, k), np.int64)
    weights = np.zeros((member_count, k, k))
    pairs = [(m, *pair) for m, member in enumerate(members) for pair in member.pairs]
    for place, (m, i, j) in enumerate(pairs):
        places[m, i, j] = place
        places[m, j, i] = place + len(pairs)
        weights[m, i, j] = weights[m, j, i] = all_weights[place]

    both_ways = g("Concat", joined, g("Sub", 1.0, joined), axis=1, name="both_ways")
    t = g("Mul", g("Gather", both_ways, places, axis=1), weights, name="weighted_pairs")
    diagonal = g("Mul", g("ReduceSumSquare", t, [2]), np.eye(k), name="diagonal")
    q = g("Sub", diagonal, g("Mul", t, g("Transpose", t, perm=[0, 1, 3, 2])), name="q")

    # The system is (Q + 11ᵀ) x = 1. A class that a member lacks gets the equation x = 0.
    ones = knows[:, :, None] * knows[:, None, :] + np.eye(k) * (1 - knows[:, :, None])
    with_right_side = np.concatenate([ones, knows[:, :, None]], axis=2)
    system = g("Add", g("Pad", q, [0, 0, 0, 0, 0, 0, 0, 1]), with_right_side, name="system")
    solution = _solve(g.within("elimination"), system, k)
    return g("Div", solution, g("ReduceSum", solution, [2]), name="votes")


def _solve(g: Graph, system: str, size: int) -> str:
    """ONNX has no solver. The matrix is positive definite, so Gauss-Jordan needs no pivoting."""
    for pivot in range(size):
        row = g("Gather", system, [pivot], axis=2)
        row = g("Div", row, g("Gather", row, [pivot], axis=3), name="pivot_row")
        column = g("Gather", system, [pivot], axis=3)
        factors = g("Sub", column, np.eye(size)[:, [pivot]], name="factors")
        system = g("Sub", system, g("Mul", factors, row), name="system")
    return g("Gather", system, size, axis=3, name="solution")
