"""Fitted stages to the bytes of a model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import onnx
from onnx import helper

from edgegas.arrays import Floats
from edgegas.model import codec
from edgegas.model.card import Card
from edgegas.model.file import (
    CARD_KEY,
    DIGEST_LENGTH,
    OFFSET_LENGTH,
    SEAL_KEY,
    STORE_KEY,
    digest_of,
    open_session,
)
from edgegas.training.data.examples import Example
from edgegas.training.export.ensemble import ensemble_graph
from edgegas.training.export.graph import DOUBLE, FLOAT, IR_VERSION, OPSETS, Graph
from edgegas.training.fit.calibration import FLOOR
from edgegas.training.fit.fitted import FittedStage, Projection

TOLERANCE = 1e-4


class ExportError(RuntimeError):
    """The graph does not compute what scikit-learn does. This is a bug."""


@dataclass(frozen=True)
class Exported:
    """A stage as a branch of the graph, already checked against Python."""

    branch: onnx.GraphProto
    constants: Sequence[onnx.TensorProto]
    """For the outermost graph, as onnxruntime copies a branch at each level of nesting."""
    width: int


def export_stage(stage: FittedStage, features: Floats, number: int) -> Exported:
    """Checks the graph on every row of `features`."""
    g = Graph(count(number * 1_000_000))
    exported = Exported(_branch(stage, g), g.constants, features.shape[1])
    session = open_session(_model([exported]).SerializeToString())
    for part in np.array_split(features, len(features) // 64 + 1):
        inputs = {"features": part.astype(np.float64), "stage": np.array(0, np.int64)}
        probabilities, novelty = session.run(["probabilities", "novelty"], inputs)
        expected, expected_novelty = stage.infer(part)
        error = np.abs(probabilities - expected).max()
        same_gas = probabilities.argmax(axis=1) == expected.argmax(axis=1)
        novelty_agrees = np.allclose(novelty[same_gas], expected_novelty[same_gas], 1e-3, 1e-2)
        if not (error <= TOLERANCE and novelty_agrees):
            raise ExportError(
                f"the exported graph differs from Python's, by {error:.1e} in probability"
            )
    return exported


def model_bytes(stages: Sequence[Exported], card: Card, store: Sequence[Example]) -> bytes:
    """Protocol buffers merge when they are joined, so the store can be a message of its own."""
    model, rest = _model(stages), onnx.ModelProto()
    helper.set_model_props(model, {CARD_KEY: codec.encode(card)})
    graph: bytes = model.SerializeToString()
    seal = f"{len(graph):0{OFFSET_LENGTH}}" + "0" * DIGEST_LENGTH
    helper.set_model_props(rest, {STORE_KEY: codec.encode(store), SEAL_KEY: seal})
    data: bytes = graph + rest.SerializeToString()
    return data[:-DIGEST_LENGTH] + digest_of(data).encode()


def store_in(data: bytes) -> tuple[Example, ...]:
    metadata = {entry.key: entry.value for entry in onnx.load_from_string(data).metadata_props}
    return codec.decode(tuple[Example, ...], metadata[STORE_KEY])


def _model(stages: Sequence[Exported]) -> onnx.ModelProto:
    names = count(-1, -1)
    constants = [constant for stage in stages for constant in stage.constants]
    graph = onnx.GraphProto()
    graph.CopyFrom(stages[-1].branch)
    for number in reversed(range(len(stages) - 1)):
        g = Graph(names)
        outputs = [g.name(), g.name()]
        chosen = g("Equal", "stage", number)
        g.nodes.append(
            helper.make_node(
                "If", [chosen], outputs, then_branch=stages[number].branch, else_branch=graph
            )
        )
        graph = _graph(g, *outputs)
        constants += g.constants
    for output, name in zip(graph.output, ("probabilities", "novelty"), strict=True):
        graph.node.append(helper.make_node("Identity", [output.name], [name]))
        output.name = name
    graph.input.append(
        helper.make_tensor_value_info("features", DOUBLE, ["windows", stages[0].width])
    )
    graph.input.append(helper.make_tensor_value_info("stage", onnx.TensorProto.INT64, []))
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    model = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="edgegas"
    )
    model.graph.initializer.extend(constants)
    return model


def _graph(g: Graph, probabilities: str, novelty: str) -> onnx.GraphProto:
    outputs = [
        helper.make_tensor_value_info(probabilities, DOUBLE, ["windows", "labels"]),
        helper.make_tensor_value_info(novelty, DOUBLE, ["windows"]),
    ]
    return helper.make_graph(g.nodes, g.name(), [], outputs)


def _branch(stage: FittedStage, g: Graph) -> onnx.GraphProto:
    scaler, dimensions = stage.scaler, stage.known.shape[1]
    standard = g("Mul", g("Sub", "features", scaler.mean), scaler.scale)
    scaled = g("Cast", g("Clip", standard, -float(scaler.clip), float(scaler.clip)), to=FLOAT)
    projected = _projected(g, scaled, stage.projection)
    points = g("Slice", projected, [0], [dimensions], [1])

    parts = []
    if stage.intercept is not None:
        scores = g("Slice", projected, [dimensions], [dimensions + stage.class_count], [1])
        parts.append(g("Softmax", g("Add", scores, stage.intercept)))
    elif stage.estimator is not None:
        inputs = g("Cast", points, to=FLOAT) if stage.estimator_reads_embedding else scaled
        parts.append(g.double(g.splice(_converted(stage), inputs, "probabilities")))
    parts = [g("Mul", part, 1 - stage.ensemble_share) for part in parts]
    if stage.ensemble:
        parts.append(g("Mul", ensemble_graph(g, points, stage.ensemble), stage.ensemble_share))
    probabilities = g("Sum", *parts)
    if stage.sharpness:
        probabilities = g(
            "Softmax", g("Mul", g("Log", g("Add", probabilities, FLOOR)), stage.sharpness)
        )

    other_gas = g(
        "Not", g("Equal", g("ArgMax", probabilities, axis=1), stage.known_y.astype(np.int64))
    )
    distances = g(
        "Add", g.squared_distances(points, stage.known), g("Mul", g.double(other_gas), 1e30)
    )
    return _graph(g, probabilities, g("Sqrt", g("ReduceMin", distances, [1], keepdims=0)))


def _projected(g: Graph, scaled: str, projection: Projection) -> str:
    # Both sides are unsigned: with a signed one, onnxruntime's AVX2 kernel can saturate.
    steps = g("Add", g("Round", g("Mul", scaled, projection.steps_per_unit)), np.float32(128))
    matrix, zero = (projection.matrix.astype(np.int16) + 128).astype(np.uint8), np.uint8(128)
    sums = g("MatMulInteger", g("Cast", steps, to=onnx.TensorProto.UINT8), matrix, zero, zero)
    return g("Mul", g.double(sums), projection.scale)


def _converted(stage: FittedStage) -> onnx.ModelProto:
    from skl2onnx import to_onnx

    example = np.zeros((1, stage.estimator.n_features_in_), np.float32)
    converted: onnx.ModelProto = to_onnx(
        stage.estimator, example, target_opset=OPSETS, options={"zipmap": False}
    )
    return converted
