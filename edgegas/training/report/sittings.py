"""For smells that stay: the levels and movements that tell labels apart, sitting by sitting."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.signal.window import Window
from edgegas.training.data.examples import final_windows
from edgegas.training.report.scoring import Score

_MOST_MEASURES = 6
_QUANTILES = (0.1, 0.5, 0.9)
_LEAST_MOVEMENT = 1e-4
"""In level. It keeps a window that never changed on a logarithmic axis."""


@dataclass(frozen=True)
class Measure:
    channel: str
    what: str
    """With its unit."""
    is_logarithmic: bool
    by_label: dict[str, Floats]
    """Sitting by quantile, with the earliest sitting first."""

    @property
    def separation(self) -> float:
        """How far each two labels lie apart, against how far their sittings and windows do."""
        tables = [np.log(t) if self.is_logarithmic else t for t in self.by_label.values()]
        middles = np.array([table[:, 1].mean() for table in tables])
        spreads = np.array([table.std() for table in tables])
        apart = np.abs(middles - middles[:, None]) / (spreads + spreads[:, None] + 1e-12)
        return float(np.log1p(apart).mean())  # so that one easy label does not decide it


def telling_measures(score: Score) -> list[Measure]:
    """The best first."""
    signal = score.card.signal
    windows: dict[tuple[str, str], list[Window]] = defaultdict(list)
    for item in sorted(score.items, key=lambda item: (item.label, str(item.day), item.group)):
        windows[item.label, item.group] += final_windows(item.recording, signal)
    sittings: dict[str, list[Floats]] = defaultdict(list)
    for (label, _), own in windows.items():
        if own:
            sittings[label].append(np.quantile(list(map(_statistics, own)), _QUANTILES, axis=0))

    measures = []
    for c, read in enumerate(score.card.expected.channels.gas):
        levels, patterns, movements = (
            {label: np.array(own)[:, :, statistic, c] for label, own in sittings.items()}
            for statistic in range(3)
        )
        readings = {label: signal.channels[c].reading(own) for label, own in levels.items()}
        is_positive = all(own.min() > 0 for own in readings.values())
        what = f"reading, {read.unit}" if read.unit else "reading"
        measures.append(Measure(read.name, what, is_positive, readings))
        if len(signal.channels) > 1:
            measures.append(Measure(read.name, "level, less the channels' mean", False, patterns))
        if signal.window > 1:
            measures.append(Measure(read.name, "movement within a window, %", True, movements))
    return sorted(measures, key=lambda measure: -measure.separation)[:_MOST_MEASURES]


def _statistics(window: Window) -> Floats:
    """Statistic by channel."""
    levels, spreads = window.reference, np.maximum(window.response.std(axis=0), _LEAST_MOVEMENT)
    return np.array([levels, levels - levels.mean(), 100 * spreads])
