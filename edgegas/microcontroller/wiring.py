"""Which sensor a model was trained on, as far as an example for a board needs to know."""

import math
import re
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np

from edgegas.errors import UsageError
from edgegas.model.card import Card
from edgegas.samples import units
from edgegas.samples.heater import TICK_S, Heater
from edgegas.samples.origin import USUAL_ADC_BITS, Circuit
from edgegas.sensors.choice import HeaterChoice, remembered_heater
from edgegas.signal.health import ScanCheck
from edgegas.signal.settings import SignalSettings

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
    """Its channels can be pins, and it is known how volts become their readings."""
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
    def adc_steps(self) -> int:
        """Of the board that made the recordings."""
        return 1 << (self.circuit.adc_bits or USUAL_ADC_BITS)

    @property
    def volts_per_count(self) -> float:
        return float(self.circuit.adc_volts / 2**USUAL_ADC_BITS)


def wiring_of(card: Card, choice: HeaterChoice) -> Wiring:
    expected, signal = card.expected, card.signal
    first, count = expected.channels.gas[0], len(signal.channels)
    heater, is_remembered = choice.for_model(expected), bool(remembered_heater(expected))
    scan_s = signal.scans.shortest_s if signal.scans and not is_remembered else 0
    is_cycled = count % _CYCLE_STEPS == 0 and math.isclose(scan_s, _CYCLE_S, rel_tol=0.01)
    is_bme68x = expected.channels.is_scan and _suits(heater, signal)
    if choice != HeaterChoice() and not is_bme68x:
        raise UsageError(f"{heater} has not the steps or the pace of its recordings.")

    has_pins = is_cycled or (not expected.channels.is_scan and count <= _MOST_PINS)
    names = expected.channels.names[:: _CYCLE_STEPS if is_cycled else 1] if has_pins else ["mq3"]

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
        is_analog=has_pins and _is_scale_known(card),
        sensors=[quote(_STEP.sub("", name), safe="") for name in names],
        rate_hz=rate_hz,
        kept_every=max(int(rate_hz / wanted_hz + 0.01), 1),
        circuit=circuit,
        per_ohm=per_ohm,
        per_volt=per_volt,
    )


def _suits(heater: Heater, signal: SignalSettings) -> bool:
    """Whether the model would take its scans, for longer than it has patience."""
    if len(heater.ticks) != len(signal.channels):
        return False
    if signal.scans is None:
        return True
    cycle = [1] * (heater.scans - 1) + [1 + heater.sleeps]
    times_s = heater.scan_s * np.cumsum(cycle * (signal.scans.patience + 2))
    steps_s = np.tile(TICK_S * np.array(heater.ticks[1:]), (len(times_s), 1))
    return not any(ScanCheck(signal.scans).faults(times_s, steps_s))


def _is_scale_known(card: Card) -> bool:
    first, *others = card.expected.channels.gas
    if any((other.unit, other.adc_bits) != (first.unit, first.adc_bits) for other in others):
        return False
    if first.unit == "adc":
        highest = max(channel.highest for channel in card.signal.channels)
        return bool(first.adc_bits) or highest < 2**USUAL_ADC_BITS
    return units.dimension(first.unit) == "V" or card.expected.circuit is not None
