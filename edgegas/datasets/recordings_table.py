"""`recordings.csv`: each file's label, sitting and specimen, wherever the file lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edgegas.datasets.days import moments_of
from edgegas.datasets.labelled import Labelled
from edgegas.datasets.listed import RECORDING_COLUMN, FileNames
from edgegas.errors import EdgegasError, naming
from edgegas.reading.side_table import read_side_table
from edgegas.samples.labels import label_key

_FACTS = {
    "label": ("gas", "smell", "class"),
    "sitting": ("day", "date"),
    "specimen": (),
}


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
    moments = moments_of({row["sitting"] for _, row in table.rows}, notes)
    dates = {text: str(moment).removesuffix(" 00:00:00") for text, moment in moments.items()}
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
