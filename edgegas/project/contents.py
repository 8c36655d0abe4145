"""What a list needs to know of a recording, without holding its frames."""

import hashlib
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from edgegas.arrays import Floats
from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.project.folder import Folder
from edgegas.reading import limits
from edgegas.reading.files import read_recordings
from edgegas.reading.options import ReadOptions
from edgegas.samples.about import About

_CURVE_POINTS = 120
_CURVE_CHANNELS = 10
"""What a thumbnail can show."""
_CURVE_STEPS = 100
_NO_READING = 255
_LEAST_CURVE_RANGE = 0.05
"""Of the reading, so that noise is not drawn as a mountain range."""
_LATELY_READ = 500
"""Files, at about 2 kB each. That is many screens of the history."""


@dataclass(frozen=True)
class Contents:
    saved_utc_s: float
    problem: str | None = None
    """Why it cannot be read as a model would read it."""
    about: About | None = None
    fingerprints: tuple[str, ...] = ()
    openings: tuple[str, ...] = ()
    """These two are as a model keeps them. A kit's file has one for each sensor."""
    frames: int = 0
    duration_s: float = 0
    heights: tuple[bytes, ...] = ()

    @property
    def ended_utc_s(self) -> float:
        return self.about.ended_utc_s if self.about else self.saved_utc_s

    @property
    def curves(self) -> list[list[int | None]]:
        """For each channel, from 0 to 100."""
        return [[None if h == _NO_READING else h for h in curve] for curve in self.heights]

    @property
    def damage(self) -> str | None:
        if not self.about or self.frames >= self.about.frames:
            return None
        return f"Its file is damaged, and has {self.frames:,} of {self.about.frames:,} readings."


def about_of(path: Path) -> About | None:
    """From its first line alone."""
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return About.parse(file.readline(limits.LINE_CHARACTERS))
    except OSError:
        return None


def contents_of(path: Path, options: ReadOptions) -> Contents:
    """For one of the few files that are being looked at."""
    return _read_lately(path, options, _version_of(path))


class Catalogue:
    """The contents of every labelled file. A Pi would take a minute to read them all at each start,
    so they are kept in a file, whose loss costs only that.
    """

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._path = folder.own / "contents.json"
        self._lock = threading.Lock()
        self._known: dict[str, Contents] | None = None

    def contents_of(self, paths: Sequence[Path], options: ReadOptions) -> list[Contents]:
        """Takes all of the labelled files, and forgets any other."""
        reading = hashlib.sha256(msgspec.json.encode([_release(), options])).hexdigest()[:8]
        with self._lock:
            known, now = self._saved() if self._known is None else self._known, {}
            for path in paths:
                version = _version_of(path)
                key = ascii([self._folder.name_of(path), *version, reading])
                now[key] = known.get(key) or _read(path, options, version)
            if now.keys() - known.keys() and self._path.parent.is_dir():
                with suppress(EdgegasError, UnicodeError):
                    write_atomically(self._path, msgspec.json.encode(now))
            self._known = now
        return list(now.values())

    def _saved(self) -> dict[str, Contents]:
        with suppress(OSError, ValueError):
            return msgspec.json.decode(self._path.read_bytes(), type=dict[str, Contents])
        return {}


class _Version(NamedTuple):
    saved_utc_s: float = 0
    inode: int = 0
    size: int = 0


def _version_of(path: Path) -> _Version:
    with suppress(OSError):  # reading it says what is wrong
        status = path.stat()
        return _Version(status.st_mtime, status.st_ino, status.st_size)
    return _Version()


@cache
def _release() -> str:
    """Another one may read a file otherwise."""
    return metadata.version("edgegas")


def _read(path: Path, options: ReadOptions, version: _Version) -> Contents:
    saved_utc_s = version.saved_utc_s
    try:
        recordings = read_recordings(path, options)
    except EdgegasError as error:
        return Contents(saved_utc_s, str(error).removeprefix(f"{path}: "))
    first = recordings[0]
    shown = first.values[:: len(first) // _CURVE_POINTS + 1, :_CURVE_CHANNELS]
    return Contents(
        saved_utc_s,
        about=first.about,
        fingerprints=tuple(recording.fingerprint for recording in recordings),
        openings=tuple(recording.opening for recording in recordings),
        frames=len(first),
        duration_s=first.duration_s,
        heights=tuple(_heights(channel) for channel in shown.T if np.isfinite(channel).any()),
    )


_read_lately = lru_cache(_LATELY_READ)(_read)


def _heights(readings: Floats) -> bytes:
    low, high = float(np.nanmin(readings)), float(np.nanmax(readings))
    span = max(high - low, _LEAST_CURVE_RANGE * abs(high), 1e-12)
    heights = _CURVE_STEPS * (0.5 + (readings - (low + high) / 2) / span)
    return np.nan_to_num(heights.round(), nan=_NO_READING).astype(np.uint8).tobytes()
