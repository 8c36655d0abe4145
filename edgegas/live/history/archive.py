"""The clips, in SQLite, within a cap on their size. Any thread may use it.

No state of the disk keeps it from opening. Damage is mended as it is met, and each loss is said.
"""

import sqlite3
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from edgegas.errors import EdgegasError
from edgegas.live.history import database
from edgegas.live.history.clip import UNREADABLE, Clip, Frames, Summary
from edgegas.live.messages import TellNote
from edgegas.samples.quantity import Quantity

_LABELLED_SHARE = 0.8
"""Of the cap. Labelled clips are never evicted, and new ones must still have room."""
_MOST_IN_MEMORY = 20_000_000
"""Bytes. A Pi has little to spare."""
_FAILURES = (sqlite3.Error, *UNREADABLE)

T = TypeVar("T")


class Archive:
    def __init__(self, path: Path, cap_bytes: int, note: TellNote) -> None:
        """The file is opened when it is first needed, since checking a full one takes seconds."""
        self.revision = 0
        """It grows with every change."""
        self.trouble: str | None = None
        """What has been lost or cannot be kept, if anything."""
        self._path = path
        self._cap_bytes = cap_bytes
        self._note = note
        self._lock = threading.RLock()
        self._db: sqlite3.Connection | None = None

    def add(
        self,
        frames: Frames,
        verdict: dict[str, Any] | None,
        then: Callable[[int], object] = lambda _: None,
    ) -> int:
        """`then` takes the new clip's number. If it fails, the clip is not added."""
        row = (msgspec.json.encode(Summary.of(frames, verdict)), frames.packed())

        def insert(db: sqlite3.Connection) -> int:
            number = db.execute("INSERT INTO clips (summary, frames) VALUES (?, ?)", row).lastrowid
            assert number
            then(number)
            self._make_room(db, newest=number)
            return number

        return self._change(insert)

    def set_label(
        self,
        number: int,
        label: str | None,
        amount: Quantity | None = None,
        lineage: str | None = None,
    ) -> None:
        parts = (amount.value, amount.unit) if amount else (None, None)

        def update(db: sqlite3.Connection) -> None:
            was_labelled = self.clip(number).label is not None
            db.execute(
                "UPDATE clips SET label = ?, amount = ?, unit = ?, lineage = ? WHERE number = ?",
                (label, *parts, lineage, number),
            )
            ((size,),) = db.execute("SELECT total(length(frames)) FROM clips WHERE label NOTNULL")
            if not was_labelled and label and size > _LABELLED_SHARE * self._cap_bytes:
                raise EdgegasError(
                    "Labelled recordings fill the history. Withdraw the labels of some that have "
                    "been learned, or give `run` a larger --history-size."
                )

        self._change(update)

    def clip(self, number: int) -> Clip:
        if found := self._clips("number = ?", number):
            return found[0]
        raise EdgegasError("That recording is no longer in the history.")

    def newest(self, count: int, before: int = 2**62, only_labelled: bool = False) -> list[Clip]:
        condition = "number < ? AND (label NOTNULL OR NOT ?) ORDER BY number DESC LIMIT ?"
        return self._clips(condition, before, only_labelled, count)

    def nearest(self, number: int, count: int) -> list[Clip]:
        """The unlabelled clips around this one."""
        return self._clips("label ISNULL ORDER BY abs(number - ?) LIMIT ?", number, count)

    def labelled(self) -> list[Clip]:
        return self._clips("label NOTNULL ORDER BY number DESC")

    def frames(self, number: int) -> Frames:
        def read(db: sqlite3.Connection) -> Frames:
            channels = self.clip(number).summary.channels
            ((blob,),) = db.execute("SELECT frames FROM clips WHERE number = ?", [number])
            return Frames.unpacked(blob, channels)

        return self._use(read)

    def _clips(self, condition: str, *values: int) -> list[Clip]:
        query = f"SELECT number, summary, label, amount, unit, lineage FROM clips WHERE {condition}"
        return self._use(lambda db: [_clip(*row) for row in db.execute(query, values).fetchall()])

    def _change(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """All of its changes are made, or none. It may be nested."""

        def at_once(db: sqlite3.Connection) -> T:
            if db.in_transaction:
                return work(db)
            with db:
                db.execute("BEGIN")
                result = work(db)
            self.revision += 1
            return result

        return self._use(at_once)

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Work that meets damage is done again, on the mended file."""
        with self._lock:
            db = self._db = self._db or self._opened()
            if db.in_transaction:  # the outer work answers for it
                return work(db)
            try:
                try:
                    return work(db)
                except _FAILURES as error:
                    if not database.is_damage(error):
                        raise
                db.close()
                db = self._db = self._mended()
                return work(db)
            except _FAILURES as error:
                raise EdgegasError(f"{self._path}: cannot use the history: {error}.") from error

    def _opened(self) -> sqlite3.Connection:
        db = None
        try:
            database.finish_mending(self._path)
            if self._path.exists() and not self._path.stat().st_size:
                self._say("The history's file was empty, so anything that it held is lost.")
            db = database.connect(self._path)
            database.require_sound(db)
        except (OSError, EdgegasError) as error:
            return self._in_memory(error)
        except _FAILURES as error:
            if db:
                db.close()
            return self._mended() if database.is_damage(error) else self._in_memory(error)
        return db

    def _mended(self) -> sqlite3.Connection:
        try:
            self._say(database.mend(self._path))
            return database.connect(self._path)
        except (OSError, *_FAILURES) as error:
            loss = "The history is damaged, and cannot be read."
            db = self._in_memory(error)
            with suppress(OSError, *_FAILURES):
                loss = database.copy_readable(self._path, db, only_labelled=True)
                loss += " Only the labelled ones are shown until it can be written again."
            self._say(loss)
            return db

    def _in_memory(self, error: Exception) -> sqlite3.Connection:
        why = getattr(error, "strerror", None) or error
        self._say(
            f"{self._path}: cannot keep the history there: {why}. What the page records from now "
            "on is lost at the next restart, so download any batch that you label."
        )
        self._cap_bytes = min(self._cap_bytes, _MOST_IN_MEMORY)
        return database.connect(":memory:")

    def _say(self, trouble: str) -> None:
        self.trouble = " ".join(filter(None, [self.trouble, trouble]))
        self.revision += 1
        self._note(trouble)

    def _make_room(self, db: sqlite3.Connection, newest: int) -> None:
        used = (
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        oldest = "SELECT min(number) FROM clips WHERE label ISNULL AND number < ?"
        while db.execute(used).fetchone()[0] > self._cap_bytes:
            if not db.execute(f"DELETE FROM clips WHERE number = ({oldest})", [newest]).rowcount:
                return


def _clip(
    number: int, summary: bytes, label: str | None, amount: float | None, unit: str, lineage: str
) -> Clip:
    quantity = Quantity(amount, unit) if amount else None
    return Clip(number, msgspec.json.decode(summary, type=Summary), label, quantity, lineage)
