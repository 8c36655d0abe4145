"""Telling a dead or clipped sensor from a quiet one."""

import math

from edgegas.signal.conditions import RAILED, STUCK, Condition
from edgegas.signal.settings import ChannelSettings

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
        if reading > self.channel.highest:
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
        if channel.lowest <= reading <= channel.highest:
            return False
        if reading == 0 or reading in ADC_FULL_SCALES:
            return True
        # In volts or ohms the rail is not known, but it lies beyond anything seen in training.
        is_towards_gas = (reading > channel.highest) == (channel.direction > 0)
        return is_towards_gas and self._repeats >= channel.stuck_samples // 4
