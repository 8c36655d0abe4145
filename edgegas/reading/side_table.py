"""The small tables that people keep beside their recordings, saved as spreadsheets save them."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.reading import documents, files
from edgegas.samples import units

_LARGEST_BYTES = 10_000_000


def read_side_table(
    path: Path, columns: Mapping[str, Sequence[str]]
) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number, and its cells under the keys of `columns`, which give other names.

    Whatever stands above the header is skipped, and so are empty rows.
    """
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
                header = [units.bare(cell) for cell in _cells(line, delimiter)]
                places = {
                    key: next((i for i, name in enumerate(header) if name in (key, *others)), -1)
                    for key, others in columns.items()
                }
                if min(places.values()) >= 0:
                    return _rows(lines, number + 1, delimiter, places, len(header))
        raise EdgegasError(f"it needs a header with the columns {', '.join(columns)}.")


def _rows(
    lines: Sequence[str], first: int, delimiter: str, places: dict[str, int], width: int
) -> list[tuple[int, dict[str, str]]]:
    rows = []
    for number, line in enumerate(lines[first:], first + 1):
        cells = _cells(line, delimiter)
        if any(cells[width:]):
            raise EdgegasError(
                f"line {number} has more cells than the header; is a decimal comma unquoted?"
            )
        if any(cells):
            rows.append(
                (number, {key: (cells + [""] * width)[place] for key, place in places.items()})
            )
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in row]
