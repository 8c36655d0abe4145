"""Whether the air is steady enough to begin a take, and whether a take is worth keeping."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.native import lib
from edgegas.samples.channels import Channels
from edgegas.signal.ticks import is_steady

FEWEST_SAMPLES = 10
MOST_RETAKES = 3
"""In a row, where nobody is there to mend the cause."""
_STEADY = 0.0075
"""Of the reading, over the lead-in."""
_WEAK = 0.03
"""Of the reading. A smaller response is hardly above the smallest onset."""
_CLIPPED_SHARE = 0.15
"""Of a take. A noisy sensor does not stay at one extreme value for this long."""


def are_steady(frames: Floats) -> bool:
    """On every channel that has readings."""
    channels = [channel[np.isfinite(channel)] for channel in frames.T]
    channels = [channel for channel in channels if len(channel) >= 6]
    return bool(channels) and all(
        is_steady(own.tolist(), _STEADY * abs(own[-1]), noises=2) for own in channels
    )


def flaw_of_take(lead_in: Floats, response: Floats, channels: Channels) -> str | None:
    """One channel that responds is enough, and one that clips is tolerated among several."""
    flaws = [
        _flaw(before[np.isfinite(before)], after[np.isfinite(after)], channel.step is not None)
        for before, after, channel in zip(lead_in.T, response.T, channels.gas, strict=False)
    ]
    return None if None in flaws else max(flaws, key=lambda flaw: "clipped" in (flaw or ""))


def is_railed(frames: Floats, channels: Channels) -> bool:
    """For a smell that stays: whether no channel had a reading, for much of the time."""
    gas = frames[:, : len(channels.gas)]
    can_be_zero = [channel.unit not in ("adc", "ohm") for channel in channels.gas]
    is_full = np.vectorize(lib.eg_is_full_scale, [bool])(gas)
    is_reading = np.isfinite(gas) & ~is_full & ((gas != 0) | can_be_zero)
    return bool(np.mean(~is_reading.any(axis=1)) > _CLIPPED_SHARE)


def _flaw(lead_in: Floats, response: Floats, may_be_pinned: bool) -> str | None:
    if len(response) < FEWEST_SAMPLES or len(lead_in) < 3:
        return "too many readings were missing"
    baseline = np.median(lead_in)
    departures = np.abs(response - baseline)
    least = max(_WEAK * abs(baseline), 5 * lead_in.std())
    if np.quantile(departures, 0.9) < least or not departures.any():
        return "the response was too weak, so use more of the sample, or hold it closer"
    extreme = response[departures.argmax()]
    at_extreme = response == extreme
    is_at_a_rail = (lib.eg_is_full_scale(extreme) or extreme == 0) and at_extreme.sum() >= 3
    is_flat = at_extreme.mean() > max(_CLIPPED_SHARE, 2 * np.mean(lead_in == baseline))
    if (is_at_a_rail or is_flat) and not may_be_pinned:
        return "the response was clipped, so use less of the sample, or hold it further away"
    return None
