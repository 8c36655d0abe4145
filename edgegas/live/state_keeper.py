"""Saves what must survive a restart, and steps the schedule of updates, which is part of that."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING

from edgegas.errors import EdgegasError
from edgegas.live import saved
from edgegas.live.messages import Heartbeat, Message, Trouble
from edgegas.live.status import Status
from edgegas.monitor import Memory

if TYPE_CHECKING:
    from edgegas.live.schedule import Schedule

_SAVE_AFTER_S = ((0.1, 0), (0.01, 30), (0, 1800))
"""For a move of clean air's level by at least so much, how soon. An SD card wears by the write."""


class StateKeeper:
    wants: tuple[type, ...] = (Heartbeat,)

    def __init__(
        self, path: Path, state: saved.Saved, schedule: "Schedule | None", trouble: Trouble
    ) -> None:
        self._path = path
        self._state = state
        self._schedule = schedule
        self._trouble = trouble
        self._status: Status | None = None
        self._saved_s = -math.inf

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
        moved = _distance(self._state.memory, status.memory)
        age_s = time.monotonic() - self._saved_s
        return any(moved >= least and age_s >= after_s for least, after_s in _SAVE_AFTER_S)

    def _save(self, status: Status) -> None:
        self._state.model_digest = status.model_digest
        self._state.lineage = status.card.lineage
        self._state.memory = status.memory
        self._state.saved_utc_s = time.time()
        self._saved_s = time.monotonic()
        try:
            saved.save(self._path, self._state)
            self._trouble.end()
        except EdgegasError as error:
            self._trouble.say(f"{error} A restart will begin afresh.")


def _distance(old: Memory, new: Memory) -> float:
    """In levels. The start or the end of a slow rise or an alarm, and a re-zero, count as far."""
    (old_has_crept, old_marks), (has_crept, marks) = _gist(old), _gist(new)
    if (old.zeroing, old_has_crept, len(old_marks)) != (new.zeroing, has_crept, len(marks)):
        return math.inf
    return max((abs(a - b) for a, b in zip(old_marks, marks, strict=True)), default=0)


def _gist(memory: Memory) -> tuple[list[bool], list[float]]:
    """Where gas has crept in, and the levels that a restart would be judged by."""
    has_crept = [air.slow_rise.has_crept for air in memory.clean_air]
    marks = [air.ceiling or 0 for air in memory.clean_air]
    marks += [memory.alarm.reference, memory.alarm.peak] if memory.alarm else []
    if memory.last_day and (lows := memory.last_day.slow_rise).hourly:
        return [*has_crept, lows.has_crept], [*marks, min(lows.hourly)]
    return has_crept, marks
