"""The clips on disk, in SQLite, within a cap on their size. Any thread may use it."""

import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from edgegas.errors import EdgegasError
from edgegas.live.history.clip import Clip, Frames, Summary
from edgegas.live.messages import TellNote
from edgegas.samples.quantity import Quantity

_VERSION = 1
_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS clips (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    label TEXT,
    amount REAL,
    unit TEXT,
    lineage TEXT,
    summary BLOB NOT NULL,  -- JSON
    frames BLOB NOT NULL    -- zlib of little-endian doubles: UTC, time and values, row by row
);
CREATE INDEX IF NOT EXISTS labelled ON clips (label);
PRAGMA user_version = {_VERSION};
"""
_LABELLED_SHARE = 0.8
"""Of the cap. Labelled clips are never evicted, and new ones must still have room."""


class Archive:
    def __init__(self, path: Path, cap_bytes: int, note: TellNote) -> None:
        self.revision = 0
        """It grows with every change."""
        self._path = path
        self._cap_bytes = cap_bytes
        self._lock = threading.RLock()
        try:
            self._db = _open(path)
        except sqlite3.OperationalError as error:
            raise EdgegasError(f"{path}: cannot keep the history there: {error}.") from error
        except sqlite3.DatabaseError:  # no reason to stop watching for gas
            note(f"The history was damaged, and is kept as {path.rename(_free_name(path))}.")
            self._db = _open(path)

    def add(self, frames: Frames, verdict: dict[str, Any] | None) -> int:
        table = np.column_stack([frames.utc_s, frames.times_s, frames.values]).astype("<f8")
        row = (msgspec.json.encode(Summary.of(frames, verdict)), zlib.compress(table.tobytes()))
        with self.changing() as db:
            number = db.execute("INSERT INTO clips (summary, frames) VALUES (?, ?)", row).lastrowid
            assert number
            self._make_room(newest=number)
        return number

    def set_label(
        self,
        number: int,
        label: str | None,
        amount: Quantity | None = None,
        lineage: str | None = None,
    ) -> None:
        was_labelled = self.clip(number).label is not None
        parts = (amount.value, amount.unit) if amount else (None, None)
        with self.changing() as db:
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
        with self._using() as db:
            channels = self.clip(number).summary.channels
            ((blob,),) = db.execute("SELECT frames FROM clips WHERE number = ?", [number])
        width = 2 + len(channels.gas) + len(channels.ambient)
        table = np.frombuffer(zlib.decompress(blob), "<f8").reshape(-1, width)
        return Frames(table[:, 0], table[:, 1], table[:, 2:], channels)

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """All of the changes within it are made, or none. It may be nested."""
        with self._using() as db:
            if db.in_transaction:
                yield db
                return
            with db:
                db.execute("BEGIN")
                yield db
            self.revision += 1

    @contextmanager
    def _using(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                yield self._db
            except sqlite3.Error as error:
                raise EdgegasError(f"{self._path}: cannot use the history: {error}.") from error

    def _clips(self, condition: str, *values: int) -> list[Clip]:
        query = f"SELECT number, summary, label, amount, unit, lineage FROM clips WHERE {condition}"
        with self._using() as db:
            rows = db.execute(query, values).fetchall()
        return [
            Clip(
                number,
                msgspec.json.decode(summary, type=Summary),
                label,
                amount and Quantity(amount, unit),
                lineage,
            )
            for number, summary, label, amount, unit, lineage in rows
        ]

    def _make_room(self, newest: int) -> None:
        used = (
            "SELECT (page_count - freelist_count) * page_size "
            "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        oldest = "SELECT min(number) FROM clips WHERE label ISNULL AND number < ?"
        while self._db.execute(used).fetchone()[0] > self._cap_bytes:
            if not self._db.execute(
                f"DELETE FROM clips WHERE number = ({oldest})", [newest]
            ).rowcount:
                return


def _open(path: Path) -> sqlite3.Connection:
    db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
    ((version,),) = db.execute("PRAGMA user_version")
    if version > _VERSION:
        raise EdgegasError(f"{path}: a newer edgegas wrote this history; install that one.")
    if not version:
        db.executescript(_SCHEMA)
    return db


def _free_name(path: Path) -> Path:
    names = (path.with_suffix(f".damaged-{number}") for number in range(1, 10**6))
    return next(name for name in names if not name.exists())
