"""The tables beside a data set's recordings, and which file each of their rows means."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from edgegas.errors import EdgegasError
from edgegas.samples.labels import label_key

RECORDING_COLUMN = {"recording": ("file", "filename", "path", "name")}
TABLE = re.compile(r"(?i)(amounts|recordings)(\.\w+)+")
"""It may have been saved as a workbook, or as `amounts.csv.txt`."""


def table_in(folder: Path, name: str) -> Path | None:
    entries = sorted(folder.iterdir()) if folder.is_dir() else []
    found = [e for e in entries if TABLE.fullmatch(e.name) and e.name.lower().startswith(name)]
    return next(filter(Path.is_file, found), None)


class FileNames:
    """A name may be the end of a path, with or without its suffix."""

    def __init__(self, files: Iterable[Path], folder: Path) -> None:
        self._folder = folder
        self._spellings: dict[str, list[Path]] = defaultdict(list)
        own_name = folder.resolve().name
        for file in files:
            *folders, last = own_name, *file.parts[len(folder.parts) :]
            for first in range(len(folders) + 1):
                for name in {"/".join([*folders[first:], end]) for end in (last, file.stem)}:
                    self._spellings[label_key(name)].append(file)

    def has(self, name: str) -> bool:
        return label_key(str(_path(name))) in self._spellings

    def file_called(self, name: str) -> Path:
        if not self.has(name):
            raise self.no_such(name)
        found = self._spellings[label_key(str(_path(name)))]
        if self._folder / _path(name) in found:
            return self._folder / _path(name)
        if len(found) > 1:
            raise EdgegasError(f"{name!r} could be {found[0]} or {found[1]}; give its whole path.")
        return found[0]

    def no_such(self, name: str) -> EdgegasError:
        return EdgegasError(
            f"there is no recording {name!r}; give its path within {self._folder}, "
            "as in ethanol/001.csv."
        )


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))
