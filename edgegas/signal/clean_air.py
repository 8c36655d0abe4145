"""Whether a level may be called clean air. In exposure framing, nothing else says so."""

import math
from dataclasses import dataclass, field, replace

from edgegas.native import in_ms, lib
from edgegas.signal.conditions import (
    CLEAN_AIR,
    ONSET_MISSED,
    OUT_OF_RANGE,
    RAISED,
    SLOW_RISE,
    UNSTABLE,
    WARMING_UP,
    Condition,
)
from edgegas.signal.rules import Rules
from edgegas.signal.settings import ChannelSettings
from edgegas.signal.settling import Settling
from edgegas.signal.slow_rise import Lows
from edgegas.signal.ticks import Ticks


@dataclass(frozen=True)
class CleanAir:
    """What is known of one channel's clean air. It outlasts a gap, a restart and a model."""

    trained: ChannelSettings
    floor: float | None
    usual: float | None
    """A level up to this is called clean air as soon as it is steady."""
    ceiling: float | None
    """A level above this is gas."""
    slow_rise: Lows = field(default_factory=Lows)
    rezeroed_at: float | None = None
    """The level that a person said was clean. It stands in for training's."""

    @classmethod
    def as_trained(cls, channel: ChannelSettings, rules: Rules) -> "CleanAir":
        usual = channel.clean_levels[1] + rules.usual_margin if channel.clean_levels else None
        return cls(channel, channel.clean_floor, usual, channel.clean_ceiling)

    @classmethod
    def as_zeroed(cls, channel: ChannelSettings, rules: Rules, level: float) -> "CleanAir":
        usual, ceiling = level + rules.usual_margin, level + channel.headroom
        return cls(channel, level, usual, ceiling, rezeroed_at=level)

    def for_model(self, channel: ChannelSettings, rules: Rules) -> "CleanAir":
        """What still holds under another model."""
        has_new_air = channel.clean_levels != self.trained.clean_levels
        if channel.scale != self.trained.scale or (has_new_air and self._is_outdated_by(channel)):
            return CleanAir.as_trained(channel, rules)
        floors = [floor for floor in (self.floor, channel.clean_floor) if floor is not None]
        return replace(self, trained=channel, floor=min(floors, default=None))

    def after_absence(self, away_s: float, rules: Rules) -> "CleanAir":
        """What still holds after a time with no readings."""
        if self.slow_rise.has_crept or away_s <= rules.known_for_s:
            return self
        later = CleanAir.as_trained(self.trained, rules)
        if self.rezeroed_at is not None:
            later = CleanAir.as_zeroed(self.trained, rules, self.rezeroed_at)
        return replace(later, floor=self.floor, slow_rise=self.slow_rise.after_absence(away_s))

    def _is_outdated_by(self, channel: ChannelSettings) -> bool:
        """Whether the model's newest batch found clean air where this would call it gas.

        A batch whose range merely reaches that high does not count, or it could clear a leak.
        """
        if channel.clean_levels is None or self.usual is None:
            return False
        lowest, highest = channel.clean_levels
        old_ceiling = self.trained.clean_ceiling
        is_another_sensor = old_ceiling is not None and highest > old_ceiling
        knows_nothing = self.rezeroed_at is None and not self.slow_rise.hourly
        return lowest > self.usual or is_another_sensor or knows_nothing


