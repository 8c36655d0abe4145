"""A take as it is being written, so that nothing is lost if the recorder stops."""

import os
import time
from pathlib import Path

from edgegas.arrays import Floats
from edgegas.atomic import rename
from edgegas.errors import EdgegasError
from edgegas.samples.channels import Channels
from edgegas.samples.writing import csv_header, csv_rows

SET_ASIDE = ".set-aside"
"""Takes that were cut off, weak or clipped. Training ignores a hidden folder."""


def prepare(folder: Path) -> None:
    try:
        (folder / SET_ASIDE).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{folder}: cannot record there: {error.strerror}.") from error


class Draft:
    def __init__(self, folder: Path, label: str, channels: Channels, start_s: float) -> None:
        self._path = folder / SET_ASIDE / f"{label}-{time.time_ns()}.csv"
        self._start_s = start_s
        self._file = self._path.open("x", encoding="utf-8", buffering=1)
        self._file.write(csv_header(channels))

    def add(self, times_s: Floats, frames: Floats) -> None:
        self._file.write(csv_rows(times_s - self._start_s, frames))

    def set_aside(self) -> None:
        self._file.close()

    def keep(self, folder: Path) -> Path:
        """Under the first number that is free."""
        os.fsync(self._file.fileno())  # so that a power cut cannot leave an empty take
        self._file.close()
        folder.mkdir(parents=True, exist_ok=True)
        paths = (folder / f"{n:03}.csv" for n in range(1, 10**6))
        path = next(path for path in paths if not path.exists())
        rename(self._path, path)
        return path
