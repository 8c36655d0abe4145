"""What a continuous model carries from one window to the next. It alone says "clean air"."""

import math
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import State, Verdict
from edgegas.model.card import Card
from edgegas.model.zeroing import Air, Zeroing, air_of, levels_of
from edgegas.signal.conditions import CLEAN_AIR, SLOW_RISE, WARMING_UP, Condition
from edgegas.signal.framing import Window
from edgegas.signal.steps import Creep, Evidence, Motion, RecentAir, SlowRise, rise_of


@dataclass(frozen=True)
class LastDay:
    """The clean air of the last day, as a rise from `origin`."""

    origin: Air
    trained_air: Air
    """Of the model that was in use."""
    slow_rise: SlowRise


class _Rise:
    """How far the levels lie towards gas, for a model that knows clean air."""

    def __init__(self, card: Card, clean: Floats, known: LastDay | None, is_zeroed: bool) -> None:
        self._card = card
        gases = [own.middle for own in card.gas_levels] or [clean]
        responses = np.array(gases) - clean
        strongest = responses[np.abs(responses).argmax(axis=0), np.arange(len(clean))]
        responds = np.abs(strongest) >= min(card.signal.rules.responding, np.abs(strongest).max())
        self._directions = (np.sign(strongest) * responds).astype(int).tolist()
        self.weak_response = min(rise_of(gas, clean, self._directions) for gas in gases)

        self._origin, self._slow_rise = clean, SlowRise()
        self._trained_air = air_of(card, clean)
        if known and (origin := levels_of(card, known.origin)) is not None:
            # A model that has just learned clean air where this would call it gas knows better.
            rise = rise_of(clean, origin, self._directions)
            is_new = known.trained_air != self._trained_air and not is_zeroed
            if not (is_new and known.slow_rise.is_beyond(rise, self.weak_response)):
                self._origin, self._slow_rise = origin, copy(known.slow_rise)

    @property
    def last_day(self) -> LastDay:
        return LastDay(air_of(self._card, self._origin), self._trained_air, copy(self._slow_rise))

    def forget(self) -> None:
        self._slow_rise = SlowRise()

    def of(self, window: Window) -> float:
        return rise_of(window.reference, self._origin, self._directions)

    def is_slow(self, window: Window, looks_clean: bool, is_creeping: bool) -> bool:
        """Takes each window that has no gas's name."""
        if looks_clean and not self._slow_rise.lows.hourly:
            self._origin = window.reference  # each day's channels have a pattern of their own
        slow_rise, rise = self._slow_rise, self.of(window)
        came_unseen = looks_clean or is_creeping or slow_rise.has_crept
        if came_unseen and slow_rise.creeps_to(rise, self.weak_response):
            return True
        if looks_clean:
            slow_rise.follow(rise, self._card.signal.window_s)
        return False


