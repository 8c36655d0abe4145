"""The open stretch on disk, as lines that are only ever added, so that a power cut spares it."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from edgegas.errors import EdgegasError
from edgegas.live.history.clip import UNREADABLE, Frames
from edgegas.live.history.cutters import Cut
from edgegas.samples.channels import Channels

_EVERY_S = 5.0
"""What a power cut can cost. Each write wears an SD card by about one block."""


@dataclass(frozen=True)
class _Line:
    channels: Channels
    frames: bytes
    verdict: dict[str, Any]


class Spool:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._count = 0  # of the frames that it holds
        self._due_s = 0.0

    @property
    def is_due(self) -> bool:
        """It is true once for each period."""
        is_due = time.monotonic() >= self._due_s
        if is_due:
            self._due_s = time.monotonic() + _EVERY_S
        return is_due

    def extend_to(self, so_far: Cut) -> None:
        """Takes the whole of the open stretch, and writes what is new."""
        frames, verdict = so_far
        new = frames.only(slice(self._count, None))
        if not len(new):
            return
        line = msgspec.json.encode(_Line(new.channels, new.packed(), verdict))
        try:
            with self._path.open("ab" if self._count else "wb") as file:
                file.write(b"\n" + line)  # so that a torn line does not spoil the next
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise EdgegasError(f"{self._path}: cannot write it: {error.strerror}.") from error
        self._count = len(frames)

    def read(self) -> Cut | None:
        try:
            texts = self._path.read_bytes().splitlines()
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise EdgegasError(f"{self._path}: cannot read it: {error.strerror}.") from error
        parts, verdict = [], {}
        for text in texts:
            with suppress(*UNREADABLE):
                line = msgspec.json.decode(text, type=_Line)
                parts.append(Frames.unpacked(line.frames, line.channels))
                verdict = line.verdict
        return (Frames.joined(parts), verdict) if parts else None

    def clear(self) -> None:
        self._count = 0
        with suppress(OSError):  # the next stretch overwrites it
            self._path.unlink()
