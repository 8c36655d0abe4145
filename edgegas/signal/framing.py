"""What the two framings share. A framer cuts one unbroken run of frames into windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from edgegas.arrays import Floats
from edgegas.signal.conditions import Condition
from edgegas.signal.steps import Motion

Frame = Sequence[float]
"""One value for each channel."""


@dataclass(frozen=True)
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
    motion: Motion = Motion.STEADY
    """In continuous framing, whether the level is on its way from one smell to another."""
    number: int = 0
    """In continuous framing, how many windows came before it since the last break."""
    remaining: float = 0.0
    """The share of an exposure's peak that is left at its end. The recovery tells much of a gas."""


class Framer(Protocol):
    @property
    def condition(self) -> Condition | None:
        """None where only the verdicts can tell the state."""

    @property
    def baseline(self) -> Floats | None:
        """Each channel's level in clean air, if it is known."""

    @property
    def is_open(self) -> bool:
        """Whether a window has begun, and is still owed its final verdict."""

    @property
    def is_settled(self) -> bool:
        """Whether the levels of this moment are steady enough to be taken as clean air."""

    def step(self, time_s: float, levels: Frame) -> list[Window | Condition]:
        """Takes the next frame. A condition in the result is announced, and then passes."""

    def step_in_fault(self, time_s: float, levels: Frame) -> list[Window]:
        """Takes a frame from a sensor that seems to have failed. No window of it is trusted."""

    def close(self, time_s: float, trusted: bool = True) -> list[Window]:
        """Ends the open window, if there is one."""

    def rezero(self) -> None:
        """Takes the present air as clean."""
