"""Folds the steps of a heater scan into one frame, so that nothing later knows about heaters."""

from collections import Counter
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgegas.arrays import Floats, Ints, Mask
from edgegas.reading.table import Samples
from edgegas.samples.channels import MOST_GAS_CHANNELS

_WRAPS_TO_BE_SURE = 2
_ROWS_TO_BE_SURE = 8
"""Of one unchanging step. A sensor in forced mode has no scan."""
_ONE_STEP = 0.95
"""Of the rows. The rest are damaged lines."""
_LONGEST_SPAN = 1.5
"""Times the usual scan. A longer one is the halves of two, with the rows between them lost."""


def steps_in(steps: Floats) -> tuple[int, ...]:
    """The steps of the profile. A number that comes seldom is from a damaged line."""
    steps = steps[:100_000]
    steps = steps[(steps >= 0) & (steps < MOST_GAS_CHANNELS)].astype(int)
    rows = np.bincount(steps, minlength=1)
    if rows.max() > _ONE_STEP * len(steps):
        return (int(rows.argmax()),)
    # A driver may report a long step many times over.
    turns = np.bincount(steps[np.diff(steps, prepend=-1) != 0], minlength=1)
    return tuple(np.flatnonzero(turns >= max(turns.max() / 3, 1)).tolist())


def shows_its_steps(steps: Floats) -> bool:
    """Whether enough of a stream has come to tell what they are."""
    changes = np.diff(steps)
    is_constant = len(steps) >= _ROWS_TO_BE_SURE and not changes.any()
    return is_constant or int(np.sum(changes < 0)) >= _WRAPS_TO_BE_SURE


class ScanFolder:
    """Takes samples whose stamps are seconds. A frame has the time of its last step."""

    def __init__(self, steps: tuple[int, ...]) -> None:
        self._steps = steps
        self._unfinished: Samples | None = None
        self._usual_span_s = np.inf
        self._has_restarted = False

    def fold(self, samples: Samples, skipped: Counter[str]) -> Samples:
        """A scan that lacks a step is dropped."""
        count = len(self._steps)
        if self._unfinished:
            samples = Samples.joined([self._unfinished, samples])
        # A driver may report a step again before the next is ready.
        is_last_report = np.diff(samples.steps, append=np.nan) != 0
        samples = samples.only(is_last_report | samples.restarts)
        ends = np.zeros(0, int)
        if len(samples) >= count:
            is_whole = (sliding_window_view(samples.steps, count) == self._steps).all(axis=1)
            ends = np.flatnonzero(is_whole) + count - 1
        used = int(ends[-1]) + 1 if len(ends) else 0
        done = max(used, len(samples) - count + 1, 0)
        self._unfinished = samples.only(slice(done, None))

        rows = ends[:, None] + np.arange(1 - count, 1)
        rows = rows[self._are_unbroken(samples, rows)]
        skipped["incomplete scan"] += done - rows.size
        restarts_so_far = np.cumsum(samples.restarts[:done]) + self._has_restarted
        seen = restarts_so_far[rows[:, -1]]
        self._has_restarted = (
            bool(restarts_so_far[-1] > seen.max(initial=0)) if done else self._has_restarted
        )
        return replace(
            samples.only(rows[:, -1]),
            values=samples.values[rows]
            .transpose(0, 2, 1)
            .reshape(len(rows), count * samples.values.shape[1]),
            ambient=samples.ambient[rows].mean(axis=1),
            restarts=np.diff(seen, prepend=0) > 0,
            steps_s=np.diff(samples.stamps[rows], axis=1),
        )

    def _are_unbroken(self, samples: Samples, rows: Ints) -> Mask:
        spans_s = samples.stamps[rows[:, -1]] - samples.stamps[rows[:, 0]]
        if np.any(spans_s > 0):
            self._usual_span_s = min(self._usual_span_s, float(np.median(spans_s[spans_s > 0])))
        is_stretched = spans_s > _LONGEST_SPAN * self._usual_span_s + 1
        return np.asarray(~is_stretched & ~samples.restarts[rows[:, 1:]].any(axis=1))
