"""Whether a sensor has settled: a heater's slow approach, a floating pin's swings, and noise.

A few steady seconds are enough for a baseline, but not always for the claim of clean air.
"""

import math

from edgegas.signal.conditions import UNSTABLE, WARMING_UP, Condition
from edgegas.signal.rules import Rules
from edgegas.signal.settings import ChannelSettings
from edgegas.signal.ticks import Ticks, noise_of


class Settling:
    def __init__(self, channel: ChannelSettings, rules: Rules, ticks: Ticks) -> None:
        self._channel = channel
        self._rules = rules
        self._pace = pace = ticks.pace
        self._ticks = ticks
        self._swings = _Swings(channel.ripple, pace.quickest_exposure // 2)
        self._heaters_move = max(rules.heaters_move, channel.least_step)
        self._first_baseline: float | None = None
        self._lowest = math.inf
        self.is_settled = False
        self.has_fallen = False
        """Since the first baseline, as under a heater that is still warming."""
        self.doubt: Condition | None = None
        """What to say in place of clean air, until the level has held for a minute."""

    def begin(self, baseline: float, is_doubtful: bool) -> None:
        self._first_baseline = baseline
        if is_doubtful:
            self.doubt = self.doubt or WARMING_UP

    def begin_under_gas(self, is_falling: bool) -> None:
        """Gas has come before any level was steady."""
        self.doubt = self.doubt or WARMING_UP
        self.has_fallen = is_falling

    def fall_to_come(self, level: float) -> float:
        """How far a level that is still falling may yet fall: to training's clean air."""
        trained = self._channel.clean_levels
        return max(level - trained[1], 0) if self.has_fallen and trained else 0

    def note_onset(self) -> None:
        """A recovery may end below the first baseline, and that is not the heater."""
        self._first_baseline = None

    def is_swinging(self, smooth: float, lowest_clean: float | None) -> bool:
        """Takes every tick. Once settled, only swings that dip below clean air count."""
        self._lowest = min(self._lowest, smooth)
        trough = self._swings.add(smooth)
        may_be_gas = lowest_clean is not None and trough is not None and trough >= lowest_clean
        if self.is_settled and may_be_gas:
            self._swings.count = 0
        if self._swings.count < self._rules.swings:
            return False
        self._distrust()
        return True

    def is_still_rising(self, smooth: float) -> bool:
        """Whether a heater is moving the level towards gas, where its tail would be an onset."""
        return smooth > self._lowest + self._heaters_move and not self._has_held()

    def rest(self, smooth: float, ticks_at_rest: int) -> None:
        """Takes each tick at rest. The costlier looks come once in each settling time."""
        pace, first = self._pace, self._first_baseline
        if not self.is_settled and first is not None and smooth < first - self._heaters_move:
            self.has_fallen = True
            self.doubt = self.doubt or WARMING_UP
        if ticks_at_rest % pace.settle:
            return
        if self._is_noisy(min(pace.settle + ticks_at_rest, pace.lasting)):
            if ticks_at_rest >= pace.lasting:  # a few ticks can look noisy by chance
                self._distrust()
            elif not self.is_settled:
                self.doubt = self.doubt or WARMING_UP
        elif not self.is_settled and ticks_at_rest >= pace.lasting and self._has_held():
            self.trust()

    def trust(self) -> None:
        self.is_settled = True
        self.has_fallen = False
        self.doubt = None

    def _distrust(self) -> None:
        self.is_settled = False
        self.doubt = UNSTABLE

    def _is_noisy(self, count: int) -> bool:
        # The latest ticks may be the start of a rise that is not yet an onset.
        levels = self._ticks.latest(count)[: max(count - self._pace.smoothing, self._pace.settle)]
        excess = noise_of(levels) - self._channel.noise
        return excess > self._rules.noisy_step * self._channel.least_step

    def _has_held(self) -> bool:
        tolerance = self._rules.settled_move * self._channel.least_step
        # A minute mostly averages noise away, so less of it is allowed for.
        return self._ticks.has_held(tolerance, noises=1) and not self._swings.count


class _Swings:
    """Counts turns of the level that follow each other closely."""

    def __init__(self, size: float, most_ticks: int) -> None:
        self._size = size
        self._most_ticks = most_ticks
        self._direction = 1
        self._extreme: float | None = None
        self._ticks_since_turn = 0
        self.count = 0

    def add(self, level: float) -> float | None:
        """Returns the trough, if the level has just turned up from one."""
        self._ticks_since_turn += 1
        if self._ticks_since_turn > self._most_ticks:
            self.count = 0
        if self._extreme is None or self._direction * (level - self._extreme) > 0:
            self._extreme = level
        if abs(level - self._extreme) <= self._size:
            return None
        turned_at, self._extreme = self._extreme, level
        self._direction = -self._direction
        self._ticks_since_turn = 0
        self.count += 1
        return turned_at if self._direction > 0 else None
