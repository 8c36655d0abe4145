"""The drift indicator: how unlike training the recent windows are."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from statistics import fmean, median

from edgegas.events import Drift
from edgegas.signal.clean_air import is_as_trained
from edgegas.signal.framing import Window
from edgegas.signal.rules import Rules
from edgegas.signal.settings import SignalSettings

_FEWEST_VERDICTS = 5
_RECENT = 11
"""A median of these is not moved by a few odd exposures, and still follows within a dozen."""
_RECENT_WITHOUT_ONSETS = 99
"""Windows come far more often than exposures, and so can show a smaller shift."""
_MOST_ANOMALY = 1.5
"""Beyond the threshold, further means nothing."""


def drift_of_batch(anomalies: Sequence[float], rules: Rules) -> float:
    """On the indicator's scale, for windows that are known to be of the model's gases."""
    usual = min(median(anomalies), _MOST_ANOMALY) if anomalies else 0
    return max(usual / rules.due_anomaly, 0)


class DriftIndicator:
    def __init__(self, signal: SignalSettings, anomalies: Iterable[float] = ()) -> None:
        self._channels, self._rules = signal.channels, signal.rules
        self.anomalies = deque(anomalies, _RECENT_WITHOUT_ONSETS)
        self._levels: deque[float] = deque(maxlen=_FEWEST_VERDICTS)
        self.latest = self._over(_RECENT, has_moved=False)

    @property
    def recent_anomaly(self) -> float:
        """The mean, with the unfamiliar windows that the indicator excuses. So it rises sooner."""
        recent = list(self.anomalies)[-_RECENT:]
        return sum(max(each, 0) for each in recent) / max(len(recent), _FEWEST_VERDICTS)

    def add(self, window: Window, anomaly: float | None) -> list[Drift]:
        """Takes a final window. Its anomaly score is None if it says nothing of drift."""
        has_onset = window.onset_s is not None
        if not has_onset and self._is_still_arriving(window):
            return []
        if anomaly is not None:
            self.anomalies.append(anomaly if anomaly < _MOST_ANOMALY else _MOST_ANOMALY)
        if len(self.anomalies) < _FEWEST_VERDICTS:
            return []
        # Unfamiliar exposures are drift at once if clean air has moved too.
        has_moved = has_onset and not all(map(is_as_trained, self._channels, window.reference))
        self.latest = self._over(_RECENT, has_moved)
        if not has_onset:
            self.latest = max(self.latest, self._over(_RECENT_WITHOUT_ONSETS, has_moved))
        # Each unfamiliar one may be a stranger or may be drift, so it shows until that is known.
        unfamiliar = sum(each > 1 for each in list(self.anomalies)[-_RECENT:])
        drift = max(self.latest, unfamiliar / self._rules.persistent)
        return [Drift(round(window.time_s, 3), round(drift, 2), batch_due=drift >= 1)]

    def _is_still_arriving(self, window: Window) -> bool:
        """A smell can take half an hour to reach its level, and moves one way all that time."""
        self._levels.append(fmean(window.reference.tolist()))
        steps = [later - earlier for earlier, later in pairwise(self._levels)]
        return abs(sum(steps)) > self._rules.arriving and (min(steps) > 0 or max(steps) < 0)

    def _over(self, count: int, has_moved: bool) -> float:
        recent = list(self.anomalies)[-count:]
        familiar = [anomaly for anomaly in recent if anomaly <= 1]
        is_persistent = len(recent) - len(familiar) >= self._rules.persistent * count / _RECENT
        counted = recent if has_moved or is_persistent else familiar
        if len(counted) < _FEWEST_VERDICTS:
            return 0.0
        # The median of more windows wanders less, so a smaller shift of it is as sure a sign.
        due = self._rules.due_anomaly * math.sqrt(_RECENT / max(len(counted), _RECENT))
        return min(max(median(counted) / due, 0.0), _MOST_ANOMALY / self._rules.due_anomaly)
