"""A board that was fast enough and comes back too slow is a fault, and no reason to stop."""

from edgegas.errors import TooSlowError
from edgegas.samples.frames import Block
from edgegas.signal.settings import SignalSettings
from edgegas.signal.timeline import RateCheck


class RateGate:
    """Keeps frames from the monitor until they come fast enough again."""

    def __init__(self) -> None:
        self._check: RateCheck | None = None

    def shut(self) -> None:
        self._check = RateCheck()

    def admits(self, block: Block, signal: SignalSettings) -> bool:
        if self._check is None or block.times_s is None:
            return True
        # The check goes by its first frames, so a long block is looked at in pieces.
        for first in range(0, len(block.times_s), RateCheck.SAMPLES):
            try:
                self._check.require_fast_enough(block.times_s[first:], signal)
            except TooSlowError:
                self._check = RateCheck()
            if self._check.rate_hz:
                self._check = None
                break
        return False
