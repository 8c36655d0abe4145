"""The regressions for amounts, beside the stages' branches. It mirrors `Regression`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np
import onnx
from onnx import helper

from edgegas.training.amounts.regression import Regression
from edgegas.training.export.graph import DOUBLE, Graph


def add_amounts(
    model: onnx.ModelProto, labels: Sequence[str], stages: Sequence[Mapping[str, Regression]]
) -> None:
    """Adds the input `sizes` and the output `amounts`. A label with no regression gets zeros."""
    any_one = next(regression for stage in stages for regression in stage.values())
    g = Graph("amounts")
    part = {}
    for name in (field.name for field in fields(Regression)):
        zeros = np.zeros_like(getattr(any_one, name))
        table = [[getattr(stage.get(gas), name, zeros) for gas in labels] for stage in stages]
        part[name] = g("Gather", g.constant(np.array(table), name), "stage", name=f"{name}_now")

    # Window by label by one by size, so that each label multiplies by its own matrices.
    centred = g("Sub", g("Unsqueeze", "sizes", [1]), part["mean"])
    z = g("Unsqueeze", g("Mul", centred, part["scale"]), [2], name="standardised")
    terms = g("Mul", g("Concat", z, g("Mul", z, z), axis=2), part["weights"], name="terms")
    total = g("Add", g("ReduceSum", terms, [2, 3], keepdims=0), part["intercept"])
    log_amount = g("Unsqueeze", total, [2, 3], name="log_amount")
    position = g("MatMul", z, g("Unsqueeze", part["direction"], [2]), name="position")
    powers = g("Pow", position, np.arange(3.0), name="powers")
    apart = g("Sub", z, g("MatMul", powers, part["curve"]), name="from_the_curve")
    misfit = g("Sqrt", g("ReduceMean", g("Mul", apart, apart), [3]), name="misfit")
    joined = g("Squeeze", g("Concat", log_amount, position, misfit, axis=3), [2])
    g.copy(joined, "amounts")

    graph = model.graph
    graph.node.extend(g.nodes)
    graph.initializer.extend(g.constants)
    graph.input.append(
        helper.make_tensor_value_info("sizes", DOUBLE, ["windows", len(any_one.mean)])
    )
    graph.output.append(helper.make_tensor_value_info("amounts", DOUBLE, ["windows", "labels", 3]))
