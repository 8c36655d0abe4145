"""A pulsed heater's readings depend on its timing, so scans must keep that of training."""

from edgegas.arrays import Floats
from edgegas.signal.conditions import OTHER_PROFILE, SCAN_TIMING, Condition
from edgegas.signal.settings import ScanTiming
from edgegas.signal.steps import ScanPace, has_profile


class ScanCheck:
    def __init__(self, timing: ScanTiming) -> None:
        self._steps_s = timing.steps_s
        self._pace = ScanPace(timing.shortest_s, timing.cycle_s, timing.patience, timing.sleeps)
        self._latest_s: float | None = None

    def faults(self, times_s: Floats, steps_s: Floats | None) -> list[Condition | None]:
        """For each scan. `steps_s` is scan by step, where the source timed the steps."""
        faults: list[Condition | None] = []
        for scan, time_s in enumerate(times_s.tolist()):
            keeps_pace = self._latest_s is None or self._pace.holds_after(time_s - self._latest_s)
            self._latest_s = time_s
            if steps_s is not None and not self._has_profile(steps_s[scan]):
                faults.append(OTHER_PROFILE)
            else:
                faults.append(None if keeps_pace else SCAN_TIMING)
        return faults

    def _has_profile(self, steps_s: Floats) -> bool:
        return not self._steps_s or has_profile(steps_s.tolist(), self._steps_s)
