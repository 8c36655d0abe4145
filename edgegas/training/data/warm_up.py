"""Finds a power-on ramp at the start of a recording, so that it is not learned as a gas."""

import numpy as np
from scipy.ndimage import median_filter

from edgegas.arrays import Floats

_SPAN_S = 5
_FEWEST_SPAN_SAMPLES = 4
_LEAST_RAMP = 0.1
"""In level. Less than 10% does no harm."""
_LEAST_FIRST_MOVE = 0.01
"""In level, over the first span. Clean air wanders by less."""
_ENDED = 1 / 200
"""Of the ramp's first slope. A heater's tail is far longer than an exponential's."""


def ramp_length(level: Floats, samples_per_s: float) -> int:
    """How many samples at the start are a ramp that was at its steepest when the readings began.

    A response to gas differs: it starts from a level that was flat.
    """
    span = max(round(_SPAN_S * samples_per_s), _FEWEST_SPAN_SAMPLES)
    if len(level) < 4 * span:
        return 0
    # A BME680's very first reading is stale, and the median mends that too.
    marks = median_filter(level, span | 1, mode="mirror")[span // 2 :: span]
    moves = np.diff(marks)
    if abs(moves[0]) < _LEAST_FIRST_MOVE:
        return 0
    shares = moves / moves[0]
    # Noise must not end a slow ramp early, so the later spans are averaged in threes.
    onward = np.convolve(shares, np.ones(3) / 3, "same")
    ends = np.flatnonzero((onward < _ENDED) | (shares > 2) | (shares < -1))
    end = int(ends[0]) if len(ends) else len(shares)
    start = level[:span].min() if moves[0] > 0 else level[:span].max()
    is_ramp = end >= 2 and abs(marks[end] - start) >= _LEAST_RAMP
    return span // 2 + end * span if is_ramp else 0
