"""The last stretch of frames."""

from collections import deque

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Block

_MOST_VALUES = 1_000_000
"""8 MB, however fast or wide the stream."""


class Trace:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.channels = Channels.single()
        self._blocks: deque[tuple[Floats, Floats]] = deque()
        self._count = 0

    def add(self, block: Block) -> None:
        assert block.times_s is not None
        if block.channels != self.channels:
            self.clear()
        self.channels = block.channels
        self._blocks.append((block.times_s, block.with_ambient))
        self._count += self._blocks[-1][1].size
        # The span is counted back from the block's start, since events within it come after it.
        oldest_s = block.times_s[0] - self.seconds
        while len(self._blocks) > 1 and (
            self._blocks[0][0][-1] < oldest_s or self._count > _MOST_VALUES
        ):
            self._count -= self._blocks.popleft()[1].size

    def clear(self) -> None:
        self._blocks.clear()
        self._count = 0

    def since(self, start_s: float = -np.inf) -> tuple[Floats, Floats]:
        """Times, and frames of the gas channels followed by the ambient ones."""
        if not self._blocks:
            return np.zeros(0), np.zeros((0, len(self.channels.gas + self.channels.ambient)))
        times_s, values = map(np.concatenate, zip(*self._blocks, strict=True))
        return times_s[times_s >= start_s], values[times_s >= start_s]
