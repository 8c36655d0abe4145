"""Follows one channel through warm-up, clean air, exposure and recovery, and finds its onsets.

docs/methods.md has the same state machine as a table.
"""

from collections import deque
from dataclasses import dataclass
from statistics import median

from edgegas.signal.baseline import Baseline
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.conditions import (
    CLEAN_AIR,
    EXPOSED,
    ONSET_MISSED,
    OUT_OF_RANGE,
    RECOVERING,
    WARMING_UP,
)
from edgegas.signal.settings import ChannelSettings, SignalSettings
from edgegas.signal.ticks import Pace, Ticks

# Shares of the smallest onset.
_STEADY_AT_ONCE = 1 / 4
"""What a level may change by over the settling time, and still be steady."""
_STEADY_OVER_LONGER = 1 / 2
"""The same, over the longer look that a slow heater gets."""

# Shares of a weak training response.
_SUDDEN = 1 / 4
"""A rise that is gas even while the heater is warming."""
_CEILING = 1 / 2
"""How far above clean air a steady level is gas, when no onset was seen."""

# Shares of an exposure's height.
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
_HEATER_MARGIN = 3
"""A heater's approach slows down, so a rise this many times its recent one is not the heater."""


@dataclass(frozen=True)
class Onset:
    foot: float
    """The level that the response rose from."""
    trigger: float
    """The level whose crossing marks the moment of onset."""
    leftover: float = 0.0
    """How far `foot` lay above the baseline, because the last exposure had not cleared."""


class _Exposure:
    def __init__(self, level: float, pace: Pace) -> None:
        self.peak = level
        self._since_peak: deque[float] = deque(maxlen=pace.lasting)

    def add(self, level: float) -> None:
        if level > self.peak:
            self.peak = level
            self._since_peak.clear()
        self._since_peak.append(level)

    @property
    def trough(self) -> float:
        """Only a recent one counts, so that drift under a long exposure is no new onset."""
        return min(self._since_peak)


