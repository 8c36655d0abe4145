"""A simulated metal-oxide sensor behind a load resistor and an ADC.

Gas reaches the sensor through a chamber, and adsorbs on a fast and a slow kind of site, each with
its own time constants. Conductance follows a power of the concentration. No figure here is
measured: they are chosen to give curves like a real sensor's.
"""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.quantity import AMOUNTS_FILE, Quantity
from edgegas.samples.writing import AMOUNTS_HEADER, amounts_row, csv_header


@dataclass(frozen=True)
class Gas:
    sensitivity: float
    exponent: float
    adsorb_s: tuple[float, float]
    """The time constants of the fast and the slow sites."""
    recover_s: tuple[float, float]
    slow_share: float


GASES = {
    "acetone": Gas(3.0, 0.60, (1.5, 14), (5, 40), 0.35),
    "ethanol": Gas(5.0, 0.70, (3.0, 25), (3, 18), 0.20),
    "methane": Gas(1.6, 0.45, (6.0, 30), (7, 25), 0.60),
    "methanol": Gas(4.0, 0.75, (0.8, 6), (2, 60), 0.15),
    "toluene": Gas(2.2, 0.55, (4.0, 60), (12, 70), 0.50),
    "xylene": Gas(2.6, 0.50, (9.0, 45), (16, 50), 0.30),
    "ammonia": Gas(1.2, 0.85, (2.0, 9), (9, 30), 0.70),
}
PPM_AT_FULL_STRENGTH = 100
"""What the simulator calls a strength of 1."""
STRENGTHS = {"weak": 0.6, "medium": 1.0, "strong": 1.6}
_CLEAN_OHMS, _LOAD_OHMS, _ADC_BITS = 80_000, 10_000, 12
_ADC_STEPS = 2**_ADC_BITS
_CHAMBER_S = 1.0
_DAY_S = 86_400


