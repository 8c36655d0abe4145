"""`--log DIR`: events, and the frames of each exposure or stretch as a recording."""

import json
import time
from collections import deque
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from edgegas.events import Event, Verdict
from edgegas.live.excerpt import excerpt, trace_s
from edgegas.live.history.cutters import Cut, Stretches
from edgegas.live.messages import Heartbeat, Message, Note
from edgegas.live.outputs.lines import as_dict
from edgegas.live.outputs.log_files import EXPOSURES, LogFiles
from edgegas.samples.frames import Block
from edgegas.samples.trace import Trace
from edgegas.samples.writing import csv_header, csv_rows
from edgegas.signal.settings import SignalSettings

_FLUSH_S = 10.0
_FLUSH_LINES = 100
"""An SD card wears by the write, so events are gathered until either of these."""
_HELD_LINES = 2000
"""While the disk is full."""
_FILES_IN_THE_CAP = 20
"""The oldest file is deleted whole, so each holds only this part of the cap."""


class Log:
    wants: tuple[type, ...] = (Event, Block, Note, Heartbeat)

    def __init__(self, files: LogFiles) -> None:
        self._files = files
        self._trace = Trace(0)
        self._stretches = Stretches()
        self._events_file: Path | None = None
        self._lines: deque[str] = deque(maxlen=_HELD_LINES)
        self._latest_utc: datetime | None = None
        self._flushed_s = -_FLUSH_S

    def take(self, message: Message) -> None:
        content, signal = message.content, message.status.card.signal
        if signal.framing == "continuous":
            self._save_stretches(self._stretches.take(message), message.utc)
        if isinstance(content, Block) and signal.has_onsets:
            self._trace.seconds = trace_s(signal)
            self._trace.add(content)
        elif isinstance(content, Note):
            self._add_line({"event": "note", "text": content.text}, message.utc)
        elif isinstance(content, Event):
            line = as_dict(content, message.status.source, message.status.sensor)
            if isinstance(content, Verdict) and content.final and content.onset_s is not None:
                line |= self._save_exposure(content, signal, message.utc)
            self._add_line(line, message.utc)
        is_crowded = len(self._lines) > _FLUSH_LINES and not self._files.is_failing
        if is_crowded or time.monotonic() - self._flushed_s > _FLUSH_S:
            self._flush()

    def close(self) -> None:
        self._save_stretches(self._stretches.flush(), datetime.now(UTC))
        self._flush()

    def _add_line(self, line: dict[str, Any], utc: datetime) -> None:
        self._lines.append(json.dumps({**line, "utc": utc.isoformat(timespec="milliseconds")}))
        self._latest_utc = utc

    def _save_exposure(
        self, verdict: Verdict, signal: SignalSettings, utc: datetime
    ) -> dict[str, str]:
        times_s, values = excerpt(self._trace, verdict, signal)
        text = csv_header(self._trace.channels) + csv_rows(times_s - times_s[:1], values)
        return self._save(text, utc)

    def _save_stretches(self, cuts: list[Cut], utc: datetime) -> None:
        for frames, verdict in cuts:
            first_s, last_s = frames.times_s[[0, -1]].round(3).tolist()
            line = {"event": "stretch", "from_s": first_s, "time_s": last_s, "gas": verdict["gas"]}
            self._add_line(line | self._save(frames.as_csv(), utc), utc)

    def _save(self, text: str, utc: datetime) -> dict[str, str]:
        path = self._files.create(self._files.folder / EXPOSURES, utc, "csv", text)
        return {"recording": f"{EXPOSURES}/{path.name}"} if path else {}

    def _flush(self) -> None:
        if not self._lines or self._latest_utc is None:
            return
        self._flushed_s = time.monotonic()
        files, path = self._files, self._events_file
        text = "\n".join(self._lines) + "\n"
        if path and files.size_of(path) <= files.cap_bytes / _FILES_IN_THE_CAP:
            is_written = files.append(path, text)
        else:
            self._events_file = files.create(files.folder, self._latest_utc, "jsonl", text)
            is_written = self._events_file is not None
        if is_written:
            self._lines.clear()
