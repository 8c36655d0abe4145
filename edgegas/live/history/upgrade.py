"""Brings over, once, what releases 0.2 and 0.3 kept in SQLite. Nothing else knows of that."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from edgegas.atomic import rename, write_atomically
from edgegas.errors import EdgegasError
from edgegas.live.history.clip import Clip
from edgegas.live.history.keeper import History
from edgegas.live.messages import TellNote
from edgegas.project.outcomes import Trained
from edgegas.project.recordings import Recordings
from edgegas.project.shelf import Shelf
from edgegas.samples.channels import Channels
from edgegas.samples.numbering import numbered_name
from edgegas.samples.quantity import Quantity
from edgegas.samples.writing import csv_header

_UNREADABLE = (ValueError, TypeError, IndexError, zlib.error)


@dataclass(frozen=True)
class _Summary:
    channels: Channels
    verdict: dict[str, Any] | None
    frames: bytes = b""
    """Only a line of the spool has them beside the rest."""


def bring_over(
    old: Path, history: History, recordings: Recordings, shelf: Shelf, note: TellNote
) -> None:
    """`old` is the earlier history's folder. What a failure leaves is tried at the next start."""
    # The second name is that of a mended file, if the power was cut just as it was finished.
    files = [old / name for name in ("history.sqlite3", "history.mended")]
    try:
        if database := next(filter(Path.exists, files), None):
            losses = _bring_clips(database, history, recordings)
            kept = database.with_name("history.old")
            rename(database, kept)
            note(f"The history is now plain files.{losses} Its old file is kept as {kept}.")
        _bring_the_rest(old, recordings.folder.own, shelf)
    except (OSError, EdgegasError) as error:
        note(f"The earlier history is not all brought over yet. {error}")


def _bring_clips(database: Path, history: History, recordings: Recordings) -> str:
    """Says what was lost."""
    known = {path.name: path for path in history.numbered().values()}
    losses: list[str] = []
    for number, clip, label, amount in _entries(database, losses):
        name = numbered_name(number, clip.ended)
        path = known.get(name, recordings.folder.recent / name)
        with history.lock:
            if path.parent != recordings.folder.recent:
                continue
            history.files.adopt(path, path.write_bytes(clip.as_file().encode()))
            if label:
                day = str(date.fromtimestamp(clip.utc_s[0])) if clip.about.onset_s is None else ""
                recordings.label(path, label, amount, day)
                history.files.release(path)
            history.revision += 1
    if hasattr(os, "sync"):  # once for all of the files, before the old one is put away
        os.sync()
    return "".join(f" {loss}" for loss in losses[:5])


def _entries(
    database: Path, losses: list[str]
) -> Iterator[tuple[int, Clip, str | None, Quantity | None]]:
    import sqlite3  # no later start has a use for it

    query = "SELECT label, amount, unit, summary, frames FROM clips WHERE number = ?"
    try:
        with closing(sqlite3.connect(database)) as db:
            # The index of labels has both columns, so a damaged clip does not stop this.
            labels = dict(db.execute("SELECT number, label FROM clips INDEXED BY labelled"))
            for number in sorted(labels):
                try:
                    label, value, unit, summary, frames = db.execute(query, [number]).fetchone()
                    clip = _clip(
                        replace(msgspec.json.decode(summary, type=_Summary), frames=frames)
                    )
                except (sqlite3.DatabaseError, *_UNREADABLE):
                    named = f", labelled {labels[number]}," if labels[number] else ""
                    losses.append(f"Recording {number}{named} was damaged, and is lost.")
                    continue
                yield number, clip, label, Quantity(value, unit) if value else None
    except sqlite3.DatabaseError as error:
        damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
        if error.sqlite_errorcode & 0xFF not in damage:
            raise EdgegasError(f"{database}: {error}.") from error
        losses.append("The old one was damaged, and what it held is lost.")


def _clip(summary: _Summary) -> Clip:
    width = 2 + len(summary.channels.gas) + len(summary.channels.ambient)
    table = np.frombuffer(zlib.decompress(summary.frames), "<f8").reshape(-1, width)
    header = csv_header(summary.channels)
    return Clip(header, table[:, 0], table[:, 1], table[:, 2:], summary.verdict)


def _bring_the_rest(old: Path, own: Path, shelf: Shelf) -> None:
    """The stretch that was open, one that a person had started, and a project's score."""
    if (spool := old / "spool").exists():
        parts = []
        for line in spool.read_bytes().splitlines():
            with suppress(*_UNREADABLE):
                parts.append(_clip(msgspec.json.decode(line, type=_Summary)))
        if parts:
            write_atomically(own / "open.csv", Clip.joined(parts).as_file().encode())
        spool.unlink()
    if old != own and (old / "stretch.json").exists():
        rename(old / "stretch.json", own / "stretch.json")
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        digest = msgspec.json.decode((old / "score.json").read_bytes(), type=Trained).digest
        if (old / "report.html").exists():
            rename(old / "report.html", shelf.report_path(digest))
        rename(old / "score.json", shelf.score_path(digest))
    shutil.rmtree(old / "update", ignore_errors=True)
