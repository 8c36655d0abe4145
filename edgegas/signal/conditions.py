"""Each state that the signal can be in, with its reason. docs/methods.md explains them."""

from typing import NamedTuple

from edgegas.events import State, StateName
from edgegas.native import ffi, lib


class Condition(NamedTuple):
    state: StateName
    reason: str | None = None
    channel: str | None = None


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
_SENSOR_FAULTS = {fault.reason for fault in (OUT_OF_RANGE, UNSTABLE, STUCK, RAILED, GAP)}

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


def interruption(reason: str) -> Condition:
    return Condition("disconnected" if reason == "disconnected" else "fault", reason)


class Announcer:
    """Turns the condition of each moment into state events, so that a flickering fault is one."""

    def __init__(self) -> None:
        self.condition: Condition | None = None
        """The latest that was announced."""
        self._flicker = ffi.new("eg_flicker *")

    @property
    def is_in_fault(self) -> bool:
        return self.condition is not None and self.condition.state == "fault"

    def announce(self, time_s: float, condition: Condition) -> list[State]:
        """A state event, if the condition is news."""
        if condition == self.condition:
            return []
        is_sensor_fault = condition.reason in _SENSOR_FAULTS
        if not lib.eg_flicker_admits(self._flicker, is_sensor_fault, condition == WARMING_UP):
            return []
        self.condition = EXPOSED if condition == NEW_ONSET else condition
        return [State(round(time_s, 3), *condition)]
