"""What a list needs to know of a recording, without holding its frames."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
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
_LABELLED_REMEMBERED, _RECENT_REMEMBERED = 20_000, 500
"""Files, at about 2 kB each. Every labelled one is needed, and of the others a few screens."""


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


def contents_of(path: Path, options: ReadOptions, is_labelled: bool = True) -> Contents:
    try:
        status = path.stat()
    except OSError as error:
        return Contents(0, f"cannot read it: {error.strerror}.")
    read = _read_labelled if is_labelled else _read_recent
    return read(path, options, status.st_mtime, status.st_ino, status.st_size)


def _read(path: Path, options: ReadOptions, saved_utc_s: float, *_version: int) -> Contents:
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
        duration_s=0 if first.times_s is None else float(np.ptp(first.times_s)),
        heights=tuple(_heights(channel) for channel in shown.T if np.isfinite(channel).any()),
    )


_read_labelled = lru_cache(_LABELLED_REMEMBERED)(_read)
_read_recent = lru_cache(_RECENT_REMEMBERED)(_read)


def _heights(readings: Floats) -> bytes:
    low, high = float(np.nanmin(readings)), float(np.nanmax(readings))
    span = max(high - low, _LEAST_CURVE_RANGE * abs(high), 1e-12)
    heights = _CURVE_STEPS * (0.5 + (readings - (low + high) / 2) / span)
    return np.nan_to_num(heights.round(), nan=_NO_READING).astype(np.uint8).tobytes()
