"""The last stretch of samples."""

from collections import deque

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.frames import Block

_MOST_SAMPLES = 500_000


class Trace:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.unit: str | None = None
        self._blocks: deque[tuple[Floats, Floats]] = deque()
        self._count = 0

    def add(self, block: Block) -> None:
        assert block.times_s is not None
        if block.unit != self.unit:
            self.clear()
        self._blocks.append((block.times_s, block.values))
        self._count += len(block.values)
        self.unit = block.unit
        # The span is counted back from the block's start, since events within it come after it.
        while len(self._blocks) > 1 and (
            self._blocks[0][0][-1] < block.times_s[0] - self.seconds or self._count > _MOST_SAMPLES
        ):
            self._count -= len(self._blocks.popleft()[1])

    def clear(self) -> None:
        self._blocks.clear()
        self._count = 0

    def since(self, start_s: float = -np.inf) -> tuple[Floats, Floats]:
        """Times and frames."""
        if not self._blocks:
            return np.zeros(0), np.zeros((0, 1))
        times_s, values = map(np.concatenate, zip(*self._blocks, strict=True))
        return times_s[times_s >= start_s], values[times_s >= start_s]


def csv_header(unit: str | None) -> str:
    return f"time_s,gas{'_' + unit if unit else ''}\n"


def csv_rows(times_s: Floats, values: Floats) -> str:
    rows = zip(times_s.tolist(), values.tolist(), strict=True)
    return "".join(f"{time_s:.5f},{','.join(map(repr, frame))}\n" for time_s, frame in rows)
