"""Which sensor to read, and how: as the options say, or else as the model remembers."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from edgegas.errors import EdgegasError, UsageError, naming
from edgegas.reading import kit
from edgegas.reading.files import reading
from edgegas.reading.options import ALL_COLUMNS, ReadOptions
from edgegas.reading.side_table import read_side_table
from edgegas.samples import units
from edgegas.samples.heater import PROFILES, TICK_S, USUAL_PROFILE, Heater
from edgegas.samples.origin import Expected
from edgegas.samples.units import without_brackets
from edgegas.sensors.ads1115 import INPUTS, Ads1115
from edgegas.sensors.bme68x import Bme68x
from edgegas.sensors.bus import USUAL_BUS, bus_path

Sensor = Bme68x | Ads1115
_USUAL_RATE_HZ = 10
_COLUMNS = {"celsius": ("temperature", "temp"), "ms": ("duration", "milliseconds", "ticks")}
_CELSIUS = re.compile(r"(deg )?(c|celsius|degc)?")
_NUMBER = re.compile(r"\d{1,6}(\.\d*|,\d\d?)?([eE][-+]?\d\d?)?")
"""A comma before three digits could mark either thousands or decimals."""


@dataclass(frozen=True)
class HeaterChoice:
    profile: Heater | None = None
    duty_cycle: str | None = None

    def for_model(self, expected: Expected) -> Heater:
        remembered = remembered_heater(expected)
        heater = self.profile or remembered or Heater.parse(PROFILES[USUAL_PROFILE])
        if remembered and heater.profile == remembered.profile:
            heater = remembered  # with its duty cycle
        if self.duty_cycle:
            heater = heater.with_duty_cycle(self.duty_cycle)
        heater.require_possible()
        if remembered and heater.profile != remembered.profile:
            raise UsageError(f"it must be on {remembered.profile}; leave out --heater-profile.")
        return heater


@dataclass(frozen=True)
class SensorChoice:
    kind: Literal["bme68x", "ads1115"]
    bus: int = USUAL_BUS
    address: int | None = None
    heater: HeaterChoice = field(default_factory=HeaterChoice)

    def __str__(self) -> str:
        return f"{self.kind} on {bus_path(self.bus)}"

    def sensor_for(self, options: ReadOptions) -> Sensor:
        expected = options.expected
        if self.kind == "bme68x":
            return Bme68x(self.heater.for_model(expected or Expected()), self.address)
        rate_hz = options.rate_hz or (expected and expected.rate_hz) or _USUAL_RATE_HZ
        return Ads1115(_inputs(options), rate_hz, self.address)


def remembered_heater(expected: Expected) -> Heater | None:
    """Where the recordings did not give their heater, they may have named its profile."""
    return expected.channels.heater or Heater.standard(expected.profile or "")


def read_profile(path: Path) -> Heater:
    """From a board configuration of AI-Studio's, or from a table of steps."""
    if path.suffix.lower() in (kit.CONFIGURATION, kit.RAW_DATA):
        with reading(path):
            return kit.first_heater(path)
    table = read_side_table(path, _COLUMNS)
    with naming(path):
        if not _CELSIUS.fullmatch(" ".join(units.words(table.titles["celsius"])[1:])):
            raise EdgegasError(f"{table.titles['celsius']!r} must be in °C.")
        title = table.titles["ms"]
        unit = units.time_unit(title)
        if not unit and units.words(title)[-1:] != ["ticks"]:
            raise EdgegasError(f"{title!r} needs its unit: ms, s or ticks, as in 'duration (ms)'.")
        in_ticks = units.SECONDS_IN[unit] / TICK_S if unit else 1
        celsius = tuple(_whole(row["celsius"], 1, line) for line, row in table.rows)
        heater = Heater(
            celsius, tuple(_whole(row["ms"], in_ticks, line) for line, row in table.rows)
        )
        heater.require_possible()
    return heater


def _whole(cell: str, factor: float, line: int) -> int:
    if not (number := _NUMBER.fullmatch(cell)):
        raise EdgegasError(f"line {line} has {cell!r}, where a plain number should be.")
    return round(factor * float(number[0].replace(",", ".")))


def _inputs(options: ReadOptions) -> tuple[str, ...]:
    named = tuple(part.strip().upper() for column in options.columns for part in column.split(","))
    if named == (ALL_COLUMNS.upper(),):
        return INPUTS
    if not set(named) <= set(INPUTS):
        raise UsageError(f"its --column is one or more of {', '.join(INPUTS)}.")
    titles = options.expected.channels.names if options.expected else INPUTS[:1]
    trained = tuple(map(without_brackets, titles))
    return named or (trained if set(trained) <= set(INPUTS) else INPUTS[: len(trained)])
