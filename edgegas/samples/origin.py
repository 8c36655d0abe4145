"""Where readings came from, and how a model remembers it."""

from dataclasses import dataclass, field

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples import units


@dataclass(frozen=True)
class Origin:
    """Where in a table the readings came from."""

    name: str | None = None
    number: int = 1
    of: int = 1
    choice: bool = False
    """Other columns could have been the sensor's too."""
    time: str | None = None
    layout: str = ""


@dataclass(frozen=True)
class Circuit:
    """A sensor between the supply and the ADC's pin, with a load resistor from there to ground."""

    load_ohms: float
    supply_volts: float = 5.0
    adc_volts: float = 5.0
    adc_bits: int = 10

    def ohms(self, values: Floats, unit: str | None) -> Floats:
        """A reading at either rail gives 0, which counts as railed."""
        if units.dimension(unit) == "V":
            volts = values * units.factor(unit, "V")
        else:
            full_scale = 2**self.adc_bits
            volts = np.where(values >= full_scale - 1, 0, values * self.adc_volts / full_scale)
        with np.errstate(divide="ignore"):
            ohms = self.load_ohms * (self.supply_volts / volts - 1)
        return np.where(volts <= 0, 0, np.maximum(ohms, 0))


@dataclass(frozen=True)
class Expected:
    """What a model was trained on. It settles choices that the input leaves open."""

    origin: Origin = field(default_factory=Origin)
    unit: str | None = None
    rate_hz: float | None = None
    """The rate of the training recordings."""
    counted: bool = False
    """They had no clock, so input without one is taken to have their rate too."""
    time_unit: str | None = None
    where: tuple[str, ...] = ()
    modulated: bool = False
    circuit: Circuit | None = None

    @property
    def counted_hz(self) -> float | None:
        return self.rate_hz if self.counted else None
