"""What each value of a frame is."""

import re
from dataclasses import dataclass

from edgegas.samples.heater import Heater

MOST_GAS_CHANNELS = 64
_STEP = re.compile(r"(?:.* )?step (\d+)(?: \(\w+\))?")


@dataclass(frozen=True)
class Channel:
    name: str
    """Its column's, or "column 3" where there is no header, or "step 0" for a heater step."""
    unit: str | None = None
    adc_bits: int | None = None
    """Where the board says."""

    @property
    def step(self) -> int | None:
        match = _STEP.fullmatch(self.name)
        return int(match[1]) if match else None


@dataclass(frozen=True)
class Channels:
    gas: tuple[Channel, ...]
    ambient: tuple[Channel, ...] = ()
    """They are recorded and shown. They give the day away, so they never pick a gas."""
    heater: Heater | None = None
    """Of a BME68x's scans, where the source says."""

    @classmethod
    def single(cls, unit: str | None = None) -> "Channels":
        return cls((Channel("gas", unit),))

    @property
    def names(self) -> tuple[str, ...]:
        """Of the gas channels."""
        return tuple(channel.name for channel in self.gas)

    @property
    def is_scan(self) -> bool:
        return all(channel.step is not None for channel in self.gas)
