"""`--batches DIR`: on a schedule, hands each whole new batch to `edgegas update`."""

import hashlib
import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from edgegas.live.saved import Saved

_QUIET_S = (3.0, 60.0)
"""A batch is whole when nothing in it has changed for one period of the schedule, within these."""
_BEING_COPIED = re.compile(
    r"(?i).*\.(part|partial|filepart|tmp|crdownload)|\..+\.\w{3,4}\.\w{6}|\.syncthing\..*"
)


class Schedule:
    def __init__(
        self, model: Path, folder: Path, every_s: float, saved: Saved, note: Callable[[str], None]
    ) -> None:
        self._model, self._folder, self._every_s = model, folder, every_s
        self._saved, self._note = saved, note
        # The wall clock is trusted only to say how much of one period passed while stopped.
        passed_s = every_s if saved.checked_utc_s is None else time.time() - saved.checked_utc_s
        self._due_s = time.monotonic() + every_s - min(max(passed_s, 0), every_s)
        self._seen: dict[str, tuple[str | None, float]] = {}
        self._failed: set[str] = set()
        self._running: tuple[subprocess.Popen[str], str, str] | None = None

    def step(self) -> bool:
        """Does what is due, without waiting. Says whether there is news to save."""
        if self._running:
            return self._collect(*self._running)
        now_s = time.monotonic()
        if now_s < self._due_s:
            return False
        waiting = False
        for batch in sorted(self._folder.glob("[!.]*/")):
            digest = _digest(batch)
            if batch.name in self._failed or (
                digest and digest == self._saved.tried_batches.get(batch.name)
            ):
                continue
            if batch.name not in self._seen or self._seen[batch.name][0] != digest:
                self._seen[batch.name] = (digest, now_s)
            quiet_s = min(max(self._every_s, _QUIET_S[0]), _QUIET_S[1])
            if digest and now_s - self._seen[batch.name][1] >= quiet_s:
                self._start(batch, digest)
                return False
            waiting |= digest is not None
        if not waiting:
            self._due_s, self._saved.checked_utc_s = now_s + self._every_s, time.time()
            self._failed.clear()
        return not waiting

    def close(self) -> None:
        if self._running:
            self._running[0].kill()  # its writes are atomic, so this is safe
            self._running[0].communicate()

    def _start(self, batch: Path, digest: str) -> None:
        self._note(f"Updating the model from {batch}.")
        command = [sys.executable, "-P", "-m", "edgegas", "update", "--json"]
        try:
            process = subprocess.Popen(
                [*command, "--", str(self._model), str(batch)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            self._failed.add(batch.name)
            self._note(f"Cannot run the scheduled update: {error}.")
            return
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, process.pid, 19)
        self._running = (process, batch.name, digest)

    def _collect(self, process: subprocess.Popen[str], name: str, digest: str) -> bool:
        try:
            lines = process.communicate(timeout=0.05)[0].splitlines() or [""]
        except subprocess.TimeoutExpired:
            return False
        self._running = None
        results = [json.loads(line) for line in lines if line.startswith('{"event": "update"')]
        if results:
            self._saved.tried_batches[name] = digest
            self._note(results[0]["message"])
        else:  # a full disk, say: the batch itself may be fine
            self._failed.add(name)
            self._note(f"The update from {name} failed, and will be tried again. {lines[-1]}")
        return bool(results)


def _digest(batch: Path) -> str | None:
    """Of the names, sizes and times of a batch's files; None while it is being copied."""
    marks = []
    try:
        for path in sorted(batch.rglob("*")):
            if _BEING_COPIED.fullmatch(path.name):
                return None
            if not any(part.startswith(".") for part in path.relative_to(batch).parts):
                if path.is_dir() and not any(path.iterdir()):
                    return None
                status = path.stat()
                marks.append((str(path.relative_to(batch)), status.st_size, status.st_mtime_ns))
    except OSError:
        return None
    return hashlib.sha256(ascii(marks).encode()).hexdigest()[:16] if marks else None
