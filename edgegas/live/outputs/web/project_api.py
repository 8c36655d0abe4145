"""What the page can ask of a project."""

import secrets
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

from edgegas.errors import EdgegasError
from edgegas.live.outputs.web.api import Nothing, Offered
from edgegas.live.project.folder import Plan, ProjectFolder
from edgegas.live.project.studio import Studio
from edgegas.live.project.trainer import Trainer
from edgegas.recording.takes import USUAL_STAY_S, Timing

_FRAMES_IN_A_STAY = 20
"""The fewest that are worth a trip to the jar."""


@dataclass(frozen=True)
class Named:
    name: str


class ProjectApi:
    def __init__(
        self, folder: ProjectFolder, studio: Studio, trainer: Trainer, simulated: list[str]
    ) -> None:
        """`simulated` are the gases of the demo's sensor."""
        self._folder = folder
        self._studio = studio
        self._trainer = trainer
        self._simulated = simulated
        self.is_model_busy: Callable[[], bool] = lambda: False
        self.ticket = secrets.token_urlsafe()
        """A link cannot carry the page's secret, so the report's address holds this."""
        self.calls: Offered = {
            "project": (Nothing, lambda _: self._contents()),
            "plan": (Plan, studio.set_plan),
            "record": (Nothing, lambda _: studio.record()),
            "go": (Nothing, lambda _: studio.go()),
            "pause": (Nothing, lambda _: studio.pause()),
            "discard-take": (Named, self._discard),
            "train": (Nothing, lambda _: self._train()),
        }
        self.downloads: Offered = {
            "recordings": (Nothing, lambda _, file: folder.write_zip(file)),
            "model": (Nothing, self._write_model),
        }

    def view(self) -> dict[str, Any]:
        training = self._trainer.view()
        if failure := training["failure"]:
            training["failure"] = failure.replace(f"{self._folder.path}/", "")
        return {
            "project": {
                **self._studio.view(),
                **training,
                "revision": self._studio.revision,
                "report": f"report/{self.ticket}" if training["score"] else None,
                "scans": bool((channels := self._studio.channels) and channels.is_scan),
                "usual": {"puff_s": Timing().exposure_s, "stay_s": USUAL_STAY_S},
                "frames_in_a_stay": _FRAMES_IN_A_STAY,
                "simulated": self._simulated,
            }
        }

    def close(self) -> None:
        self._trainer.close()

    def report(self) -> bytes:
        return self._folder.report.read_bytes()

    def upload(self, data: bytes) -> None:
        self._require_free_model()
        self._trainer.upload(data)

    def _train(self) -> None:
        self._require_free_model()
        self._trainer.train()

    def _discard(self, take: Named) -> None:
        if self._trainer.is_running:
            raise EdgegasError("Training is reading the recordings; wait until it has finished.")
        self._studio.discard(take.name)

    def _require_free_model(self) -> None:
        if self.is_model_busy():
            raise EdgegasError("An update is running; wait until it has finished.")

    def _contents(self) -> dict[str, Any]:
        folder = self._folder
        if folder.plan is None:
            return {"plan": None, "labels": folder.labels}
        command = ["edgegas", "train", "recordings", "-o", folder.MODEL, *folder.training_options()]
        return {
            "plan": folder.plan,
            "tallies": folder.tallies(),
            "wanted": folder.still_wanted(),
            "takes": folder.takes(),
            "obstacle": folder.obstacle_to_training(),
            "command": list(map(shlex.quote, command)),
        }

    def _write_model(self, _: Nothing, file: IO[bytes]) -> None:
        file.write(self._folder.model.read_bytes())
