"""Registers `DriftEnsemble` with skl2onnx, so that a person's own pipeline can be exported."""

from typing import Any

from onnx import helper
from skl2onnx import update_registered_converter
from skl2onnx.common.data_types import guess_proto_type
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

from edgegas.estimators.ensemble import DriftEnsemble as DriftEnsemble
from edgegas.training.export.ensemble import ensemble_graph
from edgegas.training.export.graph import OPSETS, Graph


def _convert(scope: Any, operator: Any, container: Any) -> None:
    ensemble = operator.raw_operator
    if container.target_opset < OPSETS[""]:
        raise ValueError(f"DriftEnsemble needs a target_opset of at least {OPSETS['']}")
    if not (ensemble.members_ or ensemble.pooled_):
        raise ValueError("DriftEnsemble can be exported once it has seen two classes")
    g = Graph(operator.onnx_name)
    votes = ensemble_graph(g, g.double(operator.inputs[0].full_name), ensemble)
    is_text = ensemble.classes_.dtype.kind in "OU"
    classes = g.constant(ensemble.classes_.astype(object if is_text else "int64"), "classes")
    likeliest = g("Gather", classes, g("ArgMax", votes, axis=1, keepdims=0))
    label, probabilities = operator.outputs
    g.copy(likeliest, label.full_name)
    g.copy(g("Cast", votes, to=guess_proto_type(probabilities.type)), probabilities.full_name)

    for constant in g.constants:
        content = list(constant.string_data) or constant  # skl2onnx copies only a tensor's numbers
        container.add_initializer(constant.name, constant.data_type, constant.dims, content)
    for node in g.nodes:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        inputs, outputs = list(node.input), list(node.output)
        container.add_node(node.op_type, inputs, outputs, op_version=OPSETS[""], **attributes)


update_registered_converter(
    DriftEnsemble,
    "EdgegasDriftEnsemble",
    calculate_linear_classifier_output_shapes,
    _convert,
    options={
        "zipmap": [True, False, "columns"],
        "nocl": [False],
        "output_class_labels": [False, True],
    },
)
