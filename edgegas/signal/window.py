"""The stretch of levels that one verdict rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

from edgegas.arrays import Floats
from edgegas.events import State
from edgegas.native import ffi, lib

Frame = Sequence[float]
"""One value for each channel."""


@dataclass(slots=True)
class Window:
    time_s: float
    onset_s: float | None
    response: Floats
    """Time by channel. An exposure that ended early is shorter than the last stage."""
    reference: Floats
    """The levels that `response` counts from: an onset's foot, or else the window's medians."""
    final: bool
    trusted: bool = True
    """False if the sensor failed or was warming, or if much of the last exposure was left."""
    motion: int = lib.EG_STEADY
    """In continuous framing, whether the level is on its way from one smell to another."""
    number: int = 0
    """In continuous framing, how many windows came before it since the last break."""
    remaining: float = 0.0
    """The share of an exposure's peak that is left at its end. The recovery tells much of a gas."""


Step = State | Window
"""What a path gives."""


def mend_spikes(levels: Floats, limits: Sequence[float]) -> None:
    """In place. `levels` is a contiguous array of time by channel."""
    length, width = levels.shape
    first = ffi.from_buffer("double[]", levels, require_writable=True)
    for channel, limit in enumerate(limits):
        lib.eg_mend_spikes(first + channel, length, width, limit)
