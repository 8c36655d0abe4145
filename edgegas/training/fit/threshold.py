"""Step 7: how novel a window may be, and still be named."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from edgegas.arrays import Floats
from edgegas.training.fit.rows import Rows

_MOST_ACCEPTED = 0.95
"""The greatest share of held-out known windows that the threshold is made to accept."""
_TIMES_USUAL = 1.8
"""Up to that, it is this many medians, so that a few odd recordings cannot open the door."""
_LEAST_TIMES_USUAL = 1.2
_ENOUGH_NEW_ROWS = 20
_REACH_OF_FEW = 1.3
"""Fewer rows of a new batch say little, and may raise the threshold by only this factor."""


class NoveltyLimits(NamedTuple):
    threshold: float
    usual: float


def novelty_limits(
    held_out: Floats, rows: Rows, points: Floats, least_accepted: float
) -> NoveltyLimits:
    """`held_out` is each row's novelty in the fold that did not train on it."""
    is_known = rows.is_scored & np.isfinite(held_out)
    if is_known.sum() < 2:
        apart = np.where(rows.y == rows.y[:, None], np.inf, cdist(points, points)).min(axis=1)
        return NoveltyLimits(float(np.median(apart)) / 2 + 1e-6, 0.0)

    threshold = _threshold(held_out[is_known], least_accepted)
    usual = float(np.median(held_out[is_known]))
    # A quiet sensor's windows lie so close together that a room's warmth would look new.
    drifted = held_out[rows.is_drifted & rows.is_held_out & np.isfinite(held_out)]
    if len(drifted) >= 2:
        threshold = max(threshold, _threshold(drifted, least_accepted))
    newest = held_out[is_known & rows.is_newest]
    if len(newest) >= 2:
        reach = np.inf if len(newest) >= _ENOUGH_NEW_ROWS else _REACH_OF_FEW * threshold
        threshold = max(threshold, min(_threshold(newest, least_accepted), reach))
        usual = float(np.median(newest))
    return NoveltyLimits(max(threshold, _LEAST_TIMES_USUAL * usual) + 1e-6, usual)


def _threshold(novelties: Floats, least_accepted: float) -> float:
    # A new value can exceed all of a small sample.
    most = _MOST_ACCEPTED * ((len(novelties) + 1) / len(novelties))
    ceiling = np.quantile(novelties, min(most, 1)) * max(most, 1)
    floor = ceiling if least_accepted == 1 else np.quantile(novelties, least_accepted)
    return float(np.clip(_TIMES_USUAL * np.median(novelties), floor, ceiling))
