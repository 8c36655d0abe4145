"""The slow chores of `run`, on a thread of their own: new models, updates and saved state."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import SimpleQueue

from edgegas.errors import EdgegasError
from edgegas.live import saved
from edgegas.live.schedule import Schedule
from edgegas.model.file import Model
from edgegas.monitor import Memory

_SAVE_EVERY_S = (30, 1800)
"""The least and the most time between saves."""


def file_version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Upkeep:
    def __init__(self, model_path: Path, state_path: Path, note: Callable[[str], None]) -> None:
        self._model_path, self._state_path, self._note = model_path, state_path, note
        self._loaded = self._glimpsed = file_version(model_path)
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._saved_s = -float(_SAVE_EVERY_S[1])
        self._can_save = True
        self.saved = saved.load(state_path)
        self.schedule: Schedule | None = None
        self.new_models: SimpleQueue[Model] = SimpleQueue()
        self.latest: tuple[str, Memory] | None = None
        """The digest of the model in use, and the monitor's memory, as the loop last gave them."""

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join(3)

    def _work(self) -> None:
        while not self._stop.wait(0.5):
            self._watch_model()
            try:
                news = self.schedule.step() if self.schedule else False
            except OSError as error:
                self._note(f"Cannot run the scheduled update: {error}.")
                self._stop.wait(60)
                continue
            if news or self._memory_has_moved():
                self._save()
        if self.schedule:
            self.schedule.close()
        self._save()

    def _watch_model(self) -> None:
        earlier, self._glimpsed = self._glimpsed, file_version(self._model_path)
        if self._glimpsed in (None, self._loaded) or self._glimpsed != earlier:
            return  # unchanged, or still being copied
        self._loaded = self._glimpsed
        try:
            self.new_models.put(Model.load(self._model_path))
        except EdgegasError as error:
            self._note(f"{error} The model in use carries on.")

    def _memory_has_moved(self) -> bool:
        age_s = time.monotonic() - self._saved_s
        if not self.latest or not self.saved.memory or self.latest[0] != self.saved.model_digest:
            return bool(self.latest)
        old, new = self.saved.memory.clean_ceiling, self.latest[1].clean_ceiling
        moved = abs((old or 0) - (new or 0))
        return moved > 0.1 or age_s > _SAVE_EVERY_S[0 if moved > 0.01 else 1]

    def _save(self) -> None:
        if self.latest:
            self.saved.model_digest, self.saved.memory = self.latest
        self.saved.saved_utc_s, self._saved_s = time.time(), time.monotonic()
        try:
            saved.save(self._state_path, self.saved)
            self._can_save = True
        except EdgegasError as error:
            if self._can_save:
                self._note(f"{error} A restart will begin afresh.")
            self._can_save = False
