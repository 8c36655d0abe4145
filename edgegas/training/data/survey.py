"""Learns the range of each channel from whole recordings, without looking at their labels."""

from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.samples.channels import Channel
from edgegas.samples.frames import Recording
from edgegas.samples.origin import Expected
from edgegas.signal.resample import Resampler
from edgegas.signal.settings import ChannelSettings, SignalSettings

Timing = Expected | SignalSettings
SHORTEST_WINDOW = 35
"""What MsDL's longest skip needs."""
_SMALL_COUNT = 5
"""One sensor of an array may sit at a few counts, where zero is a reading like any other."""
_SIGNED_SAMPLES = 0.02
_SIGNED_RECORDINGS = 0.05
"""Readings are signed if this share of recordings has more than a few at or below zero."""
_STUCK_S = 60
_FEWEST_STUCK_SAMPLES = 30
_STUCK_MARGIN = 4
"""Times the longest run of equal readings that was usual in training."""


def even_curves(recordings: Sequence[Recording], timing: Timing) -> list[Floats]:
    """Each recording's frames as the signal path takes them, with its gaps closed up."""
    curves = []
    for recording in recordings:
        values, times_s = recording.values, recording.times_s
        is_whole = np.isfinite(values).all(axis=1)
        if timing.rate_hz and times_s is not None and is_whole.any():
            resampler = Resampler(timing.rate_hz, timing.longest_pause_s)
            curves.append(
                np.vstack(
                    [run.readings for run in resampler.feed(times_s[is_whole], values[is_whole])]
                )
            )
        else:
            curves.append(values[is_whole])
    return curves


def survey_channels(
    curves: Sequence[Floats], expected: Expected
) -> tuple[tuple[ChannelSettings, ...], list[Floats]]:
    """Each channel's range, and the frames of each curve that can be turned into levels."""
    curves = [curve for curve in curves if len(curve)]
    if not curves:
        raise EdgegasError("No recording has a whole frame of readings.")
    channels = tuple(
        _survey_channel(
            [curve[:, c] for curve in curves], channel, expected.rate_hz or 1.0, curves[0].shape[1]
        )
        for c, channel in enumerate(expected.channels.gas)
    )
    usable = SignalSettings("continuous", None, (1,), channels).is_usable
    return channels, [curve[usable(curve).all(axis=1)] for curve in curves]


def _survey_channel(
    curves: list[Floats], channel: Channel, samples_per_s: float, width: int
) -> ChannelSettings:
    readings = np.concatenate(curves)
    linear_scale, offset = None, 0.0
    is_small_count = (
        np.all(readings % 1 == 0)
        and readings.min() >= 0
        and np.quantile(readings, 0.01) < _SMALL_COUNT
    )
    if width > 1 and is_small_count:
        offset = 1.0
    elif np.mean([np.mean(curve <= 0) > _SIGNED_SAMPLES for curve in curves]) > _SIGNED_RECORDINGS:
        # Short clips hardly move, and then only their differences give the scale.
        linear_scale = (
            max(float(np.median([np.ptp(curve) for curve in curves])), float(readings.std())) or 1.0
        )
    else:
        readings = readings[readings > 0]
    flattest = float(np.quantile([_longest_flat_run(curve) for curve in curves], 0.95))
    stuck = max(_STUCK_S * samples_per_s, _FEWEST_STUCK_SAMPLES, _STUCK_MARGIN * flattest)
    return ChannelSettings(
        lowest=float(readings.min()),
        highest=float(readings.max()),
        stuck_samples=round(stuck),
        linear_scale=linear_scale,
        name=channel.name,
        offset=offset,
        may_be_pinned=channel.step is not None,
        full_scale=2.0**channel.adc_bits - 1 if channel.adc_bits else None,
    )


def _longest_flat_run(curve: Floats) -> int:
    changes = np.flatnonzero(np.diff(curve))
    return int(np.diff(changes, prepend=-1, append=len(curve) - 1).max())
