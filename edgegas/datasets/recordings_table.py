"""`recordings.csv`: each file's label, sitting, specimen and batch, wherever the file lies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from edgegas.datasets.days import moments_of
from edgegas.datasets.labelled import Labelled
from edgegas.datasets.listed import RECORDING_COLUMN, FileNames
from edgegas.errors import EdgegasError, naming
from edgegas.reading.side_table import read_side_table
from edgegas.samples.labels import label_key

FACTS = {
    "label": ("gas", "smell", "class"),
    "sitting": ("day", "date"),
    "specimen": (),
    "batch": (),
}


@dataclass(frozen=True)
class Entry:
    """A blank says nothing."""

    label: str = ""
    sitting: str = ""
    specimen: str = ""
    batch: int | None = None
    """Its place among the table's batches, from 0."""

    def applied_to(self, item: Labelled, newest_batch: int) -> Labelled:
        """A recording with no batch has not been learned yet, so it is in the newest."""
        return replace(
            item,
            batch=newest_batch if self.batch is None else self.batch,
            group=self.sitting or item.group,
            sitting=self.sitting or item.sitting,
            specimen=self.specimen or item.specimen,
        )


def read_entries(path: Path, files: Sequence[Path], notes: list[str]) -> dict[Path, Entry]:
    table = read_side_table(path, {**RECORDING_COLUMN, **FACTS}, optional=tuple(FACTS))
    if not any(table.titles[fact] for fact in FACTS):
        raise EdgegasError(f"{path}: it needs a column called label, sitting, specimen or batch.")
    moments = moments_of({row["sitting"] for _, row in table.rows}, notes)
    dates = {text: str(moment).removesuffix(" 00:00:00") for text, moment in moments.items()}
    names = FileNames(files, path.parent)
    batches = _in_order([label_key(row["batch"]) for _, row in table.rows if row["batch"]])
    spellings: dict[str, str] = {}
    entries: dict[Path, Entry] = {}
    absent = []
    for line, row in table.rows:
        # "Fruit 1" and "fruit 1" are one specimen.
        label, sitting, specimen, batch = (
            spellings.setdefault(label_key(row[fact]), row[fact]) for fact in FACTS
        )
        entry = Entry(label, dates.get(sitting, sitting), specimen, batches.get(label_key(batch)))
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


def _in_order(names: Sequence[str]) -> dict[str, int]:
    """Each batch's place: by number, by date, or else as the table first lists them."""
    listed = list(dict.fromkeys(names))
    if all(name.isdecimal() for name in listed):
        listed.sort(key=int)
    elif len(moments := moments_of(listed, [])) == len(listed):
        listed.sort(key=moments.__getitem__)
    return {name: place for place, name in enumerate(listed)}
