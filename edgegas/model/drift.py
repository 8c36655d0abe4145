"""The drift indicator: how unlike the training exposures the recent ones are."""

from collections import deque
from collections.abc import Iterable
from statistics import median

from edgegas.events import Drift

_FEWEST_VERDICTS = 5
_MOST_VERDICTS = 11
"""A median of these is not moved by a few odd exposures, and still follows within a dozen."""
_DUE_STRANGENESS = 0.75
"""A batch is due before most exposures have crossed the threshold, which is at 1."""


class DriftIndicator:
    def __init__(self, strangeness: Iterable[float] = ()) -> None:
        self.strangeness = deque(strangeness, _MOST_VERDICTS)

    def add(self, time_s: float, strangeness: float) -> list[Drift]:
        """Takes the strangeness of a final verdict."""
        self.strangeness.append(strangeness)
        if len(self.strangeness) < _FEWEST_VERDICTS:
            return []
        drift = max(median(self.strangeness) / _DUE_STRANGENESS, 0)
        return [Drift(time_s, round(drift, 2), batch_due=drift >= 1)]
