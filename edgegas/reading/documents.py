"""Workbooks and JSON documents, as lines of text."""

import json
import zipfile
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path
from typing import Any

from edgegas.errors import EdgegasError
from edgegas.reading import limits
from edgegas.samples import units

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
JSON = (".json", ".jsonl", ".ndjson")
_FEWEST_ROWS = 10
"""With numbers. A sheet with fewer holds notes."""


def workbook_lines(path: Path, sheet: str | None) -> list[str]:
    tables = _tables(path, sheet)
    if len(with_data := _with_data(tables)) > 1:
        names = " and ".join(map(repr, with_data))
        raise EdgegasError(f"the sheets {names} all hold data; choose one with --sheet.")
    largest = max(tables.values(), key=lambda rows: (_numeric_rows(rows), len(rows)))
    return [_line(row) for row in largest]


def data_sheets(path: Path) -> list[str]:
    return _with_data(_tables(path, None))


def _tables(path: Path, sheet: str | None) -> dict[str, Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                require_small(sum(member.file_size for member in archive.infolist()))
        with CalamineWorkbook.from_path(path) as workbook:
            if sheet and sheet not in workbook.sheet_names:
                names = ", ".join(map(repr, workbook.sheet_names))
                raise EdgegasError(f"it has no sheet {sheet!r}; its sheets are {names}.")
            return {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in ([sheet] if sheet else workbook.sheet_names)
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise EdgegasError(f"it is not a readable workbook ({error}).") from error


def _with_data(tables: dict[str, Any]) -> list[str]:
    return [name for name, rows in tables.items() if _numeric_rows(rows) >= _FEWEST_ROWS]


def _numeric_rows(rows: Any) -> int:
    return sum(any(isinstance(cell, float) for cell in row) for row in rows)


def json_lines(path: Path) -> list[str] | None:
    """None unless the whole file is one JSON document with a table in it."""
    if path.stat().st_size > limits.DOCUMENT_BYTES:
        return None
    try:
        return _table_in(json.loads(path.read_bytes()))
    except (ValueError, KeyError, TypeError, RecursionError):
        return None


def _table_in(document: Any) -> list[str] | None:
    if isinstance(document, list):
        return [
            json.dumps(row) if isinstance(row, dict) else _line(_as_list(row)) for row in document
        ]
    if not isinstance(document, dict):
        return None
    if {"interval_ms", "sensors", "values"} <= document.keys():  # Edge Impulse
        header = ["time_ms", *(_with_unit(sensor) for sensor in document["sensors"])]
        interval_ms = float(document["interval_ms"])
        rows = ([n * interval_ms, *_as_list(row)] for n, row in enumerate(document["values"]))
        return [_line(header), *map(_line, rows)]
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    longest = max(map(len, lists.values()), default=0)
    columns = {key: value for key, value in lists.items() if len(value) == longest}
    if columns and not any(isinstance(column[0], list | dict) for column in columns.values()):
        return [_line(columns), *map(_line, zip(*columns.values(), strict=True))]
    inner = [*columns.values(), *(value for value in document.values() if isinstance(value, dict))]
    return max(filter(None, map(_table_in, inner)), key=len, default=None)


def _with_unit(sensor: dict[str, Any]) -> str:
    unit = str(sensor["units"]) if "units" in sensor else ""
    return f"{sensor['name']} ({unit})" if units.reading_unit(unit) else str(sensor["name"])


def _as_list(row: object) -> list[object]:
    return row if isinstance(row, list) else [row]


def require_small(size: int) -> None:
    if size > limits.DOCUMENT_BYTES:
        raise EdgegasError(
            f"it holds more than {limits.DOCUMENT_BYTES // 10**6} MB, which is the limit for its "
            "kind; save it as CSV."
        )


def _line(row: Iterable[object]) -> str:
    return "\t".join(map(_cell, row))


def _cell(value: object) -> str:
    if isinstance(value, timedelta):
        return f"{value.total_seconds()} s"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return " ".join(str(value).replace('"', "").split())
