"""One gas's examples that have amounts, and the regression that they give over their batches."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from edgegas.arrays import Floats, Ints, Mask
from edgegas.features.views import Windows, sizes
from edgegas.model.store import Example
from edgegas.signal.settings import SignalSettings
from edgegas.training.amounts.regression import Regression, fit_regression

_STANDARD_ERRORS = 2
"""A later batch that is off by less than this is off by luck."""


@dataclass(frozen=True)
class Series:
    """Each array has a row for each window."""

    sizes: Floats
    references: Floats
    log_amounts: Floats
    recordings: Ints
    groups: Ints
    batches: Ints

    @classmethod
    def of(cls, examples: Sequence[Example], signal: SignalSettings, length: int) -> "Series":
        def sizes_of(example: Example) -> Floats:
            response = example.response[None, :length].astype(np.float64)
            return sizes(Windows(response, np.array([example.reference]), signal))

        return cls(
            np.vstack([sizes_of(example) for example in examples]),
            np.array([example.reference for example in examples]),
            np.log([example.amount or np.nan for example in examples]),
            np.unique([example.source for example in examples], return_inverse=True)[1],
            np.unique([example.group for example in examples], return_inverse=True)[1],
            np.array([example.batch for example in examples]),
        )

    def only(self, kept: Mask) -> "Series":
        return Series(*(getattr(self, field.name)[kept] for field in fields(self)))

    @property
    def strengths(self) -> Floats:
        return np.unique(self.log_amounts)

    def by_recording(self, values: Floats) -> Floats:
        """The mean of each recording's windows, which share their errors."""
        _, rows, counts = np.unique(self.recordings, return_inverse=True, return_counts=True)
        sums = np.zeros((len(counts), *values.shape[1:]))
        np.add.at(sums, rows, values)
        return np.asarray((sums.T / counts).T)

    def as_of_today(self) -> Floats:
        """The amounts that would give each response now, in logarithms.

        If an aged sensor needs twice the gas for the same response, older amounts count double.
        So a few new recordings move the whole calibration, and the old ones keep its shape.
        """
        log_amounts = self.log_amounts.copy()
        for batch in np.unique(self.batches)[1:]:
            is_older, new = self.batches < batch, self.only(self.batches == batch)
            if np.ptp(log_amounts[is_older]) > 0:
                regression = self.only(is_older).fitted_to(log_amounts[is_older])
                errors = new.by_recording(new.log_amounts - regression(new.sizes)[:, 0])
                if abs(errors.mean()) >= _STANDARD_ERRORS * errors.std() / np.sqrt(len(errors)):
                    log_amounts[is_older] += errors.mean()
        return log_amounts

    def fitted_to(self, log_amounts: Floats) -> Regression:
        return fit_regression(
            self.by_recording(self.sizes),
            self.by_recording(log_amounts),
            channel_count=self.references.shape[1],
        )
