"""Fitted stages to the bytes of a model file."""

from collections.abc import Iterator, Sequence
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
    DIGEST_KEY,
    DIGEST_LENGTH,
    STORE_KEY,
    digest_of,
    open_session,
)
from edgegas.training.calibration import FLOOR
from edgegas.training.examples import Example
from edgegas.training.export_ensemble import ensemble_graph
from edgegas.training.fitted import FittedStage
from edgegas.training.graph import DOUBLE, FLOAT, IR_VERSION, OPSETS, Graph

TOLERANCE = 1e-4


class ExportError(RuntimeError):
    """The graph does not compute what scikit-learn does. This is a bug."""


@dataclass(frozen=True)
class Exported:
    """A stage as a branch of the graph, already checked against Python."""

    branch: onnx.GraphProto
    width: int


def export_stage(stage: FittedStage, features: Floats, number: int) -> Exported:
    """Checks the graph on every row of `features`."""
    exported = Exported(_branch(stage, count(number * 1_000_000)), features.shape[1])
    session = open_session(_model([exported]).SerializeToString())
    for part in np.array_split(features, len(features) // 128 + 1):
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
    model = _model(stages)
    texts = {
        CARD_KEY: codec.encode(card),
        STORE_KEY: codec.encode(store),
        DIGEST_KEY: "0" * DIGEST_LENGTH,
    }
    helper.set_model_props(model, texts)
    data: bytes = (
        model.SerializeToString()
    )  # metadata is the last field, so the digest ends the file
    return data[:-DIGEST_LENGTH] + digest_of(data).encode()


def _model(stages: Sequence[Exported]) -> onnx.ModelProto:
    names = count(-1, -1)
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
    for output, name in zip(graph.output, ("probabilities", "novelty"), strict=True):
        graph.node.append(helper.make_node("Identity", [output.name], [name]))
        output.name = name
    graph.input.append(
        helper.make_tensor_value_info("features", DOUBLE, ["windows", stages[0].width])
    )
    graph.input.append(helper.make_tensor_value_info("stage", onnx.TensorProto.INT64, []))
    opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION, producer_name="edgegas"
    )


def _graph(g: Graph, probabilities: str, novelty: str) -> onnx.GraphProto:
    outputs = [
        helper.make_tensor_value_info(probabilities, DOUBLE, ["windows", "labels"]),
        helper.make_tensor_value_info(novelty, DOUBLE, ["windows"]),
    ]
    return helper.make_graph(g.nodes, g.name(), [], outputs, g.constants)


def _branch(stage: FittedStage, names: Iterator[int]) -> onnx.GraphProto:
    g, scaler, dimensions = Graph(names), stage.scaler, stage.known.shape[1]
    standard = g("Mul", g("Sub", "features", scaler.mean), scaler.scale)
    scaled = g("Cast", g("Clip", standard, -float(scaler.clip), float(scaler.clip)), to=FLOAT)
    # Single precision is enough, unless a tree's threshold could fall within its rounding.
    precision = DOUBLE if stage.estimator is not None and stage.estimator_reads_embedding else FLOAT
    matrix = g("Cast", stage.projection.matrix, to=precision)
    product = g("MatMul", g("Cast", scaled, to=precision), matrix)
    projected = g("Mul", g.double(product), stage.projection.scale)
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


def _converted(stage: FittedStage) -> onnx.ModelProto:
    from skl2onnx import to_onnx

    example = np.zeros((1, stage.estimator.n_features_in_), np.float32)
    converted: onnx.ModelProto = to_onnx(
        stage.estimator, example, target_opset=OPSETS, options={"zipmap": False}
    )
    return converted
