"""Notices that the model file was replaced, and offers the new model to the loop."""

from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.live.commands import Commands, UseModel
from edgegas.live.messages import Heartbeat, Message, TellNote
from edgegas.model.inference import Model

FileVersion = tuple[int, int, int] | None


def file_version(path: Path) -> FileVersion:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class ModelWatch:
    wants: tuple[type, ...] = (Heartbeat,)

    def __init__(self, path: Path, loaded: FileVersion, commands: Commands, note: TellNote) -> None:
        self._path = path
        self._commands = commands
        self._note = note
        self._loaded = loaded
        self._last_seen = loaded

    def take(self, message: Message) -> None:
        version = file_version(self._path)
        is_being_copied = version != self._last_seen
        self._last_seen = version
        if is_being_copied or version in (None, self._loaded):
            return
        self._loaded = version
        try:
            self._commands.put(UseModel(Model.load(self._path)))
        except EdgegasError as error:
            self._note(f"{error} The model in use carries on.")

    def close(self) -> None:
        """It holds nothing."""
