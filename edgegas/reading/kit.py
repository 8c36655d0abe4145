"""The files of Bosch's development kit and of AI-Studio."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgegas.errors import EdgegasError
from edgegas.reading.documents import require_small
from edgegas.samples.heater import TICK_S, Heater

RAW_DATA = ".bmerawdata"
SPECIMEN = ".bmespecimen"
CONFIGURATION = ".bmeconfig"
LABEL_INFO = ".bmelabelinfo"
TAG_COLUMN = "label_tag"
PLACEHOLDER = re.compile(r"(?i)(button|tag|specimen) \d+(\+\d+)?")
"""What the kit or its app calls a tag that nobody has named."""
_ROWS_BEGIN = re.compile(rb'"dataBlock"\s*:\s*\[')
_ROW = re.compile(rb"\[([^\[\]]{1,2000})\]")
_LONGEST_PREAMBLE_BYTES = 1_000_000
_NOT_JSON = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass(frozen=True)
class KitFile:
    path: Path
    header: str
    rows_offset: int
    profiles: dict[int, str]
    """Each sensor's heater profile."""
    heaters: dict[int, Heater]

    @classmethod
    def open(cls, path: Path) -> "KitFile":
        with path.open("rb") as file:
            preamble = file.read(_LONGEST_PREAMBLE_BYTES)
        try:
            end = _ROWS_BEGIN.search(preamble).end()  # type: ignore[union-attr]
            document = json.loads(preamble[:end] + b"]}}")
            header = ",".join(map(_column_name, document["rawDataBody"]["dataColumns"]))
            sensors = document.get("configBody", {}).get("sensorConfigurations", [])
            profiles = {
                int(sensor["sensorIndex"]): str(sensor["heaterProfile"]) for sensor in sensors
            }
        except _NOT_JSON as error:
            raise EdgegasError(f"it is not a {RAW_DATA} file, or ends before its rows.") from error
        return cls(path, header, end, profiles, _heaters(document))

    def heater_of(self, sensor: int | None, profile: str | None) -> Heater | None:
        """With no sensor, as after `--where`, that of the first on the profile."""
        fitting = (n for n, own in self.profiles.items() if own == profile and sensor in (None, n))
        return self.heaters.get(next(fitting, -1))

    def lines(self) -> Iterator[str]:
        """As CSV. A power cut leaves the JSON unclosed, and costs only the row that it tore."""
        yield self.header
        with (
            self.path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            offset = self.rows_offset
            while row := _ROW.search(data, offset):
                offset = row.end()
                yield b"".join(row[1].split()).decode("ascii", errors="replace")

    def label_names(self) -> dict[str, str]:
        """By tag. Tag 0 is unlabelled, and of a tag's two names the person's own is last."""
        path = self.path.with_suffix(LABEL_INFO)
        try:
            entries = json.loads(path.read_bytes())["labelInformation"] if path.exists() else []
            return {str(entry["labelTag"]): str(entry["labelName"]) for entry in entries} | {
                "0": ""
            }
        except _NOT_JSON as error:
            raise EdgegasError(f"its labels in {path.name} cannot be read.") from error


@dataclass(frozen=True)
class Specimen:
    """What AI-Studio exports: the scans that a person marked as one smell."""

    label: str
    rows: list[str]
    profiles: dict[int, str]

    @classmethod
    def open(cls, path: Path) -> "Specimen":
        require_small(path.stat().st_size)
        try:
            return cls._of(json.loads(path.read_bytes())["data"])
        except (*_NOT_JSON, IndexError, OverflowError) as error:
            raise EdgegasError(f"it is not a whole {SPECIMEN} file.") from error

    @classmethod
    def _of(cls, data: dict[str, Any]) -> "Specimen":
        index_of = {sensor["id"]: int(sensor["index"]) for sensor in data["sensors"]}
        kept = (cycle for cycle in data["cycles"] if not cycle.get("dropped"))
        sensor_of = {cycle["id"]: index_of[cycle["sensorId"]] for cycle in kept}
        columns = data["dataColumns"]
        cycle = [column["key"] for column in columns].index("cycle_id")
        places = [i for i, column in enumerate(columns) if not column["key"].endswith("_id")]
        rows = [",".join(["sensor_index", *(_column_name(columns[i]) for i in places)])]
        rows += [
            ",".join(map(str, [sensor_of[point[cycle]], *(point[i] for i in places)]))
            for point in data["specimenDataPoints"]
            if point[cycle] in sensor_of
        ]
        titles = {each["id"]: each.get("uid") for each in data.get("heaterProfiles", [])}
        profiles = {
            index_of[each["sensorId"]]: str(title)
            for each in data.get("sensorConfigs", [])
            if each.get("sensorId") in index_of and (title := titles.get(each["heaterProfileId"]))
        }
        return cls(str(data["specimenData"].get("label") or ""), rows, profiles)

    def lines(self) -> Iterator[str]:
        return iter(self.rows)


def open_if_bosch(path: Path) -> KitFile | Specimen | None:
    if path.suffix.lower() == RAW_DATA:
        return KitFile.open(path)
    return Specimen.open(path) if path.suffix.lower() == SPECIMEN else None


def first_heater(path: Path) -> Heater:
    """That of the first sensor of a board configuration, or of a recording."""
    try:
        if path.suffix.lower() == RAW_DATA:
            return next(iter(KitFile.open(path).heaters.values()))
        require_small(path.stat().st_size)
        return next(iter(_heaters(json.loads(path.read_bytes())).values()))
    except (*_NOT_JSON, StopIteration) as error:
        raise EdgegasError("it gives no sensor a heater profile, in ticks of 140 ms.") from error


def _heaters(document: dict[str, Any]) -> dict[int, Heater]:
    """By sensor, for those that the configuration describes whole."""
    heaters = {}
    with suppress(*_NOT_JSON, OverflowError):
        body = document["configBody"]
        profiles = {each["id"]: each for each in body["heaterProfiles"]}
        cycles = {each["id"]: each for each in body["dutyCycleProfiles"]}
        for sensor in body["sensorConfigurations"]:
            profile, cycle = profiles[sensor["heaterProfile"]], cycles[sensor["dutyCycleProfile"]]
            celsius, ticks = zip(*profile["temperatureTimeVectors"], strict=True)
            duty = int(cycle["numberScanningCycles"]), int(cycle["numberSleepingCycles"])
            if profile["timeBase"] == round(1000 * TICK_S):
                heater = Heater(tuple(map(int, celsius)), tuple(map(int, ticks)), *duty)
                heaters[int(sensor["sensorIndex"])] = heater
    return heaters


def _column_name(column: dict[str, Any]) -> str:
    unit = str(column["unit"])
    return f"{column['key']} ({unit})" if unit.isalpha() else str(column["key"])
