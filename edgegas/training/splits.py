"""Which recordings train a model, and which are held out to score it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgegas.training.dataset import Labelled
from edgegas.training.folds import deal

_PURGED_BLOCKS = ((0, 88), (90, 118), (120, 150))
"""The paper's training, validation and test blocks, in 150ths of a record."""


@dataclass(frozen=True)
class Split:
    train: tuple[Labelled, ...]
    test: tuple[Labelled, ...]


def purged(item: Labelled) -> tuple[Labelled, Labelled, Labelled]:
    """A label's only record, cut in time before any window is, with gaps between the blocks."""
    length = len(item.recording)
    train, validation, test = (
        replace(item, recording=item.recording.cut(length * first // 150, length * end // 150))
        for first, end in _PURGED_BLOCKS
    )
    return train, replace(validation, validation=True), test


def regrouped(items: Sequence[Labelled]) -> list[Labelled]:
    """A label with only one group is split by recording."""
    groups = Counter(label for label, _ in {(item.label, item.group) for item in items})
    return [item if groups[item.label] > 1 else replace(item, group=item.name) for item in items]


def held_out_splits(items: Sequence[Labelled], fold_count: int) -> tuple[list[Split], str]:
    """The splits, and a phrase that says how they were made."""
    counts = Counter(item.label for item in items)
    singles = [purged(item) for item in items if counts[item.label] == 1]
    always = tuple(block for blocks in singles for block in blocks[:2])
    late = tuple(blocks[2] for blocks in singles)
    given = [item for item in items if counts[item.label] > 1]
    if not given:
        return [Split(always, late)], "the last fifth of each label's only record"
    others = regrouped(given)
    folds = deal(
        np.array([i.label for i in others]), np.array([i.group for i in others]), fold_count
    )
    splits = [
        Split(
            always + tuple(item for item, own in zip(others, folds, strict=True) if own != fold),
            tuple(item for item, own in zip(others, folds, strict=True) if own == fold)
            + (late if n == 0 else ()),
        )
        for n, fold in enumerate(np.unique(folds[folds >= 0]))
    ]
    grouped = any(item.group != item.name for item in others)
    method = f"{len(splits)}-fold cross-validation by {'group' if grouped else 'recording'}"
    if ungrouped := sorted(
        {a.label for a, b in zip(given, others, strict=True) if a is not b and a.group != b.group}
    ):
        method += f"; {', '.join(ungrouped)} had one group, and was split by recording"
    if singles:
        method += f"; {', '.join(item.label for item in late)} had one record, split in time"
    return splits, method
