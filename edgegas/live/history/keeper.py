"""The history: a numbered file for each clip, which stays in it wherever a label moves it."""

import math
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.events import Rezero
from edgegas.live.history.clip import Clip
from edgegas.live.history.cutters import Cutter
from edgegas.live.history.files import CappedFiles
from edgegas.live.history.spool import Spool
from edgegas.live.messages import Message
from edgegas.live.outbox import Outbox
from edgegas.model.zeroing import Zeroing
from edgegas.project.contents import about_of
from edgegas.project.recordings import Recordings
from edgegas.samples.about import About, Alarm
from edgegas.samples.numbering import number_in

_LOSS = "cannot keep the history there ({}), so it is missing what came since. Verdicts go on."
_LONGEST_ABOUT_BYTES = 100_000
"""A person's own file may have no line ends."""


class History:
    """Any thread may use it."""

    def __init__(self, recordings: Recordings, cap_bytes: int, outbox: Outbox) -> None:
        self._recordings, self._folder = recordings, recordings.folder
        self._cutter = Cutter()
        self._spool = Spool(self._folder.own / "open.csv")
        self._spool_trouble = outbox.trouble()
        self._note = outbox.note
        self._zeroing: Zeroing | None = None
        self._abouts: dict[Path, About | None] = {}
        self.alarm: Alarm | None = None
        """The one that stands now."""
        recent = self._folder.recent
        self.files = CappedFiles([recent], cap_bytes, outbox.trouble(), f"{recent}: {_LOSS}")
        self.files.last_number = max([self.files.last_number, *self._moved()])
        self.lock = threading.RLock()
        """It keeps a file from being deleted for room while it is being labelled."""
        self.revision = 0

    def take(self, message: Message) -> None:
        with self.lock:
            self._keep(self._cutter.take(message))
            is_undo = isinstance(answer := message.content, Rezero) and answer.done and answer.undo
            if is_undo and self._zeroing:
                self._take_back(self._zeroing)
            self._zeroing, self.alarm = message.status.memory.zeroing, message.status.memory.alarm
            if self._spool.is_due and (so_far := self.so_far):
                try:
                    self._spool.extend_to(so_far)
                    self._spool_trouble.end()
                except OSError as error:
                    self._spool_trouble.say(
                        f"{self._spool.path}: cannot write it: {error.strerror}. "
                        "A power cut would now lose the last minutes of readings."
                    )

    @property
    def so_far(self) -> Clip | None:
        """The stretch that is still open."""
        with self.lock:
            return self._cutter.stretches.so_far()

    def flush(self) -> None:
        """Keeps the frames so far."""
        with self.lock:
            self._keep(self._cutter.flush())

    def recover(self) -> None:
        """Keeps the stretch that a power cut left open."""
        with self.lock:
            try:
                clip = self._spool.read()
            except (OSError, ValueError):
                self._note(
                    "The readings from just before the restart cannot be read, and are lost."
                )
                clip = None
            newest = self.files.paths[-1:]
            if clip and not (newest and _begins_as(clip, newest[0])):
                self._keep([clip])
            self._spool.clear()

    def numbered(self) -> dict[int, Path]:
        """Newest first."""
        with self.lock:
            recent = {number_in(path.name) or 0: path for path in self.files.paths}
            return dict(sorted((recent | self._moved()).items(), reverse=True))

    def abouts(self) -> dict[Path, About]:
        """Newest first, and without the damaged. Each file's first line is read only once."""
        known = self._abouts
        self._abouts = {
            path: known.get(path) or about_of(path) for path in self.numbered().values()
        }
        return {path: about for path, about in self._abouts.items() if about}

    def join(self, paths: Sequence[Path]) -> None:
        """Recent clips that follow each other become one, in the file of the first."""
        with self.lock:
            data = Clip.joined(list(map(read_clip, paths))).as_file().encode()
            write_atomically(paths[0], data)
            self._abouts.pop(paths[0], None)
            for path in paths[1:]:
                self.files.release(path)
                path.unlink()

    def _moved(self) -> dict[int, Path]:
        paths = [*self._recordings.set_aside(), *self._recordings.files()]
        return {number: path for path in paths if (number := number_in(path.name))}

    def _take_back(self, undone: Zeroing) -> None:
        """Nobody vouches for that air any more, so no recording may count from it."""
        for path in {*self.numbered().values(), *self._recordings.files()}:
            try:
                _forget_air(path, undone)
            except (OSError, EdgegasError):
                self._note(f"{path} still counts from the re-zero that was undone; discard it.")
        self._abouts = {}
        self._recordings.changed()

    def _keep(self, clips: list[Clip]) -> None:
        for clip in clips:
            self.files.create(self._folder.recent, clip.ended, "csv", clip.as_file())
            self._spool.clear()
            self.revision += 1


def read_clip(path: Path, most_rows: float = math.inf) -> Clip:
    try:
        return Clip.parse(path.read_text("utf-8"), most_rows)
    except (OSError, ValueError) as error:
        raise EdgegasError(f"recording {number_in(path.name)} is damaged.") from error


def _forget_air(path: Path, undone: Zeroing) -> None:
    with suppress(FileNotFoundError), path.open("rb") as file:
        line = file.readline(_LONGEST_ABOUT_BYTES).decode(errors="replace")
        if (about := About.parse(line)) and about.air == undone.air:
            about = replace(about, air=None, is_undone=True)
            write_atomically(path, about.as_line().encode() + file.read())


def _begins_as(clip: Clip, path: Path) -> bool:
    try:
        return read_clip(path).about.began_utc_s == clip.about.began_utc_s
    except EdgegasError:
        return False
