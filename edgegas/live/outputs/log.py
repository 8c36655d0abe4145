"""`--log DIR`: events, and the frames of each exposure or stretch as a recording."""

import json
import time
from collections import deque
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edgegas.events import Event
from edgegas.live.history.clip import Clip
from edgegas.live.history.cutters import Cutter
from edgegas.live.history.files import CappedFiles
from edgegas.live.messages import Heartbeat, Message, Note, Trouble
from edgegas.live.outputs.lines import as_dict
from edgegas.samples.frames import Block

_EXPOSURES = "exposures"
_FLUSH_S = 10.0
_FLUSH_LINES = 100
"""An SD card wears by the write, so events are gathered until either of these."""
_HELD_LINES = 2000
"""While the disk is full."""
_FILES_IN_THE_CAP = 20
"""The oldest file is deleted whole, so each holds only this part of the cap."""


class Log:
    wants: tuple[type, ...] = (Event, Block, Note, Heartbeat)

    def __init__(self, folder: Path, cap_bytes: int, trouble: Trouble) -> None:
        loss = f"{folder}: cannot write the log ({{}}); carrying on without it."
        self._folder = folder
        self._files = CappedFiles([folder, folder / _EXPOSURES], cap_bytes, trouble, loss)
        self._cutter = Cutter()
        self._events_file: Path | None = None
        self._lines: deque[dict[str, Any]] = deque(maxlen=_HELD_LINES)
        self._final_verdict: dict[str, Any] = {}  # the line that will name the next exposure's file
        self._latest_utc: datetime | None = None
        self._flushed_s = -_FLUSH_S

    def take(self, message: Message) -> None:
        content = message.content
        self._save(self._cutter.take(message), message.utc)
        if isinstance(content, Note):
            self._add_line({"event": "note", "text": content.text}, message.utc)
        elif isinstance(content, Event):
            line = as_dict(content, message.status.source, message.status.sensor)
            self._add_line(line, message.utc)
            self._final_verdict = line if line.get("final") else self._final_verdict
        is_crowded = len(self._lines) > _FLUSH_LINES and not self._files.trouble.is_standing
        is_due = is_crowded or time.monotonic() - self._flushed_s > _FLUSH_S
        if is_due and not self._cutter.exposures.is_waiting:
            self._flush()

    def close(self) -> None:
        self._save(self._cutter.flush(), datetime.now(UTC))
        self._flush()

    def _add_line(self, line: dict[str, Any], utc: datetime) -> None:
        line["utc"] = utc.isoformat(timespec="milliseconds")
        self._lines.append(line)
        self._latest_utc = utc

    def _save(self, clips: list[Clip], utc: datetime) -> None:
        for clip in clips:
            line, about = self._final_verdict, clip.about
            if about.onset_s is None:
                span = {"from_s": round(about.from_s, 3), "time_s": round(about.to_s, 3)}
                line = {"event": "stretch", **span, "gas": (clip.verdict or {})["gas"]}
                self._add_line(line, utc)
            if path := self._files.create(self._folder / _EXPOSURES, utc, "csv", clip.as_csv()):
                line["recording"] = f"{_EXPOSURES}/{path.name}"

    def _flush(self) -> None:
        if not self._lines or self._latest_utc is None:
            return
        self._flushed_s = time.monotonic()
        files, path = self._files, self._events_file
        text = "".join(json.dumps(line) + "\n" for line in self._lines)
        if path and files.size_of(path) <= files.cap_bytes / _FILES_IN_THE_CAP:
            is_written = files.append(path, text)
        else:
            self._events_file = files.create(self._folder, self._latest_utc, "jsonl", text)
            is_written = self._events_file is not None
        if is_written:
            self._lines.clear()
