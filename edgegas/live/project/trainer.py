"""Gives a project its model: by training in a process of its own, or by an upload.

The live loop notices the changed file, as it would any other.
"""

from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import msgspec

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.extras import has_extra
from edgegas.live.commands import Commands, TryModel, answer_to
from edgegas.live.job import Failure, Job
from edgegas.live.job_events import Trained
from edgegas.live.project.folder import ProjectFolder
from edgegas.model.file import digest_on_disk
from edgegas.model.inference import Model
from edgegas.model.versions import replace_model


class Trainer:
    def __init__(self, folder: ProjectFolder, commands: Commands) -> None:
        self._folder = folder
        self._commands = commands
        self._score_file = folder.own / "score.json"
        self._can_train = has_extra("train")
        self._job: Job | None = None
        self._score: Trained | None = None
        with suppress(OSError, ValueError):
            self._score = msgspec.json.decode(self._score_file.read_bytes(), type=Trained)

    @property
    def is_running(self) -> bool:
        return self._job is not None and self._job.result is None

    def train(self) -> None:
        self._require_free()
        folder = self._folder
        if not self._can_train:
            raise EdgegasError("This device lacks the [train] extra; train on a laptop instead.")
        if obstacle := folder.obstacle_to_training():
            raise EdgegasError(obstacle)
        options = [f"--output={folder.model}", f"--report={folder.report}"]
        self._job = Job("train", [*options, *folder.training_options()], [folder.path], self._keep)

    def upload(self, data: bytes) -> None:
        self._require_free()
        card = Model.from_bytes(data, "that file").card
        problem: Future[str | None] = Future()
        self._commands.put(TryModel(card, problem))
        if why := answer_to(problem):
            raise EdgegasError(f"That model is not used, because {why}.")
        replace_model(self._folder.model, data)
        self._job = None

    def close(self) -> None:
        if self._job:
            self._job.cancel()

    def view(self) -> dict[str, Any]:
        job, score = self._job, self._score
        result = job.result if job else None
        # An update or an upload may have replaced the model that it is the score of.
        is_current = score and score.digest == digest_on_disk(self._folder.model)
        return {
            "can_train": self._can_train,
            "step": job.step if job and not result else None,
            "failure": result.message if isinstance(result, Failure) else None,
            "score": score if is_current else None,
        }

    def _keep(self, result: object) -> None:
        if isinstance(result, Trained):
            self._score = result
            with suppress(EdgegasError):  # the model has its headline figures too
                write_atomically(self._score_file, msgspec.json.encode(result))

    def _require_free(self) -> None:
        if self.is_running:
            raise EdgegasError("Training is under way; wait until it has finished.")
