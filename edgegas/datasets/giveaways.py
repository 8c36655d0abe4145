"""Columns that hold the answer, such as the bacterial count from which a grade was worked out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from edgegas.arrays import Floats
from edgegas.datasets.labelled import Labelled

GIVES_IT_AWAY = (
    "tells the labels apart by itself and has no sensor's noise, so it gives the label away; "
    "if it is a gas sensor after all, name it with --column"
)
_SMOOTHER = 10
"""A count that a laboratory makes each hour, or a number for each label, turns round this many
times less often than a sensor beside it."""


def giveaways(items: Sequence[Labelled]) -> list[int]:
    """The channels' numbers. A sensor may tell the labels apart too, but it flickers as it does."""
    curves = [(item.label, (item.core or item.recording).values) for item in items]
    labels = {label for label, _ in curves}
    if len(labels) < 2 or items[0].recording.channels.is_scan:
        return []
    turns = np.sum([list(map(_turns, values.T)) for _, values in curves], axis=0)
    smooth = np.flatnonzero(_SMOOTHER * turns < np.median(turns)).tolist()

    def parts_the_labels(channel: int) -> bool:
        by_label = ([v[:, channel] for own, v in curves if own == label] for label in labels)
        readings = [np.unique(each[np.isfinite(each)]) for each in map(np.concatenate, by_label)]
        ranges = sorted((own[0], own[-1]) for own in readings if len(own))
        return all(lower[1] < higher[0] for lower, higher in pairwise(ranges))

    return list(filter(parts_the_labels, smooth))


def _turns(readings: Floats) -> int:
    """How often a rise follows a fall, or a fall a rise."""
    steps = np.diff(readings[np.isfinite(readings)])
    return int(np.count_nonzero(np.diff(np.sign(steps[steps != 0]))))
