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
from edgegas.live.outputs.web.server import Server
from edgegas.live.outputs.web.updater import Updater


@dataclass(frozen=True)
class PageSettings:
    address: Address
    model: Path
    folder: Path
    """For its secret and its history."""
    history_bytes: int
    simulator: Simulator | None = None


def add_page(loop: Loop, settings: PageSettings) -> Address:
    """Returns the address, with the port that the system chose if it was given as 0."""
    folder, outbox = settings.folder, loop.outbox
    listener = settings.address.listen()
    address = replace(settings.address, port=listener.getsockname()[1])
    with suppress(OSError):  # each part says what that costs it
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    home.hold(folder)
    archive = Archive(folder / "history.sqlite3", settings.history_bytes, outbox.note)
    now, teacher = Now(outbox.status), Teacher(archive, folder, outbox.note)
    updater = Updater(settings.model, folder / "update", outbox.note)
    api = Api(now, teacher, updater, loop.commands, settings.simulator)
    server = Server(api, listener, publish(folder, address, settings.model, outbox.note), folder)
    now.on_change = server.announce
    for output in (now, teacher, server):
        outbox.add(output)
    return address
