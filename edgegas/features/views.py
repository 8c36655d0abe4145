"""The ways to look at a response. Each takes and gives one row for each window.

No view holds the absolute baseline, which would tell when a recording was made. A view's
arithmetic is part of the model format: to change it, add a view under a new name.
"""

from collections.abc import Callable
from typing import Literal

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.settings import ChannelSettings

ViewName = Literal["reading", "response", "shape", "centred", "standardised"]

_PEAK_BINS = 24
"""A peak is the highest of this many averages, so that noise does not set it."""
_LEAST_PEAK = 1 / 10
"""Of the smallest onset. It keeps a flat response from being blown up."""
_DROPOUT_SAMPLES = 3
_DROPOUT_DEPTH = 1 / 4
"""Of the peak. No sensor falls by this much and rises again within a few samples."""
_DEEPEST = 1 / 5
"""Of the peak. A longer dropout is cut off this far below the baseline."""


def _reading(responses: Floats, channel: ChannelSettings) -> Floats:
    return channel.reading(responses)


def _response(responses: Floats, channel: ChannelSettings) -> Floats:
    return _without_dropouts(responses, _peaks(responses, channel))


def _shape(responses: Floats, channel: ChannelSettings) -> Floats:
    peaks = _peaks(responses, channel)
    return _without_dropouts(responses, peaks) / peaks


def _centred(responses: Floats, channel: ChannelSettings) -> Floats:
    return np.asarray(responses - responses.mean(axis=1, keepdims=True))


def _standardised(responses: Floats, channel: ChannelSettings) -> Floats:
    centred = _centred(responses, channel)
    return np.asarray(centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-9))


VIEWS: dict[ViewName, Callable[[Floats, ChannelSettings], Floats]] = {
    "reading": _reading,
    "response": _response,
    "shape": _shape,
    "centred": _centred,
    "standardised": _standardised,
}


def _peaks(responses: Floats, channel: ChannelSettings) -> Floats:
    length = responses.shape[1]
    edges = np.arange(0, length, max(1, length // _PEAK_BINS))
    means = np.add.reduceat(responses, edges, axis=1) / np.diff(edges, append=length)
    return np.asarray(
        np.maximum(means.max(axis=1, keepdims=True), _LEAST_PEAK * channel.least_step)
    )


def _without_dropouts(responses: Floats, peaks: Floats) -> Floats:
    """A loose contact makes a deep notch a few samples wide, which would swamp everything else."""
    width = _DROPOUT_SAMPLES
    rims = responses.copy()
    rims[:, width:-width] = np.minimum(responses[:, : -2 * width], responses[:, 2 * width :])
    mended = np.where(responses < rims - _DROPOUT_DEPTH * peaks, rims, responses)
    return np.asarray(np.maximum(mended, -_DEEPEST * peaks))
