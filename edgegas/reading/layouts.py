"""The ways that a line holds cells. Each layout turns lines into rows of the same columns."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from edgegas.board import protocol
from edgegas.reading import cells

Row = list[str]
_STATUS_LINES = 3
"""More lines in a row than this under other names are readings that cannot be used."""


class Layout(Protocol):
    description: str
    names: list[str]
    """Empty for a column with no name."""
    usual_decimal: str | None

    def rows(
        self, lines: Sequence[str], wanted: int | None, skipped: Counter[str]
    ) -> list[Row | None]:
        """For each line, its row, or None if it has nothing for column `wanted`."""


@dataclass
class Delimited:
    delimiter: str
    names: list[str]
    filled: int
    """How many cells a row needs, counting to its last number."""
    usual_decimal: str | None = None

    def __post_init__(self) -> None:
        mark = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
        one = len(self.names) == 1
        self.description = "one value a line" if one else f"separated by {mark[self.delimiter]}"
        self.usual_decimal = "," if self.delimiter == ";" and not one else None

    def rows(
        self, lines: Sequence[str], wanted: int | None, skipped: Counter[str]
    ) -> list[Row | None]:
        width = len(self.names)
        rows = split(lines, self.delimiter)
        return [row if len(row) == width else self._mend(row, skipped) for row in rows]

    def _mend(self, row: Row, skipped: Counter[str]) -> Row | None:
        """Empty cells and notes may trail a row. Too few or too many numbers mean damage."""
        width = len(self.names)
        if len(row) >= self.filled and all(cells.kind(cell) != "number" for cell in row[width:]):
            return (row + [""] * width)[:width]
        if any(cell.strip() for cell in row):
            skipped["text"] += 1
        return None


def split(lines: Sequence[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        return [line.split() for line in lines]
    if not any('"' in line for line in lines):
        return [line.split(delimiter) for line in lines]
    # A line at a time, so that one stray quote cannot swallow those after it.
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


_PAIR = re.compile(
    r"(?:^|(?<=[\s,;|>\"]))([^\W\d][^:=,;\t|]{0,40}?)\s{0,20}[:=]\s{0,20}"
    r"(\d\d?:\d\d:\d\d(?:\.\d+)?|[-+]?\d+(?:\.\d*|,\d+)?(?:[eE][-+]?\d+)?|(?i:-?nan|-?inf|ovf))"
    rf"(?: ?({cells.UNIT})(?!\s*[:=]))?(?=[\s,;|]|$)"
)


def labelled_cells(line: str) -> dict[str, str]:
    """`gas:88.03,temp:23.4` or `Gas = 88.03 KOhms`."""
    return {name.strip(): f"{value} {unit}".strip() for name, value, unit in _PAIR.findall(line)}


def json_cells(line: str) -> dict[str, str]:
    def flatten(prefix: str, value: Any) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for key, inner in value.items():
                yield from flatten(f"{prefix}.{key}" if prefix else key, inner)
        else:
            yield prefix, "" if value is None else str(value)

    line = line.strip().removesuffix(",")
    try:
        return dict(flatten("", json.loads(line))) if line.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}


@dataclass
class Named:
    """Lines that name their values. A row carries the latest value of each other column."""

    is_json: bool
    names: list[str]
    usual_decimal: str | None = None
    _latest: dict[str, str] = field(default_factory=dict)
    _strangers: int = 0

    def __post_init__(self) -> None:
        self.description = "JSON lines" if self.is_json else "labelled values"

    def rows(
        self, lines: Sequence[str], wanted: int | None, skipped: Counter[str]
    ) -> list[Row | None]:
        rows: list[Row | None] = []
        for line in lines:
            given = json_cells(line) if self.is_json else labelled_cells(line)
            found = {name: given[name] for name in self.names if name in given}
            self._strangers = self._strangers + bool(given) if not found else 0
            if len(self.names) == 1 and given and self._strangers > _STATUS_LINES:
                found = {self.names[0]: "nan"}  # "No gas: 201" has become "Gas detected: 290"
            self._latest |= found
            if found and (wanted is None or self.names[wanted] in found):
                rows.append([self._latest.get(name, "") for name in self.names])
            else:
                rows.append(None)
                skipped["text"] += bool(not found and line.strip())
        return rows


class Checked:
    """The reference firmware's protocol. A line that fails its checksum is never a reading."""

    usual_decimal: str | None = "."

    def __init__(self, hello: dict[str, str]) -> None:
        self.description = f"edgegas protocol from {hello.get('board', 'a board')}"
        self.names = ["time_ms", f"reading ({hello.get('unit', 'unknown')})"]
        self._sequence: int | None = None

    def rows(
        self, lines: Sequence[str], wanted: int | None, skipped: Counter[str]
    ) -> list[Row | None]:
        rows: list[Row | None] = []
        for line in lines:
            words = protocol.fields(line)
            if words and words[0] == "EG" and len(words) >= 4 and words[1][:20].isdigit():
                sequence = int(words[1][:20])
                if self._sequence is not None and sequence > self._sequence + 1:
                    skipped["lost"] += sequence - self._sequence - 1
                self._sequence = sequence
                rows.append(words[2:4])
            else:
                rows.append(None)
                skipped["corrupt"] += bool(not words and line.strip())
        return rows