class SteadySmell:
    def __init__(self, card: Card, zeroing: Zeroing | None, last_day: LastDay | None) -> None:
        self._card = card
        self._shift = zeroing.shift(card) if zeroing else None
        clean = card.clean_levels if card.label_levels else None
        is_zeroed = self._shift is not None
        self._rise = None if clean is None else _Rise(card, clean, last_day, is_zeroed)
        self.interrupt()

    def interrupt(self) -> None:
        card, signal, rules = self._card, self._card.signal, self._card.signal.rules
        zeroing_windows = math.ceil(rules.zeroing_s / signal.window_s)
        self.recent_air = RecentAir(len(signal.channels), zeroing_windows)
        self.reads_as_gas = False
        """A window did, whether or not the name was given, and the level has held since."""
        self._evidence = Evidence(card.labels, card.clean_label)
        stride = self._rise.weak_response / rules.creep_strides if self._rise else 0
        self._creep = Creep(max(stride, signal.settled_move or math.inf))
        self._has_named = False
        self._condition: Condition | None = None
        self._at_rest_since: Window | None = None
        self.resting_s = 0.0

    def for_model(self, card: Card, zeroing: Zeroing | None) -> "SteadySmell":
        """The stream goes on, and so does what has been said of it."""
        later = SteadySmell(card, zeroing, self.last_day)
        later.reads_as_gas = self.reads_as_gas
        later._has_named, later._condition = self._has_named, self._condition
        return later

    def rezero(self, zeroing: Zeroing) -> None:
        card = self._card
        self._shift = zeroing.shift(card)
        self._evidence = Evidence(card.labels, card.clean_label)
        self.reads_as_gas = False
        if self._rise:
            self._rise.forget()

    @property
    def last_day(self) -> LastDay | None:
        return self._rise.last_day if self._rise else None

    def shifted(self, window: Window) -> Window:
        """To the model's own levels."""
        if self._shift is None:
            return window
        return replace(window, reference=window.reference + self._shift)

    def to_judge(self, window: Window) -> Window:
        """A sensor that has been recognised is past its warm-up."""
        is_excused = self._has_named and not window.trusted
        return self.shifted(replace(window, trusted=True) if is_excused else window)

    def take(self, window: Window, own: Verdict) -> tuple[list[State], Verdict]:
        """Every window gives the state. Returns that if it is news, and the steadied verdict."""
        is_steady = window.motion == Motion.STEADY
        self.recent_air.add(window.reference, is_steady)
        self._follow_rest(window, own.likeliest == self._card.clean_label)
        if not (window.trusted or self._has_named):
            return self._announce(own.time_s, WARMING_UP) if self._condition else [], own

        rise = self._rise
        is_sudden = not (is_steady and self._has_named)  # or nobody saw where it came from
        is_creeping = rise is not None and self._creep.goes_on(rise.of(window), is_sudden)
        # Clean air is where a creep ends, and never on its way.
        is_passing = is_creeping and not self.is_clean(own)
        verdict = self._steadied(own, window.motion == Motion.MOVING or is_passing)
        self._has_named |= verdict.gas is not None
        looks_clean = self.is_clean(verdict)
        is_gas = any(v.gas not in (None, self._card.clean_label) for v in (own, verdict))
        self.reads_as_gas = is_gas or (self.reads_as_gas and is_steady and not looks_clean)

        condition = CLEAN_AIR if looks_clean else Condition("exposed", verdict.reason)
        has_no_gas = looks_clean or verdict.gas is None
        if rise and has_no_gas and rise.is_slow(window, looks_clean, is_creeping):
            condition, verdict = SLOW_RISE, _named(verdict, None)
        return self._announce(verdict.time_s, condition), verdict

    def counts_for_drift(self, window: Window) -> bool:
        stride = math.ceil(self._card.signal.rules.drift_every_s / self._card.signal.window_s)
        return not self._card.steadies or window.number % stride == 0

    def is_clean(self, verdict: Verdict) -> bool:
        return verdict.gas is not None and verdict.gas == self._card.clean_label

    def _follow_rest(self, window: Window, leans_clean: bool) -> None:
        since = self._at_rest_since or window
        moved = np.abs(window.reference - since.reference).sum() / len(window.reference)
        if not leans_clean or moved > (self._card.signal.settled_move or math.inf):
            since = window
        self._at_rest_since, self.resting_s = since, window.time_s - since.time_s

    def _steadied(self, own: Verdict, is_on_its_way: bool) -> Verdict:
        """The probabilities stay those of the window alone."""
        if not self._card.steadies:
            return own
        probabilities, is_unfamiliar = list(own.probabilities.values()), own.reason == "unfamiliar"
        return _named(
            own, self._evidence.name(probabilities, own.gas, is_unfamiliar, is_on_its_way)
        )

    def _announce(self, time_s: float, condition: Condition) -> list[State]:
        is_news = condition != self._condition
        self._condition = condition
        return [State(time_s, *condition)] if is_news else []


def _named(verdict: Verdict, gas: str | None) -> Verdict:
    if gas == verdict.gas:
        return verdict
    return replace(verdict, gas=gas, reason=None if gas else verdict.reason or "ambiguous")
