"""The stages' branches as one graph, in which nested `If` nodes choose the stage."""

from collections.abc import Sequence

import onnx
from onnx import helper

from edgegas.training.export.graph import DOUBLE, IR_VERSION, OPSETS, Graph
from edgegas.training.export.stage import Branch

_OUTPUTS = ("probabilities", "novelty")


def assemble(branches: Sequence[Branch]) -> onnx.ModelProto:
    constants = [constant for branch in branches for constant in branch.constants]
    graph = onnx.GraphProto()
    graph.CopyFrom(branches[-1].graph)
    for number in reversed(range(len(branches) - 1)):
        g = Graph(f"stage_{number}_or_later")
        is_chosen = g("Equal", "stage", number, name="is_chosen")
        outputs = [g.path(name) for name in _OUTPUTS]
        choice = helper.make_node(
            "If", [is_chosen], outputs, then_branch=branches[number].graph, else_branch=graph
        )
        g.nodes.append(choice)
        graph = g.to_proto(*outputs)
        constants += g.constants

    for output, name in zip(graph.output, _OUTPUTS, strict=True):
        graph.node.append(helper.make_node("Identity", [output.name], [name]))
        output.name = name
    for name, width in branches[0].widths.items():
        graph.input.append(helper.make_tensor_value_info(name, DOUBLE, ["windows", width]))
    graph.input.append(helper.make_tensor_value_info("stage", onnx.TensorProto.INT64, []))
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    model = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="edgegas"
    )
    model.graph.initializer.extend(constants)
    return model
