"""`--batches DIR`: on a schedule, hands each whole new batch to `edgegas update`."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from edgegas.live.job import Failure, Job
from edgegas.live.messages import TellNote
from edgegas.live.saved import Saved
from edgegas.project.outcomes import Outcome

_QUIET_S = (3.0, 60.0)
"""A batch is whole when nothing in it has changed for one period of the schedule, within these."""
_UNFINISHED_PATIENCE = 10
"""A batch that looks unfinished gets this many times as long. Then the sign is only litter."""
_BEING_COPIED = re.compile(
    r"(?i).*\.(part|partial|filepart|tmp|crdownload)|\..+\.\w{3,4}\.\w{6}|\.syncthing\..*"
)


@dataclass(frozen=True)
class _Contents:
    digest: str
    """Of the names, sizes and times of a batch's files."""
    unfinished: Path | None
    """A temporary file or an empty folder, as a copy in progress leaves."""


class Schedule:
    def __init__(
        self,
        model: Path,
        folder: Path,
        every_s: float,
        options: Sequence[str],
        saved: Saved,
        note: TellNote,
    ) -> None:
        """`options` are for `update`."""
        self._model = model
        self._folder = folder
        self._every_s = every_s
        self._options = options
        self._saved = saved
        self._note = note
        # The wall clock is trusted only to say how much of one period passed while stopped.
        passed_s = every_s if saved.checked_utc_s is None else time.time() - saved.checked_utc_s
        self._due_s = time.monotonic() + every_s - min(max(passed_s, 0), every_s)
        self._first_seen: dict[str, tuple[_Contents, float]] = {}
        self._failed: set[str] = set()
        self._running: tuple[Job, str, str] | None = None

    def step(self) -> bool:
        """Does what is due, without waiting. Says whether there is news to save."""
        if self._running:
            return self._collect(*self._running)
        now_s = time.monotonic()
        if now_s < self._due_s:
            return False
        untried = self._untried()
        for batch, contents in untried.items():
            if self._is_whole(batch, contents, now_s):
                self._note(f"Updating the model from {batch}.")
                job = Job("update", self._options, [self._model, batch])
                self._running = (job, batch.name, contents.digest)
                break
        if untried:
            return False
        self._due_s = now_s + self._every_s
        self._saved.checked_utc_s = time.time()
        self._failed.clear()
        return True

    def close(self) -> None:
        if self._running:
            self._running[0].cancel()

    def _untried(self) -> dict[Path, _Contents]:
        untried = {}
        for batch in sorted(self._folder.glob("[!.]*/")):
            contents = None if batch.name in self._failed else _contents(batch)
            if contents and contents.digest != self._saved.tried_batches.get(batch.name):
                untried[batch] = contents
        return untried

    def _is_whole(self, batch: Path, contents: _Contents, now_s: float) -> bool:
        least_s, most_s = _QUIET_S
        quiet_s = min(max(self._every_s, least_s), most_s)
        quiet_s *= _UNFINISHED_PATIENCE if contents.unfinished else 1
        earlier, since_s = self._first_seen.get(batch.name, (None, now_s))
        if contents == earlier:
            return now_s - since_s >= quiet_s
        self._first_seen[batch.name] = (contents, now_s)
        if contents.unfinished and not (earlier and earlier.unfinished):
            self._note(
                f"{contents.unfinished} looks like a copy in progress, so {batch.name} waits "
                f"until nothing in it has changed for {quiet_s:.0f} s."
            )
        return False

    def _collect(self, job: Job, name: str, digest: str) -> bool:
        result = job.result
        if result is None:
            return False
        self._running = None
        if isinstance(result, Outcome):
            self._saved.tried_batches[name] = digest
            self._note(" ".join([result.message, *result.notes]))
        elif isinstance(result, Failure):  # a full disk, say: the batch itself may be fine
            self._failed.add(name)
            self._note(f"The update from {name} failed, and will be tried again. {result.message}")
        return isinstance(result, Outcome)


def _contents(batch: Path) -> _Contents | None:
    """None if it has no files, or changes as it is looked at."""
    marks, unfinished, has_files = [], None, False
    try:
        for path in sorted(batch.rglob("*")):
            is_temporary = _BEING_COPIED.fullmatch(path.name)
            is_hidden = any(part.startswith(".") for part in path.relative_to(batch).parts)
            if is_hidden and not is_temporary:
                continue
            if is_temporary or (path.is_dir() and not any(path.iterdir())):
                unfinished = path
            has_files |= path.is_file()
            status = path.stat()
            marks.append((str(path.relative_to(batch)), status.st_size, status.st_mtime_ns))
    except OSError:
        return None
    digest = hashlib.sha256(ascii(marks).encode()).hexdigest()[:16]
    return _Contents(digest, unfinished) if has_files else None
