"""The data set, as the page changes it. Labelling, renaming and discarding move files."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from edgegas.atomic import make_folder, rename
from edgegas.datasets.amounts_table import COLUMNS, ListedAmounts
from edgegas.datasets.listed import table_in
from edgegas.datasets.places import files_in, places_of
from edgegas.datasets.recordings_table import FACTS, Entry, read_entries
from edgegas.errors import EdgegasError
from edgegas.project.contents import Catalogue
from edgegas.project.folder import Folder
from edgegas.project.tables import Table
from edgegas.recording.draft import free_name, name_aside
from edgegas.samples.labels import folder_name
from edgegas.samples.numbering import number_in
from edgegas.samples.quantity import Quantity

_COLUMNS = {"recordings": FACTS, "amounts": COLUMNS}

T = TypeVar("T")


@dataclass(frozen=True)
class Listed:
    path: Path
    label: str
    """As its folder or the table spells it."""
    amount: Quantity | None
    batch: int | None


class Recordings:
    """Any thread may use it."""

    def __init__(self, folder: Folder, note: Callable[[str], None]) -> None:
        self.folder = folder
        self.catalogue = Catalogue(folder)
        self.on_change: Callable[[], None] = lambda: None
        self.revision = 0
        """It rises with every change."""
        self._note = note
        self._lock = threading.RLock()

    def files(self) -> list[Path]:
        try:
            return files_in(self.folder.path, [])
        except OSError:  # what writes there says so
            return []

    def listing(self, clean_label: str | None = None) -> list[Listed]:
        """The labelled files, as `train` finds them."""
        root = self.folder.path
        with self._lock:
            files = self.files()
            entries = self._read("recordings", lambda path: read_entries(path, files, []))
            places, labels = places_of(files, root), {}
            for file in files:
                entry, place = entries.get(file, Entry()), places.get(file)
                if label := entry.label or (place and place.label):
                    labels[file] = label

            def read_amounts(path: Path) -> dict[Path, Quantity | None]:
                table = ListedAmounts(path)
                return {f: table.amount_of(f, label, clean_label) for f, label in labels.items()}

            amounts = self._read("amounts", read_amounts)
        return [
            Listed(file, label, amounts.get(file), entries.get(file, Entry()).batch)
            for file, label in labels.items()
        ]

    def set_aside(self) -> list[Path]:
        return sorted(self.folder.set_aside.glob("*.*"))

    def label(self, file: Path, label: str, amount: Quantity | None, day: str = "") -> Path:
        """A file that has no label yet goes in a folder for its `day`, if it is given one."""
        with self._changing() as (entries, amounts):
            target = self._place_for(file, label, day)
            entries.copy(file, target)
            amounts.copy(file, target)
            _set_amount(amounts, target, amount)
            self._move(file, target, entries, amounts)
        return target

    def relabel(self, files: list[Path], label: str) -> None:
        with self._changing() as (entries, amounts):
            for file in files:
                target = self._place_for(file, label)
                entries.copy(file, target)
                amounts.copy(file, target)
                self._move(file, target, entries, amounts)

    def discard(self, files: list[Path]) -> None:
        """They are set aside, which is how Learn knows to forget them."""
        with self._changing() as tables:
            for file in files:
                is_numbered = number_in(file.name) is not None
                label = file.relative_to(self.folder.path).parts[0]
                name = file.name if is_numbered else name_aside(label, file.suffix)
                self._move(file, self.folder.set_aside / name, *tables)

    def note_batches(self, batches: Mapping[Path, int]) -> None:
        """So that `train` keeps apart what the model in use does."""
        with self._lock:
            self.mend_tables()
            entries = self._table("recordings")
            for file, number in batches.items():
                if file.exists():
                    entries.set(file, "batch", str(number + 1))
            entries.save()

    def mend_tables(self) -> None:
        """A table that is damaged, or names a file that has gone, would stop all learning."""
        with self._lock:
            for name in _COLUMNS:
                try:
                    table = self._table(name)
                except EdgegasError as error:
                    self._set_table_aside(name, error)
                    continue
                table.save()
                if table.absent and name == "amounts":  # a model knows its batches anyway
                    missing = ", ".join(repr(each[:60]) for each in table.absent[:3])
                    self._note(f"{table.path} named no recording in {missing}, so that is dropped.")

    def changed(self) -> None:
        self.revision += 1
        self.on_change()

    def _read(self, name: str, read: Callable[[Path], dict[Path, T]]) -> dict[Path, T]:
        """A table that cannot be read is mended and, if that does not help, set aside."""
        for is_mended in (False, True):
            try:
                path = table_in(self.folder.path, name)
                return read(path) if path else {}
            except EdgegasError as error:
                with suppress(EdgegasError):  # the list is still shown on a read-only disk
                    if is_mended:
                        self._set_table_aside(name, error)
                    else:
                        self.mend_tables()
        return {}

    def _table(self, name: str) -> Table:
        return Table(self.folder.path, name, _COLUMNS[name])

    def _set_table_aside(self, name: str, error: EdgegasError) -> None:
        path = table_in(self.folder.path, name)
        assert path
        self.folder.create()
        kept = self.folder.set_aside / name_aside(name, path.suffix)
        rename(path, kept)
        self._note(f"{error} What it said of the recordings is lost, and it is kept as {kept}.")

    @contextmanager
    def _changing(self) -> Iterator[tuple[Table, Table]]:
        with self._lock:
            self.folder.create()
            self.mend_tables()
            try:
                yield self._table("recordings"), self._table("amounts")
            finally:
                self.changed()

    def _place_for(self, file: Path, label: str, day: str = "") -> Path:
        """It keeps the folder of its sitting, and its name where that is free."""
        first, *below = file.relative_to(self.folder.path).parts
        sitting = [day] if first.startswith(".") else below[:-1]
        target = self.folder.path.joinpath(folder_name(label), *sitting, file.name)
        if target.exists() and target.samefile(file):
            return file
        is_take_aside = first.startswith(".") and number_in(file.name) is None
        is_taken = target.exists() or is_take_aside
        return free_name(target.parent, file.suffix) if is_taken else target

    def _move(self, file: Path, target: Path, entries: Table, amounts: Table) -> None:
        """The tables name both places while it moves, so that a power cut loses no row."""
        entries.set(target, "label", "")  # its folder gives the label from now on
        entries.save()
        amounts.save()
        if target == file:
            return
        make_folder(target.parent)
        rename(file, target)
        for table in (entries, amounts):
            table.remove(file)
            table.save()
        for emptied in file.relative_to(self.folder.path).parents[:-1]:
            if not emptied.parts[0].startswith("."):
                with suppress(OSError):  # it still holds others
                    (self.folder.path / emptied).rmdir()


def _set_amount(amounts: Table, file: Path, amount: Quantity | None) -> None:
    if amount is None:
        amounts.remove(file)
        return
    value = f"{amount.value:.12g}"
    amounts.set(file, "amount", value.replace(".", ",") if amounts.delimiter == ";" else value)
    amounts.set(file, "unit", amount.unit)
