"""One channel's response to gas, from its onset until the level is at rest again."""

from collections import deque
from dataclasses import dataclass

from edgegas.signal.conditions import EXPOSED, RAISED, RECOVERING, SLOW_RISE, Condition
from edgegas.signal.ticks import Pace, Ticks

# Shares of the response's height.
_RECOVERING_BELOW = 1 / 2
_EXPOSED_AGAIN_ABOVE = 3 / 4
"""Well above the former, so that the state does not flicker."""
_TROUGH_DEPTH = 1 / 5
"""A dip this deep ends an exposure, so a rise from it is another."""
_SECOND_RISE = 1 / 4
"""A rise this large from the plateau may be a second gas."""
_RESIDUE = 1 / 20
"""What a sensor may keep of a response, long after the gas has gone."""
_MOST_DRIFT = 1 / 4

_DRIFT_PER_S = 0.1 / (4 * 3600)
"""How fast clean air may have drifted while gas hid it: 10% in four hours."""
_STEADY = 1 / 4
"""Of the onset's threshold: what a level that has stopped moving changes by in a minute."""
_STALLED_LOOKS = 2
"""A recovery has a long, slow tail, so it must stand still for two minutes more."""


@dataclass(frozen=True)
class Onset:
    foot: float
    """The level that the response rose from."""
    trigger: float
    """The level whose crossing marks the moment of onset."""
    leftover: float = 0.0
    """How much of `foot` may fade under the response: the last exposure, or a cold heater."""


class Response:
    def __init__(self, onset: Onset, level: float, pace: Pace, ticks: Ticks) -> None:
        self._foot = onset.foot
        self._pace = pace
        self._ticks = ticks
        self._since_peak: deque[float] = deque(maxlen=pace.lasting)
        self._age = 0
        self._steady_ticks = 0
        self._has_stalled = False  # its recovery stopped short of clean air
        self.was_sudden = False
        self.peak = level
        self.condition: Condition = EXPOSED

    @property
    def is_judged(self) -> bool:
        """Its window is complete."""
        return self._age > self._pace.window + self._pace.settle

    @property
    def is_standing(self) -> bool:
        """It has become the ground that a later onset rises from."""
        return self.condition in (RAISED, SLOW_RISE)

    @property
    def may_be_a_ramp(self) -> bool:
        return self.condition in (EXPOSED, RAISED) and not (self.was_sudden or self._has_stalled)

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
        has_dipped = self.peak - foot > max(ripple, _TROUGH_DEPTH * (self.peak - rest))
        if not (has_dipped and level - foot > ripple):
            if not self.is_judged:
                return None
            foot = self._ticks.lowest(self._age - self._pace.window)
            if level - foot <= max(ripple, _SECOND_RISE * (foot - rest)):
                return None
        if self.is_standing:
            return Onset(foot, trigger=foot + threshold)
        return Onset(foot, trigger=foot + ripple, leftover=max(foot - rest, 0))

    def has_ended_near(self, rest: float, level: float, threshold: float) -> bool:
        """Whether it has recovered, and is steady just above the baseline."""
        height = self.peak - rest
        drifted = min(_DRIFT_PER_S * self._age * self._pace.tick_s, _MOST_DRIFT * height)
        is_near = level - rest < threshold + _RESIDUE * height + drifted
        return is_near and self._has_recovered(level, threshold) and self._is_steady(threshold)

    def move_on(self, level: float, threshold: float) -> None:
        """Sets the condition, for a level that is still above the baseline."""
        height, left = self.peak - self._foot, level - self._foot
        if self._age % self._pace.settle == 0:
            is_steady = self.is_judged and self._is_steady(threshold)
            self._steady_ticks = self._steady_ticks + self._pace.settle if is_steady else 0

        if self.condition == RECOVERING:
            if left > _EXPOSED_AGAIN_ABOVE * height:
                self.condition = EXPOSED
            elif self._steady_ticks >= _STALLED_LOOKS * self._pace.lasting:
                self.condition = RAISED
                self._has_stalled = True
        elif self._has_recovered(level, threshold) and not self._has_stalled:
            self.condition = RECOVERING
            self._steady_ticks = 0
        elif self.condition == EXPOSED and self._steady_ticks >= self._pace.baseline:
            self.condition = RAISED

    def _has_recovered(self, level: float, threshold: float) -> bool:
        height, left = self.peak - self._foot, level - self._foot
        return left < _RECOVERING_BELOW * height and height - left > threshold

    def _is_steady(self, threshold: float) -> bool:
        return self._ticks.is_steady(self._pace.lasting, _STEADY * threshold)
