"""A small neural network that learns to answer as the Pi's classifier does."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from edgegas.arrays import Floats, Ints
from edgegas.training.export.graph import Graph

_STEPS = 2**15 - 1
"""On each side of zero, in sixteen bits."""
_ITERATIONS = 400
_PENALTY = 1e-5
"""On the weights' squares. The teacher's answers are smooth already, so it can be slight."""


class Table(NamedTuple):
    """A matrix in half of the flash that floats would take."""

    steps: Ints
    scale: float

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        scale = float(np.float32(max(np.abs(matrix).max(), 1e-20) / _STEPS))
        return cls(np.rint(matrix / scale).astype(np.int16), scale)

    @property
    def matrix(self) -> Floats:
        return np.asarray(self.steps * self.scale)


@dataclass(frozen=True)
class Network:
    """One layer of rectified units, and a softmax. csrc/network.c has the same arithmetic."""

    centre: Floats
    to_units: Table
    """Unit by statistic."""
    unit_biases: Floats
    to_labels: Table
    """Unit by label."""
    label_biases: Floats

    def graph(self, g: Graph, statistics: str) -> str:
        centred = g("Sub", statistics, self.centre, name="centred")
        units = g("Relu", g("Gemm", centred, self.to_units.matrix.T, self.unit_biases))
        return g("Softmax", g("Gemm", units, self.to_labels.matrix, self.label_biases))


def distil(
    statistics: Floats, probabilities: Floats, centre: Floats, whitener: Floats, units: int
) -> Network:
    """It learns from whitened statistics, and the whitening then goes into its first layer."""
    inputs = ((statistics - centre) @ whitener).astype(np.float32)
    targets = probabilities.astype(np.float32)
    width, labels = inputs.shape[1], targets.shape[1]
    ends = np.cumsum([width * units, units, units * labels])

    def layers(parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        first, first_biases, second, second_biases = np.split(parameters.astype(np.float32), ends)
        return first.reshape(width, -1), first_biases, second.reshape(units, -1), second_biases

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        first, first_biases, second, second_biases = layers(parameters)
        outputs = np.maximum(inputs @ first + first_biases, 0)
        logs = log_softmax(outputs @ second + second_biases, axis=1)
        at_labels = (np.exp(logs) - targets) / len(inputs)
        at_units = at_labels @ second.T * (outputs > 0)
        parts = inputs.T @ at_units, at_units.sum(0), outputs.T @ at_labels, at_labels.sum(0)
        cross_entropy = -(targets * logs).sum(dtype=np.float64) / len(inputs)
        gradient = np.concatenate(parts, axis=None) + _PENALTY * parameters
        return cross_entropy + _PENALTY * (parameters @ parameters) / 2, gradient

    start = np.random.default_rng(0).normal(0, 1 / np.sqrt(width + units), ends[-1] + labels)
    options = {"maxiter": _ITERATIONS}
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    first, first_biases, second, second_biases = layers(found.x)
    return Network(
        centre,
        Table.of((whitener @ first).T),
        first_biases.astype(np.float64),
        Table.of(second.astype(np.float64)),
        second_biases.astype(np.float64),
    )
