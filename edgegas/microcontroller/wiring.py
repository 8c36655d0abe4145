"""Which sensor a model was trained on, as far as an example for a board needs to know."""

import math
import re
from dataclasses import dataclass
from urllib.parse import quote

from edgegas.model.card import Card
from edgegas.samples import units
from edgegas.samples.heater import PROFILES, USUAL_PROFILE, Heater
from edgegas.samples.origin import USUAL_ADC_BITS, Circuit
from edgegas.sensors.choice import remembered_heater

_CYCLE_STEPS, _CYCLE_S = 10, 150
_RATES_HZ = (1, 2, 4, 5, 10, 20, 25, 50, 100)
"""These are the heater's cycle and the rates that eg_analog.h has."""
_USUAL_RATE_HZ = 10
_MOST_PINS = 16
"""A Mega has so many."""
_STEP = re.compile(r" ?step \d+.*")
_USUAL_CIRCUIT = Circuit(load_ohms=10_000)


@dataclass(frozen=True)
class Wiring:
    heater: Heater
    is_bme68x: bool
    is_cycled: bool
    """It is an analog sensor with a cycled heater."""
    is_analog: bool
    sensors: list[str]
    """A name for each analog pin, as a hello spells it."""
    rate_hz: int
    """At which they are read."""
    kept_every: int
    """The model takes one frame of this many."""
    circuit: Circuit
    per_ohm: float | None
    per_volt: float | None
    """A reading in the model's unit. It has one of the two."""

    @property
    def volts_per_count(self) -> float:
        return float(self.circuit.adc_volts / 2**USUAL_ADC_BITS)


def wiring_of(card: Card) -> Wiring:
    expected, signal = card.expected, card.signal
    first, count = expected.channels.gas[0], len(signal.channels)
    heater = remembered_heater(expected)
    scan_s = signal.scans.shortest_s if signal.scans and not heater else 0
    is_cycled = count % _CYCLE_STEPS == 0 and math.isclose(scan_s, _CYCLE_S, rel_tol=0.01)
    heater = heater or Heater.parse(PROFILES[USUAL_PROFILE])
    is_bme68x = expected.channels.is_scan and not is_cycled and count == len(heater.ticks)

    is_analog = is_cycled or (not expected.channels.is_scan and count <= _MOST_PINS)
    names = expected.channels.names[:: _CYCLE_STEPS if is_cycled else 1] if is_analog else ["mq3"]

    wanted_hz = _USUAL_RATE_HZ if expected.channels.is_scan else signal.samples_per_s
    rate_hz = next((rate for rate in _RATES_HZ if rate >= round(wanted_hz)), _RATES_HZ[-1])
    circuit = expected.circuit or _USUAL_CIRCUIT
    per_ohm = per_volt = None
    if units.dimension(first.unit) == "ohm" or is_bme68x:
        per_ohm = units.factor("ohm", first.unit if units.dimension(first.unit) == "ohm" else None)
    elif units.dimension(first.unit) == "V":
        per_volt = units.factor("V", first.unit)
    else:
        per_volt = 2 ** (first.adc_bits or USUAL_ADC_BITS) / circuit.adc_volts
    return Wiring(
        heater,
        is_bme68x,
        is_cycled,
        is_analog,
        sensors=[quote(_STEP.sub("", name), safe="") for name in names],
        rate_hz=rate_hz,
        kept_every=max(int(rate_hz / wanted_hz + 0.01), 1),
        circuit=circuit,
        per_ohm=per_ohm,
        per_volt=per_volt,
    )
