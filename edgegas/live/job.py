"""`update` or `learn` in a process of its own, at low priority, so that verdicts never wait."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edgegas.project.outcomes import PROGRESS_OPTION, Learned, Outcome, Progress

EDGEGAS = (sys.executable, "-P", "-m", "edgegas")

_EVENTS = msgspec.json.Decoder(Progress | Outcome | Learned)
_LOWEST_PRIORITY = 19
_FIRST_TO_BE_KILLED = "1000"
"""If memory runs out, Linux then ends the job and not the `run` that started it."""


@dataclass(frozen=True)
class Failure:
    """The batch itself may be fine."""

    message: str


Result = Outcome | Learned | Failure


class Job:
    def __init__(
        self,
        command: str,
        options: Sequence[str],
        paths: Sequence[Path],
        on_end: Callable[[Result], None] = lambda _: None,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        """`on_end` is not called if the job is cancelled."""
        self.step = Progress("Starting", 0)
        self._on_end = on_end
        self.result: Result | None = None
        """None while it is running."""
        self._process: subprocess.Popen[str] | None = None
        self._follower = threading.Thread(target=self._follow, daemon=True)
        try:
            self._process = subprocess.Popen(
                [*EDGEGAS, command, "--json", PROGRESS_OPTION, *options, "--", *map(str, paths)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, **(environment or {})},
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            self.result = Failure(f"It could not be started: {error.strerror}.")
            on_end(self.result)
            return
        _give_way(self._process.pid)
        self._follower.start()

    def cancel(self) -> None:
        if self._process:
            self._on_end = lambda _: None
            self._process.kill()  # its writes are atomic, so this is safe
            self._follower.join()

    def _follow(self) -> None:
        assert self._process
        assert self._process.stdout
        result: Result = Failure("It ended without a word.")
        with self._process:
            for line in map(str.strip, self._process.stdout):
                told = _decoded(line)
                if isinstance(told, Progress):
                    self.step = told
                elif isinstance(result, Failure):
                    result = told
        is_killed = -self._process.returncode == getattr(signal, "SIGKILL", None)
        if is_killed and isinstance(result, Failure):
            result = Failure("The system ended it, probably for want of memory.")
        self._on_end(result)
        self.result = result


def _decoded(line: str) -> Progress | Result:
    """Any other line is a note or, if it is the last, a complaint."""
    try:
        told: Progress | Result = _EVENTS.decode(line)
    except ValueError:
        return Failure(line.removeprefix("edgegas: "))
    return told


def _give_way(pid: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, pid, _LOWEST_PRIORITY)
            Path(f"/proc/{pid}/oom_score_adj").write_text(_FIRST_TO_BE_KILLED)
