"""The small tables that people keep beside their recordings, saved as spreadsheets save them."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.reading import documents, files
from edgegas.samples import units

_LARGEST_BYTES = 10_000_000


@dataclass(frozen=True)
class SideTable:
    titles: dict[str, str]
    """Each column's name as it was written. It is empty for an optional one that is absent."""
    rows: list[tuple[int, dict[str, str]]]
    """Each row's line number, and its cells."""
    delimiter: str
    """Spreadsheets write a semicolon where the decimal mark is a comma."""
    header: list[str]
    cells: list[list[str]]
    """These two have every column, for a program that writes the table again."""


def read_side_table(
    path: Path, columns: Mapping[str, Sequence[str]], optional: Sequence[str] = ()
) -> SideTable:
    """`columns` gives each key's other names. Empty rows, and any above the header, are skipped."""
    needed = [key for key in columns if key not in optional]
    with files.reading(path):
        if path.stat().st_size > _LARGEST_BYTES:
            raise EdgegasError(
                f"it is over the limit of {_LARGEST_BYTES // 10**6} MB for such a table."
            )
        is_workbook = path.suffix.lower() in documents.WORKBOOKS
        lines = (
            documents.workbook_lines(path, None) if is_workbook else list(files.text_lines(path))
        )
        for number, line in enumerate(lines):
            for delimiter in ",;\t":
                header = _cells(line, delimiter)
                bare = list(map(units.bare, header))
                places = {
                    key: next((i for i, name in enumerate(bare) if name in (key, *others)), -1)
                    for key, others in columns.items()
                }
                if all(places[key] >= 0 for key in needed):
                    try:
                        rows = _rows(lines, number + 1, delimiter, len(header))
                    except csv.Error as error:
                        raise EdgegasError(f"{error}; is a quotation mark left open?") from None
                    picked = [(line, _picked(cells, places)) for line, cells in rows.items()]
                    titles = _picked(header, places)
                    return SideTable(titles, picked, delimiter, header, list(rows.values()))
        raise EdgegasError(f"it needs a header with the columns {', '.join(needed)}.")


def _picked(cells: list[str], places: dict[str, int]) -> dict[str, str]:
    return {key: cells[place] if 0 <= place < len(cells) else "" for key, place in places.items()}


def _rows(lines: Sequence[str], first: int, delimiter: str, width: int) -> dict[int, list[str]]:
    rows = {}
    # A quoted cell may hold line breaks. One that is never closed takes in the blank last line.
    ended = [f"{line}\n" for line in [*lines[first:], "", ""]]
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        number, cells = first + reader.line_num, [cell.strip().replace("\n", " ") for cell in row]
        if row and reader.line_num == len(ended):
            raise EdgegasError("a quotation mark in it is never closed.")
        if any(cells[width:]):
            raise EdgegasError(
                f"line {number} has more cells than the header; is a decimal comma unquoted?"
            )
        if any(cells):
            rows[number] = cells
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in row]
