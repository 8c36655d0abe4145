"""The levels at which a continuous model saw each label."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from edgegas.arrays import Floats
from edgegas.model.store import Example

_USUAL_SHARE = 0.8


@dataclass(frozen=True)
class LabelLevels:
    """By channel, the range that holds most of a label's newest windows."""

    lowest: tuple[float, ...]
    highest: tuple[float, ...]

    @classmethod
    def of(cls, examples: Sequence[Example]) -> Self:
        # Levels that differ because the amounts do are all usual.
        share = 1 if any(example.amount for example in examples) else _USUAL_SHARE
        levels = [example.reference for example in examples]
        lowest, highest = np.quantile(levels, [(1 - share) / 2, (1 + share) / 2], axis=0)
        return cls(tuple(lowest.tolist()), tuple(highest.tolist()))

    @property
    def middle(self) -> Floats:
        return np.asarray(np.add(self.lowest, self.highest) / 2)


def label_levels(examples: Sequence[Example], labels: Sequence[str]) -> tuple[LabelLevels, ...]:
    ranges = []
    for label in labels:
        newest = max(example.batch for example in examples if example.label == label)
        own = [e for e in examples if (e.label, e.batch) == (label, newest)]
        ranges.append(LabelLevels.of(own))
    return tuple(ranges)
