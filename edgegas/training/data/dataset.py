"""Labelled recordings, from a folder or a single file."""

import filecmp
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgegas.errors import EdgegasError, UsageError
from edgegas.model.card import Card
from edgegas.reading import kit
from edgegas.reading.files import SUFFIXES, read_file, read_recordings, reading_column_names
from edgegas.reading.options import ALL_COLUMNS, ReadOptions
from edgegas.samples.channels import Channel
from edgegas.samples.labels import label_key
from edgegas.samples.origin import Origin
from edgegas.training.data.amounts import in_one_unit_each, with_listed_amounts
from edgegas.training.data.harmony import harmonised
from edgegas.training.data.labelled import Labelled, label_in, spelt_alike
from edgegas.training.data.ranges_file import labelled_by, read_ranges
from edgegas.training.data.runs import labelled_by_amounts, runs_in

_NOTES = re.compile(
    r"(?i)(readme|notes?|licen[cs]e|todo|complete|done)\b.*|thumbs\.db|desktop\.ini"
)
_HIDDEN = (".", "~$", "__MACOSX")
_AMOUNTS = re.compile(r"(?i)amounts(\.\w+)+")
_UNIT = re.compile(r"\s*[(\[]\D*[)\]]$")
_RICH = 30
"""Two recordings do not share this many distinct readings by chance, as short, quiet clips may."""


@dataclass(frozen=True)
class Labelling:
    """Where the labels are, and which are wanted."""

    clean_label: str | None = None
    per_column: bool = False
    ranges: Path | None = None
    only: tuple[str, ...] = ()
    without: tuple[str, ...] = ()

    def wants(self, label: str) -> bool:
        chosen = [*self.only, self.clean_label or ""] if self.only else [label]
        return label_key(label) in set(map(label_key, chosen)) - set(map(label_key, self.without))


@dataclass(frozen=True)
class DataSet:
    items: tuple[Labelled, ...]
    notes: tuple[str, ...]
    """What was left out, and why."""
    clean_label: str | None = None

    @property
    def counts(self) -> Counter[str]:
        return Counter(sorted(item.label for item in self.items))


def load(path: Path, options: ReadOptions, labelling: Labelling | None = None) -> DataSet:
    data = _load(path, options, labelling or Labelling())
    return replace(data, items=tuple(in_one_unit_each(data.items, {})))


def _load(path: Path, options: ReadOptions, labelling: Labelling) -> DataSet:
    if not path.exists():
        raise EdgegasError(f"{path}: there is no such folder or file.")
    if labelling.ranges and not path.is_file():
        raise UsageError(f"--label-ranges is for one log, and {path} is a folder.")
    notes: list[str] = []
    items: list[Labelled] = []
    problems: list[EdgegasError] = []
    files = [path] if path.is_file() else _files(path, notes)
    for file in files:
        parts = (file.name,) if file == path else file.relative_to(path).parts
        try:
            items += _items_in(file, parts, file == path, options, labelling)
        except UsageError:
            raise
        except EdgegasError as error:
            problems.append(error)
    if problems and len(problems) >= len({item.take for item in items}) / 2:
        raise problems[0]
    notes += [f"Left out {problem}" for problem in problems]

    items = _wanted(items, labelling, path)
    if table := _amounts_table(path):
        items = with_listed_amounts(items, table, files, labelling.clean_label)
    items = spelt_alike(items, (labelling.clean_label,) if labelling.clean_label else ())
    if not options.expected:
        were_chosen = bool(options.columns) and options.columns != (ALL_COLUMNS,)
        items = harmonised(items, notes, were_chosen)
    return DataSet(tuple(_without_copies(items, notes)), tuple(notes), labelling.clean_label)


def load_for(card: Card, path: Path, options: ReadOptions, labelling: Labelling) -> DataSet:
    """Read and spelt as the model's training recordings were."""
    labelling = replace(labelling, clean_label=labelling.clean_label or card.clean_label)
    data = _load(path, options.expecting(card.expected), labelling)
    # Whatever a batch calls clean air is the model's own clean label.
    clean = card.clean_label or data.clean_label
    items = [
        replace(i, label=clean) if clean and i.label == data.clean_label else i for i in data.items
    ]
    clean = next(
        (label for label in card.labels if label_key(label) == label_key(clean or "")), clean
    )
    items = in_one_unit_each(spelt_alike(items, card.labels), card.amount_units)
    return DataSet(tuple(items), data.notes, clean)


