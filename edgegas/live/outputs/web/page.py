"""Puts the page's parts together, as outputs of the live loop."""

from dataclasses import dataclass, replace
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.live.history.archive import Archive
from edgegas.live.history.keeper import Keeper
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
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{folder}: cannot keep the history there: {error.strerror}.") from error
    archive = Archive(folder / "history.sqlite3", settings.history_bytes, outbox.note)
    now, keeper = Now(outbox.status), Keeper(archive, outbox.note)
    updater = Updater(settings.model, folder / "update")
    api = Api(now, Teacher(archive, keeper), updater, loop.commands, settings.simulator)
    server = Server(api, listener, publish(folder, address, settings.model), folder)
    now.on_change = server.announce
    for output in (now, keeper, server):
        outbox.add(output)
    return address
