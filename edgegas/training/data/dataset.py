"""Labelled recordings, from a folder or a single file."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np

from edgegas.errors import EdgegasError, UsageError, naming
from edgegas.model.card import Card
from edgegas.reading import documents
from edgegas.reading.files import read_file, reading_column_names
from edgegas.reading.options import ReadOptions
from edgegas.samples import units
from edgegas.samples.frames import Recording

_SUFFIXES = {"", ".csv", ".tsv", ".txt", ".log", ".dat", ".json", ".jsonl", ".ndjson"}
_SUFFIXES |= {documents.BOSCH, *documents.WORKBOOKS}
_NOTES = re.compile(
    r"(?i)(readme|notes?|licen[cs]e|todo|complete|done)\b.*|thumbs\.db|desktop\.ini"
)
_HIDDEN = (".", "~$", "__MACOSX")
_TAKE_NUMBER = re.compile(
    r"(?i)(?:[\s_.-]+(?:run|take|rep|trial)?|(?<=[a-z]{4}))"
    r"(?:\d{4}-?\d\d-?\d\d[\d\s_.:T-]*|\(?\d+\)?)$"  # a date, or one number
)
_OPENING_FRAMES = 32
"""Fewer than any window has, and enough that noise tells two recordings apart."""
_UNIT = re.compile(r"\s*[(\[]\D*[)\]]$")


@dataclass(frozen=True)
class Labelled:
    name: str
    label: str
    group: str
    """Recordings of one group are never split between training and testing."""
    recording: Recording
    validation: bool = False
    """It is the validation block of a label's only record."""
    core: Recording | None = None
    """For a run in a longer log: the run itself, without the clean air around it."""

    @property
    def source(self) -> str:
        """Its name and how it begins, which a copy that was cut short shares."""
        return f"{self.name}#{self.recording.cut(0, _OPENING_FRAMES).fingerprint}"


@dataclass(frozen=True)
class DataSet:
    items: tuple[Labelled, ...]
    notes: tuple[str, ...]
    """What was left out, and why."""
    clean_label: str | None = None

    @property
    def counts(self) -> Counter[str]:
        return Counter(sorted(item.label for item in self.items))


def load(
    path: Path, options: ReadOptions, clean_label: str | None = None, per_column: bool = False
) -> DataSet:
    if not path.exists():
        raise EdgegasError(f"{path}: there is no such folder or file.")
    if path.is_file() and not (per_column or options.label_column):
        raise UsageError(
            f"{path} is one file: say where its labels are with --label-column or "
            "--label-per-column, or give a folder with a subfolder for each gas."
        )
    notes: list[str] = []
    items: list[Labelled] = []
    unreadable: list[str] = []
    for file in [path] if path.is_file() else _files(path, notes):
        parts = (file.name,) if file == path else file.relative_to(path).parts
        name = "/".join(parts)
        try:
            if per_column:
                items += _by_column(file, name, options)
            elif options.label_column:
                items += _by_run(read_file(file, options), name, clean_label)
            else:
                label = parts[0] if len(parts) > 1 else _TAKE_NUMBER.sub("", file.stem) or file.stem
                group = parts[1] if len(parts) > 2 else name
                items.append(Labelled(name, label, group, read_file(file, options)))
        except EdgegasError as error:
            unreadable.append(str(error))
    if unreadable and len(unreadable) >= len(items) / 2:
        raise EdgegasError(unreadable[0])
    if not items:
        raise EdgegasError(f"{path}: it holds no recordings; see `edgegas record`.")
    notes += [f"Left out {problem}" for problem in unreadable]
    items = _spelt_alike(items, (clean_label,) if clean_label else ())
    return DataSet(tuple(_in_one_unit(_without_copies(items, notes))), tuple(notes), clean_label)


def load_for(
    card: Card, path: Path, options: ReadOptions, clean_label: str | None, per_column: bool
) -> DataSet:
    """Read and spelt as the model's training recordings were."""
    data = load(path, options.expecting(card.expected), clean_label or card.clean_label, per_column)
    # Whatever a batch calls clean air is the model's own clean label.
    clean = card.clean_label or data.clean_label
    items = [
        replace(i, label=clean) if clean and i.label == data.clean_label else i for i in data.items
    ]
    clean = next((label for label in card.labels if _key(label) == _key(clean or "")), clean)
    return DataSet(tuple(_spelt_alike(items, card.labels)), data.notes, clean)


