"""Feature families: a view of the response, and the kernel that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.convolution import Convolutions
from edgegas.features.msdl import Reservoir
from edgegas.features.views import VIEWS, ViewName
from edgegas.signal.settings import SignalSettings


@dataclass(frozen=True)
class Family:
    view: ViewName
    convolutions: Convolutions | None = None
    """Without these, the family is MsDL+Corr."""


def features(
    responses: Floats, families: Sequence[Family], reservoir: Reservoir, signal: SignalSettings
) -> list[Floats]:
    """For each family, a row of features for each response, which is time by channel."""
    views = {name: view(name, responses, signal) for name in {family.view for family in families}}
    blocks = []
    for family in families:
        series = views[family.view]
        if family.convolutions:
            blocks.append(family.convolutions.features(series))
        else:
            blocks.append(reservoir.features(_stretched(series, reservoir.shortest_window)))
    return blocks


def view(name: ViewName, responses: Floats, signal: SignalSettings) -> Floats:
    return VIEWS[name](responses[:, :, 0], signal.channels[0])


def _stretched(windows: Floats, length: int) -> Floats:
    """An early stage of a slow sensor may be shorter than the reservoir's longest skip."""
    actual = windows.shape[1]
    if actual >= length:
        return windows
    positions = np.linspace(0, actual - 1, length)
    return np.array([np.interp(positions, np.arange(actual), window) for window in windows])
