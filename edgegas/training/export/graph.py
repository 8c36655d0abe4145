"""A little notation for writing ONNX graphs."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = {"": 18, "ai.onnx.ml": 3}
"""Pinned, because onnx defaults to versions that onnxruntime does not have yet."""
IR_VERSION = 9
FLOAT, DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE


class Graph:
    """`graph("Add", x, 1.0)` adds a node and names its output. Numbers become constants."""

    def __init__(self, names: Iterator[int]) -> None:
        self._names = names
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        output = self.name()
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def name(self) -> str:
        return f"v{next(self._names)}"

    def constant(self, value: Any) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), self.name()))
        return self.constants[-1].name

    def double(self, value: Any) -> str:
        return self("Cast", value, to=DOUBLE)

    def squared_distances(self, points: str, others: np.ndarray) -> str:
        """From each point to each of `others`, which are stored in single precision."""
        exact = others.astype(np.float64)
        products = self(
            "Gemm", points, self.double(others), (exact**2).sum(axis=1), alpha=-2.0, transB=1
        )
        return self("Max", self("Add", products, self("ReduceSumSquare", points, [1])), 0.0)

    def splice(self, part: onnx.ModelProto, given: str, wanted: str) -> str:
        """Adds another model's graph, feeds it `given`, and returns its output `wanted`."""
        prefix = f"{self.name()}_"
        graph = onnx.compose.add_prefix(part, prefix).graph
        self.nodes += [helper.make_node("Identity", [given], [graph.input[0].name]), *graph.node]
        self.constants += graph.initializer
        return prefix + wanted