def _files(folder: Path, notes: list[str]) -> list[Path]:
    found = list(_walk(folder, set()))
    has_subfolders = any(file.parent != folder for file in found)
    recordings = []
    for file in found:
        if file.suffix.lower() not in _SUFFIXES or _NOTES.fullmatch(file.name):
            notes.append(f"Left out {file}: it does not look like a recording.")
        elif has_subfolders and file.parent == folder:
            notes.append(f"Left out {file}: it is in no label's folder.")
        else:
            recordings.append(file)
    return recordings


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
        recording = read_file(file, replace(options, column=number))
        last_reading = np.flatnonzero(np.isfinite(recording.values[:, 0]))[-1]
        recording = recording.cut(0, int(last_reading) + 1)
        recording = replace(recording, origin=replace(recording.origin, name=None, of=1, number=1))
        label = _TAKE_NUMBER.sub("", _UNIT.sub("", title)) or title
        yield Labelled(f"{name}:{number}", label, f"{name}:{number}", recording)


def _by_run(log: Recording, name: str, clean_label: str | None) -> Iterator[Labelled]:
    """Each run of a label is a recording, with the clean air around it as lead-in and recovery."""
    labels = [_key(label) for label in log.labels or ()]
    runs = [(label, len(list(run))) for label, run in groupby(labels)]
    edges = np.cumsum([0, *(length for _, length in runs)]).tolist()
    clean = [label in ("", _key(clean_label or "")) for label, _ in runs]
    for i, (label, _) in enumerate(runs):
        first, end = edges[i], edges[i + 1]
        if not clean[i] and i > 0 and clean[i - 1]:
            first = edges[i - 1] if i == 1 else (edges[i - 1] + edges[i]) // 2
        if not clean[i] and i + 1 < len(runs) and clean[i + 1]:
            end = edges[i + 2]
        if label:
            run_name = f"{name}:{edges[i] + 1}"
            spelling = (log.labels or ())[edges[i]]
            core = log.cut(edges[i], edges[i + 1])
            yield Labelled(run_name, spelling, run_name, log.cut(first, end), core=core)


def _key(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip().casefold()


def _spelt_alike(items: list[Labelled], known: tuple[str, ...] = ()) -> list[Labelled]:
    """ "Ethanol" and "ethanol " are one gas."""
    spellings = {_key(label): label for label in known}
    for item in items:
        text = item.label.encode(errors="replace").decode()  # a file name may not be Unicode
        spellings.setdefault(_key(item.label), unicodedata.normalize("NFC", text).strip())
    return [replace(item, label=spellings[_key(item.label)]) for item in items]


def _without_copies(items: list[Labelled], notes: list[str]) -> list[Labelled]:
    """A copy in training would make its twin in testing look easy."""
    firsts: dict[str, Labelled] = {}
    for item in items:
        first = firsts.setdefault(item.recording.fingerprint, item)
        if first.label != item.label:
            raise EdgegasError(
                f"{item.name} and {first.name} hold the same readings under different labels; "
                "remove the wrong one."
            )
        if first is not item:
            notes.append(f"Left out {item.name}: it is a copy of {first.name}.")
    return list(firsts.values())


def _in_one_unit(items: list[Labelled]) -> Iterator[Labelled]:
    stated = Counter(item.recording.unit for item in items if item.recording.unit)
    unit = stated.most_common(1)[0][0] if stated else None
    for item in items:
        with naming(item.recording.source):
            factor = units.factor(item.recording.unit, unit)
        core = item.core and _scaled(item.core, factor, unit)
        yield replace(item, recording=_scaled(item.recording, factor, unit), core=core)


def _scaled(recording: Recording, factor: float, unit: str | None) -> Recording:
    blocks = (replace(block, values=block.values * factor, unit=unit) for block in recording.blocks)
    return replace(recording, blocks=tuple(blocks))
