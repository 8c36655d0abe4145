"""The clean-air level: a running median, which follows drift and ignores the start of a rise."""

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Iterable

_QUARTILE_IN_SIGMAS = 0.6745


class Baseline:
    def __init__(self, levels: Iterable[float], memory: int) -> None:
        self._memory = memory
        self._arrivals = deque(levels)
        self._sorted = sorted(self._arrivals)

    def add(self, level: float) -> None:
        self._arrivals.append(level)
        insort(self._sorted, level)
        if len(self._arrivals) > self._memory:
            del self._sorted[bisect_left(self._sorted, self._arrivals.popleft())]

    @property
    def level(self) -> float:
        return self._sorted[len(self._sorted) // 2]

    @property
    def sigma(self) -> float:
        """The noise on the side of gas, from the upper quartile. Dips cannot cause an onset."""
        return (self._sorted[len(self._sorted) * 3 // 4] - self.level) / _QUARTILE_IN_SIGMAS
