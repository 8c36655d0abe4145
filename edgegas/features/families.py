"""Feature families: a view of the response, and the kernel that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.convolution import Convolutions
from edgegas.features.msdl import Reservoir
from edgegas.signal.settings import SignalSettings

View = Literal["reading", "response", "shape", "centred", "standardised"]
_PEAK_BINS = 24
_DROPOUT_SAMPLES = 3


@dataclass(frozen=True)
class Family:
    view: View
    convolutions: Convolutions | None = None
    """Without these, the family is MsDL+Corr."""


def features(
    responses: Floats, families: Sequence[Family], reservoir: Reservoir, signal: SignalSettings
) -> list[Floats]:
    """For each family, a row of features for each response."""
    views = {name: view(name, responses, signal) for name in {family.view for family in families}}
    blocks = []
    for family in families:
        seen = views[family.view]
        if family.convolutions:
            blocks.append(family.convolutions.features(seen))
        else:
            blocks.append(reservoir.features(_stretched(seen, reservoir.shortest_window)))
    return blocks


def view(name: View, responses: Floats, signal: SignalSettings) -> Floats:
    """No view holds the absolute baseline, which would tell when a recording was made."""
    if name == "reading":
        return signal.reading(responses)
    if name in ("centred", "standardised"):
        centred = responses - responses.mean(axis=1, keepdims=True)
        scale = 1.0 if name == "centred" else np.maximum(centred.std(axis=1, keepdims=True), 1e-9)
        return np.asarray(centred / scale)
    peaks = np.maximum(peak(responses), signal.least_step / 10)[:, None]
    mended = _without_dropouts(responses, peaks)
    return np.asarray(mended if name == "response" else mended / peaks)


def _without_dropouts(responses: Floats, peaks: Floats) -> Floats:
    """A loose contact makes a deep notch a few samples wide, which would swamp everything else."""
    width = _DROPOUT_SAMPLES
    rims = responses.copy()
    rims[:, width:-width] = np.minimum(responses[:, : -2 * width], responses[:, 2 * width :])
    mended = np.where(responses < rims - peaks / 4, rims, responses)
    return np.asarray(np.maximum(mended, -peaks / 5))


def peak(responses: Floats) -> Floats:
    """Each response's height, averaged over enough samples that noise does not set it."""
    edges = np.arange(0, responses.shape[1], max(1, responses.shape[1] // _PEAK_BINS))
    sums = np.add.reduceat(responses, edges, axis=1)
    return np.asarray((sums / np.diff(edges, append=responses.shape[1])).max(axis=1))


def _stretched(windows: Floats, length: int) -> Floats:
    """An early stage of a slow sensor may be shorter than the reservoir's longest skip."""
    own = windows.shape[1]
    if own >= length:
        return windows
    positions = np.linspace(0, own - 1, length)
    return np.array([np.interp(positions, np.arange(own), window) for window in windows])
