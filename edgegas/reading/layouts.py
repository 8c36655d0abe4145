"""The ways that lines hold cells. Each layout turns lines into rows of the same columns."""

import csv
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from edgegas.board import protocol
from edgegas.errors import EdgegasError
from edgegas.reading import cells
from edgegas.reading.records import Cells, Parser

Row = list[str]
_DELIMITER_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
_STATUS_LINES = 3
"""More lines in a row than this under other names are readings that cannot be used."""


class Rows(NamedTuple):
    rows: list[Row]
    lines: Sequence[int]
    """The line that completed each row."""


class Layout(Protocol):
    names: list[str]
    """Empty for a column with no name."""

    @property
    def description(self) -> str: ...

    @property
    def usual_decimal(self) -> str | None: ...

    def rows(self, lines: Sequence[str], skipped: Counter[str]) -> Rows:
        """Lines that give no row are counted in `skipped`, by cause."""


@dataclass
class Delimited:
    delimiter: str
    names: list[str]
    filled: int
    """How many cells a row needs, counting to its last number."""
    _places: list[int] | None = None
    """Where each of `names` now stands, if a later header has moved them."""

    @property
    def description(self) -> str:
        is_one = len(self.names) == 1
        return "one value a line" if is_one else f"separated by {_DELIMITER_NAMES[self.delimiter]}"

    @property
    def usual_decimal(self) -> str | None:
        return "," if self.delimiter == ";" and len(self.names) > 1 else None

    def rows(self, lines: Sequence[str], skipped: Counter[str]) -> Rows:
        width = len(self.names)
        rows = split(lines, self.delimiter)
        if width > 1 and all(self.names) and (self._places or self._may_hold_a_header(lines)):
            rows = [self._in_first_order(row) for row in rows]
        if set(map(len, rows)) <= {width}:
            return Rows(rows, range(len(rows)))
        fitting = [i for i, row in enumerate(rows) if self._fits(row, skipped)]
        return Rows([(rows[i] + [""] * width)[:width] for i in fitting], fitting)

    def _may_hold_a_header(self, lines: Sequence[str]) -> bool:
        text = "".join(lines)
        return sum(name in text for name in self.names) > 1

    def _in_first_order(self, row: Row) -> Row:
        """A board that was flashed anew may print its columns in another order, or others."""
        if len(row) != len(self.names):
            return row
        titles = [cell.strip() for cell in row]
        shared = set(titles) & set(self.names)
        if len(shared) == len(self.names):
            self._places = [titles.index(name) for name in self.names]
        elif len(shared) > 1 and all(title.isidentifier() for title in titles):
            raise EdgegasError(
                f"its columns change from {', '.join(self.names)} to {', '.join(titles)}; "
                "read each part by itself."
            )
        return [row[place] for place in self._places] if self._places else row

    def _fits(self, row: Row, skipped: Counter[str]) -> bool:
        """Empty cells and notes may trail a row. Too few or too many numbers mean damage."""
        extra = row[len(self.names) :]
        if len(row) >= self.filled and all(cells.kind(cell) != "number" for cell in extra):
            return True
        skipped["text"] += any(map(str.strip, row))
        return False


def split(lines: Sequence[str], delimiter: str) -> list[Row]:
    if delimiter == " ":
        return [line.split() for line in lines]
    if '"' not in "".join(lines):
        return [line.split(delimiter) for line in lines]
    # A line at a time, so that one stray quote cannot swallow those after it.
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


@dataclass
class Named:
    """Lines that name their values. A *record* is one round of names, on one line or several."""

    description: str
    parse: Parser
    keys: list[str]
    """The names as the lines have them."""
    names: list[str]
    opener: str
    """The key that begins a record."""
    echoes: tuple[str, ...] = ()
    """The beginnings of lines that only say a reading again."""
    usual_decimal: str | None = None
    gas: frozenset[str] = frozenset()
    awaited: frozenset[str] = frozenset()
    """A record is a row as soon as it has these keys. They never come from an earlier record."""
    _record: Cells = field(default_factory=dict)
    _is_given: bool = False
    _latest: Cells = field(default_factory=dict)
    _strangers: int = 0

    def rows(self, lines: Sequence[str], skipped: Counter[str]) -> Rows:
        rows: list[Row] = []
        numbers: list[int] = []
        for number, line in enumerate(lines):
            found = self._known_cells(line)
            skipped["text"] += bool(not found and line.strip())
            if self.opener in found or not self._record.keys().isdisjoint(found):
                rows += self._end_record()
            self._record |= found
            self._latest |= found
            if not self._is_given and self._record.keys() >= (self.awaited or set(self.keys)):
                rows.append(self._row())
                self._is_given = True
            numbers += [number] * (len(rows) - len(numbers))
        return Rows(rows, numbers)

    def is_of_a_record(self, line: str) -> bool:
        return any(key in line for key in self.keys)

    def _known_cells(self, line: str) -> Cells:
        if line.startswith(self.echoes):
            return {}
        given = self.parse(line)
        found = {key: cell for key, cell in given.items() if key in self.keys}
        self._strangers = 0 if found else self._strangers + bool(given)
        if len(self.keys) == 1 and given and self._strangers > _STATUS_LINES:
            return {self.opener: "nan"}  # "No gas: 201" has become "Gas detected: 290"
        return found

    def _end_record(self) -> list[Row]:
        """A record that lacks something is a row all the same, if it has any reading."""
        has_reading = not self._record.keys().isdisjoint(self.gas or self.keys)
        rows = [self._row()] if has_reading and not self._is_given else []
        self._record = {}
        self._is_given = False
        return rows

    def _row(self) -> Row:
        return [
            (self._record if key in self.awaited else self._latest).get(key, "")
            for key in self.keys
        ]


class Checked:
    """The reference firmware's protocol. A line that fails its checksum is never a reading."""

    usual_decimal = "."

    def __init__(self, hello: protocol.Hello) -> None:
        self.hello = hello
        self.description = f"edgegas protocol from {hello.board}"
        self.names = ["time_ms", *hello.column_names]
        self._sequence: int | None = None

    def rows(self, lines: Sequence[str], skipped: Counter[str]) -> Rows:
        rows: list[Row] = []
        numbers: list[int] = []
        width = len(self.names)
        for number, line in enumerate(lines):
            words = protocol.fields(line)
            if words and words[0] == "EG" and len(words) >= 2 + width and words[1][:20].isdigit():
                sequence = int(words[1][:20])
                if self._sequence is not None and sequence > self._sequence + 1:
                    skipped["lost"] += sequence - self._sequence - 1
                self._sequence = sequence
                rows.append(words[2 : 2 + width])
                numbers.append(number)
            elif words and words[0] == "EG1":
                self._require_same_channels(protocol.Hello.parse(words[1:]))
            elif not words and line.strip():
                skipped["corrupt" if protocol.looks_framed(line) else "text"] += 1
        return Rows(rows, numbers)

    def _require_same_channels(self, hello: protocol.Hello) -> None:
        if hello.names != self.hello.names:
            raise EdgegasError(
                f"its channels change from {', '.join(self.hello.names)} to "
                f"{', '.join(hello.names)}; read each part by itself."
            )
