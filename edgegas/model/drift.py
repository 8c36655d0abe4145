"""The drift indicator: how unlike training the recent windows are."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from statistics import median

from edgegas.events import Drift
from edgegas.signal.clean_air import is_as_trained
from edgegas.signal.framing import Window
from edgegas.signal.settings import SignalSettings

_FEWEST_VERDICTS = 5
_RECENT = 11
"""A median of these is not moved by a few odd exposures, and still follows within a dozen."""
_RECENT_WITHOUT_ONSETS = 99
"""Windows come far more often than exposures, and so can show a smaller shift."""
_DUE_STRANGENESS = 0.75
"""For the median of eleven: a batch is due before most have crossed the threshold, at 1."""
_MOST_STRANGENESS = 1.5
"""Beyond the threshold, further means nothing."""
_PERSISTENT = 8
"""Of the last eleven. Fewer unfamiliar windows are likelier to be smells that were not taught."""


def drift_of_batch(strangeness: Sequence[float]) -> float:
    """On the indicator's scale, for windows that are known to be of the model's gases."""
    usual = min(median(strangeness), _MOST_STRANGENESS) if strangeness else 0
    return max(usual / _DUE_STRANGENESS, 0)


class DriftIndicator:
    def __init__(self, strangeness: Iterable[float] = ()) -> None:
        self.strangeness = deque(strangeness, _RECENT_WITHOUT_ONSETS)
        self._verdicts = len(self.strangeness)
        self.latest = self._over(_RECENT, has_moved=False)

    @property
    def recent_strangeness(self) -> float:
        """The mean, with the unfamiliar windows that the indicator excuses. So it rises sooner."""
        recent = list(self.strangeness)[-_RECENT:]
        return sum(max(each, 0) for each in recent) / max(len(recent), _FEWEST_VERDICTS)

    def add(self, window: Window, strangeness: float | None, signal: SignalSettings) -> list[Drift]:
        """Takes a final window. Its strangeness is None if it says nothing of drift."""
        self._verdicts += 1
        if strangeness is not None:
            self.strangeness.append(
                strangeness if strangeness < _MOST_STRANGENESS else _MOST_STRANGENESS
            )
        if self._verdicts < _FEWEST_VERDICTS:
            return []
        has_onset = window.onset_s is not None
        # Unfamiliar exposures are drift at once if clean air has moved too.
        has_moved = has_onset and not all(map(is_as_trained, signal.channels, window.reference))
        drift = self._over(_RECENT, has_moved)
        if not has_onset:
            drift = max(drift, self._over(_RECENT_WITHOUT_ONSETS, has_moved))
        self.latest = drift
        return [Drift(round(window.time_s, 3), round(drift, 2), batch_due=drift >= 1)]

    def _over(self, count: int, has_moved: bool) -> float:
        recent = list(self.strangeness)[-count:]
        familiar = [strangeness for strangeness in recent if strangeness <= 1]
        is_persistent = len(recent) - len(familiar) >= _PERSISTENT * count / _RECENT
        counted = recent if has_moved or is_persistent else familiar
        if len(counted) < _FEWEST_VERDICTS:
            return 0.0
        # The median of more windows wanders less, so a smaller shift of it is as sure a sign.
        due = _DUE_STRANGENESS * math.sqrt(_RECENT / max(len(counted), _RECENT))
        return min(max(median(counted) / due, 0.0), _MOST_STRANGENESS / _DUE_STRANGENESS)
