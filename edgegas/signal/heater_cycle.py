"""Tells a heater that is switched in a cycle, as an MQ-7's is, from puffs of gas.

Its swings come like clockwork and are all alike, and the sensor has never rested in clean air.
"""

import math
from dataclasses import dataclass

from edgegas.signal.rules import Rules
from edgegas.signal.ticks import Pace


@dataclass
class _Swing:
    """From one onset to the next."""

    period_s: float = 0.0
    lowest: float = math.inf
    highest: float = -math.inf

    def reaches_as_far_as(self, other: "_Swing", share: float) -> bool:
        apart = max(abs(self.lowest - other.lowest), abs(self.highest - other.highest))
        return apart <= share * (self.highest - self.lowest)


class HeaterCycle:
    def __init__(self, rules: Rules, pace: Pace) -> None:
        self._rules = rules
        self._tick_s = pace.tick_s
        self._shortest_s = pace.quickest_exposure * pace.tick_s  # a quicker swing is `unstable`
        self._last: _Swing | None = None
        self._now: _Swing | None = None
        self._repeats = 0
        self._rest_s = self._longest_rest_s = 0.0

    @property
    def is_seen(self) -> bool:
        return self._repeats >= self._rules.cycle_repeats

    def step(self, level: float, is_clean: bool, has_onset: bool) -> None:
        """Takes each tick."""
        self._rest_s = self._rest_s + self._tick_s if is_clean else 0.0
        self._longest_rest_s = max(self._longest_rest_s, self._rest_s)
        rules, last, now = self._rules, self._last, self._now
        if now:
            now.period_s += self._tick_s
            now.lowest, now.highest = min(now.lowest, level), max(now.highest, level)
        if last and now:
            late_s = now.period_s - last.period_s
            leeway_s = rules.cycle_alike * last.period_s + self._tick_s
            if late_s > leeway_s or (has_onset and late_s < -leeway_s):
                self._repeats = 0
            elif has_onset and now.period_s > self._shortest_s:
                self._repeats = self._repeats + 1 if self._is_a_repeat(now, last) else 0
        if has_onset:
            self._last, self._now = now, _Swing()

    def _is_a_repeat(self, now: _Swing, last: _Swing) -> bool:
        """For a swing that came on time. Once a cycle is seen, gas may change its swings."""
        has_rested = self._longest_rest_s > self._rules.cycle_rest * now.period_s
        is_alike = now.reaches_as_far_as(last, self._rules.cycle_alike)
        return self.is_seen or (is_alike and not has_rested)
