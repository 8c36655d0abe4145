"""Telling a dead or clipped sensor from a quiet one."""

import math
from collections.abc import Sequence

from edgegas.arrays import Floats
from edgegas.signal.conditions import RAILED, STUCK, Condition
from edgegas.signal.settings import ChannelSettings, SignalSettings
from edgegas.signal.steps import is_pinned

ADC_FULL_SCALES = frozenset(2.0**bits - 1 for bits in (8, 10, 12, 13, 14, 15, 16))
_RAIL_NOISE_COUNTS = 2
"""A saturated ADC of ten bits or more still flickers by this much."""
_RAIL_NEAR = {
    int(top) - noise: top
    for top in ADC_FULL_SCALES - {255}
    for noise in range(_RAIL_NOISE_COUNTS + 1)
}
_RAILED_S = 2.0
_FEWEST_RAILED_SAMPLES = 3
"""A peak may touch the rail for a sample or two, and still keep its shape."""


class Health:
    """Of one channel."""

    def __init__(self, channel: ChannelSettings, samples_per_s: float) -> None:
        self.channel = channel
        self._railed_samples = max(_FEWEST_RAILED_SAMPLES, round(_RAILED_S * samples_per_s))
        self._reading = math.nan
        self._repeats = 0

    def fault(self, reading: float) -> Condition | None:
        """Takes the next reading, and names what is wrong with the sensor, if anything."""
        if reading > self.channel.highest and not self.channel.may_be_pinned:
            reading = _RAIL_NEAR.get(round(reading), reading)
        if reading != self._reading:
            self._reading = reading
            self._repeats = 1
            return None
        self._repeats += 1
        if self._repeats < self._railed_samples:
            return None
        if self._is_at_a_rail(reading):
            return RAILED
        return STUCK if self._repeats >= self.channel.stuck_samples else None

    def _is_at_a_rail(self, reading: float) -> bool:
        channel = self.channel
        if channel.may_be_pinned or channel.lowest <= reading <= channel.highest:
            return False
        full_scales = {channel.full_scale} if channel.full_scale else ADC_FULL_SCALES
        if (reading == 0 and not channel.offset) or reading in full_scales:
            return True
        # In volts or ohms the rail is not known, but it lies beyond anything seen in training.
        is_towards_gas = (reading > channel.highest) == (channel.direction > 0)
        return is_towards_gas and self._repeats >= channel.stuck_samples // 4


def faults_in(
    readings: Floats, healths: Sequence[Health], settings: SignalSettings
) -> list[Condition | None]:
    """For each frame, the first channel's fault. Heater steps fail only all together."""
    by_channel = [
        list(map(h.fault, column)) for h, column in zip(healths, readings.T.tolist(), strict=True)
    ]
    faults: list[Condition | None] = [None] * len(readings)
    if all(channel.may_be_pinned for channel in settings.channels):
        scans = zip(readings.tolist(), zip(*by_channel, strict=True), strict=True)
        return [RAILED if is_pinned(scan) else own[0] if all(own) else None for scan, own in scans]
    for channel, its_faults in reversed(list(enumerate(by_channel))):
        if any(its_faults):
            faults = [
                settings.blame(f, channel) if f else other
                for f, other in zip(its_faults, faults, strict=True)
            ]
    return faults
