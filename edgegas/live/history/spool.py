"""The open stretch on disk, as a recording that only grows, so that a power cut spares it."""

import os
import time
from contextlib import suppress
from pathlib import Path

from edgegas.live.history.clip import Clip

_EVERY_S = 5.0
"""What a power cut can cost. Each write wears an SD card by about one block."""


class Spool:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._count = 0  # of the frames that it holds
        self._gas: object = None  # as its first line says
        self._due_s = 0.0

    @property
    def is_due(self) -> bool:
        """It is true once for each period."""
        is_due = time.monotonic() >= self._due_s
        if is_due:
            self._due_s = time.monotonic() + _EVERY_S
        return is_due

    def extend_to(self, clip: Clip) -> None:
        """Takes the whole of the open stretch, and writes what is new."""
        gas = (clip.verdict or {}).get("gas")
        written, self._count = self._count if gas == self._gas else 0, 0
        if written < len(clip):
            with self.path.open("a" if written else "w", encoding="utf-8") as file:
                file.write(clip.rows(written) if written else clip.as_file())
                file.flush()
                os.fsync(file.fileno())
        self._count, self._gas = len(clip), gas

    def read(self) -> Clip | None:
        try:
            return Clip.parse(self.path.read_text("utf-8"))
        except (FileNotFoundError, NotADirectoryError):
            return None

    def clear(self) -> None:
        self._count = 0
        with suppress(OSError):  # the next stretch overwrites it
            self.path.unlink()
