"""Follows the level through warm-up, clean air, exposure and recovery, and finds onsets."""

import math
from collections import deque
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median

from edgegas.events import StateName
from edgegas.signal.baseline import Baseline
from edgegas.signal.settings import SignalSettings

_SIGMAS = 4
_BASELINE_S = 300
_RELUCTANCE = 4
_LASTING_S = 60
"""A level that holds for this long is no blip."""
_DRIFT_PER_S = 0.1 / (4 * 3600)
"""How fast clean air is allowed to have drifted while gas hid it."""


@dataclass(frozen=True)
class Onset:
    baseline: float
    """The level that the response rose from."""
    trigger: float
    """The level whose crossing marks the moment of onset."""
    leftover: float
    """How far `baseline` lay above clean air, because the last exposure had not cleared."""


class Tracker:
    """Takes one level a *tick*: the median of about half a second of samples.

    Decisions use the median of the last few ticks, so a step must hold and a dropout is ignored.

    Any steady level becomes the baseline, so onsets are found alike whatever came before a start.
    Whether that level is *called* clean air depends on the `ceiling`, which starts as training's,
    follows clean air from then on, and is the one thing handed across a break or a restart.
    """

    def __init__(self, settings: SignalSettings, ceiling: float | None) -> None:
        self._settings = settings
        self.tick = max(1, round(settings.samples_per_s * settings.settle_s / 10))
        self._tick_s = self.tick / settings.samples_per_s
        self._settle = max(4, round(settings.settle_s / self._tick_s))
        self.span = 2 * round(0.75 * self._settle) - 1
        self._lasting = max(3 * self._settle, round(_LASTING_S / self._tick_s))
        self._ticks: deque[float] = deque(maxlen=self._lasting)
        self._since_peak: deque[float] = deque(maxlen=self._lasting)
        self._count = 0  # ticks since the start, or since the latest onset
        self._below = 0
        self._baseline = Baseline([math.nan], 1)
        self._peak = -math.inf
        self._phase: StateName = "warming_up"
        self._started_in_gas = False
        self.ceiling = ceiling
        self._floor = -math.inf if settings.clean_floor is None else settings.clean_floor
        self._dead = False
        self._window = round(settings.stages[-1] / self.tick)
        self._smoothed: deque[float] = deque(maxlen=self._lasting)

    @property
    def state(self) -> tuple[StateName, str | None]:
        if self._phase == "clean_air" and self._dead:
            return "fault", "out_of_range"
        if self._phase == "clean_air" and self._started_in_gas:
            return "exposed", "onset_missed"
        return self._phase, "settling" if self._phase == "warming_up" else None

    @property
    def baseline(self) -> float:
        return self._baseline.level

    def rezero(self) -> None:
        """The person says that the air is clean."""
        self.ceiling, self._floor, self._dead = None, -math.inf, False
        if self._phase != "warming_up":
            self._adopt(self._settle)

    def step(self, level: float) -> Onset | None:
        self._ticks.append(level)
        self._count += 1
        recent = sorted(islice(reversed(self._ticks), self.span))
        smooth = recent[len(recent) // 2]
        self._smoothed.append(smooth)
        if self._phase == "warming_up":
            onset = self._while_warming(smooth)
        elif self._phase == "clean_air":
            onset = self._while_clean(level, smooth)
        else:
            onset = self._while_exposed(smooth)
        if onset:
            self._phase, self._peak, self._count = "exposed", smooth, 0
            self._since_peak.clear()
        return onset

    def _latest(self, count: int) -> list[float]:
        return list(self._ticks)[-count:]

    def _threshold(self) -> float:
        return max(self._settings.least_step, _SIGMAS * self._baseline.sigma)

    def _adopt(self, ticks: int) -> None:
        memory = max(2 * self._lasting, round(_BASELINE_S / self._tick_s))
        self._baseline = Baseline(self._latest(ticks), memory)
        self._phase, self._below = "clean_air", 0
        self._started_in_gas = self.ceiling is not None and self.baseline > self.ceiling

    def _is_steady(self, ticks: int, tolerance: float) -> bool:
        levels = self._latest(ticks)
        half = len(levels) // 2
        change = 2 * abs(median(levels[-half:]) - median(levels[:half]))
        steps = [b - a for a, b in pairwise(levels)]
        typical = median(steps)
        noise = median(abs(step - typical) for step in steps)
        return change <= max(tolerance, 3 * noise)

    def _while_warming(self, smooth: float) -> Onset | None:
        if self._count < self._settle:
            return None
        # The longer a heater has taken so far, the slower its approach, and the longer the look.
        look = min(max(self._settle, self._count // 2), self._lasting)
        if self._is_steady(look, self._settings.least_step / (4 if look == self._settle else 2)):
            self._adopt(look)
            return None
        # A heater's approach slows down. Gas arrives suddenly, and need not wait for it.
        before = self._latest(self.span + self._settle)[: -self.span]
        if len(before) < self._settle:
            return None
        foot = median(before[-3:])
        sudden = max(self._settings.least_step, self._settings.weak_response / 4)
        if smooth - foot < sudden + 3 * max(foot - before[0], 0):
            return None
        self._baseline = Baseline([foot], 1)
        self._started_in_gas = self.ceiling is not None and foot > self.ceiling
        return Onset(foot, foot + self._settings.least_step, 0)

    def _while_clean(self, level: float, smooth: float) -> Onset | None:
        baseline, threshold = self.baseline, self._threshold()
        if smooth > baseline + threshold:
            return Onset(baseline, baseline + threshold, 0)
        # A replaced sensor may lie well outside training's range, but it does not jump there.
        collapsed = smooth < min(self._floor - math.log(2), baseline - math.log(4))
        self._dead = collapsed or smooth < self._floor - math.log(10)
        if collapsed:
            return None
        # A step away from gas stays out until it has lasted, or it would pass for noise.
        self._below = self._below + 1 if smooth < baseline - threshold else 0
        # A slow rise may be the start of an exposure, so the baseline follows it reluctantly.
        reluctant = smooth > baseline + threshold / 3 and self._count % _RELUCTANCE
        if level <= baseline + threshold and not self._below and not reluctant:
            self._baseline.add(level)
        clear = self.ceiling is None or smooth <= self.ceiling
        # Gas that was there from the start must stop being the baseline as soon as it has gone.
        if self._below >= self._lasting or (self._below and self._started_in_gas and clear):
            self._adopt(self._settle)
        elif clear:
            self._started_in_gas = False
        if not self._started_in_gas and not self._dead:
            self.ceiling = baseline + max(2 * threshold, self._settings.weak_response / 2)
        return None

    def _while_exposed(self, smooth: float) -> Onset | None:
        baseline, threshold = self.baseline, self._threshold()
        if smooth > self._peak:
            self._peak = smooth
            self._since_peak.clear()
        self._since_peak.append(smooth)
        height, left = self._peak - baseline, smooth - baseline
        ripple = max(self._settings.ripple, threshold)
        if not self._started_in_gas and not self._dead:  # a restart must recognise even a weak leak
            self.ceiling = baseline + max(threshold, min(height, self._settings.weak_response) / 2)

        # Only a recent trough counts, so that drift under a long exposure is no new onset.
        trough = min(self._since_peak)
        if self._peak - trough > max(ripple, height / 5) and smooth - trough > ripple:
            return Onset(trough, trough + ripple, max(trough - baseline, 0))

        # Once the window is complete, a sharp rise from the plateau may be another gas.
        if self._count > self._window + self._settle:
            shelf = min(islice(reversed(self._smoothed), self._count - self._window))
            if smooth - shelf > max(ripple, (shelf - baseline) / 4):
                return Onset(shelf, shelf + ripple, max(shelf - baseline, 0))

        drifted = min(_DRIFT_PER_S * self._count * self._tick_s, height / 4)
        if left < threshold / 2:
            self._phase = "clean_air"
        elif (
            left < threshold + height / 20 + drifted
            and self._phase == "recovering"
            and self._is_steady(self._lasting, threshold / 4)
        ):
            self._adopt(self._lasting)
        elif left < height / 2 and height - left > threshold:
            self._phase = "recovering"
        elif left > 0.75 * height:
            self._phase = "exposed"
        return None
