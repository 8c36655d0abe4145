"""A simulated sensor on a board, to which the demo's page presents gases."""

import random
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.recording.takes import Take
from edgegas.simulation.board import VirtualBoard, lines
from edgegas.simulation.sensor import PPM_AT_FULL_STRENGTH, STRENGTHS, Sensor, channels_of

_SPEED = 10
_SKIPPING_SPEED = 400
"""Times real time: while there is something to watch, and while the next gas has to wait."""
_STEP_S = 1
_PUFF_S = 40
_WATCHED_S = 90
"""From the start of a puff until a little after its verdict."""
_RECOVERY_S = 600
_AGEING = 0.4
_OLDEST = 0.8
_AGEING_S = 600
_PPM = (70, 100, 150)
_MOST_WAITING = 20
_REMEMBERED = 100


@dataclass(frozen=True)
class Puff:
    gas: str
    ppm: int
    start_s: float


class BenchTop:
    def __init__(self, board: VirtualBoard, taught: list[str], untaught: list[str]) -> None:
        self._board = board
        self.taught = taught
        self._untaught = untaught
        self._sensor = Sensor(seed=random.randrange(2**32), daily_swing=0.01)
        self._wanted_age = 0.0
        self._waiting: deque[str] = deque()
        self._presented: deque[Puff] = deque(maxlen=_REMEMBERED)
        self._samples = 0
        self._cued: Callable[[], Take | None] = lambda: None

    def follow(self, presented: Callable[[], Take | None]) -> None:
        """It then does what a recording's cues say, as the person would."""
        self._cued = presented

    def present(self, gas: str) -> None:
        if gas not in (*self.taught, *self._untaught) or len(self._waiting) >= _MOST_WAITING:
            raise EdgegasError("The simulated sensor cannot be given that now.")
        self._waiting.append(gas)

    def grow_older(self) -> None:
        self._wanted_age = min(self._wanted_age + _AGEING, _OLDEST)

    def view(self) -> dict[str, Any]:
        return {
            "taught": self.taught,
            "untaught": self._untaught,
            "waiting": list(self._waiting),
            "presented": list(self._presented),
            "age": self._wanted_age / _OLDEST,
            "speed": _SPEED,
        }

    def run(self) -> None:
        """For ever."""
        self._breathe(_PUFF_S, _SKIPPING_SPEED)
        rested_s = _RECOVERY_S
        while True:
            if self._sensor.age < self._wanted_age:
                self._age()
            elif take := self._cued():
                gas = take.label.casefold()
                self._breathe(_STEP_S, _SPEED, gas, STRENGTHS.get(take.strength, 1))
                rested_s = 0
            elif self._waiting:
                self._breathe(max(_RECOVERY_S - rested_s, 0), _SKIPPING_SPEED)
                self._puff(self._waiting.popleft())
                rested_s = 0
            else:
                self._breathe(_STEP_S, _SPEED)
                rested_s += _STEP_S

    def _age(self) -> None:
        for age in np.linspace(self._sensor.age, self._wanted_age, _AGEING_S).tolist():
            self._sensor.age = age
            self._breathe(_STEP_S, _SKIPPING_SPEED)
        self._breathe(_RECOVERY_S, _SKIPPING_SPEED)  # the baseline follows

    def _puff(self, gas: str) -> None:
        earlier = sum(puff.gas == gas for puff in self._presented)
        ppm = _PPM[(earlier + 1) % len(_PPM)]
        self._presented.append(Puff(gas, ppm, self._samples / self._sensor.rate_hz))
        self._breathe(_PUFF_S, _SPEED, gas, ppm / PPM_AT_FULL_STRENGTH)
        self._breathe(_WATCHED_S - _PUFF_S, _SPEED)

    def _breathe(
        self, seconds: int, speed: float, gas: str | None = None, strength: float = 1
    ) -> None:
        rate_hz = self._sensor.rate_hz
        for _ in range(seconds // _STEP_S):
            values = self._sensor.breathe(_STEP_S, gas, strength)
            times_s = (self._samples + np.arange(len(values))) / rate_hz
            spoken = lines(times_s, values, rate_hz, channels_of(1), self._samples)
            self._board.write(b"".join(line for _, line in spoken))
            self._samples += len(values)
            time.sleep(_STEP_S / speed)
