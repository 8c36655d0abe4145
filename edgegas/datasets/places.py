"""A data set's files, and what each one's place and name say of its label and its group."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from edgegas.datasets.labelled import label_in
from edgegas.datasets.listed import TABLE, table_in
from edgegas.reading import documents, kit
from edgegas.reading.files import SUFFIXES, reading
from edgegas.samples.labels import label_key

_NOTES = re.compile(
    r"(?i)(readme|notes?|licen[cs]e|todo|complete|done)\b.*|thumbs\.db|desktop\.ini"
)
_REPEAT = re.compile(
    r"[\W_]*(sheet|tabelle|feuil|hoja|run|rep\w*|trial|take|test|exp\w*|meas\w*|sample|day)?[\W_]*"
)
_DAY = re.compile(
    r"(?i)20\d\d[-_.]?\d\d[-_.]?\d\d|\d\d?[-_.]\d\d?[-_.]20\d\d|(session|sitting)[\W_]*\d+"
)
_TAKE_LETTER = re.compile(r"(?i)(?<=\d)[a-z]$")
_HIDDEN = (".", "~$", "__MACOSX")


@dataclass(frozen=True)
class Place:
    name: str
    """The file's path within the data set."""
    label: str
    is_by_folder: bool = False
    """A folder or a table gave the label, and so wins over what the file calls itself."""
    group: str | None = None
    specimen: str | None = None


def files_in(folder: Path, notes: list[str]) -> list[Path]:
    tables = (table_in(folder, "amounts"), table_in(folder, "recordings"))
    recordings = []
    for file in _walk(folder, set()):
        if file in tables or file.suffix.lower() == kit.LABEL_INFO or ".onnx" in file.suffixes:
            continue
        if table := TABLE.fullmatch(file.name):
            what = table[1].lower()
            notes.append(f"Left out {file}: {what} are read from one table, in {folder} itself.")
        elif file.suffix.lower() not in SUFFIXES or _NOTES.fullmatch(file.name):
            notes.append(f"Left out {file}: it does not look like a recording.")
        else:
            recordings.append(file)
    return recordings


def places_of(files: Sequence[Path], folder: Path) -> dict[Path, Place]:
    """A stray file beside the labels' folders has none."""
    parts_of = {file: file.relative_to(folder).parts for file in files}
    if by_day := _under_days(parts_of):
        return by_day
    loose = _labels_by_name([file for file, parts in parts_of.items() if len(parts) == 1])
    folders = {label_key(parts[0]) for parts in parts_of.values() if len(parts) > 1}
    by_name = set(map(label_key, loose.values()))
    is_flat = not folders or (len(folders) == 1 and len(loose) > 1)
    kept = by_name if is_flat or _are_mixed(parts_of, by_name) else by_name & folders

    places = {}
    for file, parts in parts_of.items():
        name, own = "/".join(parts), loose.get(file) or label_in(file.stem)
        if len(parts) == 1:
            if label_key(own) in kept:
                places[file] = Place(name, own)
        elif label_key(own) in kept and label_key(parts[0]) not in kept:  # such as "tuesday"
            places[file] = Place(name, own, group=parts[0])
        else:
            places[file] = Place(name, parts[0], True, parts[1] if len(parts) > 2 else None)
    return places


def _under_days(parts_of: dict[Path, tuple[str, ...]]) -> dict[Path, Place] | None:
    """Where every folder is a day, and has the labels' folders or their files in it."""
    inside = {file: parts for file, parts in parts_of.items() if len(parts) > 1}
    if len(inside) < len(parts_of) / 2 or not all(_DAY.fullmatch(p[0]) for p in inside.values()):
        return None
    by_name: dict[Path, str] = {}
    for _, own in groupby(inside, lambda file: file.parent):
        by_name |= _labels_by_name(list(own))
    places = {}
    for file, (day, *rest) in inside.items():
        is_by_folder = len(rest) > 1
        label = rest[0] if is_by_folder else by_name[file]
        places[file] = Place("/".join([day, *rest]), label, is_by_folder, day)
    has_labels = any(not _REPEAT.fullmatch(re.sub(r"\d", "", p.label)) for p in places.values())
    return places if has_labels else None


def _are_mixed(parts_of: dict[Path, tuple[str, ...]], labels: set[str]) -> bool:
    """Whether a folder has files of several of these labels, as a day's folder would."""
    found = {(p[0], label_key(label_in(file.stem))) for file, p in parts_of.items() if len(p) > 1}
    counts = Counter(folder for folder, label in found if label in labels)
    return max(counts.values(), default=0) > 1


def sheets_in(file: Path) -> list[str]:
    """Those that hold data, if it is a workbook."""
    if file.suffix.lower() not in documents.WORKBOOKS:
        return []
    with reading(file):
        return documents.data_sheets(file)


def repeats_in(file: Path, label: str, notes: list[str]) -> list[str]:
    """A workbook's numbered repeats, if most of its data are so. "MQ2" and "MQ3" are none."""
    stems = {name: re.sub(r"\d+", "", name).strip() for name in sheets_in(file)}
    for stem, count in Counter(stems.values()).most_common(1):
        is_repeat = _REPEAT.fullmatch(label_key(stem).replace(label_key(label), ""))
        if is_repeat and count > max(len(stems) / 2, 1):
            others = [name for name in stems if stems[name] != stem]
            notes += [f"Left out the sheet {name!r} of {file}: it is no repeat." for name in others]
            return [name for name in stems if name not in others]
    return []


def _labels_by_name(files: Sequence[Path]) -> dict[Path, str]:
    """`mint_2_<time>` and `mint-1A` are takes of mint, unless several files share that ending."""
    labels = {file: label_in(file.stem) for file in files}
    shorter = {file: label_in(_TAKE_LETTER.sub("", label)) for file, label in labels.items()}
    is_numbered = len(set(labels.values())) == len(files) > len(set(shorter.values())) > 1
    return shorter if is_numbered else labels


def _walk(folder: Path, seen: set[Path]) -> Iterator[Path]:
    """Follows links, since data sets are often put together from them."""
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith(_HIDDEN):
            continue
        if not entry.is_dir():
            yield entry
        elif entry.resolve() not in seen:
            yield from _walk(entry, seen | {folder.resolve()})
