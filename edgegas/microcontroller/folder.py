"""An export's folder. A later export replaces only what an earlier one wrote."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from edgegas.atomic import write_atomically
from edgegas.errors import UsageError

_RECORD = ".edgegas-export.json"
_TO_FILL_IN = re.compile(r".*\.(yaml|ino|md)|examples/.*")
"""The rest must all be of one model."""


@dataclass(frozen=True)
class _Record:
    target: str
    digests: dict[str, list[str]] = field(default_factory=dict)
    """By path. The one from before is kept too, in case the export is cut short."""


class ExportFolder:
    def __init__(self, path: Path, target: str) -> None:
        """It refuses now whatever it can, so that nobody waits for a refusal."""
        self._path, self._record = path, _Record(target)
        if path.exists() and (path.is_file() or any(path.iterdir())):
            try:
                self._record = msgspec.json.decode((path / _RECORD).read_bytes(), type=_Record)
            except (OSError, ValueError) as error:
                raise UsageError(
                    f"{path}: it holds other things; give a new folder, or an earlier export."
                ) from error
        if self._record.target != target:
            earlier = self._record.target
            raise UsageError(f"{path}: it is for --target {earlier}; give that, or a new folder.")
        for name in filter(self._is_changed, self._record.digests):
            if not _TO_FILL_IN.fullmatch(name):
                raise UsageError(f"{path / name}: it was changed after the export; move it away.")

    def write(self, files: Mapping[str, bytes]) -> list[str]:
        """Returns the files that a person has changed, and which are kept as they are."""
        kept = list(filter(self._is_changed, files))
        digests = {name: [_digest(data)] for name, data in files.items()}
        for name in files.keys() - kept:
            if (self._path / name).exists():
                digests[name].append(_digest((self._path / name).read_bytes()))
        self._write(_RECORD, msgspec.json.encode(_Record(self._record.target, digests)))
        for name in files.keys() - kept:
            self._write(name, files[name])
        return kept

    def _is_changed(self, name: str) -> bool:
        path, written = self._path / name, self._record.digests.get(name, ())
        return path.exists() and _digest(path.read_bytes()) not in written

    def _write(self, name: str, data: bytes) -> None:
        (self._path / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path / name, data)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
