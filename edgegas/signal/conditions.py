"""Each state that the signal can be in, with its reason. docs/methods.md has the rules."""

from typing import NamedTuple

from edgegas.events import StateName


class Condition(NamedTuple):
    state: StateName
    reason: str | None = None
    channel: str | None = None

    @property
    def is_sensor_fault(self) -> bool:
        return Condition(self.state, self.reason) in _SENSOR_FAULTS


WARMING_UP = Condition("warming_up", "settling")
CLEAN_AIR = Condition("clean_air")
EXPOSED = Condition("exposed")
RECOVERING = Condition("recovering")
NEW_ONSET = Condition("exposed", "new_onset")
"""Announced for an onset that comes while the state is not clean air."""

# The level lies above clean air, and there is no fresh onset to name.
ONSET_MISSED = Condition("exposed", "onset_missed")
SLOW_RISE = Condition("exposed", "slow_rise")
RAISED = Condition("exposed", "raised_baseline")

# The readings themselves are wrong.
OUT_OF_RANGE = Condition("fault", "out_of_range")
UNSTABLE = Condition("fault", "unstable")
STUCK = Condition("fault", "stuck")
RAILED = Condition("fault", "railed")
GAP = Condition("fault", "gap")
_SENSOR_FAULTS = frozenset({OUT_OF_RANGE, UNSTABLE, STUCK, RAILED, GAP})

# The heater is not driven as it was in training.
SCAN_TIMING = Condition("fault", "scan_timing")
OTHER_PROFILE = Condition("fault", "other_profile")
HEATER_CYCLE = Condition("fault", "heater_cycle")

BY_URGENCY = (
    OUT_OF_RANGE,
    UNSTABLE,
    EXPOSED,
    RECOVERING,
    SLOW_RISE,
    ONSET_MISSED,
    RAISED,
    WARMING_UP,
    CLEAN_AIR,
)
"""Of several channels' conditions, the first of these is the state."""