class AllClear:
    """Says what one channel's level at rest is called, and learns from the clean air that it sees.

    The tracker takes any steady level as its baseline, and tells this what happens to it.
    """

    def __init__(self, known: CleanAir, rules: Rules, ticks: Ticks, settling: Settling) -> None:
        self._rules = rules
        self._ticks = ticks
        self._settling = settling
        self._channel = known.trained
        self.called = WARMING_UP
        """What the baseline is. After a start in gas, or a slow rise, it is that gas's level."""
        self.go_by(known)

    def go_by(self, known: CleanAir) -> None:
        self._known = known
        self._floor, self._usual, self._ceiling = known.floor, known.usual, known.ceiling
        self._last_day = known.slow_rise.as_struct()

    @property
    def known(self) -> CleanAir:
        levels = self._floor, self._usual, self._ceiling
        return CleanAir(
            self._known.trained, *levels, Lows.of(self._last_day), self._known.rezeroed_at
        )

    @property
    def condition(self) -> Condition:
        """A sensor that has not settled cannot be in clean air."""
        doubt = self._settling.doubt
        return doubt if doubt == UNSTABLE or (doubt and self.called == CLEAN_AIR) else self.called

    def is_dead(self, level: float) -> bool:
        return self._floor is not None and level < self._floor - math.log(self._rules.dead_below)

    def is_unusual(self, level: float) -> bool:
        return self._usual is not None and level > self._usual

    def is_beyond_a_slow_rise(self, level: float) -> bool:
        return bool(lib.eg_slow_rise_is_beyond(self._last_day, level, self._channel.weak_response))

    def creeps_to(self, level: float) -> bool:
        """Takes a level that was reached with no onset, and says whether that is a slow rise."""
        return bool(lib.eg_slow_rise_creeps_to(self._last_day, level, self._channel.weak_response))

    def rezero(self, level: float) -> None:
        self.go_by(CleanAir.as_zeroed(self._known.trained, self._rules, level))

    def warm_up(self, level: float) -> None:
        """Takes each level until there is a baseline."""
        self.called = OUT_OF_RANGE if self.is_dead(level) else WARMING_UP

    def has_collapsed(self, level: float, baseline: float) -> bool:
        """Takes each level at rest. A fall from a level that was gas is only that gas going."""
        has_jumped = level < baseline - math.log(self._rules.collapse)
        is_too_low = self._floor is not None and level < self._floor
        if has_collapsed := has_jumped and is_too_low and self.called.state != "exposed":
            self.called = OUT_OF_RANGE
        return has_collapsed

    def rest_at(self, level: float) -> None:
        if self.is_dead(level):
            self.called = OUT_OF_RANGE
        elif self.called == CLEAN_AIR or not self._is_still_gas(level):
            is_a_start = self.called != CLEAN_AIR and not self._last_day.has_crept
            if is_a_start and self._is_above_ceiling(level):
                self.called = ONSET_MISSED
            else:
                self.called = SLOW_RISE if self.creeps_to(level) else CLEAN_AIR

    def follow(self, baseline: float, threshold: float) -> None:
        """Takes each tick at rest, with the rise that would be an onset."""
        if self.condition != CLEAN_AIR:
            return
        gas = self._rules.gas_share * self._channel.weak_response
        self._usual = baseline + threshold
        self._ceiling = baseline + max(2 * threshold, gas)
        if self._floor is None:
            self._floor = baseline
        lib.eg_slow_rise_follow(self._last_day, baseline, in_ms(self._ticks.pace.tick_s))

    def note_gas(self, baseline: float, threshold: float, height: float) -> None:
        """Sets the ceiling so that even after a restart, a leak of this height is still gas."""
        gas = self._rules.gas_share * min(height, self._channel.weak_response)
        self._ceiling = baseline + max(threshold, gas)

    def stand_on(self, baseline: float, threshold: float, height: float, called: Condition) -> None:
        """A level that has stayed up is the next exposure's baseline, but is not clean air."""
        if self.called == CLEAN_AIR:
            self.note_gas(baseline, threshold, height)
            self.called = called

    def _is_still_gas(self, level: float) -> bool:
        if self.called in (ONSET_MISSED, RAISED) and self._is_above_ceiling(level):
            return True
        # Gas has not gone while the level is still falling towards clean air.
        is_fading = self.called.state == "exposed" and self.is_unusual(level)
        return is_fading and not self._ticks.has_held(self._channel.least_step)

    def _is_above_ceiling(self, level: float) -> bool:
        return self._ceiling is not None and level > self._ceiling
