"""Labelled recordings, from a folder or a single file."""

import filecmp
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgegas.datasets.alignment import aligned
from edgegas.datasets.amounts_table import ListedAmounts, in_one_unit_each
from edgegas.datasets.days import with_days_settled
from edgegas.datasets.labelled import Labelled, label_in, spelt_alike
from edgegas.datasets.listed import table_in
from edgegas.datasets.places import Place, files_in, places_of, repeats_in, sheets_in
from edgegas.datasets.ranges_file import labelled_by, read_ranges
from edgegas.datasets.recordings_table import Entry, read_entries
from edgegas.datasets.runs import labelled_by_amounts, runs_in
from edgegas.errors import EdgegasError, UsageError
from edgegas.model.card import Card
from edgegas.reading import kit
from edgegas.reading.files import read_file, read_recordings, reading_column_names
from edgegas.reading.options import ALL_COLUMNS, ReadOptions
from edgegas.samples.channels import Channel
from edgegas.samples.frames import Recording
from edgegas.samples.labels import label_key
from edgegas.samples.origin import Origin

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
    renames: tuple[tuple[str, str], ...] = ()
    """Old and new names. The other options go by the new ones."""
    files: frozenset[Path] | None = None
    """The only ones to read, where not all are wanted."""

    def renamed(self, label: str) -> str:
        pairs = self.renames
        return next((new for old, new in pairs if label_key(old) == label_key(label)), label)

    def wants(self, label: str) -> bool:
        chosen = [*self.only, self.clean_label or ""] if self.only else [label]
        return label_key(label) in set(map(label_key, chosen)) - set(map(label_key, self.without))


@dataclass(frozen=True)
class DataSet:
    items: tuple[Labelled, ...]
    notes: tuple[str, ...]
    """What was left out, and why."""
    clean_label: str | None = None
    renames: tuple[tuple[str, str], ...] = ()
    """Those that it was read with, which a model remembers."""

    @property
    def counts(self) -> Counter[str]:
        return Counter(sorted(item.label for item in self.items))

    def unlearned_air(self, selected: Sequence[Labelled]) -> list[Labelled]:
        """Its clean air, where a framing selects none to learn from. It can show false alarms."""
        is_learned = any(item.label == self.clean_label for item in selected)
        return [] if is_learned else [i for i in self.items if i.label == self.clean_label]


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
    files = [path] if path.is_file() else files_in(path, notes)
    listing = table_in(path, "recordings")
    entries = read_entries(listing, files, notes) if listing else {}
    places = places_of(files, path.parent if path.is_file() else path)
    old_labels: set[str] = set()
    newest_batch = len({entry.batch for entry in entries.values()} - {None})
    for file in files if labelling.files is None else sorted(labelling.files):
        entry, place = entries.get(file, Entry()), places.get(file)
        if entry.label:
            name = file.relative_to(path).as_posix()
            place = Place(name, entry.label, True, place.group if place else None)
        if place is None:
            notes.append(f"Left out {file}: it is in no label's folder.")
            continue
        try:
            for own_place, own_options in _by_sheet(file, place, options, notes):
                found = _items_in(file, own_place, file == path, own_options, labelling, old_labels)
                found = [replace(item, specimen=own_place.specimen) for item in found]
                items += [entry.applied_to(item, newest_batch) for item in found]
        except UsageError:
            raise
        except EdgegasError as error:
            problems.append(error)
    if problems and len(problems) >= len({item.take for item in items}) / 2:
        raise problems[0]
    notes += [f"Left out {problem}" for problem in problems]
    notes += _readers_notes(items)
    items = with_days_settled(items, notes)

    if items and not options.expected:  # a batch need not have every label
        _require_labels([old for old, _ in labelling.renames], old_labels, path)
    items = _wanted(items, labelling, path)
    if table := table_in(path, "amounts"):
        amounts = ListedAmounts(table)
        items = [amounts.applied_to(item, labelling.clean_label) for item in items]
    items = spelt_alike(items, (labelling.clean_label,) if labelling.clean_label else ())
    if not options.expected:
        were_chosen = bool(options.columns) and options.columns != (ALL_COLUMNS,)
        items = aligned(items, notes, were_chosen)
    items = _without_copies(items, notes)
    return DataSet(tuple(items), tuple(notes), labelling.clean_label, labelling.renames)


def load_for(card: Card, path: Path, options: ReadOptions, labelling: Labelling) -> DataSet:
    """Read, renamed and spelt as the model's training recordings were."""
    labelling = replace(
        labelling,
        clean_label=labelling.clean_label or card.clean_label,
        renames=_with_remembered(labelling.renames, card.renames),
    )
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
    return replace(data, items=tuple(items), clean_label=clean)


