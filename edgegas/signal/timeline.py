"""A stream's own times to seconds from its first frame, and a check of its rate."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import TooSlowError
from edgegas.native import lib
from edgegas.samples.frames import typical_rate
from edgegas.signal.settings import SignalSettings


class Timeline:
    def __init__(self, origin_s: float | None = None) -> None:
        """`origin_s` is the stamp of the first frame, if that came before any that it is given."""
        self._origin_s = origin_s
        self._latest_s: float | None = None
        self.now_s = 0.0
        """How far its path has come: the time of the latest frame or fault."""

    def times_s(self, count: int, stamps: Floats | None, settings: SignalSettings) -> Floats:
        """Frames with no stamps, or for a model that counts samples, come at the model's rate."""
        period_s = 1 / settings.samples_per_s
        next_s = 0.0 if self._latest_s is None else self._latest_s + period_s
        if stamps is None or settings.rate_hz is None:
            times_s: Floats = (round(next_s / period_s, 3) + np.arange(count)) * period_s
        else:
            if self._origin_s is None:
                self._origin_s = float(stamps[0]) - next_s
            times_s = stamps - self._origin_s
        self._latest_s = float(times_s[-1])
        return times_s


class RateCheck:
    """Goes by the first frames after a start."""

    SAMPLES: int = lib.EG_RATE_FRAMES

    def __init__(self) -> None:
        self._stamps: list[float] = []
        self.rate_hz: float | None = None
        """Once enough frames have come."""

    def require_fast_enough(self, stamps: Floats, settings: SignalSettings) -> None:
        if wanted := self.SAMPLES - len(self._stamps):
            self._stamps += stamps[:wanted].tolist()
            if len(self._stamps) == self.SAMPLES:
                self.rate_hz = typical_rate(np.array(self._stamps))
        if self.rate_hz and settings.is_too_slow(self.rate_hz):
            raise TooSlowError(
                f"the samples come at {self.rate_hz:g} Hz, "
                f"and the model needs {settings.rate_hz:g} Hz; "
                "sample faster, train at this rate, or correct --rate or --time-unit."
            )
