"""Keeps the stream's clips in the archive, and an open stretch in a spool until it is one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.live.history.archive import Archive
from edgegas.live.history.cutters import Cut, Exposures, Stretches
from edgegas.live.history.spool import Spool
from edgegas.live.messages import Message, TellNote


class Keeper:
    def __init__(self, archive: Archive, spool: Path, note: TellNote) -> None:
        self._archive = archive
        self._spool = Spool(spool)
        self._note = note
        self._exposures, self._stretches = Exposures(), Stretches()
        self._lock = threading.Lock()
        self._failing: set[str] = set()

    def recover(self) -> None:
        """Archives the stretch that a power cut left open."""
        with self._lock, self._saying("The readings from just before the restart are lost."):
            if cut := self._spool.read():
                newest = self._archive.newest(1)
                if not (newest and newest[0].summary.began_utc_s == cut[0].utc_s[0]):
                    self._archive.add(*cut)
            self._spool.clear()

    def take(self, message: Message) -> None:
        with self._lock:
            if message.status.card.signal.has_onsets:
                self._keep(self._exposures.take(message))
                return
            self._keep(self._stretches.take(message))
            if self._spool.is_due and (so_far := self._stretches.so_far()):
                with self._saying("A power cut would now lose the last minutes of readings."):
                    self._spool.extend_to(so_far)

    def flush(self) -> None:
        """Archives the frames so far. Any thread may call it."""
        with self._lock:
            self._keep([*self._exposures.flush(), *self._stretches.flush()])

    def _keep(self, cuts: list[Cut]) -> None:
        for frames, verdict in cuts:
            with self._saying("The history is missing what came since, and verdicts go on."):
                self._archive.add(frames, verdict)
            self._spool.clear()

    @contextmanager
    def _saying(self, loss: str) -> Iterator[None]:
        """A failure is said once, until that kind of work has succeeded again."""
        try:
            yield
            self._failing.discard(loss)
        except EdgegasError as error:
            if loss not in self._failing:
                self._note(f"{error} {loss}")
            self._failing.add(loss)
