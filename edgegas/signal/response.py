"""One channel's response to gas, from its onset until the level is at rest again."""

from collections import deque
from dataclasses import dataclass

from edgegas.signal.clean_air import AllClear
from edgegas.signal.conditions import EXPOSED, RAISED, RECOVERING, SLOW_RISE, Condition
from edgegas.signal.rules import Rules
from edgegas.signal.ticks import Ticks


@dataclass(frozen=True)
class Onset:
    foot: float
    """The level that the response rose from."""
    trigger: float
    """The level whose crossing marks the moment of onset."""
    leftover: float = 0.0
    """How much of `foot` may fade under the response: the last exposure, or a cold heater."""


class Response:
    def __init__(self, onset: Onset, level: float, rules: Rules, ticks: Ticks) -> None:
        self._foot = onset.foot
        self._rules = rules
        self._pace = ticks.pace
        self._ticks = ticks
        self._since_peak: deque[float] = deque(maxlen=ticks.pace.lasting)
        self._age = 0
        self._steady_ticks = 0
        self._has_stalled = False  # its recovery stopped short of clean air
        self._was_sudden = False
        self.peak = level
        self.condition: Condition = EXPOSED

    @property
    def _is_judged(self) -> bool:
        """Its window is complete."""
        return self._age > self._pace.window + self._pace.settle

    @property
    def is_standing(self) -> bool:
        """It has become the ground that a later onset rises from."""
        return self.condition in (RAISED, SLOW_RISE)

    def add(self, level: float) -> None:
        self._age += 1
        if level > self.peak:
            self.peak = level
            self._since_peak.clear()
        self._since_peak.append(level)

    def second_onset(
        self, level: float, rest: float, threshold: float, ripple: float
    ) -> Onset | None:
        ripple = max(ripple, threshold)
        # Only a recent trough counts, so that drift under a long exposure is no new onset.
        foot = min(self._since_peak)
        has_dipped = self.peak - foot > max(ripple, self._rules.trough_depth * (self.peak - rest))
        if not (has_dipped and level - foot > ripple):
            if not self._is_judged:
                return None
            foot = self._ticks.lowest(self._age - self._pace.window)
            if level - foot <= max(ripple, self._rules.second_rise * (foot - rest)):
                return None
        if self.is_standing:
            return Onset(foot, trigger=foot + threshold)
        return Onset(foot, trigger=foot + ripple, leftover=max(foot - rest, 0))

    def has_ended_near(self, rest: float, level: float, threshold: float) -> bool:
        """Whether it has recovered, and is steady just above the baseline."""
        is_near = level - rest < threshold + self._rules.residue * (self.peak - rest)
        return is_near and self._has_recovered(level, threshold) and self._is_steady(threshold)

    def move_on(self, level: float, threshold: float, all_clear: AllClear) -> None:
        """Sets the condition, for a level that is still above the baseline."""
        if self._has_crept(level, all_clear):
            self.condition = SLOW_RISE
            return
        if self._age % self._pace.settle == 0:
            is_steady = self._is_judged and self._is_steady(threshold)
            self._steady_ticks = self._steady_ticks + self._pace.settle if is_steady else 0

        may_recover = self.condition != RECOVERING and not self._has_stalled
        if may_recover and self._has_recovered(level, threshold):
            self.condition = RECOVERING
            self._steady_ticks = 0
        elif self.condition == RECOVERING and self._has_come_back(level):
            self.condition = EXPOSED
        elif not self.is_standing and self._steady_ticks >= self._pace.baseline:
            self._has_stalled = self.condition == RECOVERING
            self.condition = RAISED

    def _has_crept(self, level: float, all_clear: AllClear) -> bool:
        """A ramp may pass for an onset, and reach the limit only after its window has ended."""
        if not self._is_judged:
            self._was_sudden |= all_clear.is_beyond_a_slow_rise(level)
            return False
        if self.condition not in (EXPOSED, RAISED) or self._was_sudden or self._has_stalled:
            return False
        # The lowest of the latest ticks, so that the start of a fresh onset does not count.
        return all_clear.creeps_to(self._ticks.lowest(self._pace.settle))

    def _has_recovered(self, level: float, threshold: float) -> bool:
        height, left = self.peak - self._foot, level - self._foot
        return left < self._rules.recovering_below * height and height - left > threshold

    def _has_come_back(self, level: float) -> bool:
        return level - self._foot > self._rules.still_on * (self.peak - self._foot)

    def _is_steady(self, threshold: float) -> bool:
        return self._ticks.has_held(self._rules.standing_move * threshold)
