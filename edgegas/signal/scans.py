"""A pulsed heater's readings depend on its timing, so scans must keep that of training."""

from edgegas.arrays import Floats
from edgegas.signal.conditions import OTHER_PROFILE, SCAN_TIMING, Condition
from edgegas.signal.settings import ScanTiming
from edgegas.signal.steps import ScanPace, have_profile


class ScanCheck:
    def __init__(self, timing: ScanTiming) -> None:
        self._steps_s = timing.steps_s
        self._pace = ScanPace(timing.shortest_s, timing.cycle_s, timing.patience, timing.sleeps)
        self._latest_s: float | None = None

    def faults(self, times_s: Floats, steps_s: Floats | None) -> list[Condition | None]:
        """For each scan. `steps_s` is scan by step, where the source timed the steps."""
        faults: list[Condition | None] = []
        are_alike = [True] * len(times_s)
        if steps_s is not None and self._steps_s:
            are_alike = have_profile(steps_s, self._steps_s)
        for time_s, is_alike in zip(times_s.tolist(), are_alike, strict=True):
            keeps_pace = self._latest_s is None or self._pace.holds_after(time_s - self._latest_s)
            self._latest_s = time_s
            faults.append((None if keeps_pace else SCAN_TIMING) if is_alike else OTHER_PROFILE)
        return faults
