"""Follows one channel through warm-up, rest, exposure and recovery, and finds its onsets."""

from statistics import median

from edgegas.signal.baseline import Baseline
from edgegas.signal.clean_air import CleanAir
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
from edgegas.signal.response import Onset, Response
from edgegas.signal.settings import SignalSettings
from edgegas.signal.settling import Settling
from edgegas.signal.ticks import Pace, Ticks


class Tracker:
    """Takes one level a tick. It is warming up, at rest, or in a response.

    Any steady level becomes the baseline, so onsets are found alike whatever came before a start.
    Whether that level is *called* clean air is for `clean_air` and `Settling` to say.
    """

    def __init__(self, signal: SignalSettings, clean_air: CleanAir) -> None:
        self._rules = signal.rules
        self._channel = clean_air.trained
        self._clean_air = clean_air
        self._pace = Pace.of(signal)
        self._ticks = Ticks(self._pace)
        self._settling = Settling(self._channel, self._rules, self._pace, self._ticks)
        self._baseline: Baseline | None = None
        self._response: Response | None = None
        self._at_rest = WARMING_UP  # what the baseline is called
        self._age = 0  # ticks since the start, or since the latest onset
        self._ticks_at_rest = 0
        self._ticks_below = 0  # how long the level has been well below the baseline

    @property
    def condition(self) -> Condition:
        doubt = self._settling.doubt
        if self._response:
            return self._response.condition
        if doubt == UNSTABLE or (doubt and self._at_rest == CLEAN_AIR):
            return doubt
        return self._at_rest

    @property
    def baseline(self) -> float | None:
        return self._baseline.level if self._baseline else None

    @property
    def rests_in_clean_air(self) -> bool:
        """After a start in gas, or a slow rise, the baseline is that gas's level."""
        return self._at_rest == CLEAN_AIR

    @property
    def height(self) -> float:
        """Of the response that is under way, or 0."""
        if not (self._response and self._baseline):
            return 0.0
        return max(self._response.peak - self._baseline.level, self._channel.least_step)

    @property
    def is_steady(self) -> bool:
        """It has a baseline, and has moved by less than the smallest onset in the last minute."""
        if self._baseline is None or self._settling.doubt == UNSTABLE:
            return False
        ticks, least_step = self._ticks, self._channel.least_step
        minute, latest = (median(ticks.latest(n)) for n in (self._pace.lasting, self._pace.settle))
        return abs(latest - minute) <= least_step and ticks.is_steady(
            self._pace.lasting, least_step
        )

    def level_at_onset(self, level_before: float) -> Onset:
        """Where this channel stood, when another one saw an onset."""
        rest = self.baseline
        if rest is None:
            return Onset(level_before, level_before)
        if self._response is None or self._age == 0:
            return Onset(rest, rest, self._heaters_part(rest))
        leftover = 0 if self._response.is_standing else max(level_before - rest, 0)
        return Onset(level_before, level_before, leftover)

    def check_first_sample(self, level: float) -> None:
        """Takes the very first sample, so that a dead sensor is never said to be warming up."""
        if self._clean_air.is_dead(level):
            self._at_rest = OUT_OF_RANGE

    def rezero(self) -> None:
        """The person says that the air is clean. It must be steady."""
        self._clean_air.rezero(median(self._ticks.latest(self._pace.settle)))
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
            self._response = Response(onset, smooth, self._rules, self._pace, self._ticks)
            self._settling.note_onset()
            self._age = self._ticks_at_rest = 0
        return onset

    def _while_warming_up(self, smooth: float) -> Onset | None:
        pace, least_step = self._pace, self._channel.least_step
        self._at_rest = OUT_OF_RANGE if self._clean_air.is_dead(smooth) else WARMING_UP
        if self._age < pace.settle:
            return None
        # The longer a heater has taken so far, the slower its approach, and the longer the look.
        look = min(max(pace.settle, self._age // 2), pace.lasting)
        is_quick = look == pace.settle
        tolerance = self._rules.steady_at_once if is_quick else self._rules.steady_over_longer
        is_steady = self._ticks.is_steady(look, least_step * tolerance)
        if is_steady and (is_quick or not self._settling.is_still_rising(smooth)):
            baseline = self._come_to_rest(look)
            levels = self._ticks.latest(look)
            is_plain = is_quick and max(levels) - min(levels) < self._channel.ripple
            self._settling.begin(
                baseline.level, not is_plain or self._clean_air.is_unusual(baseline.level)
            )
            self._settling.rest(smooth, ticks_at_rest=0)
            return None

        # Gas arrives suddenly, and need not wait for the heater.
        before = self._ticks.latest(pace.smoothing + pace.settle)[: -pace.smoothing]
        if len(before) < pace.settle or self._settling.doubt == UNSTABLE:
            return None
        foot = median(before[-3:])
        if self._clean_air.is_dead(foot):
            return None
        heaters_rise = foot - min(before)  # not the first: a BME680's first reading is stale
        is_falling = not is_quick and foot < before[0]
        sudden = max(least_step, self._rules.sudden_rise * self._channel.weak_response)
        if is_falling:  # a heater does not turn back
            sudden = min(sudden, self._channel.ripple)
        if smooth - foot < sudden + self._rules.heater_margin * heaters_rise:
            return None
        self._baseline = Baseline([foot], pace.baseline)
        self._at_rest = self._clean_air.call(foot)
        self._settling.begin(foot, is_doubtful=True)
        self._settling.has_fallen = is_falling
        return Onset(foot, foot + least_step, self._heaters_part(foot))

    def _while_at_rest(self, level: float, smooth: float, baseline: Baseline) -> Onset | None:
        rest, threshold = baseline.level, self._threshold(baseline)
        if smooth > rest + threshold and self._clean_air.is_dead(rest):
            self._baseline = None  # a sensor that comes back to life is not smelling gas
            return None
        if smooth > rest + threshold and self._settling.doubt != UNSTABLE:
            return Onset(rest, rest + threshold, self._heaters_part(rest))
        if self._clean_air.has_collapsed(smooth, rest):
            self._at_rest = OUT_OF_RANGE
            return None
        self._ticks_at_rest += 1
        was_unstable = self._settling.doubt == UNSTABLE
        self._settling.rest(smooth, self._ticks_at_rest)
        self._ticks_below = self._ticks_below + 1 if smooth < rest - threshold else 0

        # The baseline keeps up with a heater, and with gas that is going. Otherwise a step away
        # from gas stays out of it until it has lasted, or the step's end would be an onset.
        is_fading = self._settling.has_fallen or self._at_rest.state == "exposed"
        if is_fading and smooth < rest - self._rules.fading_lead * self._channel.least_step:
            self._baseline = Baseline([smooth] * self._pace.settle, self._pace.baseline)
            self._ticks_below = 0
        elif self._ticks_below >= self._pace.lasting or (
            was_unstable and self._settling.is_settled
        ):
            self._come_to_rest(self._pace.settle)
        elif level <= rest + threshold and not self._ticks_below:
            is_suspect = smooth > rest + self._rules.suspect_share * threshold
            if not is_suspect or self._age % self._rules.suspect_stride == 0:
                baseline.add(level)

        self._at_rest = self._call(smooth)
        if self.condition == CLEAN_AIR:
            self._clean_air.follow(rest, threshold, self._pace.tick_s)
        return None

    def _while_responding(
        self, smooth: float, baseline: Baseline, response: Response
    ) -> Onset | None:
        response.add(smooth)
        rest, threshold = baseline.level, self._threshold(baseline)
        if self._at_rest == CLEAN_AIR and not self._settling.doubt:
            height = smooth - rest if response.is_standing else response.peak - rest
            self._clean_air.note_gas(rest, threshold, height)

        if onset := response.second_onset(smooth, rest, threshold, self._channel.ripple):
            if response.is_standing:
                self._stand_on(onset.foot, rest, threshold, response.condition)
            return onset
        if smooth - rest < self._rules.back_at_rest * threshold:
            self._response = None
            self._at_rest = self._call(smooth)
        elif response.has_ended_near(rest, smooth, threshold):
            self._come_to_rest(self._pace.lasting)
        elif self._has_crept(smooth, response):
            response.condition = SLOW_RISE
        else:
            response.move_on(smooth, threshold)
        return None

    def _has_crept(self, smooth: float, response: Response) -> bool:
        """A ramp may pass for an onset, and reach the limit only after its window has ended."""
        if not response.is_judged:
            response.was_sudden |= self._clean_air.is_beyond_a_slow_rise(smooth)
            return False
        # The lowest of the latest ticks, so that the start of a fresh onset does not count.
        return response.may_be_a_ramp and self._clean_air.creeps_to(
            self._ticks.lowest(self._pace.settle)
        )

    def _stand_on(self, level: float, rest: float, threshold: float, called: Condition) -> None:
        """A level that has stayed up is the next exposure's baseline, but is not clean air."""
        if self._at_rest == CLEAN_AIR:
            self._clean_air.note_gas(rest, threshold, level - rest)
            self._at_rest = called
        self._baseline = Baseline([level] * self._pace.settle, self._pace.baseline)

    def _call(self, smooth: float) -> Condition:
        """What the level at rest is called, given what it was called a tick ago."""
        clean_air = self._clean_air
        if clean_air.is_dead(smooth):
            return OUT_OF_RANGE
        if self._at_rest == CLEAN_AIR:
            return SLOW_RISE if clean_air.creeps_to(smooth) else CLEAN_AIR
        if self._at_rest in (ONSET_MISSED, RAISED) and clean_air.is_exceeded_by(smooth):
            return self._at_rest
        # Gas has not gone while the level is still falling towards clean air.
        is_fading = self._at_rest.state == "exposed" and clean_air.is_unusual(smooth)
        if is_fading and not self._ticks.is_steady(self._pace.lasting, self._channel.least_step):
            return self._at_rest
        return clean_air.call(smooth)

    def _heaters_part(self, foot: float) -> float:
        """How far a level that is still falling may yet fall: to training's clean air."""
        if not self._settling.has_fallen or self._channel.clean_levels is None:
            return 0
        return max(foot - self._channel.clean_levels[1], 0)

    def _threshold(self, baseline: Baseline) -> float:
        """The rise above the baseline that is an onset."""
        return max(self._channel.least_step, self._rules.sigmas * baseline.sigma)

    def _come_to_rest(self, ticks: int) -> Baseline:
        """At the level of the latest ticks."""
        baseline = self._baseline = Baseline(self._ticks.latest(ticks), self._pace.baseline)
        self._response = None
        self._ticks_below = 0
        self._at_rest = self._call(baseline.level)
        return baseline
