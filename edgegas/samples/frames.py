"""Frames as every source delivers them. A frame is one reading of every channel."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.origin import Origin


@dataclass(frozen=True)
class Block:
    values: Floats
    """Time by channel, with NaN where a reading is missing."""
    times_s: Floats | None = None
    """From the source's first sample, and never decreasing."""
    unit: str | None = None
    restarted: bool = False
    """The board or its clock restarted just before this block."""

    def cut(self, first: int, end: int) -> "Block":
        """The frames from `first` up to `end`."""
        times_s = None if self.times_s is None else self.times_s[first:end]
        return Block(self.values[first:end], times_s, self.unit)


@dataclass(frozen=True)
class Recording:
    source: str
    blocks: tuple[Block, ...]
    origin: Origin = field(default_factory=Origin)
    skipped: Counter[str] = field(default_factory=Counter)
    labels: tuple[str, ...] | None = None
    """One for each sample, if a label column was asked for."""

    @property
    def values(self) -> Floats:
        return np.concatenate([block.values for block in self.blocks])

    @property
    def times_s(self) -> Floats | None:
        times = [block.times_s for block in self.blocks if block.times_s is not None]
        return np.concatenate(times) if times else None

    @property
    def unit(self) -> str | None:
        return self.blocks[0].unit

    @property
    def rate_hz(self) -> float | None:
        return None if self.times_s is None else typical_rate(self.times_s)

    @property
    def fingerprint(self) -> str:
        """The same for the same readings, however the file is named or saved."""
        return hashlib.sha256(self.values.astype("<f4").tobytes()).hexdigest()[:12]

    def __len__(self) -> int:
        return sum(len(block.values) for block in self.blocks)

    def cut(self, first: int, end: int) -> "Recording":
        """The samples from `first` up to `end`."""
        blocks: list[Block] = []
        for block in self.blocks:
            part = block.cut(max(first, 0), max(end, 0))
            if len(part.values):
                blocks.append(replace(part, restarted=bool(blocks)))
            first -= len(block.values)
            end -= len(block.values)
        return Recording(self.source, tuple(blocks), self.origin)


def typical_rate(times_s: Floats) -> float | None:
    """Samples a second, to four figures, leaving out gaps."""
    steps = np.diff(times_s)
    if not np.any(steps > 0):
        return None
    usual = steps[steps <= 2.5 * np.quantile(steps[steps > 0], 0.75)]
    # An even clock with a few lost lines has its median step; a jittery one has its mean.
    middle = float(np.median(usual))
    even = middle > 0 and np.mean(np.abs(usual - middle) < 1e-3 * middle) > 0.9
    return float(f"{1 / (middle if even else usual.mean()):.4g}")
