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

    def is_as_long_as(self, other: "_Swing", share: float, tick_s: float) -> bool:
        return abs(self.period_s - other.period_s) <= share * self.period_s + tick_s

    def is_like(self, other: "_Swing", share: float) -> bool:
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
        if last and now and now.period_s > rules.cycle_overdue * last.period_s:
            self._repeats = 0
        if has_onset:
            if last and now and now.period_s > self._shortest_s:
                # Gas changes a cycle's swings, so once it is seen, only its period counts.
                has_rested = self._longest_rest_s > rules.cycle_rest * now.period_s
                is_alike = self.is_seen or (now.is_like(last, rules.cycle_alike) and not has_rested)
                repeats = is_alike and now.is_as_long_as(last, rules.cycle_on_time, self._tick_s)
                self._repeats = self._repeats + 1 if repeats else 0
            self._last, self._now = now, _Swing()
