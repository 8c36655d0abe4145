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
_LESSONS_IN_CACHE = 1000
"""The units' outputs for this many fit in a processor's cache, which makes each pass quicker."""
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
    (count, width), labels = inputs.shape, targets.shape[1]
    ends = np.cumsum([width * units, units, units * labels])
    cuts = range(_LESSONS_IN_CACHE, count, _LESSONS_IN_CACHE)
    # Each lesson becomes a column, because NumPy is slow to sum many short rows.
    blocks = [
        (given.T.copy(), wanted.T.copy())
        for given, wanted in zip(np.split(inputs, cuts), np.split(targets, cuts), strict=True)
    ]

    def layers(parameters: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        first, first_biases, second, second_biases = np.split(parameters.astype(np.float32), ends)
        return first.reshape(width, -1), first_biases, second.reshape(units, -1), second_biases

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        first, first_biases, second, second_biases = layers(parameters)
        cross_entropy, gradient = 0.0, np.zeros_like(parameters)
        for given, wanted in blocks:
            outputs = np.maximum(first.T @ given + first_biases[:, None], 0)
            logs = log_softmax(second.T @ outputs + second_biases[:, None], axis=0)
            at_labels = np.exp(logs) - wanted
            at_units = second @ at_labels * (outputs > 0)
            parts = given @ at_units.T, at_units.sum(1), outputs @ at_labels.T, at_labels.sum(1)
            cross_entropy -= (wanted * logs).sum(dtype=np.float64)
            gradient += np.concatenate(parts, axis=None)
        penalty = _PENALTY * (parameters @ parameters) / 2
        return cross_entropy / count + penalty, gradient / count + _PENALTY * parameters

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