def _with_remembered(
    given: tuple[tuple[str, str], ...], remembered: tuple[tuple[str, str], ...]
) -> tuple[tuple[str, str], ...]:
    """What is given now wins, so `--rename A=A` cancels what a model remembers of A."""
    named = {label_key(old) for old, _ in given}
    return (*given, *(pair for pair in remembered if label_key(pair[0]) not in named))


def _readers_notes(items: list[Labelled]) -> list[str]:
    """Of the first file that has each kind."""
    firsts: dict[str, str] = {}
    for item in items:
        for note in item.recording.notes:
            firsts.setdefault(re.sub(r"[-\d.]+", "", note), f"{item.recording.source}: {note}")
    return list(firsts.values())


def _by_sheet(
    file: Path, place: Place, options: ReadOptions, notes: list[str]
) -> list[tuple[Place, ReadOptions]]:
    """A sheet that has a column of labels is the log of one specimen. Others may be repeats."""
    if options.sheet:
        return [(place, options)]
    logs = sheets_in(file) if options.label_column else []
    are_specimens = len(logs) > 1
    each = []
    for sheet in logs if are_specimens else repeats_in(file, place.label, notes):
        own = replace(
            place, name=f"{place.name}:{sheet}", specimen=sheet if are_specimens else None
        )
        each.append((own, replace(options, sheet=sheet)))
    return each or [(place, options)]


def _items_in(
    file: Path,
    place: Place,
    is_alone: bool,
    options: ReadOptions,
    labelling: Labelling,
    seen: set[str],
) -> list[Labelled]:
    """`seen` gains the labels as they were before renaming."""

    def renamed(label: str) -> str:
        seen.add(label)
        return labelling.renamed(label)

    name, label = place.name, place.label
    if labelling.per_column:
        return [replace(i, label=renamed(i.label)) for i in _by_column(file, name, options)]
    has_tags = file.suffix.lower() == kit.RAW_DATA and (
        is_alone or file.with_suffix(kit.LABEL_INFO).exists()
    )
    if has_tags and not (place.is_by_folder or options.label_column or labelling.ranges):
        options = replace(options, label_column=kit.TAG_COLUMN)
    is_log = options.label_column or options.amount_column or labelling.ranges
    if is_alone and not is_log:
        raise UsageError(
            f"{file} is one file: say where its labels are with --label-column, --label-ranges or "
            "--label-per-column, or give a folder with a subfolder for each gas."
        )
    recordings = read_recordings(file, options)
    if not is_log:
        title = None if place.is_by_folder else recordings[0].title
        items = [Labelled.of(name, renamed(title or label), r, place.group) for r in recordings]
        if title:
            _require_real_names(items, labelling, file)
        return items
    if labelling.ranges:
        ranges = read_ranges(labelling.ranges)
        recordings = [labelled_by(ranges, log, labelling.ranges) for log in recordings]
    elif not options.label_column:
        recordings = [labelled_by_amounts(log, label, labelling.clean_label) for log in recordings]
    logs = [_relabelled(log, renamed) for log in recordings]
    items = [item for log in logs for item in runs_in(log, name, labelling.clean_label)]
    if options.label_column == kit.TAG_COLUMN:
        _require_real_names(items, labelling, file)
    return items


def _relabelled(log: Recording, renamed: Callable[[str], str]) -> Recording:
    new = {label: renamed(label) for label in set(log.labels or ()) if label}
    return replace(log, labels=tuple(new.get(label, "") for label in log.labels or ()))


def _require_real_names(items: list[Labelled], labelling: Labelling, file: Path) -> None:
    """One tag may mean another smell in each file, or no smell at all."""
    chosen = {*labelling.only, *(new for _, new in labelling.renames), labelling.clean_label or ""}
    for label in sorted({item.label for item in items}):
        is_chosen = label_key(label) in map(label_key, chosen)
        if kit.PLACEHOLDER.fullmatch(label) and labelling.wants(label) and not is_chosen:
            raise UsageError(
                f"{file}: {label} is the kit's placeholder, and names no smell. Say what it was "
                f'with --rename "{label}=NAME", or leave it out with --skip-labels "{label}".'
            )


def _wanted(items: list[Labelled], labelling: Labelling, path: Path) -> list[Labelled]:
    if not items:
        raise EdgegasError(f"{path}: it holds no labelled recordings; see `edgegas record`.")
    _require_labels([*labelling.only, *labelling.without], {item.label for item in items}, path)
    if wanted := [item for item in items if labelling.wants(item.label)]:
        return wanted
    raise UsageError(f"{path}: --skip-labels leaves nothing.")


def _require_labels(named: list[str], labels: set[str], path: Path) -> None:
    found = {label_key(label): label for label in sorted(labels)}
    if missing := [label for label in named if label_key(label) not in found]:
        raise UsageError(f"{path} has no label {missing[0]}; it has {', '.join(found.values())}.")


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