def _items_in(
    file: Path, parts: tuple[str, ...], is_alone: bool, options: ReadOptions, labelling: Labelling
) -> list[Labelled]:
    """`parts` are the file's path within the data set."""
    name = "/".join(parts)
    if labelling.per_column:
        return list(_by_column(file, name, options))
    # A kit's tags give the labels unless a folder does.
    has_tags = file.suffix.lower() == kit.RAW_DATA and (
        is_alone or file.with_suffix(kit.LABEL_INFO).exists()
    )
    if has_tags and len(parts) == 1 and not options.label_column and not labelling.ranges:
        options = replace(options, label_column=kit.TAG_COLUMN)
    is_log = options.label_column or options.amount_column or labelling.ranges
    if is_alone and not is_log:
        raise UsageError(
            f"{file} is one file: say where its labels are with --label-column, --label-ranges or "
            "--label-per-column, or give a folder with a subfolder for each gas."
        )
    label = parts[0] if len(parts) > 1 else label_in(file.stem)
    recordings = read_recordings(file, options)
    if not is_log:
        folder = parts[1] if len(parts) > 2 else None
        return [Labelled.of(name, label, recording, folder) for recording in recordings]
    if labelling.ranges:
        ranges = read_ranges(labelling.ranges)
        recordings = [labelled_by(ranges, log, labelling.ranges) for log in recordings]
    elif not options.label_column:
        recordings = [labelled_by_amounts(log, label, labelling.clean_label) for log in recordings]
    return [item for log in recordings for item in runs_in(log, name, labelling.clean_label)]


def _wanted(items: list[Labelled], labelling: Labelling, path: Path) -> list[Labelled]:
    if not items:
        raise EdgegasError(f"{path}: it holds no labelled recordings; see `edgegas record`.")
    found = {label_key(item.label): item.label for item in items}
    for label in (*labelling.only, *labelling.without):
        if label_key(label) not in found:
            raise UsageError(
                f"{path} has no label {label}; it has {', '.join(sorted(found.values()))}."
            )
    if wanted := [item for item in items if labelling.wants(item.label)]:
        return wanted
    raise UsageError(f"{path}: --skip-labels leaves nothing.")


def _files(folder: Path, notes: list[str]) -> list[Path]:
    table = _amounts_table(folder)
    found = [f for f in _walk(folder, set()) if f != table and f.suffix.lower() != kit.LABEL_INFO]
    has_subfolders = any(file.parent != folder for file in found)
    recordings = []
    for file in found:
        if _AMOUNTS.fullmatch(file.name):
            notes.append(f"Left out {file}: amounts are read from one table, in {folder} itself.")
        elif file.suffix.lower() not in SUFFIXES or _NOTES.fullmatch(file.name):
            notes.append(f"Left out {file}: it does not look like a recording.")
        elif has_subfolders and file.parent == folder:
            notes.append(f"Left out {file}: it is in no label's folder.")
        else:
            recordings.append(file)
    return recordings


def _amounts_table(folder: Path) -> Path | None:
    """It may have been saved as a workbook, or as `amounts.csv.txt`."""
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    return next((e for e in entries if _AMOUNTS.fullmatch(e.name) and e.is_file()), None)


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links, since data sets are often put together from them."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_HIDDEN) or entry.resolve() in seen:
            continue
        if entry.is_dir():
            yield from _walk(entry, seen | {folder.resolve()})
        else:
            yield entry


def _by_column(file: Path, name: str, options: ReadOptions) -> Iterator[Labelled]:
    for number, title in reading_column_names(file, options).items():
        if not title:
            raise EdgegasError(f"{file}: column {number} has no name to use as its label.")
        recording = read_file(file, replace(options, columns=(number,)))
        last_reading = np.flatnonzero(np.isfinite(recording.values[:, 0]))[-1]
        recording = recording.cut(0, int(last_reading) + 1)
        # The column is named for its gas, and not for the sensor.
        recording = recording.rearranged([0], (Channel("gas", recording.channels.gas[0].unit),))
        origin = Origin(time=recording.origin.time, time_unit=recording.origin.time_unit)
        yield Labelled.of(
            f"{name}:{number}", label_in(_UNIT.sub("", title)), replace(recording, origin=origin)
        )


def _without_copies(items: list[Labelled], notes: list[str]) -> list[Labelled]:
    """A copy in training would make its twin in testing look easy."""
    alike: dict[str, list[Labelled]] = {}
    kept = []
    for item in items:
        earlier = alike.setdefault(item.recording.fingerprint, [])
        first = next((other for other in earlier if _is_copy(item, other)), None)
        if first is None:
            earlier.append(item)
            kept.append(item)
        elif first.label != item.label:
            raise EdgegasError(
                f"{item.name} and {first.name} hold the same readings under different labels; "
                "remove the wrong one."
            )
        else:
            notes.append(f"Left out {item.name}: it is a copy of {first.name}.")
    return kept


def _is_copy(item: Labelled, other: Labelled) -> bool:
    """For two recordings with the same gas readings."""
    files = (item.recording.source, other.recording.source)
    is_same_file = files[0] != files[1] and filecmp.cmp(*files, shallow=False)
    return is_same_file or len(np.unique(item.recording.values)) >= _RICH
