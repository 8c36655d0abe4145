"""The log's files, which together stay within a cap on disk use."""

import re
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from edgegas.live.messages import TellNote

EXPOSURES = "exposures"
_BLOCK_BYTES = 4096
"""What a file may take on disk beyond its size."""
_LOG_NAME = re.compile(r"(\d{8,})-\d{8}T\d{6}Z\.(?:csv|jsonl)")


class LogFiles:
    """Files are numbered in the order written, because a Pi's wall clock jumps."""

    def __init__(self, folder: Path, cap_bytes: int, note: TellNote) -> None:
        self.folder = folder
        self.cap_bytes = cap_bytes
        self.is_failing = False
        self._note = note
        self._number = 0
        self._sizes: dict[Path, int] = {}  # oldest first
        try:
            paths = [*folder.glob("*.jsonl"), *folder.glob(f"{EXPOSURES}/*.csv")]
            matches = {path: _LOG_NAME.fullmatch(path.name) for path in paths}
            for number, path in sorted((int(m[1]), path) for path, m in matches.items() if m):
                self._number, self._sizes[path] = number, path.stat().st_size
            (folder / EXPOSURES).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            self._fail(error)

    def size_of(self, path: Path) -> int:
        return self._sizes.get(path, 0)

    def create(self, folder: Path, utc: datetime, suffix: str, text: str) -> Path | None:
        """A new file, which is never one that another `run` with this folder has made."""
        while True:
            self._number += 1
            path = folder / f"{self._number:08}-{utc:%Y%m%dT%H%M%SZ}.{suffix}"
            try:
                path.touch(exist_ok=False)
            except FileExistsError:
                continue
            except OSError:
                pass  # appending will mend it, or say what is wrong
            return path if self.append(path, text) else None

    def append(self, path: Path, text: str) -> bool:
        """Says whether it was written. A failure is a note, and leaves the file as it was."""
        data = text.encode()
        size = self._sizes.pop(path, 0)
        try:
            self._make_room(size + len(data))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
        except OSError as error:
            self._undo(path, size)
            self._fail(error)
            return False
        self._sizes[path] = size + len(data)
        self.is_failing = False
        return True

    def _fail(self, error: OSError) -> None:
        if not self.is_failing:
            why = error.strerror
            self._note(f"{self.folder}: cannot write the log ({why}); carrying on without it.")
        self.is_failing = True

    def _undo(self, path: Path, size: int) -> None:
        """Half a line would spoil the next one too."""
        with suppress(OSError):
            if not size:
                path.unlink()
                return
            self._sizes[path] = size
            with path.open("r+b") as file:
                file.truncate(size)

    def _make_room(self, wanted: int) -> None:
        used = wanted + sum(self._sizes.values()) + _BLOCK_BYTES * len(self._sizes)
        while self._sizes and used > self.cap_bytes:
            oldest = next(iter(self._sizes))
            used -= self._sizes.pop(oldest) + _BLOCK_BYTES
            oldest.unlink(missing_ok=True)