class Tracker:
    """Takes one level a tick.

    Any steady level becomes the baseline, so onsets are found alike whatever came before a start.
    Whether that level is *called* clean air is for `clean_air` to say.
    """

    def __init__(
        self, signal: SignalSettings, channel: ChannelSettings, clean_air: CleanAir
    ) -> None:
        self._rules = signal.rules
        self._channel = channel
        self._pace = Pace.of(signal)
        self._ticks = Ticks(self._pace)
        self._clean_air = clean_air
        self._baseline: Baseline | None = None
        self._exposure: _Exposure | None = None
        self._age = 0  # ticks since the start, or since the latest onset
        self._ticks_below = 0  # how long the level has been well below the baseline
        self._at_rest = CLEAN_AIR  # what the baseline is called; an exposure returns to it
        self.condition = WARMING_UP

    @property
    def baseline(self) -> float | None:
        return self._baseline.level if self._baseline else None

    def rezero(self) -> None:
        """The person says that the air is clean."""
        self._clean_air.rezero()
        if self._baseline:
            self._adopt_baseline(self._pace.settle)

    def step(self, level: float) -> Onset | None:
        self._age += 1
        smooth = self._ticks.add(level)
        if self._baseline is None:
            onset = self._while_warming_up(smooth)
        elif self._exposure is None:
            onset = self._while_at_rest(level, smooth, self._baseline)
        else:
            onset = self._while_exposed(smooth, self._baseline, self._exposure)
        if onset:
            self._exposure = _Exposure(smooth, self._pace)
            self._age = 0
            self.condition = EXPOSED
        return onset

    def _while_warming_up(self, smooth: float) -> Onset | None:
        pace, least_step = self._pace, self._channel.least_step
        if self._age < pace.settle:
            return None
        # The longer a heater has taken so far, the slower its approach, and the longer the look.
        look = min(max(pace.settle, self._age // 2), pace.lasting)
        share = _STEADY_AT_ONCE if look == pace.settle else _STEADY_OVER_LONGER
        if self._ticks.is_steady(look, share * least_step):
            self._adopt_baseline(look)
            return None

        # Gas arrives suddenly, and need not wait for the heater.
        before = self._ticks.latest(pace.smoothing + pace.settle)[: -pace.smoothing]
        if len(before) < pace.settle:
            return None
        foot = median(before[-3:])
        heaters_rise = max(foot - before[0], 0)
        sudden = max(least_step, _SUDDEN * self._channel.weak_response)
        if smooth - foot < sudden + _HEATER_MARGIN * heaters_rise:
            return None
        self._set_baseline(Baseline([foot], memory=1))
        return Onset(foot, trigger=foot + least_step)

    def _while_at_rest(self, level: float, smooth: float, baseline: Baseline) -> Onset | None:
        rest, threshold = baseline.level, self._threshold(baseline)
        if smooth > rest + threshold:
            return Onset(rest, trigger=rest + threshold)
        if self._clean_air.has_collapsed(smooth, rest):
            self.condition = self._at_rest = OUT_OF_RANGE
            return None

        # A step away from gas stays out of the baseline until it has lasted.
        self._ticks_below = self._ticks_below + 1 if smooth < rest - threshold else 0
        is_suspect = smooth > rest + self._rules.suspect_share * threshold
        is_skipped = is_suspect and self._age % self._rules.suspect_stride
        if level <= rest + threshold and not self._ticks_below and not is_skipped:
            baseline.add(level)

        was_in_gas = self._at_rest != CLEAN_AIR
        is_in_gas = was_in_gas and self._clean_air.is_exceeded_by(smooth)
        # Gas that was there from the start must stop being the baseline as soon as it has gone.
        has_cleared = self._at_rest == ONSET_MISSED and not is_in_gas
        if self._ticks_below >= self._pace.lasting or (self._ticks_below and has_cleared):
            self._adopt_baseline(self._pace.settle)
        else:
            self._at_rest = ONSET_MISSED if is_in_gas else CLEAN_AIR
        if self._clean_air.is_dead(smooth):
            self._at_rest = OUT_OF_RANGE
        if self._at_rest == CLEAN_AIR:
            margin = max(2 * threshold, _CEILING * self._channel.weak_response)
            self._clean_air.ceiling = rest + margin
        self.condition = self._at_rest
        return None

    def _while_exposed(
        self, smooth: float, baseline: Baseline, exposure: _Exposure
    ) -> Onset | None:
        exposure.add(smooth)
        rest, threshold = baseline.level, self._threshold(baseline)
        height, left = exposure.peak - rest, smooth - rest
        if self._at_rest == CLEAN_AIR:
            # A restart must recognise even a leak that is weaker than any in training.
            margin = max(threshold, _CEILING * min(height, self._channel.weak_response))
            self._clean_air.ceiling = rest + margin
        if onset := self._second_onset(smooth, rest, threshold, exposure):
            return onset

        drifted = min(_DRIFT_PER_S * self._age * self._pace.tick_s, _MOST_DRIFT * height)
        is_nearly_back = left < threshold + _RESIDUE * height + drifted
        if left < threshold / 2:
            self._exposure = None
            self.condition = self._at_rest
        elif (
            self.condition == RECOVERING
            and is_nearly_back
            and self._ticks.is_steady(self._pace.lasting, _STEADY_AT_ONCE * threshold)
        ):
            self._adopt_baseline(self._pace.lasting)
        elif left < _RECOVERING_BELOW * height and height - left > threshold:
            self.condition = RECOVERING
        elif left > _EXPOSED_AGAIN_ABOVE * height:
            self.condition = EXPOSED
        return None

    def _second_onset(
        self, smooth: float, rest: float, threshold: float, exposure: _Exposure
    ) -> Onset | None:
        ripple = max(self._channel.ripple, threshold)
        trough = exposure.trough
        has_dipped = exposure.peak - trough > max(ripple, _TROUGH_DEPTH * (exposure.peak - rest))
        if has_dipped and smooth - trough > ripple:
            return Onset(trough, trough + ripple, leftover=max(trough - rest, 0))

        ticks_since_verdict = self._age - self._pace.window
        if ticks_since_verdict > self._pace.settle:
            plateau = self._ticks.lowest(ticks_since_verdict)
            if smooth - plateau > max(ripple, _SECOND_RISE * (plateau - rest)):
                return Onset(plateau, plateau + ripple, leftover=max(plateau - rest, 0))
        return None

    def _threshold(self, baseline: Baseline) -> float:
        """The rise above the baseline that is an onset."""
        return max(self._channel.least_step, self._rules.sigmas * baseline.sigma)

    def _adopt_baseline(self, ticks: int) -> None:
        """Comes to rest at the level of the latest ticks."""
        self._set_baseline(Baseline(self._ticks.latest(ticks), self._pace.baseline))
        self._exposure = None
        self._ticks_below = 0
        self.condition = self._at_rest

    def _set_baseline(self, baseline: Baseline) -> None:
        self._baseline = baseline
        is_in_gas = self._clean_air.is_exceeded_by(baseline.level)
        self._at_rest = ONSET_MISSED if is_in_gas else CLEAN_AIR
