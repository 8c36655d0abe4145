"""Changes a data set's `recordings.csv` or `amounts.csv`, and keeps a person's own columns."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from edgegas.atomic import write_atomically
from edgegas.datasets.listed import RECORDING_COLUMN, FileNames, table_in
from edgegas.datasets.places import files_in
from edgegas.errors import EdgegasError
from edgegas.reading.documents import WORKBOOKS
from edgegas.reading.side_table import read_side_table
from edgegas.samples.writing import path_cell


class Table:
    def __init__(self, folder: Path, name: str, columns: Mapping[str, Sequence[str]]) -> None:
        """`columns` gives the other titles of each column that may be set."""
        self.path = table_in(folder, name) or folder / f"{name}.csv"
        self.delimiter = ","
        self.absent: list[str] = []
        """The rows that name no file. They are not written again."""
        self._header = ["recording"]
        self._places = {"recording": 0}
        self._rows: dict[Path, dict[int, str]] = {}
        if self.path.exists():
            self._read({**RECORDING_COLUMN, **columns})
        self._written = None if self.absent else self._text()

    def has(self, file: Path) -> bool:
        return file in self._rows

    def set(self, file: Path, column: str, text: str) -> None:
        if not (text or (self.has(file) and column in self._places)):
            return
        if column not in self._places:
            self._places[column] = len(self._header)
            self._header.append(column)
        self._rows.setdefault(file, {})[self._places[column]] = text

    def copy(self, file: Path, other: Path) -> None:
        if self.has(file):
            self._rows[other] = dict(self._rows[file])

    def remove(self, file: Path) -> None:
        self._rows.pop(file, None)

    def save(self) -> None:
        text = self._text()
        if text == self._written:
            return
        if self.path.suffix.lower() in WORKBOOKS:
            raise EdgegasError(f"{self.path}: a workbook cannot be changed; save it as CSV.")
        write_atomically(self.path, text.encode())
        self._written = text

    def _read(self, columns: Mapping[str, Sequence[str]]) -> None:
        optional = [column for column in columns if column != "recording"]
        table = read_side_table(self.path, columns, optional)
        self.delimiter, self._header = table.delimiter, table.header
        self._places = {key: table.header.index(t) for key, t in table.titles.items() if t}
        names = FileNames(files_in(self.path.parent, []), self.path.parent)
        for (_, row), cells in zip(table.rows, table.cells, strict=True):
            if names.has(row["recording"]):
                self._rows[names.file_called(row["recording"])] = dict(enumerate(cells))
            else:
                self.absent.append(row["recording"])

    def _text(self) -> str:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator="\n")
        writer.writerow(self._header)
        for file, cells in self._rows.items():
            name = path_cell(file.relative_to(self.path.parent).as_posix())
            cells = cells | {self._places["recording"]: name}
            writer.writerow(cells.get(place, "") for place in range(len(self._header)))
        return text.getvalue()
