"""Whether the air is steady enough to begin a take, and whether a take is worth keeping."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.native import lib
from edgegas.samples.channels import Channel, Channels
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
_PROMPT_SHARE = 0.25
"""Of a response. Even gas that comes down a wind tunnel gives more while it is presented."""

_MISSING = "too many readings were missing"
_TOO_WEAK = "the response was too weak, so use more of the sample, or hold it closer"
_ALREADY_THERE = (
    "the reading moved only when the sample was taken away, so keep it away until the cue"
)
_CLIPPED = "the response was clipped, so use less of the sample, or hold it further away"
_TELLING = (_MISSING, _TOO_WEAK, _ALREADY_THERE, _CLIPPED)
"""Where the channels have different flaws, the last of these says most."""


def are_steady(frames: Floats) -> bool:
    """On every channel that has readings."""
    channels = [channel[np.isfinite(channel)] for channel in frames.T]
    channels = [channel for channel in channels if len(channel) >= 6]
    return bool(channels) and all(
        is_steady(own.tolist(), _STEADY * abs(own[-1]), noises=2) for own in channels
    )


def differ(before: Floats, after: Floats) -> bool:
    """Whether any channel reads otherwise, by as much as a weak response."""
    pairs = ((_finite(one), _finite(other)) for one, other in zip(before.T, after.T, strict=True))
    return any(
        abs(np.median(other) - np.median(one)) > _WEAK * abs(np.median(one))
        for one, other in pairs
        if len(one) and len(other)
    )


def flaw_of_take(
    lead_in: Floats, response: Floats, presented: int, channels: Channels
) -> str | None:
    """`presented` counts the first frames of `response`, for which the sample was there.

    One channel that responds is enough, and one that clips is tolerated among several.
    """
    flaws = [
        _flaw(_finite(before), _finite(after), len(_finite(after[:presented])), channel)
        for before, after, channel in zip(lead_in.T, response.T, channels.gas, strict=False)
    ]
    return None if None in flaws else max(flaws, key=lambda flaw: _TELLING.index(flaw or ""))


def is_railed(frames: Floats, channels: Channels) -> bool:
    """For a smell that stays: whether no channel had a reading, for much of the time."""
    has_reading = np.zeros(len(frames), bool)
    for readings, channel in zip(frames.T, channels.gas, strict=False):
        is_dead = (readings == 0) & (channel.unit in ("adc", "ohm"))
        is_full = readings == _full_scale(_finite(readings), channel)
        has_reading |= np.isfinite(readings) & ~is_dead & ~is_full
    return bool(np.mean(~has_reading) > _CLIPPED_SHARE)


def _finite(readings: Floats) -> Floats:
    return readings[np.isfinite(readings)]


def _full_scale(readings: Floats, channel: Channel) -> float | None:
    """Where the board does not say, only its highest reading can be that."""
    if channel.adc_bits:
        return float(2**channel.adc_bits - 1)
    highest = float(readings.max(initial=0))
    return highest if lib.eg_is_full_scale(highest) else None


def _flaw(lead_in: Floats, response: Floats, presented: int, channel: Channel) -> str | None:
    if len(response) < FEWEST_SAMPLES or len(lead_in) < 3:
        return _MISSING
    baseline = np.median(lead_in)
    departures = np.abs(response - baseline)
    height = np.quantile(departures, 0.9)
    if height < max(_WEAK * abs(baseline), 5 * lead_in.std()) or not departures.any():
        return _TOO_WEAK
    if departures[:presented].max(initial=0) < _PROMPT_SHARE * height:
        return _ALREADY_THERE
    extreme = response[departures.argmax()]
    at_extreme = response == extreme
    is_at_a_rail = extreme in (_full_scale(response, channel), 0) and at_extreme.sum() >= 3
    is_flat = at_extreme.mean() > max(_CLIPPED_SHARE, 2 * np.mean(lead_in == baseline))
    return _CLIPPED if (is_at_a_rail or is_flat) and channel.step is None else None
