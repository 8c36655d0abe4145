"""The ways to look at windows. Each gives series, as window by series by time, or else features.

No view of an exposure holds the absolute baseline, which would tell when a recording was made. A
view's arithmetic is part of the model format: to change it, add a view under a new name.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.features.binding import moments
from edgegas.signal.settings import SignalSettings

ViewName = Literal[
    "reading",
    "response",
    "shape",
    "overall",
    "pattern",
    "centred",
    "standardised",
    "levels",
    "overall_centred",
    "moments",
    "movement",
]

_PEAK_BINS = 24
"""A peak is the highest of this many averages, so that noise does not set it."""
_LEAST_PEAK = 1 / 10
"""Of the smallest onset. It keeps a flat response from being blown up."""
_DROPOUT_SAMPLES = 3
_DROPOUT_DEPTH = 1 / 4
"""Of the peak. No sensor falls by this much and rises again within a few samples."""
_DEEPEST = 1 / 5
"""Of the peak. A longer dropout is cut off this far below the baseline."""
PATTERN_BINS = 8


class Windows:
    """Several windows of one length, with what more than one view needs."""

    def __init__(self, responses: Floats, references: Floats, signal: SignalSettings) -> None:
        """`responses` are window by time by channel, and count from `references`."""
        self.series = np.ascontiguousarray(responses.transpose(0, 2, 1))
        self.references = references
        self.signal = signal

    @cached_property
    def peaks(self) -> Floats:
        """Of each window's highest channel."""
        length = self.series.shape[2]
        means = _bin_means(self.series, np.arange(0, length, max(1, length // _PEAK_BINS)))
        least = _LEAST_PEAK * min(channel.least_step for channel in self.signal.channels)
        return np.asarray(np.maximum(means.max(axis=(1, 2), keepdims=True), least))

    @cached_property
    def mended(self) -> Floats:
        """A loose contact makes a deep notch a few samples wide, which would swamp all else."""
        series, width = self.series, _DROPOUT_SAMPLES
        rims = series.copy()
        rims[..., width:-width] = np.minimum(series[..., : -2 * width], series[..., 2 * width :])
        mended = np.where(series < rims - _DROPOUT_DEPTH * self.peaks, rims, series)
        return np.asarray(np.maximum(mended, -_DEEPEST * self.peaks))

    @cached_property
    def centred(self) -> Floats:
        return np.asarray(self.series - self.series.mean(axis=2, keepdims=True))

    @cached_property
    def moments(self) -> Floats:
        """Window by statistic by channel: the mean level, and two measures of its movement."""
        statistics = moments(self.series).transpose(0, 2, 1)
        statistics[:, 0] += self.references
        return statistics


def _reading(windows: Windows) -> Floats:
    """Each channel as a multiple of its reference."""
    channels = [replace(channel, offset=0) for channel in windows.signal.channels]
    return np.stack([c.reading(windows.series[:, n]) for n, c in enumerate(channels)], axis=1)


def _pattern(windows: Windows) -> Floats:
    """Each channel's response in a few stretches of time, over the size of all of them."""
    length = windows.series.shape[2]
    edges = np.unique(np.arange(PATTERN_BINS) * length // PATTERN_BINS)
    means = _bin_means(windows.mended, edges).reshape(len(windows.series), -1)
    return np.asarray(means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-9))


def _standardised(windows: Windows) -> Floats:
    spreads = windows.centred.std(axis=2, keepdims=True)
    return np.asarray(windows.centred / np.maximum(spreads, 1e-9))


def _levels(windows: Windows) -> Floats:
    """For a steady smell the level is most of the signal."""
    return np.asarray(windows.references + windows.series.mean(axis=2))


def sizes(windows: Windows) -> Floats:
    """What an amount is told from: time by channel, flattened. It keeps the response's real size.

    An amount is about a power of the response, so each mean is compressed like a logarithm.
    """
    if windows.signal.framing == "continuous":
        return _levels(windows)
    edges = np.arange(PATTERN_BINS) * windows.series.shape[2] // PATTERN_BINS
    steps = np.array([channel.least_step for channel in windows.signal.channels])
    means = _bin_means(windows.mended, edges).transpose(0, 2, 1)
    return np.asarray(np.arcsinh(means / steps).reshape(len(means), -1))


def _bin_means(series: Floats, edges: Ints) -> Floats:
    return np.asarray(
        np.add.reduceat(series, edges, axis=2) / np.diff(edges, append=series.shape[2])
    )


VIEWS: dict[ViewName, Callable[[Windows], Floats]] = {
    "reading": _reading,
    # For exposures.
    "response": lambda windows: windows.mended,
    "shape": lambda windows: windows.mended / windows.peaks,
    "overall": lambda windows: windows.mended.mean(axis=1, keepdims=True),
    "pattern": _pattern,
    # For continuous framing.
    "centred": lambda windows: windows.centred,
    "standardised": _standardised,
    "overall_centred": lambda windows: windows.centred.mean(axis=1, keepdims=True),
    "levels": _levels,
    "moments": lambda windows: windows.moments.reshape(len(windows.series), -1),
    "movement": lambda windows: windows.moments[:, 1:].reshape(len(windows.series), -1),
}
