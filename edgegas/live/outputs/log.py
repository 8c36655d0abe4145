"""`--log DIR`: events, and each exposure's samples as a recording, within a cap on disk use."""

import json
import re
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.events import Event, Verdict
from edgegas.live.messages import Letter, Note, Pulse
from edgegas.live.outputs.lines import as_dict
from edgegas.samples.frames import Block
from edgegas.samples.trace import Trace, csv_header, csv_rows
from edgegas.signal.settings import SignalSettings

_FLUSH_S = 10.0
"""An SD card wears by the write, so events are gathered."""
_HELD_EVENTS = 2000
_LEAD_IN_S = 30.0
_BLOCK_BYTES = 4096
_OWN_NAME = re.compile(r"(\d{8,})-\d{8}T\d{6}Z\.(?:csv|jsonl)")


class Logbook:
    """Files are numbered in the order written, because a Pi's wall clock jumps."""

    wants: tuple[type, ...] = (Event, Block, Note, Pulse)

    def __init__(
        self,
        folder: Path,
        cap_bytes: int,
        signal: Callable[[], SignalSettings],
        note: Callable[[str], None],
    ) -> None:
        self._folder, self._cap_bytes, self._signal, self._note = folder, cap_bytes, signal, note
        try:
            (folder / "exposures").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise EdgegasError(f"{folder}: cannot keep a log there: {error.strerror}.") from error
        candidates = [*folder.glob("*.jsonl"), *folder.glob("exposures/*.csv")]
        own = sorted(
            (int(m[1]), path) for path in candidates if (m := _OWN_NAME.fullmatch(path.name))
        )
        self._number = own[-1][0] if own else 0
        self._sizes = {path: path.stat().st_size for _, path in own}
        self._trace = Trace(0)
        self._events_file: Path | None = None
        self._lines: deque[str] = deque(maxlen=_HELD_EVENTS)
        self._latest: Letter | None = None
        self._flushed_s = -_FLUSH_S
        self._failing = False

    def take(self, letter: Letter) -> None:
        message, self._latest = letter.message, letter
        utc = {"utc": letter.utc.isoformat(timespec="milliseconds")}
        if isinstance(message, Block):
            signal = self._signal()
            self._trace.seconds = signal.stages[-1] / signal.samples_per_s + 2 * self._lead_in_s()
            self._trace.add(message)
        elif isinstance(message, Note):
            self._lines.append(json.dumps({"event": "note", "text": message.text, **utc}))
        elif isinstance(message, Event):
            saved = self._save_exposure(message, letter) if isinstance(message, Verdict) else {}
            self._lines.append(json.dumps({**as_dict(message, letter.source), **utc, **saved}))
        crowded = len(self._lines) > _HELD_EVENTS / 20 and not self._failing
        if crowded or time.monotonic() - self._flushed_s > _FLUSH_S:
            self._flush()

    def close(self) -> None:
        self._flush()

    def _lead_in_s(self) -> float:
        return max(_LEAD_IN_S, 4 * self._signal().settle_s)

    def _save_exposure(self, verdict: Verdict, letter: Letter) -> dict[str, str]:
        if not verdict.final:
            return {}
        signal = self._signal()
        if verdict.onset_s is not None:
            times_s, values = self._trace.since(verdict.onset_s - self._lead_in_s())
        elif signal.rate_hz:
            times_s, values = self._trace.since(
                verdict.time_s - (signal.stages[-1] + 1) / signal.rate_hz
            )
        else:
            times_s, values = (column[-signal.stages[-1] :] for column in self._trace.since())
        end = np.searchsorted(times_s, verdict.time_s + 2) if signal.rate_hz else len(times_s)
        path = self._new_path(self._folder / "exposures", letter, "csv")
        text = csv_header(self._trace.unit) + csv_rows(times_s[:end] - times_s[:1], values[:end])
        return {"recording": f"exposures/{path.name}"} if self._append(path, text) else {}

    def _flush(self) -> None:
        if not self._lines or not self._latest:
            return
        self._flushed_s = time.monotonic()
        path = self._events_file
        if path is None or self._sizes.get(path, 0) > self._cap_bytes / 20:
            path = self._events_file = self._new_path(self._folder, self._latest, "jsonl")
        if self._append(path, "\n".join(self._lines) + "\n"):
            self._lines.clear()

    def _new_path(self, folder: Path, letter: Letter, suffix: str) -> Path:
        self._number += 1
        return folder / f"{self._number:08}-{letter.utc:%Y%m%dT%H%M%SZ}.{suffix}"

    def _append(self, path: Path, text: str) -> bool:
        data, size = text.encode(), self._sizes.pop(path, 0)
        try:
            self._make_room(size + len(data))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("ab") as file:
                file.write(data)
        except OSError as error:
            with suppress(OSError):  # half a line would spoil the next one too
                if size:
                    self._sizes[path] = size
                    with path.open("r+b") as file:
                        file.truncate(size)
                else:
                    path.unlink()
            if not self._failing:
                self._note(
                    f"{self._folder}: cannot write the log ({error.strerror}); "
                    "carrying on without it."
                )
            self._failing = True
            return False
        self._sizes[path], self._failing = size + len(data), False
        return True

    def _make_room(self, wanted: int) -> None:
        used = wanted + sum(self._sizes.values()) + _BLOCK_BYTES * len(self._sizes)
        while self._sizes and used > self._cap_bytes:
            oldest = next(iter(self._sizes))
            used -= self._sizes.pop(oldest) + _BLOCK_BYTES
            oldest.unlink(missing_ok=True)
