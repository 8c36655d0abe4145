"""`edgegas update` in a process of its own, at low priority, so that verdicts never wait for it."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

EDGEGAS = (sys.executable, "-P", "-m", "edgegas")

_LOWEST_PRIORITY = 19
_FIRST_TO_BE_KILLED = "1000"
"""If memory runs out, Linux then ends the update and not the `run` that started it."""
_STEP = re.compile(r"\[(\d+)/(\d+)\] (.*)")


@dataclass(frozen=True)
class Step:
    what: str
    share: float
    """Of the work that is done."""


@dataclass(frozen=True)
class UpdateResult:
    was_judged: bool
    """The batch was added or refused, so trying again would change nothing."""
    message: str
    accepted: bool = False
    before: float | None = None
    after: float | None = None
    wrong_before: float | None = None
    wrong_after: float | None = None
    notes: Sequence[str] = ()


class UpdateJob:
    def __init__(self, model: Path, batch: Path, options: Sequence[str] = ()) -> None:
        self.step = Step("Starting", 0)
        self.result: UpdateResult | None = None
        """None while it is running."""
        self._process: subprocess.Popen[str] | None = None
        self._follower = threading.Thread(target=self._follow, daemon=True)
        try:
            self._process = subprocess.Popen(
                [*EDGEGAS, "update", "--json", *options, "--", str(model), str(batch)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            self.result = UpdateResult(False, f"It could not be started: {error.strerror}.")
            return
        _give_way(self._process.pid)
        self._follower.start()

    def cancel(self) -> None:
        if self._process:
            self._process.kill()  # its writes are atomic, so this is safe
            self._follower.join()

    def _follow(self) -> None:
        assert self._process
        assert self._process.stdout
        result = UpdateResult(False, "")
        with self._process:
            for line in map(str.strip, self._process.stdout):
                if step := _STEP.fullmatch(line):
                    self.step = Step(step[3], (int(step[1]) - 1) / int(step[2]))
                elif line.startswith('{"event": "update"'):
                    told = {key: value for key, value in json.loads(line).items() if key != "event"}
                    result = UpdateResult(True, **told)
                elif not result.was_judged:
                    result = UpdateResult(False, line.removeprefix("edgegas: "))
        if not result.was_judged and -self._process.returncode == getattr(signal, "SIGKILL", None):
            result = UpdateResult(False, "The system ended it, probably for want of memory.")
        self.result = result


def _give_way(pid: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, _LOWEST_PRIORITY)
            Path(f"/proc/{pid}/oom_score_adj").write_text(_FIRST_TO_BE_KILLED)
