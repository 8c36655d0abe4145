"""Puts the page's parts together, as outputs of the live loop."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from edgegas.atomic import make_folder
from edgegas.errors import EdgegasError
from edgegas.live import home
from edgegas.live.loop import Loop
from edgegas.live.messages import PASSING, Heartbeat, Message
from edgegas.live.outputs.web.address import Address, publish, secret_for
from edgegas.live.outputs.web.api import Api, Simulator
from edgegas.live.outputs.web.now import Now
from edgegas.live.outputs.web.project_api import ProjectApi
from edgegas.live.outputs.web.server import Server
from edgegas.live.studio import Studio
from edgegas.live.teaching import Teaching
from edgegas.project.folder import Folder

_RETRY_S = 2.0


@dataclass(frozen=True)
class PageSettings:
    address: Address
    model: Path
    folder: Path
    """For its secret and, unless it has a project, for all that it is taught."""
    history_bytes: int
    modulated: bool = False
    project: Folder | None = None
    simulator: Simulator | None = None


class Page:
    """It is an output itself, so that it can keep trying a port that is taken."""

    wants: tuple[type, ...] = (Heartbeat,)

    def __init__(self, loop: Loop, settings: PageSettings) -> None:
        self._settings, self._outbox = settings, loop.outbox
        outbox, project, simulator = loop.outbox, settings.project, settings.simulator
        folder = project or Folder(settings.folder / "recordings")
        with suppress(EdgegasError):  # each part says what that costs it
            make_folder(settings.folder, mode=0o700)
            folder.create()
        home.hold(settings.folder)
        now, earlier = Now(outbox.status), project.own if project else settings.folder
        teaching = Teaching(loop, folder, settings.model, settings.history_bytes, earlier)
        project_api = None
        if project:
            studio = teaching.studio = Studio(teaching.recordings, settings.modulated, outbox.note)
            simulated = simulator.taught if simulator else []
            project_api = ProjectApi(studio, teaching.learner.inventory, loop.commands, simulated)
            if simulator:
                simulator.follow(lambda: studio.presented)
        api = Api(now, teaching, loop.commands, simulator)
        secret = secret_for(settings.folder, settings.address, outbox.note)
        self._server = Server(now, api, project_api, secret, settings.folder)
        now.on_change = self._server.announce
        for output in (now, teaching, teaching.learner, teaching.studio):
            if output:
                outbox.add(output)
        self._trouble = outbox.trouble()
        self._retry_s: float | None = 0  # None once it is listening

    def take(self, message: Message) -> None:
        if self._retry_s is not None and time.monotonic() >= self._retry_s:
            self.listen()

    def close(self) -> None:
        """The server's thread ends with the program."""

    def listen(self) -> None:
        settings = self._settings
        try:
            listener = settings.address.listen()
        except EdgegasError as error:
            self._retry_s = time.monotonic() + _RETRY_S
            self._trouble.say(f"{error} Verdicts go on, and it keeps trying.")
            return
        self._retry_s = None
        self._trouble.end()
        self._server.serve(listener)
        # The system chose the port, if it was given as 0.
        address = replace(settings.address, port=listener.getsockname()[1])
        publish(settings.folder, address, settings.model, self._outbox.note)
        # A note is logged, so it never holds the secret.
        cure = "" if address.is_private else " (`edgegas link` shows its secret link)"
        self._outbox.note(f"The page is at {address.link(None)}{cure}", PASSING)
