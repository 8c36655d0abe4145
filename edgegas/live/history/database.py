"""The history's file: its schema, and how it is opened, checked and mended."""

import mmap
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import msgspec

from edgegas.errors import EdgegasError
from edgegas.live.history import salvage
from edgegas.live.history.clip import UNREADABLE, Frames, Summary

_VERSION = 1
_SCHEMA = f"""
PRAGMA page_size = {salvage.PAGE_BYTES};
PRAGMA auto_vacuum = FULL;
BEGIN;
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
COMMIT;
"""
_Row = tuple[int | None, str | None, float | None, str | None, str | None, bytes, bytes]
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
"""Every statement is sound, so a plain error means that the schema is not."""


def is_damage(error: Exception) -> bool:
    """As opposed to a disk that is full, read-only or busy."""
    code = getattr(error, "sqlite_errorcode", None)
    return code is None or code & 0xFF in _DAMAGE


def connect(path: Path | str) -> sqlite3.Connection:
    db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
    try:
        ((version,),) = db.execute("PRAGMA user_version")
        if version > _VERSION:
            raise EdgegasError("a newer edgegas wrote it; install that one")
        if not version:
            db.executescript(_SCHEMA)
    except BaseException:
        db.close()
        raise
    return db


def require_sound(db: sqlite3.Connection) -> None:
    """SQLite checks its own structure, and knows nothing of what a blob holds."""
    if db.execute("PRAGMA integrity_check(1)").fetchall() != [("ok",)]:
        raise sqlite3.DatabaseError("its structure is damaged")
    for row in db.execute("SELECT * FROM clips"):
        _require_whole(row)


def finish_mending(path: Path) -> None:
    """After a power cut between the two steps of `mend`."""
    if _mended_path(path).exists() and not path.exists():
        _mended_path(path).rename(path)


def mend(path: Path) -> str:
    """Puts what can be read in a new file, and keeps the old one. Says what was lost."""
    mended = _mended_path(path)
    mended.unlink(missing_ok=True)
    try:
        with closing(connect(mended)) as db:
            loss = copy_readable(path, db)
    except BaseException:
        mended.unlink(missing_ok=True)  # it may be what has filled the disk
        raise
    names = (path.with_suffix(f".damaged-{number}") for number in range(1, 10**6))
    kept = path.rename(next(name for name in names if not name.exists()))
    finish_mending(path)
    return f"{loss} The damaged file is kept as {kept}."


def copy_readable(path: Path, db: sqlite3.Connection, only_labelled: bool = False) -> str:
    """Says what was lost."""
    saved = set()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data, db:
        db.execute("BEGIN")
        labels = {entry[1]: entry[0] for entry in salvage.index_entries(data) if len(entry) == 2}
        for number, row in salvage.table_rows(data):
            if len(row) == len(_Row.__args__):  # type: ignore[attr-defined]
                labels.setdefault(number, row[1])
                with suppress(*UNREADABLE, sqlite3.IntegrityError):
                    _require_whole(row)
                    if row[1] or not only_labelled:
                        db.execute("INSERT INTO clips VALUES (?,?,?,?,?,?,?)", [number, *row[1:]])
                    saved.add(number)
    lost = [label for number, label in labels.items() if number not in saved]
    return f"The history was damaged. {_loss_words(len(saved), lost)}"


def _loss_words(saved: int, lost: Sequence[Any]) -> str:
    if not saved and not lost:
        return "Nothing in it could be read, so its recordings and labels are lost."
    if not lost:
        return f"{saved:,} of its recordings could be read, and no other is known to be lost."
    counts = Counter(str(label) for label in lost if label)
    labelled = ", ".join(f"{count} labelled {label}" for label, count in counts.items())
    return (
        f"{saved:,} of its recordings could be read. Lost: at least {len(lost):,}, of which "
        f"{labelled or 'none had a label'}."
    )


def _require_whole(row: Sequence[Any]) -> None:
    *_, summary, frames = msgspec.convert(row, _Row)
    Frames.unpacked(frames, msgspec.json.decode(summary, type=Summary).channels)


def _mended_path(path: Path) -> Path:
    return path.with_suffix(".mended")
