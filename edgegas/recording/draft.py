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
"""Takes that were cut off, flawed or discarded. Training ignores a hidden folder."""


def prepare(folder: Path) -> None:
    try:
        (folder / SET_ASIDE).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{folder}: cannot record there: {error.strerror}.") from error


class Draft:
    def __init__(self, folder: Path, label: str, channels: Channels, start_s: float) -> None:
        self.path = folder / SET_ASIDE / name_aside(label)
        self.from_s = self.to_s = start_s
        self.frames = 0
        self._file = self.path.open("x", encoding="utf-8", buffering=1)
        self._file.write(csv_header(channels))

    def add(self, times_s: Floats, frames: Floats) -> None:
        self._file.write(csv_rows(times_s - self.from_s, frames))
        self.to_s = float(times_s[-1])
        self.frames += len(frames)

    def set_aside(self) -> None:
        self._file.close()

    def keep(self, folder: Path) -> Path:
        """Under the first number that is free."""
        os.fsync(self._file.fileno())  # so that a power cut cannot leave an empty take
        self._file.close()
        folder.mkdir(parents=True, exist_ok=True)
        path = free_name(folder)
        rename(self.path, path)
        self.path = path
        return path


def free_name(folder: Path, suffix: str = ".csv") -> Path:
    paths = (folder / f"{n:03}{suffix}" for n in range(1, 10**6))
    return next(path for path in paths if not path.exists())


def name_aside(label: str, suffix: str = ".csv") -> str:
    return f"{label}-{time.time_ns()}{suffix}"
