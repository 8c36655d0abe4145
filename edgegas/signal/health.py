"""Telling a dead or clipped sensor from a quiet one."""

import math

from edgegas.signal.settings import SignalSettings

ADC_FULL_SCALES = frozenset(2.0**bits - 1 for bits in (8, 10, 12, 13, 14, 15, 16))
_AT_THE_RAIL = {int(top) - noise: top for top in ADC_FULL_SCALES if top > 255 for noise in range(3)}


class Health:
    def __init__(self, settings: SignalSettings) -> None:
        self.settings = settings
        self._railed_samples = max(3, round(2 * settings.samples_per_s))
        self._reading = math.nan
        self._repeats = 0

    def fault(self, reading: float) -> str | None:
        """Takes the next reading, and names what is wrong with the sensor, if anything."""
        reading = (
            _AT_THE_RAIL.get(round(reading), reading)
            if reading > self.settings.highest
            else reading
        )
        if reading != self._reading:
            self._reading, self._repeats = reading, 1
            return None
        self._repeats += 1
        if self._repeats < self._railed_samples:
            return None
        settings = self.settings
        beyond = not settings.lowest <= reading <= settings.highest
        if beyond and (reading in ADC_FULL_SCALES or reading == 0):
            return "railed"
        # In volts or ohms the rail is not known, but it lies beyond anything seen in training.
        towards_gas = (reading > settings.highest) == (settings.direction > 0)
        if beyond and towards_gas and self._repeats >= settings.stuck_samples // 4:
            return "railed"
        return "stuck" if self._repeats >= settings.stuck_samples else None
