"""Saves what must survive a restart, and steps the schedule of updates, which is part of that."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

from edgegas.errors import EdgegasError
from edgegas.live import saved
from edgegas.live.messages import Heartbeat, Message, TellNote
from edgegas.live.status import Status
from edgegas.signal.clean_air import CleanAir

if TYPE_CHECKING:
    from edgegas.live.schedule import Schedule

_SAVE_AFTER_S = ((0.1, 0), (0.01, 30), (0, 1800))
"""For a move of clean air's level by at least so much, how soon. An SD card wears by the write."""


class StateKeeper:
    wants: tuple[type, ...] = (Heartbeat,)

    def __init__(
        self, path: Path, state: saved.Saved, schedule: "Schedule | None", note: TellNote
    ) -> None:
        self._path = path
        self._state = state
        self._schedule = schedule
        self._note = note
        self._status: Status | None = None
        self._saved_s = -math.inf
        self._is_failing = False

    def take(self, message: Message) -> None:
        self._status = message.status
        has_news = self._schedule is not None and self._schedule.step()
        if has_news or self._is_due(message.status):
            self._save(message.status)

    def close(self) -> None:
        if self._schedule:
            self._schedule.close()
        if self._status:
            self._save(self._status)

    def _is_due(self, status: Status) -> bool:
        if self._state.memory is None or status.model_digest != self._state.model_digest:
            return True
        if status.memory.shift != self._state.memory.shift:
            return True
        moved = max(
            map(_distance, self._state.memory.clean_air, status.memory.clean_air), default=1
        )
        age_s = time.monotonic() - self._saved_s
        return any(moved >= least and age_s >= after_s for least, after_s in _SAVE_AFTER_S)

    def _save(self, status: Status) -> None:
        self._state.model_digest = status.model_digest
        self._state.memory = status.memory
        self._state.saved_utc_s = time.time()
        self._saved_s = time.monotonic()
        try:
            saved.save(self._path, self._state)
            self._is_failing = False
        except EdgegasError as error:
            if not self._is_failing:
                self._note(f"{error} A restart will begin afresh.")
            self._is_failing = True


def _distance(old: CleanAir, new: CleanAir) -> float:
    """In levels. The start or the end of a slow rise, and a re-zero, count as far."""
    if old.has_crept != new.has_crept or len(new.hourly_lows) < len(old.hourly_lows):
        return math.inf
    return abs((old.ceiling or 0) - (new.ceiling or 0))
