"""Which of the state folder's files and pages are this run's, an earlier one's, or in use."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from glob import glob
from pathlib import Path

from edgegas.live import saved
from edgegas.live.messages import TellNote
from edgegas.live.outputs.web.address import published_link, published_model
from edgegas.model.inference import Model


@dataclass(frozen=True)
class _Earlier:
    state_path: Path
    state: saved.Saved
    model_path: Path | None

    def had_port(self, port: str | None) -> bool:
        if self.state.port is not None:
            return self.state.port == (port or "")
        return bool(self.model_path and saved.state_path(self.model_path, port) == self.state_path)

    def is_of_another_board(self, port: str | None) -> bool:
        """Its port is still there, and is not this one under another name."""
        own = Path(self.state.port or "")
        return bool(
            self.state.port and own.exists() and own.resolve() != Path(port or "").resolve()
        )


def page_folder(state_path: Path) -> Path:
    return state_path.with_name(f"{state_path.stem}-page")


def bring_along(path: Path, model: Model, port: str | None, has_page: bool, note: TellNote) -> None:
    """The history follows the model. A re-zero is one sensor's, so it follows only on its port."""
    own = saved.state_path(path, port)
    lacks_state = not os.path.lexists(own)
    lacks_page = has_page and not os.path.lexists(page_folder(own))
    if not (lacks_state or lacks_page):
        return
    for earlier in _of_this_model(path, model, own):
        folder, old = page_folder(earlier.state_path), earlier.model_path
        if is_in_use(folder) or earlier.is_of_another_board(port):
            if lacks_page and os.path.lexists(folder):
                note(
                    f"This model's history on {earlier.state.port or 'its other port'} stays there."
                )
            continue
        if old and os.path.exists(old) and old.resolve() != path.resolve():  # noqa: PTH110
            if lacks_page and os.path.lexists(folder):
                note(f"{old} is another copy of this model, and keeps its own history.")
            continue
        try:
            if lacks_page and os.path.lexists(folder):
                folder.rename(page_folder(own))
                lacks_page = False
                note("The history is carried over from this model's earlier name or port.")
            if lacks_state and earlier.had_port(port):
                earlier.state_path.rename(own)
                lacks_state = False
            elif lacks_state and earlier.state.memory and earlier.state.memory.zeroing:
                note("This model was re-zeroed on another port, which does not count on this one.")
        except OSError as error:
            note(f"What was kept in {folder} cannot be carried over: {error.strerror}.")


def running_links(state_folder: Path) -> dict[str, Path | None]:
    """For each page that is running with its state in this folder: its link and its model."""
    folders = [folder for folder in state_folder.glob("*-page") if is_in_use(folder) is not False]
    links = {published_link(folder): published_model(folder) for folder in sorted(folders)}
    return {link: model for link, model in links.items() if link}


def hold(folder: Path) -> None:
    """Marks a page's folder as in use, until this process ends."""
    with suppress(OSError):
        _lock(os.open(folder, os.O_RDONLY))


def is_in_use(folder: Path) -> bool | None:
    """None where there is no telling."""
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except OSError:  # Windows opens no folder, and renames none that is in use
        return None
    try:
        _lock(descriptor)
    except OSError as error:
        return True if isinstance(error, BlockingIOError) else None
    finally:
        os.close(descriptor)
    return False


def _lock(descriptor: int) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _of_this_model(path: Path, model: Model, own: Path) -> list[_Earlier]:
    """The latest first."""

    def is_of_this_model(earlier: _Earlier) -> bool:
        state, old = earlier.state, earlier.model_path
        is_same_file = old is not None and old.resolve() == path.resolve()
        is_same_line = bool(state.lineage) and state.lineage == model.card.lineage
        return is_same_file or is_same_line or state.model_digest == model.digest

    found = filter(is_of_this_model, _others(own, model))
    return sorted(found, key=lambda earlier: -earlier.state.saved_utc_s)


def _others(own: Path, model: Model) -> Iterator[_Earlier]:
    names = glob("*.json", root_dir=own.parent) + glob("*-page", root_dir=own.parent)  # noqa: PTH207
    for key in {Path(name).stem.removesuffix("-page") for name in names} - {own.stem}:
        state_path = own.with_stem(key)
        state = saved.load(state_path, model)
        yield _Earlier(state_path, state, published_model(page_folder(state_path)) or state.model)
