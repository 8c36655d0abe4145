"""A little notation for writing ONNX graphs whose tensors have names."""

from collections import Counter
from copy import copy
from typing import Any, Self

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSETS = {"": 18, "ai.onnx.ml": 3}
"""Pinned, because onnx defaults to versions that onnxruntime does not have yet."""
IR_VERSION = 9
FLOAT, DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE


class Graph:
    """`graph("Add", x, 1.0, name="sum")` adds a node, and returns the path of its output.

    Numbers become constants. A tensor that is given no name is named for its operator.
    """

    def __init__(self, scope: str) -> None:
        self.scope = scope
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._uses: Counter[str] = Counter()

    def __call__(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        output = self.path(name or operator)
        paths = [
            given if isinstance(given, str) else self._constant(given, f"{output}.input_{number}")
            for number, given in enumerate(inputs)
        ]
        self.nodes.append(helper.make_node(operator, paths, [output], **attributes))
        return output

    def copy(self, path: str, to: str) -> None:
        """Gives a tensor a name that is not of this graph's choosing."""
        self.nodes.append(helper.make_node("Identity", [path], [to]))

    def within(self, scope: str) -> Self:
        """The same graph, with names that go one level deeper."""
        inner = copy(self)
        inner.scope = self.path(scope)
        return inner

    def path(self, name: str) -> str:
        """A path that is not yet in use."""
        path = f"{self.scope}/{name}"
        self._uses[path] += 1
        return path if self._uses[path] == 1 else f"{path}_{self._uses[path]}"

    def constant(self, value: Any, name: str) -> str:
        return self._constant(value, self.path(name))

    def double(self, value: Any) -> str:
        return self("Cast", value, to=DOUBLE)

    def squared_distances(self, points: str, others: np.ndarray, name: str) -> str:
        """From each point to each of `others`, which are stored in single precision."""
        stored = self.double(self.constant(others, name))
        squares = (others.astype(np.float64) ** 2).sum(axis=1)
        products = self("Gemm", points, stored, squares, alpha=-2.0, transB=1)
        sums = self("Add", products, self("ReduceSumSquare", points, [1]))
        return self("Max", sums, 0.0, name="squared_distances")

    def to_proto(self, probabilities: str, novelty: str) -> onnx.GraphProto:
        outputs = [
            helper.make_tensor_value_info(probabilities, DOUBLE, ["windows", "labels"]),
            helper.make_tensor_value_info(novelty, DOUBLE, ["windows"]),
        ]
        return helper.make_graph(self.nodes, self.scope, [], outputs)

    def _constant(self, value: Any, path: str) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), path))
        return path
