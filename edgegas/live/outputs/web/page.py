"""Puts the page's parts together, as outputs of the live loop."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from edgegas.live import home
from edgegas.live.history.archive import Archive
from edgegas.live.history.teacher import Teacher
from edgegas.live.loop import Loop
from edgegas.live.outputs.web.address import Address, publish
from edgegas.live.outputs.web.api import Api, Simulator
from edgegas.live.outputs.web.now import Now
from edgegas.live.outputs.web.project_api import ProjectApi
from edgegas.live.outputs.web.server import Server
from edgegas.live.outputs.web.updater import Updater
from edgegas.live.project.folder import ProjectFolder
from edgegas.live.project.studio import Studio
from edgegas.live.project.trainer import Trainer


@dataclass(frozen=True)
class PageSettings:
    address: Address
    model: Path
    folder: Path
    """For its secret and, unless it has a project, its history."""
    history_bytes: int
    project: ProjectFolder | None = None
    simulator: Simulator | None = None


class Page:
    def __init__(self, loop: Loop, settings: PageSettings) -> None:
        self._loop, self._settings = loop, settings
        folder, outbox = settings.folder, loop.outbox
        listener = settings.address.listen()
        self.address = replace(settings.address, port=listener.getsockname()[1])
        """With the port that the system chose, if it was given as 0."""
        with suppress(OSError):  # each part says what that costs it
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.hold(folder)
        self._now = Now(outbox.status)
        self._trainer: Trainer | None = None
        self._project = self._project_api(settings.project) if settings.project else None
        secret = publish(folder, self.address, settings.model, outbox.note)
        self._server = Server(self._now, self._project, listener, secret, folder)
        self._now.on_change = self._server.announce
        outbox.add(self._now)
        outbox.add(self._server)

    def add_model(self) -> None:
        """The history and the updates, once the loop has a model."""
        settings, outbox, trainer = self._settings, self._loop.outbox, self._trainer
        folder = settings.project.own if settings.project else settings.folder
        archive = Archive(folder / "history.sqlite3", settings.history_bytes, outbox.note)
        teacher = Teacher(archive, folder, outbox.note)
        updater = Updater(settings.model, folder / "update", outbox.note)
        if self._project and trainer:
            self._project.is_model_busy = lambda: updater.is_running
            updater.is_training = lambda: trainer.is_running
        outbox.add(teacher)
        self._now.status = outbox.status
        self._server.add(Api(self._now, teacher, updater, self._loop.commands, settings.simulator))

    def _project_api(self, project: ProjectFolder) -> ProjectApi:
        studio, simulator = Studio(project), self._settings.simulator
        self._loop.outbox.add(studio)
        self._trainer = Trainer(project, self._loop.commands)
        if simulator:
            simulator.follow(lambda: studio.presented)
        return ProjectApi(project, studio, self._trainer, simulator.taught if simulator else [])
