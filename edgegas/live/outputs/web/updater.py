"""Changes the model file for the page: an update from the next batch, or a restore.

The live loop notices the changed file, as it would any other.
"""

import shutil
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from edgegas.atomic import require_writable, write_atomically
from edgegas.errors import EdgegasError
from edgegas.extras import has_extra
from edgegas.live.history.batch import NextBatch
from edgegas.live.job import EDGEGAS, Failure, Job
from edgegas.live.job_events import Outcome
from edgegas.live.messages import TellNote
from edgegas.live.outputs.web.words import sentence
from edgegas.model.file import digest_on_disk
from edgegas.model.versions import is_older_than_previous, previous_path

_CUT_OFF = "A restart cut the update off. Its labels are kept, so you can start it again."


@dataclass(frozen=True)
class Result:
    """Of the latest update or restore."""

    kind: Literal["updated", "unconfirmed", "refused", "failed", "older", "newer"]
    text: str = ""
    outcome: Outcome | None = None
    notes: tuple[str, ...] = ()

    @property
    def has_changed_the_model(self) -> bool:
        return self.kind not in ("refused", "failed")


class Updater:
    def __init__(self, model: Path, scratch: Path, note: TellNote) -> None:
        self._model = model
        self._scratch = scratch
        self._marker = scratch / "running"  # it holds the digest of the model that is being updated
        self._can_train = has_extra("train")
        self.is_training: Callable[[], bool] = lambda: False
        self._job: Job | None = None
        self._lock = threading.Lock()  # the view is made on another thread than the calls
        self._batch = scratch
        self._numbers: dict[str, int] = {}
        self._result: Result | None = None
        self._digest: str | None = None  # of the file, when that result came
        with suppress(OSError, ValueError):
            if self._marker.read_text() == digest_on_disk(model):
                self._end_with(Result("failed", _CUT_OFF))
                note(_CUT_OFF)
        shutil.rmtree(scratch, ignore_errors=True)

    @property
    def is_running(self) -> bool:
        return self._job is not None and self._job.result is None

    def is_waiting(self, live_digest: str) -> bool:
        """Whether it has changed the file, and the live loop has yet to follow."""
        result = self._standing_result()
        return bool(result and result.has_changed_the_model and self._digest != live_digest)

    def forget(self) -> None:
        """Its last result, which says nothing of labels or a model that have changed since."""
        with self._lock:
            if not self.is_running:
                self._job = self._result = None

    def start(self, batch: NextBatch, force: bool) -> None:
        self._require_free()
        if not self._can_train:
            raise EdgegasError("This device lacks the [train] extra; download the batch instead.")
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._batch = self._scratch / f"taught-{datetime.now():%Y-%m-%d-%H%M}"
        self._numbers = batch.write(self._batch)
        write_atomically(self._marker, (digest_on_disk(self._model) or "").encode())
        self.forget()
        self._job = Job("update", ["--force"] * force, [self._model, self._batch], self._clear_up)

    def restore(self) -> None:
        """In a process of its own, since it loads several models."""
        self._require_free()
        command = [*EDGEGAS, "restore", "--", str(self._model)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise EdgegasError(done.stderr.strip().rpartition("edgegas: ")[2])
        self._end_with(Result("older" if is_older_than_previous(self._model) else "newer"))

    def close(self) -> None:
        if self._job:
            self._job.cancel()

    def view(self, live_digest: str) -> dict[str, Any]:
        is_waiting, job = self.is_waiting(live_digest), self._job
        return {
            "can_train": self._can_train,
            "can_restore": previous_path(self._model).exists(),
            "step": job and job.step,
            "result": self._result,
            "is_waiting": is_waiting,
        }

    def _standing_result(self) -> Result | None:
        """Someone else may have replaced the file since."""
        with self._lock:
            if (job := self._job) and isinstance(job.result, Outcome | Failure):
                self._end_with(self._for_the_page(job.result))
        if self._result and digest_on_disk(self._model) != self._digest:
            self._result = None
        return self._result

    def _end_with(self, result: Result) -> None:
        self._digest = digest_on_disk(self._model)
        self._result, self._job = result, None

    def _clear_up(self, _: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _require_free(self) -> None:
        if self.is_running:
            raise EdgegasError("An update is running; wait until it has finished.")
        if self.is_training():
            raise EdgegasError("Training is under way; wait until it has finished.")
        require_writable(self._model)

    def _for_the_page(self, told: Outcome | Failure) -> Result:
        if isinstance(told, Failure):
            return Result("failed", sentence(self._in_the_pages_terms(told.message)))
        if not told.accepted:
            return Result("refused", sentence(self._in_the_pages_terms(told.reason or "")), told)
        notes = tuple(map(self._in_the_pages_terms, told.notes))
        return Result("updated" if told.is_confirmed else "unconfirmed", "", told, notes)

    def _in_the_pages_terms(self, text: str) -> str:
        """The page shows each recording by its number, and none of the files that they became."""
        text = text.replace(f"{self._batch}/", "").removeprefix(f"{self._batch.name}: ")
        for name, number in self._numbers.items():
            text = text.replace(name, f"recording {number}")
        return text