class Sensor:
    """`age` runs from 0 (new) to 1 (worn: slower, less sensitive, and of higher resistance)."""

    def __init__(
        self,
        rate_hz: float = 5,
        seed: int = 0,
        age: float = 0,
        daily_swing: float = 0.03,
        kind: int = 0,
    ) -> None:
        """Each `kind` but the first has its own sensitivity to each gas."""
        factors = np.exp(np.random.default_rng(kind).uniform(-1.5, 0.3, len(GASES)) * bool(kind))
        self._selectivity = dict(zip(GASES, factors.tolist(), strict=True))
        self.rate_hz, self.age, self._daily_swing = rate_hz, age, daily_swing
        self._random = np.random.default_rng(seed)
        self._time_s = self._random.uniform(0, _DAY_S)
        self._states = {name: [0.0, 0.0, 0.0] for name in GASES}  # chamber, fast sites, slow sites

    def breathe(
        self, seconds: float, gas: str | None = None, strength: float | Floats = 1.0
    ) -> Floats:
        """ADC counts for a stretch in one gas, or in clean air."""
        count = round(seconds * self.rate_hz)
        gain = np.zeros(count)
        for name, state in self._states.items():
            if name == gas or max(state) > 1e-7:
                supply = np.broadcast_to(strength if name == gas else 0.0, count)
                gain += self._selectivity[name] * self._gain(GASES[name], state, supply)
        times_s = self._time_s + np.arange(count) / self.rate_hz
        self._time_s += count / self.rate_hz
        drift = (1 + self._daily_swing * np.sin(2 * np.pi * times_s / _DAY_S)) * (
            1 + 0.4 * self.age
        )
        ohms = _CLEAN_OHMS * drift / (1 + gain) * np.exp(self._random.normal(0, 0.002, count))
        counts = _ADC_STEPS * _LOAD_OHMS / (_LOAD_OHMS + ohms) + self._random.normal(0, 0.5, count)
        return np.asarray(np.clip(np.rint(counts), 0, _ADC_STEPS - 1))

    def exposure(
        self, gas: str, lead_s: float = 15, after_s: float = 45, strength: float | None = None
    ) -> Floats:
        """Clean air, about 40 s of gas at a random strength unless one is given, and recovery."""
        seconds = self._random.uniform(35, 45)
        strength = strength or self._random.uniform(0.6, 1.6)
        return np.hstack(
            [self.breathe(lead_s), self.breathe(seconds, gas, strength), self.breathe(after_s)]
        )

    def record(self, gas: str, samples: int) -> Floats:
        """A long record in one gas, whose flow wavers."""
        flow = np.repeat(self._random.uniform(0.4, 1.6, samples // 20 + 1), 20)[:samples]
        self.breathe(300, gas)
        return self.breathe(samples / self.rate_hz, gas, flow)

    def _gain(self, gas: Gas, state: list[float], supply: Floats) -> Floats:
        slowing = 1 + 2 * self.age
        adsorb = [-np.expm1(-1 / (self.rate_hz * s * slowing)) for s in gas.adsorb_s]
        recover = [-np.expm1(-1 / (self.rate_hz * s * slowing)) for s in gas.recover_s]
        mixing = -np.expm1(-1 / (self.rate_hz * _CHAMBER_S))
        chamber, fast, slow = state
        coverage = []
        for supplied in supply.tolist():
            chamber += mixing * (supplied - chamber)
            # Langmuir kinetics, far from saturation; the power law holds at equilibrium.
            target = chamber**gas.exponent
            fast += (adsorb[0] if target > fast else recover[0]) * (target - fast)
            slow += (adsorb[1] if target > slow else recover[1]) * (target - slow)
            coverage.append((1 - gas.slow_share) * fast + gas.slow_share * slow)
        state[:] = chamber, fast, slow
        return np.asarray(gas.sensitivity * (1 - 0.5 * self.age) * np.array(coverage))


class SensorArray:
    """Sensors of different kinds in one chamber. Its frames are time by sensor."""

    def __init__(self, width: int, rate_hz: float = 5, seed: int = 0, age: float = 0) -> None:
        self.rate_hz = rate_hz
        self._random = np.random.default_rng(seed)
        self._sensors = [
            Sensor(rate_hz, 100 * seed + kind, age, kind=kind) for kind in range(width)
        ]

    def breathe(self, seconds: float, gas: str | None = None, strength: float = 1.0) -> Floats:
        return np.column_stack([sensor.breathe(seconds, gas, strength) for sensor in self._sensors])

    def exposure(self, gas: str, lead_s: float = 15, after_s: float = 45) -> Floats:
        seconds, strength = self._random.uniform(35, 45), self._random.uniform(0.6, 1.6)
        return np.vstack(
            [self.breathe(lead_s), self.breathe(seconds, gas, strength), self.breathe(after_s)]
        )


def channels_of(width: int) -> Channels:
    if width == 1:
        return Channels((Channel("gas", "adc", _ADC_BITS),))
    return Channels(tuple(Channel(f"A{pin}", "adc", _ADC_BITS) for pin in range(width)))


def write_recording(path: Path, counts: Floats, rate_hz: float) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    table = np.column_stack([np.arange(len(counts)) / rate_hz, counts])
    header = csv_header(channels_of(table.shape[1] - 1)).strip()
    np.savetxt(path, table, fmt="%.10g", delimiter=",", header=header, comments="")


def write_data_set(
    folder: Path, gases: list[str], each: int, seed: int = 0, age: float = 0
) -> None:
    for number in range(each * len(gases)):
        gas, sensor = gases[number % len(gases)], Sensor(seed=1000 * seed + number, age=age)
        write_recording(folder / gas / f"{number:03}.csv", sensor.exposure(gas), sensor.rate_hz)


def write_calibration(folder: Path, gases: list[str], ppms: list[int]) -> None:
    """A data set with amounts: one exposure of each gas for each of `ppms`."""
    table = AMOUNTS_HEADER
    for number, (ppm, gas) in enumerate(product(ppms, gases)):
        sensor, name = Sensor(seed=number), f"{gas}/{number:03}.csv"
        counts = sensor.exposure(gas, strength=ppm / PPM_AT_FULL_STRENGTH)
        write_recording(folder / name, counts, sensor.rate_hz)
        table += amounts_row(name, Quantity(ppm, "ppm"))
    (folder / AMOUNTS_FILE).write_text(table)
