"""Replacing a file so that a crash or a full disk leaves the old one or the new one."""

import os
import time
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path

from edgegas.errors import EdgegasError

_ABANDONED_AFTER_S = 3600


def write_atomically(path: Path, data: bytes, like: Path | None = None) -> None:
    """It gets the permissions of the file that it replaces, or of `like`."""
    target = path.resolve()  # a symbolic link keeps pointing at the file
    pattern = like or target
    draft = target.with_name(f".edgegas-{uuid.uuid4().hex}.part")
    try:
        _remove_abandoned_drafts(target.parent)
        # It is private from the start, since a file that is opened early stays open.
        opener = partial(os.open, mode=0o600 if pattern.exists() else 0o666)
        with open(draft, "xb", opener=opener) as file:
            if pattern.exists():
                draft.chmod(pattern.stat().st_mode)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise EdgegasError(f"{path}: cannot write it: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def rename(path: Path, target: Path) -> None:
    try:
        path.replace(target)
    except OSError as error:
        raise EdgegasError(f"{target}: cannot write it: {error.strerror}.") from error
    _sync_folder(target.parent)


def make_folder(path: Path, mode: int = 0o777) -> None:
    try:
        if not path.is_dir():
            path.mkdir(mode, parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{path}: cannot write there: {error.strerror}.") from error


def require_writable(path: Path) -> None:
    """Fails now, and not after minutes of training, if `path` cannot be written."""
    folder = path.resolve().parent
    if path.is_dir():
        raise EdgegasError(f"{path} is a folder; give the name of a file.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise EdgegasError(f"{path}: cannot write it, because {folder} is missing or read-only.")


def _remove_abandoned_drafts(folder: Path) -> None:
    for draft in folder.glob(".edgegas-*.part"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                draft.unlink()


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems cannot sync a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
