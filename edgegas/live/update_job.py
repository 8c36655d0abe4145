"""`edgegas update` in a process of its own, at low priority, so that verdicts never wait for it."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LOWEST_PRIORITY = 19


@dataclass(frozen=True)
class UpdateResult:
    was_judged: bool
    """The batch was added or refused, so trying again would change nothing."""
    message: str


class UpdateJob:
    def __init__(self, model: Path, batch: Path, options: Sequence[str] = ()) -> None:
        command = [sys.executable, "-P", "-m", "edgegas", "update", "--json", *options]
        self._failure: UpdateResult | None = None
        try:
            self._process = subprocess.Popen(
                [*command, "--", str(model), str(batch)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            self._failure = UpdateResult(False, f"It could not be started: {error.strerror}.")
            return
        if sys.platform != "win32":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self._process.pid, _LOWEST_PRIORITY)

    def poll(self) -> UpdateResult | None:
        """None while it is running."""
        if self._failure:
            return self._failure
        try:
            lines = self._process.communicate(timeout=0.05)[0].splitlines() or [""]
        except subprocess.TimeoutExpired:
            return None
        for line in lines:
            if line.startswith('{"event": "update"'):
                result = json.loads(line)
                return UpdateResult(True, " ".join([result["message"], *result.get("notes", ())]))
        return UpdateResult(False, lines[-1])

    def cancel(self) -> None:
        if not self._failure:
            self._process.kill()  # its writes are atomic, so this is safe
            self._process.communicate()
