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
_FEWEST_KEPT = 10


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
    curves: Sequence[Floats], channel: ChannelSettings, samples_per_s: float
) -> tuple[ChannelSettings, Shapes]:
    raw_levels = [_after_warm_up(channel.level(curve), samples_per_s) for curve in curves]
    levels = [_smoothed(level, samples_per_s) for level in raw_levels]
    channel = replace(channel, direction=_direction(levels))
    shapes = Shapes(*np.transpose([_shape(channel.direction * level) for level in levels]))
    typical = float(np.median(shapes.height))
    if typical <= 0:
        raise EdgegasError("The readings do not change. Is the right column being read?")
    least_step = _least_step(typical, wander=float(np.quantile(shapes.wander, 0.9)))
    ripple = min(_MARGIN * float(shapes.ripple.max()), typical)
    channel = replace(
        channel,
        least_step=least_step,
        ripple=max(2 * least_step, ripple),
        weak_response=float(np.quantile(shapes.height, 0.25)),
        clean_floor=float(shapes.clean.min()),
        clean_ceiling=float(shapes.clean.max()) + max(typical / 2, LEAST_HEADROOM),
        clean_levels=(float(shapes.clean.min()), float(shapes.clean.max())),
        noise=usual_noise(raw_levels),
    )
    return channel, shapes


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


def _after_warm_up(level: Floats, samples_per_s: float) -> Floats:
    return level[min(ramp_length(level, samples_per_s), len(level) - _FEWEST_KEPT) :]


def _smoothed(level: Floats, samples_per_s: float) -> Floats:
    wanted = max(round(_SMOOTHING_S * samples_per_s), 7)
    odd_width = max(3, min(wanted, len(level) // 25)) | 1
    return np.asarray(median_filter(level, odd_width, mode="mirror"))


def _shape(level: Floats) -> tuple[float, ...]:
    """In the order of `Shapes`."""
    response = level - level[0]
    height = float(response.max())
    halfway = int(np.argmax(response >= height / 2))
    lead_in = int(np.flatnonzero(response[: halfway + 1] <= height / 10)[-1])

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
