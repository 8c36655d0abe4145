"""The files of Bosch's development kit: `.bmerawdata`, with its `.bmelabelinfo`."""

import json
import mmap
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edgegas.errors import EdgegasError

RAW_DATA = ".bmerawdata"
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
        return cls(path, header, end, profiles)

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


def _column_name(column: dict[str, Any]) -> str:
    unit = str(column["unit"])
    return f"{column['key']} ({unit})" if unit.isalpha() else str(column["key"])
