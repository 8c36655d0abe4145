"""Follows one channel through warm-up, rest, exposure and recovery, and finds its onsets."""

from statistics import median

from edgegas.signal.clean_air import AllClear, CleanAir
from edgegas.signal.conditions import CLEAN_AIR, UNSTABLE, Condition
from edgegas.signal.response import Onset, Response
from edgegas.signal.settings import SignalSettings
from edgegas.signal.settling import Settling
from edgegas.signal.ticks import Baseline, Pace, Ticks, is_steady


class Tracker:
    """Takes one level a tick. It is warming up, at rest, or in a response.

    Any steady level becomes the baseline, so onsets are found alike whatever came before a start.
    Whether that level is *called* clean air is for `all_clear` to say.
    """

    def __init__(self, signal: SignalSettings, clean_air: CleanAir) -> None:
        self._rules = signal.rules
        self._channel = clean_air.trained
        self._pace = Pace.of(signal)
        self._ticks = Ticks(self._pace)
        self._settling = Settling(self._channel, self._rules, self._ticks)
        self.all_clear = AllClear(clean_air, self._rules, self._ticks, self._settling)
        self._baseline: Baseline | None = None
        self._response: Response | None = None
        self._age = 0  # ticks since the start, or since the latest onset
        self._ticks_at_rest = 0
        self._ticks_below = 0  # how long the level has been well below the baseline

    @property
    def condition(self) -> Condition:
        return (self._response or self.all_clear).condition

    @property
    def baseline(self) -> float | None:
        return self._baseline.level if self._baseline else None

    @property
    def is_responding(self) -> bool:
        return self._response is not None

    @property
    def is_settled(self) -> bool:
        """It has a baseline, and has moved by less than the smallest onset in the last minute."""
        if self._baseline is None or self._settling.doubt == UNSTABLE:
            return False
        ticks, least_step = self._ticks, self._channel.least_step
        minute, latest = (median(ticks.latest(n)) for n in (self._pace.lasting, self._pace.settle))
        return abs(latest - minute) <= least_step and ticks.has_held(least_step)

    def level_at_onset(self, level_before: float) -> Onset:
        """Where this channel stood, when another one saw an onset."""
        rest = self.baseline
        if rest is None:
            return Onset(level_before, level_before)
        if self._response is None or self._age == 0:
            return Onset(rest, rest, self._settling.fall_to_come(rest))
        leftover = 0 if self._response.is_standing else max(level_before - rest, 0)
        return Onset(level_before, level_before, leftover)

    def rezero(self) -> None:
        """The person says that the air is clean. It must be settled."""
        self.all_clear.rezero(median(self._ticks.latest(self._pace.settle)))
        self._settling.trust()
        self._come_to_rest(self._pace.settle)

    def step(self, level: float) -> Onset | None:
        self._age += 1
        smooth = self._ticks.add(level)
        baseline = self._baseline
        lowest_clean = baseline.level - self._channel.least_step if baseline else None
        if self._settling.is_swinging(smooth, lowest_clean):
            self._baseline = self._response = None
            return None
        if baseline is None:
            onset = self._while_warming_up(smooth)
        elif self._response is None:
            onset = self._while_at_rest(level, smooth, baseline)
        else:
            onset = self._while_responding(smooth, baseline, self._response)
        if onset:
            self._response = Response(onset, smooth, self._rules, self._ticks)
            self._settling.note_onset()
            self._age = self._ticks_at_rest = 0
        return onset

    def _while_warming_up(self, smooth: float) -> Onset | None:
        pace, least_step = self._pace, self._channel.least_step
        self.all_clear.warm_up(smooth)
        if self._age < pace.settle:
            return None
        # The longer a heater has taken so far, the slower its approach, and the longer the look.
        look = min(max(pace.settle, self._age // 2), pace.lasting)
        is_quick, levels = look == pace.settle, self._ticks.latest(look)
        may_be_warm = is_quick or not self._settling.is_still_rising(smooth)
        if may_be_warm and is_steady(levels, least_step * self._rules.steady_at_once):
            rest = self._come_to_rest(look).level
            is_plain = is_quick and max(levels) - min(levels) < self._channel.ripple
            self._settling.begin(rest, not is_plain or self.all_clear.is_unusual(rest))
            self._settling.rest(smooth, ticks_at_rest=0)
            return None

        # Gas arrives suddenly, and need not wait for the heater.
        before = self._ticks.latest(pace.smoothing + pace.settle)[: -pace.smoothing]
        if len(before) < pace.settle or self._settling.doubt == UNSTABLE:
            return None
        foot = median(before[-3:])
        heaters_rise = foot - min(before)  # not the first: a BME680's first reading is stale
        is_falling = not is_quick and foot < before[0]
        sudden = max(least_step, self._rules.sudden_rise * self._channel.weak_response)
        if is_falling:  # a heater does not turn back
            sudden = min(sudden, self._channel.ripple)
        is_gas = smooth - foot >= sudden + self._rules.heater_margin * heaters_rise
        if not is_gas or self.all_clear.is_dead(foot):
            return None
        self._baseline = Baseline([foot], pace.baseline)
        self.all_clear.rest_at(foot)
        self._settling.begin_under_gas(is_falling)
        return Onset(foot, foot + least_step, self._settling.fall_to_come(foot))

    def _while_at_rest(self, level: float, smooth: float, baseline: Baseline) -> Onset | None:
        rest, threshold = baseline.level, self._threshold(baseline)
        was_unstable = self._settling.doubt == UNSTABLE
        if smooth > rest + threshold and self.all_clear.is_dead(rest):
            self._baseline = None  # a sensor that comes back to life is not smelling gas
            return None
        if smooth > rest + threshold and not was_unstable:
            return Onset(rest, rest + threshold, self._settling.fall_to_come(rest))
        if self.all_clear.has_collapsed(smooth, rest):
            return None
        self._ticks_at_rest += 1
        self._settling.rest(smooth, self._ticks_at_rest)
        self._ticks_below = self._ticks_below + 1 if smooth < rest - threshold else 0

        # The baseline keeps up with a heater, and with gas that is going. Otherwise a step away
        # from gas stays out of it until it has lasted, or the step's end would be an onset.
        is_fading = self._settling.has_fallen or self.all_clear.called.state == "exposed"
        has_calmed = was_unstable and self._settling.is_settled
        if is_fading and smooth < rest - self._channel.least_step:
            self._baseline = Baseline([smooth] * self._pace.settle, self._pace.baseline)
            self._ticks_below = 0
        elif has_calmed:  # gas may have come meanwhile, so the level is judged as after a start
            self.all_clear.warm_up(smooth)
            self._come_to_rest(self._pace.settle)
        elif self._ticks_below >= self._pace.lasting:
            self._come_to_rest(self._pace.settle)
        elif level <= rest + threshold and not self._ticks_below:
            is_suspect = smooth > rest + self._rules.suspect_share * threshold
            if not is_suspect or self._age % self._rules.suspect_stride == 0:
                baseline.add(level)
        self.all_clear.rest_at(smooth)
        self.all_clear.follow(rest, threshold)
        return None

    def _while_responding(
        self, smooth: float, baseline: Baseline, response: Response
    ) -> Onset | None:
        response.add(smooth)
        rest, threshold = baseline.level, self._threshold(baseline)
        if self.all_clear.condition == CLEAN_AIR:
            height = smooth - rest if response.is_standing else response.peak - rest
            self.all_clear.note_gas(rest, threshold, height)
        if onset := response.second_onset(smooth, rest, threshold, self._channel.ripple):
            if response.is_standing:
                self.all_clear.stand_on(rest, threshold, onset.foot - rest, response.condition)
                self._baseline = Baseline([onset.foot] * self._pace.settle, self._pace.baseline)
            return onset
        if smooth - rest < self._rules.back_at_rest * threshold:
            self._response = None
            self.all_clear.rest_at(smooth)
        elif response.has_ended_near(rest, smooth, threshold):
            self._come_to_rest(self._pace.lasting)
        else:
            response.move_on(smooth, threshold, self.all_clear)
        return None

    def _threshold(self, baseline: Baseline) -> float:
        """The rise above the baseline that is an onset."""
        return max(self._channel.least_step, self._rules.sigmas * baseline.sigma)

    def _come_to_rest(self, ticks: int) -> Baseline:
        """At the level of the latest ticks."""
        baseline = self._baseline = Baseline(self._ticks.latest(ticks), self._pace.baseline)
        self._response = None
        self._ticks_below = 0
        self.all_clear.rest_at(baseline.level)
        return baseline
