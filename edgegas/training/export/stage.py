"""One fitted stage as a branch of the graph. It mirrors `FittedStage.infer`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from edgegas.training.export.ensemble import ensemble_graph
from edgegas.training.export.estimator import estimator_vote
from edgegas.training.export.graph import FLOAT, Graph
from edgegas.training.export.novelty import novelty_graph
from edgegas.training.fit.calibration import FLOOR
from edgegas.training.fit.features import Projection, Scaler, family_columns
from edgegas.training.fit.final import FittedStage

_ZERO_POINT = 128


@dataclass(frozen=True)
class Branch:
    graph: onnx.GraphProto
    constants: Sequence[onnx.TensorProto]
    """For the outermost graph, as onnxruntime copies a branch at each level of nesting."""
    widths: dict[str, int]
    """Of its inputs."""


def stage_branch(stage: FittedStage, name: str) -> Branch:
    g = Graph(name)
    scaled = _scaled(g.within("scaling"), stage.scaler)
    projected = _projected(g.within("projection"), scaled, stage.projection)
    points = g("Slice", projected, [0], [stage.dimensions], [1], name="embedding")

    share = stage.fusion.ensemble_share
    votes = []
    if vote := _classifier_vote(g.within("classifier"), stage, scaled, projected, points):
        votes.append(g("Mul", vote, 1 - share, name="classifier_part"))
    if stage.ensemble:
        vote = ensemble_graph(g.within("ensemble"), points, stage.ensemble)
        votes.append(g("Mul", vote, share, name="ensemble_part"))
    probabilities = g("Sum", *votes, name="fused")
    if stage.fusion.sharpness:
        logs = g("Log", g("Add", probabilities, FLOOR))
        probabilities = g("Softmax", g("Mul", logs, stage.fusion.sharpness), name="calibrated")

    novelty = novelty_graph(
        g.within("novelty"), stage.likelihood, probabilities, stage.neighbours, points
    )
    widths = {"features": len(stage.scaler.mean)}
    if stage.likelihood:
        widths["statistics"] = stage.likelihood.density.labels.width
    return Branch(g.to_proto(probabilities, novelty), g.constants, widths)


def _scaled(g: Graph, scaler: Scaler) -> str:
    centred = g("Sub", "features", g.constant(scaler.mean, "mean"), name="centred")
    standard = g("Mul", centred, g.constant(scaler.scale, "scale"), name="standardised")
    clipped = g("Clip", standard, -float(scaler.clip), float(scaler.clip), name="clipped")
    return g("Cast", clipped, to=FLOAT, name="scaled")


def _projected(g: Graph, scaled: str, projection: Projection) -> str:
    # Both sides are unsigned: with a signed one, onnxruntime's AVX2 kernel can saturate.
    steps = g("Round", g("Mul", scaled, projection.steps_per_unit), name="steps")
    shifted = g("Add", steps, np.float32(_ZERO_POINT))
    unsigned = g("Cast", shifted, to=onnx.TensorProto.UINT8, name="unsigned_steps")
    matrix = (projection.matrix.astype(np.int16) + _ZERO_POINT).astype(np.uint8)
    zero = g.constant(np.uint8(_ZERO_POINT), "zero_point")
    parts = []
    for family, columns in enumerate(family_columns(projection.widths)):
        own = g.within(f"family_{family}")
        inputs = own("Slice", unsigned, [columns.start], [columns.stop], [1], name="inputs")
        weights = own.constant(matrix[columns], "matrix")
        sums = own("MatMulInteger", inputs, weights, zero, zero, name="sums")
        scale = own.constant(projection.scales[family], "scale")
        parts.append(own("Mul", own.double(sums), scale, name="part"))
    return g("Sum", *parts, name="projected")


def _classifier_vote(
    g: Graph, stage: FittedStage, scaled: str, projected: str, points: str
) -> str | None:
    if stage.intercept is not None:
        first = stage.dimensions
        scores = g("Slice", projected, [first], [first + stage.class_count], [1], name="scores")
        return g("Softmax", g("Add", scores, g.constant(stage.intercept, "intercept")), name="vote")
    if stage.estimator is not None:
        inputs = g("Cast", points, to=FLOAT) if stage.estimator_reads_embedding else scaled
        return estimator_vote(g, stage.estimator, inputs)
    return None
