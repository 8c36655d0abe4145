"""Telling a column that is no working sensor from one that is."""

from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.channels import Channel

_SENTINELS = (0, 2**16 - 1, 2**31 - 1, 2**32 - 1)
"""What drivers report in place of a reading."""
_FAILED_SHARE = 0.1
"""Of the recordings. A sensor that failed in more than this would cost them all."""
_SMALL_COUNT = 10
"""For a sensor that often reads less than this, zero is a reading too."""
_FEWEST_TO_COUNT = 5
_FEWEST_WITH_JITTER = 30
COUNTER = "is a counter"


def flaw_of(curves: Sequence[Floats], channel: Channel) -> str | None:
    """What is wrong with a channel, judged by its readings in each of some recordings."""
    finite = [curve[np.isfinite(curve)] for curve in curves]
    is_empty = [len(kept) <= len(curve) / 2 for kept, curve in zip(finite, curves, strict=True)]
    if np.mean(is_empty) > _FAILED_SHARE:
        return "often has no reading"
    finite = [curve for curve in finite if len(curve)]
    if channel.step is not None:
        return None  # a cool heater step is often pinned, and that is a reading
    if np.ptp(np.concatenate(finite)) == 0:
        return f"is always {finite[0][0]:.10g}"
    readings = np.concatenate(finite)
    counts_from_zero = (
        np.all(readings % 1 == 0) and np.quantile(readings[readings != 0], 0.25) < _SMALL_COUNT
    )
    for sentinel in _SENTINELS[1:] if counts_from_zero else _SENTINELS:
        if np.mean([_is_pinned(curve, sentinel) for curve in finite]) > _FAILED_SHARE:
            return f"is often pinned at {sentinel}"
    return COUNTER if all(map(counts, finite)) else None


def _is_pinned(curve: Floats, sentinel: int) -> bool:
    return bool(np.mean(curve == sentinel) > 0.9)


def counts(curve: Floats) -> bool:
    """Whether it rises as a counter or a clock does. A long run may jitter, as a loop's does."""
    steps = np.diff(curve)
    usual = np.median(steps) if len(steps) >= _FEWEST_TO_COUNT else 0
    may_jitter = len(steps) >= _FEWEST_WITH_JITTER and not np.any(curve % 1) and all(steps > 0)
    tolerance = usual / (5 if may_jitter else 50)
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= tolerance) > 0.9)
