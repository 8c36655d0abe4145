"""Changes the model file for the page: an update from the next batch, or a restore.

The live loop notices the changed file, as it would any other.
"""

import shutil
import subprocess
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from edgegas.atomic import require_writable
from edgegas.errors import EdgegasError
from edgegas.extras import has_extra
from edgegas.live.history.batch import NextBatch
from edgegas.live.outputs.web.words import sentence
from edgegas.live.update_job import EDGEGAS, UpdateJob, UpdateResult
from edgegas.model.file import digest_on_disk
from edgegas.model.versions import previous_path


class Updater:
    def __init__(self, model: Path, scratch: Path) -> None:
        self._model = model
        self._scratch = scratch
        self._can_train = has_extra("train")
        self._job: UpdateJob | None = None
        self._batch = scratch
        self._has_restored = False
        self._written: str | None = None  # the digest of the model that it last put in place

    @property
    def is_running(self) -> bool:
        return self._job is not None and self._job.result is None

    def is_waiting(self, live_digest: str) -> bool:
        """Whether it has changed the file, and the live loop has yet to follow."""
        return self._written_digest() not in (None, live_digest)

    def forget(self) -> None:
        """Its last result, which says nothing of labels or a model that have changed since."""
        if not self.is_running:
            self._job, self._has_restored, self._written = None, False, None

    def start(self, batch: NextBatch, force: bool) -> None:
        self._require_free()
        if not self._can_train:
            raise EdgegasError("This device lacks the [train] extra; download the batch instead.")
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._batch = self._scratch / f"taught-{datetime.now():%Y-%m-%d-%H%M}"
        batch.write(self._batch)
        self.forget()
        self._job = UpdateJob(self._model, self._batch, ["--force"] * force)

    def restore(self) -> None:
        """In a process of its own, since it loads several models."""
        self._require_free()
        command = [*EDGEGAS, "restore", "--", str(self._model)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
        if done.returncode:
            raise EdgegasError(done.stderr.strip().rpartition("edgegas: ")[2])
        self.forget()
        self._has_restored = True

    def close(self) -> None:
        if self._job:
            self._job.cancel()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def view(self, live_digest: str) -> dict[str, Any]:
        is_waiting, job = self.is_waiting(live_digest), self._job
        result = job and job.result
        return {
            "can_train": self._can_train,
            "can_restore": previous_path(self._model).exists(),
            "step": job.step if job and not result else None,
            "result": result and self._for_the_page(result),
            "can_force": bool(result and "--force" in result.message),
            "has_restored": self._has_restored,
            "is_waiting": is_waiting,
        }

    def _written_digest(self) -> str | None:
        result = self._job and self._job.result
        if self._has_restored or (result and result.accepted):
            on_disk = digest_on_disk(self._model)
            self._written = self._written or on_disk
            if on_disk != self._written:
                self.forget()
        return self._written

    def _require_free(self) -> None:
        if self.is_running:
            raise EdgegasError("An update is running; wait until it has finished.")
        require_writable(self._model)

    def _for_the_page(self, result: UpdateResult) -> UpdateResult:
        """The command's words, without its options and its scratch folder."""
        message = result.message.removeprefix(f"{self._batch.name}: ")
        rewordings = {f"{self._batch}/": "", "it with --force": "it anyway", " with --force": ""}
        for old, new in rewordings.items():
            message = message.replace(old, new)
        return replace(result, message=sentence(message))
