"""Turns the condition of each moment into state events, so that a flickering fault is one."""

from edgegas.events import State
from edgegas.signal.conditions import EXPOSED, NEW_ONSET, WARMING_UP, Condition


class Announcer:
    def __init__(self) -> None:
        self.condition: Condition | None = None
        """The latest that was announced."""
        self._faults = 0  # of the sensor, since it last worked

    @property
    def is_in_fault(self) -> bool:
        return self.condition is not None and self.condition.state == "fault"

    def announce(self, time_s: float, condition: Condition | None) -> list[State]:
        """A state event, if the condition is news. None means that the verdicts tell the state."""
        if condition == self.condition or self._holds_against(condition):
            return []
        if condition and condition.is_sensor_fault:
            self._faults += 1
        elif condition != WARMING_UP:
            self._faults = 0
        self.condition = EXPOSED if condition == NEW_ONSET else condition
        return [State(round(time_s, 3), *condition)] if condition else []

    def _holds_against(self, condition: Condition | None) -> bool:
        """A fault that has come back before the sensor settled holds until it does settle."""
        if not (self.condition and self.condition.is_sensor_fault and condition):
            return False
        return condition.is_sensor_fault or (condition == WARMING_UP and self._faults > 1)
