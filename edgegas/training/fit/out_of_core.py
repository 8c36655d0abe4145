"""The examples of a large data set that are beyond its core. They cost time in step with their
number, and no memory for their features.

Everything is chosen on the core. The classifier is then fitted on both: it stays a weighted sum of
likenesses to the core's rows, and the others help to set the weights.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from edgegas.arrays import Floats, Ints
from edgegas.model.store import Example
from edgegas.training.fit.families import Extractor
from edgegas.training.fit.features import Features, Table
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.fit.ridge import Ridge, among, solve_positive
from edgegas.training.fit.rows import Rows, rows_of

_ROWS_AT_ONCE = 256
_JITTER = 1e-3
"""On the Gram matrix's diagonal, which is about 1. It outweighs single precision's rounding."""


@dataclass(frozen=True)
class OutOfCore:
    examples: Sequence[Example]
    """Each reaches the stage."""
    extractor: Extractor
    length: int

    @classmethod
    def of(cls, beyond: Sequence[Example], extractor: Extractor, length: int) -> "OutOfCore | None":
        takes_all = RECIPES[extractor.card.recipe.name].learns_from_validation
        usable = [
            e for e in beyond if len(e.response) >= length and (takes_all or not e.validation)
        ]
        return cls(usable, extractor, length) if usable else None

    @property
    def rows(self) -> Rows:
        return rows_of(self.examples, self.extractor.card.labels, self.length, ())[1]

    def features(self) -> Iterator[Table]:
        for first in range(0, len(self.examples), _ROWS_AT_ONCE):
            some = self.examples[first : first + _ROWS_AT_ONCE]
            responses = (example.response[: self.length].astype(np.float64) for example in some)
            references = np.array([example.reference for example in some])
            yield self.extractor.table(responses, references, np.float64)

    def dual(self, ridge: Ridge, core: Features, gram: Floats, rows: Rows, train: Ints) -> Floats:
        """As `Ridge.dual`, by Nyström's method: a row is seen by its likeness to the core's."""
        every_row = rows.only(train).followed_by(self.rows)
        roots = np.sqrt(every_row.training_weights(ridge.recency))[:, None]
        wanted = ridge.targets(rows.class_count)[every_row.y] * roots
        system = among(gram, train) + np.float64(1)
        system[np.diag_indices(len(train))] += _JITTER
        factor = cholesky(system.T, lower=True, overwrite_a=True)

        def likenesses() -> Iterator[Floats]:
            for first in range(0, len(train), _ROWS_AT_ONCE):
                yield gram[train[first : first + _ROWS_AT_ONCE]][:, train] + 1
            for raw in self.features():
                yield core.likeness(raw, ridge.shares)[:, train] + 1

        system, right = ridge.penalty * np.eye(len(train)), np.zeros((len(train), rows.class_count))
        done = 0
        for likeness in likenesses():
            these = slice(done, done + len(likeness))
            seen = solve_triangular(factor, likeness.T, lower=True).T * roots[these]
            system += seen.T @ seen
            right += seen.T @ wanted[these]
            done += len(likeness)
        return np.asarray(solve_triangular(factor.T, solve_positive(system, right)))
