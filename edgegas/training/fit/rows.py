"""One stage's training rows: the examples that reach the stage, and their varied copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from edgegas.arrays import Floats, Ints, Mask
from edgegas.estimators.folds import ALWAYS_TRAINED, assign_folds
from edgegas.model.store import Example
from edgegas.training.data.augment import Variation, drifted

_MOST_ROWS = 1000
"""Copies are thinned out beyond this, since training time grows with its cube."""
_FEWEST_COPIES = 400
_INNER_FOLDS = 5
_COPY_WEIGHT = 0.1
"""A copy teaches what does not matter, and must not outweigh what was recorded."""
_LEAST_BATCH_WEIGHT = 0.01
"""However old a batch is, it may hold the only examples of some condition."""


@dataclass(frozen=True)
class Rows:
    """What is known of each row, apart from its response."""

    y: Ints
    groups: Ints
    batches: Ints
    folds: Ints
    examples: Ints
    """The index of the example that each row came from."""
    is_copy: Mask
    is_drifted: Mask
    is_validation: Mask

    def only(self, kept: Mask | Ints) -> "Rows":
        return Rows(*(getattr(self, field.name)[kept] for field in fields(self)))

    def followed_by(self, other: "Rows") -> "Rows":
        names = [field.name for field in fields(self)]
        return Rows(*(np.hstack([getattr(self, name), getattr(other, name)]) for name in names))

    @property
    def class_count(self) -> int:
        return int(self.y.max()) + 1

    @property
    def is_held_out(self) -> Mask:
        return np.asarray(self.folds != ALWAYS_TRAINED)

    @property
    def is_scored(self) -> Mask:
        """Recorded as it is, and held out in some fold."""
        return self.is_held_out & ~self.is_copy

    @property
    def is_newest(self) -> Mask:
        return np.asarray(self.batches == self.batches.max())

    def newest_of(self, label: int) -> Mask:
        """The label's recorded rows, in the newest batch that has it."""
        own = (self.y == label) & ~self.is_copy
        return np.asarray(own & (self.batches == self.batches[own].max()))

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        for fold in np.unique(self.folds[self.is_held_out]):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)

    def training_weights(self, recency: float) -> Floats:
        """Labels weigh alike. Within a label, each batch weighs `recency` times the next."""
        weights = np.where(self.is_copy, _COPY_WEIGHT, 1.0)
        for label in np.unique(self.y):
            has_label = self.y == label
            ages = np.unique(-self.batches[has_label], return_inverse=True)[1]
            weights[has_label] *= np.maximum(recency**ages, _LEAST_BATCH_WEIGHT)
            weights[has_label] *= len(self.y) / self.class_count / has_label.sum()
        return weights

    def sitting_weights(self, recency: float) -> Floats:
        """As for training, but a label's groups weigh alike, however long each was."""
        _, own, counts = np.unique(
            np.c_[self.y, self.groups], axis=0, return_inverse=True, return_counts=True
        )
        return np.asarray(self.training_weights(recency) / counts[own.ravel()])

    def judging_weights(self) -> Floats:
        """How much each row counts when settings are compared. The newest batch counts most."""
        weights = np.where(self.is_copy, _COPY_WEIGHT / 2, 1.0) * self.is_held_out
        older, newest = weights[~self.is_newest].sum(), weights[self.is_newest].sum()
        if older and newest:
            weights[~self.is_newest] *= np.clip(newest / older / 3, 0.2, 1)
        label_totals = np.bincount(self.y, weights)[self.y]
        return np.asarray(weights / np.maximum(label_totals, 1e-12))


def rows_of(
    examples: Sequence[Example], labels: Sequence[str], length: int, variations: Sequence[Variation]
) -> tuple[Iterator[Floats], Rows]:
    """The rows' responses, which are made as they are asked for, and the rows."""
    reaching = [i for i, example in enumerate(examples) if len(example.response) >= length]
    copies = min(len(variations), max(_MOST_ROWS // len(reaching) - 1, 1))
    # Past the limit, only one example in several gets its copy.
    stride = max(len(reaching) // _FEWEST_COPIES, 1)
    indices: list[int] = []
    kinds: list[Variation | None] = []
    for n, index in enumerate(reaching):
        in_turn = [variations[(n // stride * copies + c) % len(variations)] for c in range(copies)]
        in_turn = [] if n % stride else in_turn
        indices += [index] * (1 + len(in_turn))
        kinds += [None, *in_turn]

    def responses() -> Iterator[Floats]:
        for index, vary in zip(indices, kinds, strict=True):
            response = examples[index].response.astype(np.float64)
            if vary is None:
                random = np.random.default_rng(index)
            yield (vary(response, random) if vary else response)[:length]

    sources = [examples[index] for index in indices]
    y = np.array([labels.index(example.label) for example in sources])
    groups = np.unique([example.group for example in sources], return_inverse=True)[1]
    is_validation = np.array([example.validation for example in sources])
    folds = assign_folds(y, groups, _INNER_FOLDS)
    has_validation_block = np.isin(y, y[is_validation])
    folds[has_validation_block] = ALWAYS_TRAINED
    folds[is_validation] = 0
    rows = Rows(
        y=y,
        groups=groups,
        batches=np.array([example.batch for example in sources]),
        folds=folds,
        examples=np.array(indices),
        is_copy=np.array([kind is not None for kind in kinds]),
        is_drifted=np.array([kind is drifted for kind in kinds]),
        is_validation=is_validation,
    )
    return responses(), rows
