"""Numbered files that together stay within a cap on disk use. The history and `--log` are such."""

import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from edgegas.live.messages import Trouble
from edgegas.samples.numbering import number_in, numbered_name

_BLOCK_BYTES = 4096
"""A file takes a whole number of these on disk."""


class CappedFiles:
    def __init__(self, folders: list[Path], cap_bytes: int, trouble: Trouble, loss: str) -> None:
        """`loss` says what a failure costs, with {} for its cause."""
        self.cap_bytes = cap_bytes
        self.trouble = trouble
        self.last_number = 0
        self._loss = loss
        self._sizes: dict[Path, int] = {}  # oldest first
        self._used = 0
        try:
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._fail(error)
        paths = [path for folder in folders for path in folder.glob("[0-9]*")]
        for number, path in sorted((number_in(path.name) or 0, path) for path in paths):
            with suppress(OSError):
                if number:
                    self.adopt(path, path.stat().st_size)

    @property
    def paths(self) -> list[Path]:
        return list(self._sizes)

    def size_of(self, path: Path) -> int:
        return self._sizes.get(path, 0)

    def adopt(self, path: Path, size: int) -> None:
        """It counts as the newest."""
        self.release(path)
        self._sizes[path] = size
        self._used += _on_disk(size)
        self.last_number = max(self.last_number, number_in(path.name) or 0)

    def release(self, path: Path) -> int:
        """It no longer counts, and is never deleted. Returns its size."""
        size = self._sizes.pop(path, 0)
        self._used -= _on_disk(size)
        return size

    def next_name(self, utc: datetime, suffix: str = "csv") -> str:
        self.last_number += 1
        return numbered_name(self.last_number, utc, suffix)

    def create(self, folder: Path, utc: datetime, suffix: str, text: str) -> Path | None:
        """A new file, which is never one that another `run` with this folder has made."""
        while True:
            path = folder / self.next_name(utc, suffix)
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                continue
            except OSError:
                pass  # appending will mend it, or say what is wrong
            return path if self.append(path, text) else None

    def append(self, path: Path, text: str) -> bool:
        """Says whether it was written. A failure is a note, and leaves the file as it was."""
        data, size = text.encode(), self.release(path)
        try:
            self._make_room(size + len(data))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
                file.flush()
                if not size:  # so that a power cut cannot leave a recording empty
                    os.fsync(file.fileno())
        except OSError as error:
            self._undo(path, size)
            self._fail(error)
            return False
        self.adopt(path, size + len(data))
        self.trouble.end()
        return True

    def _fail(self, error: OSError) -> None:
        self.trouble.say(self._loss.replace("{}", str(error.strerror)))

    def _undo(self, path: Path, size: int) -> None:
        """Half a line would spoil the next one too."""
        with suppress(OSError):
            if not size:
                path.unlink()
                return
            self.adopt(path, size)
            with path.open("r+b") as file:
                file.truncate(size)

    def _make_room(self, wanted: int) -> None:
        while self._sizes and self._used + _on_disk(wanted) > self.cap_bytes:
            oldest = next(iter(self._sizes))
            self.release(oldest)
            oldest.unlink(missing_ok=True)


def _on_disk(size: int) -> int:
    return -(-size // _BLOCK_BYTES) * _BLOCK_BYTES
