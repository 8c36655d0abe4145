"""A fitted forest or logistic regression, as nodes of a graph. Both take single precision."""

from collections import defaultdict
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.training.export.graph import Graph

_NO_CHILD = -1


def estimator_vote(g: Graph, estimator: Any, inputs: str) -> str:
    """Its probabilities, in double."""
    if hasattr(estimator, "estimators_"):
        return _forest_vote(g, [member.tree_ for member in estimator.estimators_], inputs)
    weights, intercepts = estimator.coef_.astype(float), estimator.intercept_.astype(float)
    if len(weights) == 1:  # with two labels, scikit-learn scores only the second
        weights, intercepts = np.vstack([0 * weights, weights]), np.append(0, intercepts)
    scores = g("Gemm", g.double(inputs), weights, intercepts, transB=1, name="scores")
    return g("Softmax", scores, name="vote")


def _forest_vote(g: Graph, trees: list[Any], inputs: str) -> str:
    """The mean of each label's share in the leaves that a row reaches."""
    table: dict[str, list[Any]] = defaultdict(list)
    for number, tree in enumerate(trees):
        is_leaf = tree.children_left == _NO_CHILD
        shares = tree.value[:, 0] / tree.value[:, 0].sum(axis=1, keepdims=True)
        leaves, labels = np.nonzero(is_leaf[:, None] & (shares > 0))
        columns = {
            "nodes_treeids": np.full(tree.node_count, number),
            "nodes_nodeids": np.arange(tree.node_count),
            "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
            "nodes_featureids": np.where(is_leaf, 0, tree.feature),
            "nodes_values": _rounded_down(tree.threshold),
            "nodes_truenodeids": np.where(is_leaf, 0, tree.children_left),
            "nodes_falsenodeids": np.where(is_leaf, 0, tree.children_right),
            "target_treeids": np.full(len(leaves), number),
            "target_nodeids": leaves,
            "target_ids": labels,
            "target_weights": shares[leaves, labels] / len(trees),
        }
        for attribute, column in columns.items():
            table[attribute] += column.tolist()
    votes = g(
        "TreeEnsembleRegressor",
        inputs,
        name="forest",
        domain="ai.onnx.ml",
        n_targets=int(trees[0].value.shape[2]),
        **table,
    )
    return g.double(votes)


def _rounded_down(thresholds: Floats) -> Floats:
    """To single precision, so that every input falls on the side that it did in training."""
    rounded = thresholds.astype(np.float32)
    return np.where(rounded > thresholds, np.nextafter(rounded, np.float32(-np.inf)), rounded)
