"""Which recordings train a model, and which are held out to score it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from edgegas.arrays import Ints
from edgegas.estimators.folds import assign_folds
from edgegas.training.data.labelled import Labelled

_PURGED_BLOCKS = ((0, 88), (90, 118), (120, 150))
"""The paper's training, validation and test blocks, in 150ths of a record."""
_FEW_SITTINGS = 6
"""Up to this many, each is held out by itself, so that every fold learns from all the others."""


@dataclass(frozen=True)
class Split:
    train: tuple[Labelled, ...]
    test: tuple[Labelled, ...]


def take_counts(items: Sequence[Labelled]) -> Counter[str]:
    """By label. A kit's sensors are one take."""
    return Counter(label for label, _ in {(item.label, item.take) for item in items})


def purged(item: Labelled) -> tuple[Labelled, Labelled, Labelled]:
    """A label's only record, cut in time before any window is, with gaps between the blocks."""
    length = len(item.recording)
    train, validation, test = (
        replace(item, recording=item.recording.cut(length * first // 150, length * end // 150))
        for first, end in _PURGED_BLOCKS
    )
    return train, replace(validation, validation=True), test


def by_sitting(items: Sequence[Labelled]) -> list[Labelled]:
    """Each sitting is one group."""
    return [replace(item, group=item.sitting or item.group) for item in items]


def labels_with_one_sitting(items: Sequence[Labelled]) -> list[str]:
    """Or with a recording that does not show its sitting."""
    sittings = Counter(label for label, _ in {(item.label, item.sitting) for item in items})
    return sorted(
        {item.label for item in items if sittings[item.label] < 2 or item.sitting is None}
    )


def regrouped(items: Sequence[Labelled]) -> list[Labelled]:
    """A label with only one group is split by take."""
    groups = Counter(label for label, _ in {(item.label, item.group) for item in items})
    return [item if groups[item.label] > 1 else replace(item, group=item.take) for item in items]


def held_out_splits(
    items: Sequence[Labelled], fold_count: int, cut_records: bool
) -> tuple[list[Split], str]:
    """The splits, and a phrase that says how they were made.

    A label's only record is split in time if `cut_records`, and otherwise is never scored.
    """
    takes = take_counts(items)
    singles = tuple(item for item in items if takes[item.label] == 1)
    always, late = singles, tuple[Labelled, ...]()
    if cut_records:
        always = tuple(
            block for item in singles for block in purged(item)[:2] if block.recording.blocks
        )
        late = tuple(purged(item)[2] for item in singles)
    given = [item for item in items if takes[item.label] > 1]
    if not given:
        return [Split(always, late)] if late else [], "the last fifth of each label's only record"

    others = regrouped(given)
    groups = [item.group for item in others]
    is_by_sitting = cut_records and not labels_with_one_sitting(items)
    if is_by_sitting and len(set(groups)) <= _FEW_SITTINGS:
        folds: Ints = np.unique(groups, return_inverse=True)[1]
    else:
        folds = assign_folds(
            np.array([item.label for item in others]), np.array(groups), fold_count
        )
    splits: list[Split] = []
    for fold in np.unique(folds[folds >= 0]):
        train, test = (tuple(compress(others, side)) for side in (folds != fold, folds == fold))
        splits.append(Split(always + train, test + (() if splits else late)))

    is_grouped = any(item.group != item.take for item in others)
    unit = "sitting" if is_by_sitting else "group" if is_grouped else "recording"
    method = f"{len(splits)}-fold cross-validation by {unit}"
    if lone := sorted({a.label for a, b in zip(given, others, strict=True) if a.group != b.group}):
        method += f"; no whole day or group could be held out for {', '.join(lone)}"
    if singles:
        fate = "split in time" if cut_records else "not scored"
        method += (
            f"; {', '.join(sorted({item.label for item in singles}))} had one usable record, {fate}"
        )
    return splits, method
