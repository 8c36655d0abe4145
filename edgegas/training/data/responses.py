"""Learns what an exposure looks like on one channel: its direction, size and duration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.ndimage import median_filter

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.signal.settings import LEAST_HEADROOM, ChannelSettings
from edgegas.signal.ticks import usual_noise
from edgegas.training.data.warm_up import ramp_length

_USUAL_STEPS = (0.025, 0.1)
"""An onset is usually 2.5% to 10%: within these, a thirtieth of a typical response."""
_MARGIN = 1.5
"""Over the wander and the ripple that training showed."""
_SMOOTHING_S = 5
FEWEST_SAMPLES = 10


@dataclass(frozen=True)
class Shapes:
    """One entry for each recording, in levels and samples."""

    clean: Floats
    height: Floats
    lead_in: Floats
    duration: Floats
    """From the start of the rise to the end of the plateau."""
    wander: Floats
    """Of clean air."""
    ripple: Floats
    """The deepest dip in the plateau that was followed by a rise."""


def survey_responses(
    curves: Sequence[Floats], channels: Sequence[ChannelSettings], samples_per_s: float
) -> tuple[tuple[ChannelSettings, ...], Shapes]:
    """Each channel's settings, and the shapes of all channels together."""
    raw = [
        np.column_stack([c.level(curve[:, n]) for n, c in enumerate(channels)]) for curve in curves
    ]
    raw = [after_warm_up(levels, samples_per_s) for levels in raw]
    smooth = [smoothed(levels, samples_per_s) for levels in raw]
    directions = [_direction([levels[:, n] for levels in smooth]) for n in range(len(channels))]
    smooth = [levels * directions for levels in smooth]
    overall = Shapes(*np.transpose([_shape(levels.mean(axis=1)) for levels in smooth]))
    if np.median(overall.height) <= 0:
        raise EdgegasError("The readings do not change. Is the right column being read?")

    lead = max(int(np.median(overall.lead_in)) * 3 // 4, 2)
    surveyed = []
    for n, channel in enumerate(channels):
        channel = replace(
            channel,
            direction=directions[n],
            noise=usual_noise([levels[:, n] for levels in raw], lead),
        )
        if len(channels) == 1:
            surveyed.append(
                _with_thresholds(channel, overall, float(np.quantile(overall.wander, 0.9)))
            )
        else:
            surveyed.append(_of_an_array(channel, [levels[:, n] for levels in smooth], overall))
    if not any(channel.starts_exposures for channel in surveyed):
        surveyed = [replace(channel, starts_exposures=True) for channel in surveyed]
    return tuple(surveyed), overall


def _of_an_array(
    channel: ChannelSettings, levels: Sequence[Floats], overall: Shapes
) -> ChannelSettings:
    """A sensor may answer to only some gases, and each adds its own chance of a false onset."""
    shapes = Shapes(*np.transpose([_shape(level) for level in levels]))
    lead_ins = [
        level[: int(length) * 3 // 4 + 1]
        for level, length in zip(levels, overall.lead_in, strict=True)
    ]
    wander = float(np.quantile([lead_in.max() - np.median(lead_in) for lead_in in lead_ins], 0.98))
    responds = shapes.height >= np.quantile(shapes.height, 0.9) / 4
    heights = np.maximum(shapes.height[responds], 1e-3)
    channel = _with_thresholds(
        channel, replace(shapes, height=heights, ripple=shapes.ripple[responds]), wander
    )
    return replace(channel, starts_exposures=bool(channel.least_step >= _MARGIN * wander))


def _with_thresholds(channel: ChannelSettings, shapes: Shapes, wander: float) -> ChannelSettings:
    typical = float(np.median(shapes.height))
    least_step = _least_step(typical, wander)
    ripple = min(_MARGIN * float(shapes.ripple.max()), typical)
    lowest, highest = float(shapes.clean.min()), float(shapes.clean.max())
    return replace(
        channel,
        least_step=least_step,
        ripple=max(2 * least_step, ripple),
        weak_response=float(np.quantile(shapes.height, 0.25)),
        clean_floor=lowest,
        clean_ceiling=highest + max(typical / 2, LEAST_HEADROOM),
        clean_levels=(lowest, highest),
    )


def _direction(levels: Sequence[Floats]) -> Literal[1, -1]:
    """The way that most responses go. Recordings that hardly move have no say."""
    rises = np.array([level.max() - level[0] for level in levels])
    falls = np.array([level[0] - level.min() for level in levels])
    moves = np.maximum(rises, falls)
    responds = moves >= np.quantile(moves, 0.75) / 10
    return 1 if np.mean((rises > falls)[responds]) >= 0.5 else -1


def _least_step(typical: float, wander: float) -> float:
    """A few percent, less for a faint sensor, and clear of clean air's wander if it can be."""
    smallest, largest = _USUAL_STEPS
    usual = float(np.clip(typical / 30, min(smallest, typical / 5), largest))
    return min(max(usual, _MARGIN * wander), typical / 3)


def after_warm_up(levels: Floats, samples_per_s: float) -> Floats:
    ramp = int(np.median([ramp_length(level, samples_per_s) for level in levels.T]))
    return levels[min(ramp, len(levels) - FEWEST_SAMPLES) :]


def smoothed(levels: Floats, samples_per_s: float) -> Floats:
    wanted = max(round(_SMOOTHING_S * samples_per_s), 7)
    odd_width = max(3, min(wanted, len(levels) // 25)) | 1
    return np.column_stack([median_filter(level, odd_width, mode="mirror") for level in levels.T])


def rise_in(response: Floats) -> tuple[int, int]:
    """The last sample of the lead-in, and the first that is halfway up."""
    halfway = int(np.argmax(response >= response.max() / 2))
    lead_in = np.flatnonzero(response[: halfway + 1] <= response.max() / 10).max(initial=0)
    return int(lead_in), halfway


def _shape(level: Floats) -> tuple[float, ...]:
    """In the order of `Shapes`."""
    response = level - level[0]
    height = float(response.max())
    lead_in, halfway = rise_in(response)

    # The first exposure ends where the response has all but gone.
    gone = np.flatnonzero(response[halfway:] < height / 5)
    exposure = response[halfway : halfway + gone[0] if len(gone) else None]
    plateau = exposure[: np.flatnonzero(exposure >= 0.85 * exposure.max())[-1] + 1]
    duration = halfway - lead_in + len(plateau)

    clean_air = response[: lead_in * 3 // 4 + 1]
    wander = float(clean_air.max() - np.median(clean_air))
    dips = np.maximum.accumulate(plateau) - plateau
    shallowest_later = np.minimum.accumulate(dips[::-1])[::-1]
    ripple = float((dips - shallowest_later).max())
    return float(level[0]), height, lead_in, duration, wander, ripple
