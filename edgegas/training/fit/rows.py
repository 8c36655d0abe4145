"""One stage's training matrix: the examples that reach the stage, and their varied copies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields

import numpy as np

from edgegas.arrays import Floats, Ints, Mask
from edgegas.estimators.folds import ALWAYS_TRAINED, deal
from edgegas.training.data.augment import RESCALINGS, VARIATIONS
from edgegas.training.data.examples import Example

_MOST_ROWS = 1000
"""Copies are thinned out beyond this, since training time grows with its cube."""
_INNER_FOLDS = 5
_COPY_WEIGHT = 0.1


@dataclass(frozen=True)
class Rows:
    responses: Floats
    y: Ints
    groups: Ints
    batches: Ints
    folds: Ints
    examples: Ints
    """The index of the example that each row came from."""
    is_copy: Mask
    is_rescaled: Mask

    @classmethod
    def of(
        cls, examples: Sequence[Example], labels: Sequence[str], length: int, vary: bool
    ) -> "Rows":
        reaching = [i for i, example in enumerate(examples) if len(example.response) >= length]
        copies = min(len(VARIATIONS), max(_MOST_ROWS // len(reaching) - 1, 1)) if vary else 0
        responses, sources, kinds = [], [], []
        for n, i in enumerate(reaching):
            response = examples[i].response.astype(np.float64)
            random = np.random.default_rng(i)
            variations = [VARIATIONS[(n * copies + c) % len(VARIATIONS)] for c in range(copies)]
            responses += [response[:length], *(v(response, random)[:length] for v in variations)]
            sources += [i] * (1 + copies)
            kinds += [None, *variations]
        own = [examples[i] for i in sources]
        y = np.array([labels.index(example.label) for example in own])
        groups = np.unique([example.group for example in own], return_inverse=True)[1]
        folds = deal(y, groups, _INNER_FOLDS)
        validation = np.array([example.validation for example in own])
        in_blocks = np.isin(y, y[validation])
        folds[in_blocks] = np.where(validation[in_blocks], 0, ALWAYS_TRAINED)
        return cls(
            np.array(responses),
            y,
            groups,
            np.array([example.batch for example in own]),
            folds,
            np.array(sources),
            np.array([kind is not None for kind in kinds]),
            np.array([kind in RESCALINGS for kind in kinds]),
        )

    def only(self, kept: Mask | Ints) -> "Rows":
        return Rows(*(getattr(self, field.name)[kept] for field in fields(self)))

    @property
    def held_out(self) -> Mask:
        return np.asarray(self.folds != ALWAYS_TRAINED)

    @property
    def is_newest(self) -> Mask:
        return np.asarray(self.batches == self.batches.max())

    def splits(self) -> Iterator[tuple[Ints, Ints]]:
        for fold in np.unique(self.folds[self.held_out]):
            yield np.flatnonzero(self.folds != fold), np.flatnonzero(self.folds == fold)

    def training_weights(self, recency: float) -> Floats:
        """Labels weigh alike. Within a label, each batch weighs `recency` times the next."""
        weights = np.where(self.is_copy, _COPY_WEIGHT, 1.0)
        for label in np.unique(self.y):
            own = self.y == label
            ages = np.unique(-self.batches[own], return_inverse=True)[1]
            weights[own] *= np.maximum(recency**ages, 0.01)
            weights[own] *= len(self.y) / (self.y.max() + 1) / own.sum()
        return weights

    def judging_weights(self) -> Floats:
        """How much each row counts when settings are compared. The newest batch counts most."""
        weights = np.where(self.is_copy, _COPY_WEIGHT / 2, 1.0) * self.held_out
        if (old := weights[~self.is_newest].sum()) and (new := weights[self.is_newest].sum()):
            weights[~self.is_newest] *= np.clip(new / old / 3, 0.2, 1)
        totals = np.bincount(self.y, weights)[self.y]
        return np.asarray(weights / np.maximum(totals, 1e-12))
