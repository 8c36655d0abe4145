"""Workbooks and Bosch's .bmerawdata files, as lines of tab-separated text."""

import json
import zipfile
from collections.abc import Iterable
from datetime import timedelta
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.reading import limits

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
BOSCH = ".bmerawdata"


def workbook_lines(path: Path, sheet: str | None) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _require_small(sum(member.file_size for member in archive.infolist()))
        with CalamineWorkbook.from_path(path) as workbook:
            if sheet and sheet not in workbook.sheet_names:
                names = ", ".join(map(repr, workbook.sheet_names))
                raise EdgegasError(f"it has no sheet {sheet!r}; its sheets are {names}.")
            tables = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
                for name in ([sheet] if sheet else workbook.sheet_names)
            }
    except (CalamineError, zipfile.BadZipFile) as error:
        raise EdgegasError(f"it is not a readable workbook ({error}).") from error
    numeric = {
        name: sum(any(isinstance(cell, float) for cell in row) for row in rows)
        for name, rows in tables.items()
    }
    with_data = [name for name, count in numeric.items() if count >= 10]
    if len(with_data) > 1:
        names = " and ".join(map(repr, with_data))
        raise EdgegasError(f"the sheets {names} all hold data; choose one with --sheet.")
    largest = max(tables, key=lambda name: (numeric[name], len(tables[name])))
    return [_line(row) for row in tables[largest]]


def bosch_lines(path: Path) -> list[str]:
    _require_small(path.stat().st_size)
    try:
        body = json.loads(path.read_bytes())["rawDataBody"]
        names = [
            f"{column['key']} ({column['unit']})" if column["unit"] else column["key"]
            for column in body["dataColumns"]
        ]
        return [_line(row) for row in [names, *body["dataBlock"]]]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise EdgegasError("it is not a whole .bmerawdata file; was it cut short?") from error


def _require_small(size: int) -> None:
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
