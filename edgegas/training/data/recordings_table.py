"""`recordings.csv`: each file's label, sitting and specimen, wherever the file lies."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from edgegas.errors import EdgegasError, naming
from edgegas.reading.side_table import read_side_table
from edgegas.samples.labels import label_key
from edgegas.training.data.labelled import Labelled
from edgegas.training.data.listed import RECORDING_COLUMN, FileNames

_FACTS = {
    "label": ("gas", "smell", "class"),
    "sitting": ("day", "date"),
    "specimen": (),
}
_LOCAL_DATE = re.compile(r"(\d\d?)([./])(\d\d?)\2(?:20)?(\d\d)")
"""What a spreadsheet makes of 2026-02-03 as it saves it."""


@dataclass(frozen=True)
class Entry:
    """A blank says nothing."""

    label: str = ""
    sitting: str = ""
    specimen: str = ""

    def applied_to(self, item: Labelled) -> Labelled:
        return replace(
            item,
            group=self.sitting or item.group,
            sitting=self.sitting or item.sitting,
            specimen=self.specimen or None,
        )


def read_entries(path: Path, files: Sequence[Path], notes: list[str]) -> dict[Path, Entry]:
    table = read_side_table(path, {**RECORDING_COLUMN, **_FACTS}, optional=tuple(_FACTS))
    if not any(table.titles[fact] for fact in _FACTS):
        raise EdgegasError(f"{path}: it needs a column called label, sitting or specimen.")
    dates = _iso_dates({row["sitting"] for _, row in table.rows}, path, notes)
    names = FileNames(files, path.parent)
    spellings: dict[str, str] = {}
    entries: dict[Path, Entry] = {}
    absent = []
    for line, row in table.rows:
        # "Fruit 1" and "fruit 1" are one specimen.
        label, sitting, specimen = (spellings.setdefault(label_key(row[f]), row[f]) for f in _FACTS)
        entry = Entry(label, dates.get(sitting, sitting), specimen)
        with naming(f"{path}, line {line}"):
            if not names.has(row["recording"]):
                absent.append((line, row["recording"]))
            elif entries.setdefault(names.file_called(row["recording"]), entry) != entry:
                raise EdgegasError(f"an earlier line says otherwise of {row['recording']}.")
    if absent:
        line, name = absent[0]
        # Where every file has its row, the others are of files that were taken out, and no slips.
        if len(entries) < len(files):
            with naming(f"{path}, line {line}"):
                raise names.no_such(name)
        notes.append(f"{path}: {len(absent)} of its rows, such as line {line}, name no recording.")
    return entries


def _iso_dates(cells: Collection[str], path: Path, notes: list[str]) -> dict[str, str]:
    """Dates with dots have the day first. With slashes, only a number over 12 tells."""
    found = list(filter(None, map(_LOCAL_DATE.fullmatch, sorted(cells))))
    orders = [(1, 3)] if all(each[2] == "." for each in found) else [(1, 3), (3, 1)]
    readings = []
    for day, month in orders:
        with suppress(ValueError):
            readings.append(
                {f[0]: str(date(2000 + int(f[4]), int(f[month]), int(f[day]))) for f in found}
            )
    if readings and readings[0] == readings[-1]:
        return readings[0]
    notes.append(
        f"{path}: its dates, such as {found[0][0]}, could have the day or the month first, so "
        "the sittings are not put in order; write them as 2026-02-28."
    )
    return {}
