"""Learns the range of each channel from whole recordings, without looking at their labels."""

from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.samples.frames import Recording
from edgegas.signal.resample import Resampler
from edgegas.signal.settings import ChannelSettings

SHORTEST_WINDOW = 35
"""What MsDL's longest skip needs."""
_FEWEST_SAMPLES = 10
_SIGNED_SAMPLES = 0.02
_SIGNED_RECORDINGS = 0.05
"""Readings are signed if this share of recordings has more than a few at or below zero."""
_STUCK_S = 60
_FEWEST_STUCK_SAMPLES = 30
_STUCK_MARGIN = 4
"""Times the longest run of equal readings that was usual in training."""


def even_curves(recordings: Sequence[Recording], rate_hz: float | None) -> list[Floats]:
    """Each recording's frames at an even rate, with its gaps closed up."""
    curves = []
    for recording in recordings:
        values, times_s = recording.values, recording.times_s
        is_whole = np.isfinite(values).all(axis=1)
        if rate_hz and times_s is not None and is_whole.any():
            runs = Resampler(rate_hz).feed(times_s[is_whole], values[is_whole])
            curves.append(np.vstack([run.readings for run in runs]))
        else:
            curves.append(values[is_whole])
    return curves


def survey_channel(
    curves: Sequence[Floats], samples_per_s: float
) -> tuple[ChannelSettings, list[Floats]]:
    """One channel's range, and the parts of its curves that can be turned into levels."""
    curves = [curve for curve in curves if len(curve) >= _FEWEST_SAMPLES]
    if not curves:
        raise EdgegasError("No recording has even ten usable samples.")
    linear_scale = None
    if np.mean([np.mean(curve <= 0) > _SIGNED_SAMPLES for curve in curves]) > _SIGNED_RECORDINGS:
        linear_scale = float(np.median([np.ptp(curve) for curve in curves])) or 1.0
    else:
        curves = [curve[curve > 0] for curve in curves if np.sum(curve > 0) >= _FEWEST_SAMPLES]
    flattest = float(np.quantile([_longest_flat_run(curve) for curve in curves], 0.95))
    stuck = max(_STUCK_S * samples_per_s, _FEWEST_STUCK_SAMPLES, _STUCK_MARGIN * flattest)
    channel = ChannelSettings(
        lowest=float(min(curve.min() for curve in curves)),
        highest=float(max(curve.max() for curve in curves)),
        stuck_samples=round(stuck),
        linear_scale=linear_scale,
    )
    return channel, curves


def _longest_flat_run(curve: Floats) -> int:
    changes = np.flatnonzero(np.diff(curve))
    return int(np.diff(changes, prepend=-1, append=len(curve) - 1).max())
