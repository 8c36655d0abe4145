"""A fitted forest or logistic regression, as nodes of a graph. Both take single precision."""

from typing import Any

import numpy as np
from onnx.compose import add_prefix_graph

from edgegas.training.export.graph import OPSETS, Graph


def estimator_vote(g: Graph, estimator: Any, inputs: str) -> str:
    """Its probabilities, in double."""
    from skl2onnx import to_onnx  # it loads most of scikit-learn, which the default has no use for

    one_row = np.zeros((1, estimator.n_features_in_), np.float32)
    model = to_onnx(estimator, one_row, target_opset=OPSETS, options={"zipmap": False})
    graph = add_prefix_graph(model.graph, f"{g.scope}/")
    g.copy(inputs, graph.input[0].name)
    g.nodes += graph.node
    g.constants += graph.initializer
    _label, probabilities = graph.output
    return g.double(probabilities.name)
