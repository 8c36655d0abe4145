"""Where readings came from, and how a model remembers it."""

from dataclasses import dataclass, field

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.samples import units
from edgegas.samples.channels import Channel, Channels

USUAL_ADC_BITS = 10
"""An Arduino Uno's."""


@dataclass(frozen=True)
class Origin:
    """The table that readings came from. Columns are counted from 0."""

    header: tuple[str, ...] = ()
    """Every column's name, which is empty if it has none."""
    gas_columns: tuple[int, ...] = ()
    ambient_columns: tuple[int, ...] = ()
    time_column: int | None = None
    step_column: int | None = None
    had_choice: bool = False
    """Other columns could have been the sensor's too."""
    time: str | None = None
    """In words, where the times came from."""
    time_unit: str | None = None
    """Of a clock that counts."""
    layout: str = ""


@dataclass(frozen=True)
class Circuit:
    """A sensor between the supply and the ADC's pin, with a load resistor from there to ground."""

    load_ohms: float
    supply_volts: float = 5.0
    adc_volts: float = 5.0
    """The sensor's output that gives full scale."""
    adc_bits: int | None = None

    def ohms(self, values: Floats, channel: Channel) -> Floats:
        """A reading at either rail gives 0, which counts as railed."""
        if units.dimension(channel.unit) == "V":
            volts = values * units.factor(channel.unit, "V")
        else:
            volts = self._volts(values, channel.adc_bits or self.adc_bits or USUAL_ADC_BITS)
        with np.errstate(divide="ignore"):
            ohms = self.load_ohms * (self.supply_volts / volts - 1)
        return np.where(volts <= 0, 0, np.maximum(ohms, 0))

    def _volts(self, counts: Floats, bits: int) -> Floats:
        steps = 2**bits
        beyond = counts[counts > steps]
        if len(beyond) > len(counts) / 10:  # a few may be damaged lines
            wider = max(12, int(np.median(beyond)).bit_length())
            raise EdgegasError(
                f"it reads {beyond[0]:g}, which is more than a {bits}-bit ADC gives; "
                "give the board's width with --adc-bits.",
                ["--adc-bits", str(wider)],
            )
        return np.where(counts >= steps - 1, 0, counts * self.adc_volts / steps)


@dataclass(frozen=True)
class Expected:
    """What a model was trained on. It settles choices that the input leaves open."""

    channels: Channels = field(default_factory=Channels.single)
    origin: Origin = field(default_factory=Origin)
    rate_hz: float | None = None
    """The rate of the training recordings."""
    counted: bool = False
    """They had no clock, so input without one is taken to have their rate too."""
    longest_pause_s: float | None = None
    """Between two frames, where they came unevenly, as heater scans with sleeps do."""
    profile: str | None = None
    """The heater profile, where a file names it."""
    where: tuple[str, ...] = ()
    modulated: bool = False
    circuit: Circuit | None = None

    @property
    def counted_hz(self) -> float | None:
        return self.rate_hz if self.counted else None
