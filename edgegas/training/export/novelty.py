"""The tests for strangers, in the graph. It mirrors `fit/novelty.py` and `fit/density.py`."""

import numpy as np

from edgegas.training.export.graph import Graph
from edgegas.training.fit.density import DEGREES_OF_FREEDOM, StudentT
from edgegas.training.fit.novelty import Likelihood, Limits, Neighbours

_FAR = 1e30
"""Added to the squared distance of a window of another gas."""


def novelty_graph(
    g: Graph,
    likelihood: Likelihood | None,
    probabilities: str,
    neighbours: Neighbours | None = None,
    points: str = "",
) -> str:
    """The highest of the tests, for the label that would be named. `points` are the embedding."""
    named = g("ArgMax", probabilities, axis=1, name="named")
    tests = []
    if neighbours:
        tests.append(_nearest(g.within("neighbours"), neighbours, points, named))
    if likelihood:
        by_label = _unlikely(g.within("density"), likelihood)
        tests.append(g("GatherElements", by_label, named, axis=1, name="of_the_named"))
    return g("Squeeze", g("Max", *tests), [1], name="highest")


def _nearest(g: Graph, neighbours: Neighbours, points: str, named: str) -> str:
    known_y = g.constant(neighbours.known_y.astype(np.int64), "known_labels")
    is_other_gas = g("Not", g("Equal", named, known_y), name="is_other_gas")
    distances = g.squared_distances(points, neighbours.known, "known_windows")
    distances = g("Add", distances, g("Mul", g.double(is_other_gas), _FAR))
    return _scaled(g, g("Sqrt", g("ReduceMin", distances, [1]), name="nearest"), neighbours.limits)


def _unlikely(g: Graph, likelihood: Likelihood) -> str:
    """Window by label."""
    density = likelihood.density
    squares = _squares(g.within("labels"), density.labels)
    distances = g("Sqrt", g("Div", squares, float(density.labels.width)), name="distances")
    novelty = _scaled(g, distances, likelihood.distance_limits)
    if likelihood.odds_limits is None:
        return novelty
    strangers_squares = _squares(g.within("strangers"), density.strangers)
    something_else = g("ReduceMax", _log_densities(g, strangers_squares, density.strangers), [1])
    ratios = g("Sub", _log_densities(g, squares, density.labels), something_else)
    log_odds = g("Add", ratios, density.log_prior, name="log_odds")
    return g("Max", novelty, _scaled(g, log_odds, likelihood.odds_limits))


def _squares(g: Graph, student: StudentT) -> str:
    centred = g("Sub", "statistics", g.constant(student.means[:, None], "means"))
    whitened = g("MatMul", centred, g.double(g.constant(student.whiteners, "whiteners")))
    return g("Transpose", g("ReduceSumSquare", whitened, [2], keepdims=0), name="squares")


def _log_densities(g: Graph, squares: str, student: StudentT) -> str:
    logs = g("Log", g("Add", g("Div", squares, float(DEGREES_OF_FREEDOM)), 1.0))
    falls = g("Mul", logs, (DEGREES_OF_FREEDOM + student.width) / 2)
    return g("Sub", g.constant(student.log_heights, "log_heights"), falls, name="log_densities")


def _scaled(g: Graph, values: str, limits: Limits) -> str:
    above = g("Sub", values, g.constant(limits.usual, "usual"))
    return g("Div", above, g.constant(limits.limit - limits.usual, "reach"), name="scaled")
