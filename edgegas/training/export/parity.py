"""Checks that the graph computes what Python does: each stage by itself, then the whole file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.views import Windows, sizes
from edgegas.model.card import Card, Stage
from edgegas.model.inference import Model, graph_inputs, open_session
from edgegas.model.store import Example
from edgegas.training.amounts.regression import Regression
from edgegas.training.export.model import assemble
from edgegas.training.export.stage import Branch
from edgegas.training.fit.features import Table
from edgegas.training.fit.final import FittedStage

_TOLERANCE = 1e-4
"""In probability. Only a forest's or a logistic regression's own operators use float32."""
_ROWS_AT_ONCE = 32
"""onnxruntime holds several copies of them, in double."""
_PROBED_WINDOWS = 8


class ExportError(RuntimeError):
    """The graph does not compute what Python does. This is a bug."""


@dataclass(frozen=True)
class Probe:
    """A few windows, and what Python says of them."""

    responses: Floats
    references: Floats
    expected: tuple[Floats, Floats]

    def check(self, model: Model, stage: int, regressions: Mapping[str, Regression]) -> None:
        require_same(model.infer(self.responses, self.references, stage), self.expected)
        for gas, regression in regressions.items():
            expected = regression(
                sizes(Windows(self.responses, self.references, model.card.signal))
            )
            label = model.card.labels.index(gas)
            amounts = model.estimate(self.responses, self.references, stage)
            if not np.allclose(amounts[:, label], expected, atol=_TOLERANCE):
                raise ExportError(f"the graph's amounts of {gas} differ from Python's")


def check_stage(branch: Branch, stage: FittedStage, features: Table, statistics: Floats) -> None:
    """On every window of training."""
    statistics = np.resize(statistics, (len(features), statistics.shape[1]))
    session = open_session(assemble([branch]).SerializeToString())
    for first in range(0, len(features), _ROWS_AT_ONCE):
        some = slice(first, first + _ROWS_AT_ONCE)
        given = {"features": features[some, :], "statistics": statistics[some]}
        inputs = {name: given[name] for name in branch.widths} | {"stage": np.array(0, np.int64)}
        require_same(session.run(["probabilities", "novelty"], inputs), stage.infer(**given))


def probe_of(
    examples: Sequence[Example], stage: FittedStage, entry: Stage, card: Card, length: int
) -> Probe:
    reaching = [example for example in examples if len(example.response) >= length]
    probed = reaching[:: len(reaching) // _PROBED_WINDOWS + 1]
    responses = np.array([example.response[:length] for example in probed], np.float64)
    references = np.array([example.reference for example in probed])
    inputs = graph_inputs(Windows(responses, references, card.signal), entry, card.reservoir)
    return Probe(responses, references, stage.infer(**inputs))


def require_same(actual: tuple[Floats, Floats], expected: tuple[Floats, Floats]) -> None:
    (probabilities, novelty), (true_probabilities, true_novelty) = actual, expected
    error = np.abs(probabilities - true_probabilities).max()
    if not error <= _TOLERANCE:
        raise ExportError(f"the graph's probabilities differ from Python's by {error:.1e}")
    # In a tie the two may name different gases, and then measure from different windows.
    same_gas = probabilities.argmax(axis=1) == true_probabilities.argmax(axis=1)
    if not np.allclose(novelty[same_gas], true_novelty[same_gas], rtol=1e-3, atol=1e-2):
        raise ExportError("the graph's novelty differs from Python's")
