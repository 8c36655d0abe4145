"""Smells that stay: windows to states and verdicts. csrc/smell.c holds the logic."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from operator import sub

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Event, State
from edgegas.model.amounts import with_amount
from edgegas.model.card import Card
from edgegas.model.drift import DriftIndicator
from edgegas.model.inference import Model
from edgegas.model.judge import DECIMALS, Inference, Judgement, infer_all, judge_fields, verdict_on
from edgegas.model.zeroing import Zeroing, air_of, levels_of, shift_of, todays_air
from edgegas.native import Fields, ffi, fields_of, in_ms, lib, new, reason_name, state_name
from edgegas.samples.about import Air, Alarm
from edgegas.signal.slow_rise import Lows
from edgegas.signal.window import Window

SHARES = np.linspace(0, 1, lib.EG_SHARES)
"""When clean air has moved, a gas may have moved by any of these shares of that distance."""


@dataclass(frozen=True)
class LastDay:
    """The clean air of the last day, as a rise from `origin`."""

    origin: Air
    trained_air: Air
    """Of the model that was in use."""
    slow_rise: Lows
    alarm: Alarm | None = None
    """The one that stands, for a model that watches."""


class SteadySmell:
    """`Puffs` describes each member."""

    def __init__(self, model: Model, zeroing: Zeroing | None, last_day: LastDay | None) -> None:
        self._model, self._card = model, model.card
        card = model.card
        self._zeroing = zeroing
        self._shift = shift_of(card, zeroing)
        self._settings = new("eg_smell_settings", smell_fields(card))
        self._memory = ffi.new("double[]", lib.eg_smell_memory(self._settings))
        self._smell = ffi.new("eg_smell *")
        lib.eg_smell_begin(self._smell, self._settings, self._memory)
        self._rest: tuple[float, list[float]] | None = None  # when it began, and its levels
        self.resting_s = 0.0
        self.latest: Window | None = None
        if last_day:
            self._carry_on_from(last_day)

    @property
    def last_day(self) -> LastDay | None:
        card, clean = self._card, self._card.latest_air
        if clean is None:
            return None
        origin = np.array(ffi.unpack(self._smell.origin, len(clean)))
        lows, watch = Lows.of(self._smell.slow_rise), self._smell.watch
        alarm = (
            Alarm(reason_name(watch.alarm), watch.reference, watch.peak) if watch.alarm else None
        )
        return LastDay(air_of(card, origin), air_of(card, clean), lows, alarm)

    def take_over_from(self, earlier: object) -> None:
        if isinstance(earlier, SteadySmell):
            for name in ("reads_as_gas", "has_named", "came_suddenly", "state", "reason"):
                setattr(self._smell, name, getattr(earlier._smell, name))
            if self._has_the_air_of(earlier):
                self._smell.clean_air = earlier._smell.clean_air
            if self._card.watch and self._card.signal.has_the_levels_of(earlier._card.signal):
                self._smell.watch = earlier._smell.watch

    def present_air(self) -> tuple[Floats | None, bool]:
        air = self._smell.recent_air
        levels = np.array(ffi.unpack(air.levels, air.channels)) if air.count else None
        return levels, self._smell.reads_as_gas

    def begin_day(self, day: date) -> None:
        days = self._card.only_days
        self._smell.awaits_air = bool(days) and day not in days

    def rezero(self, zeroing: Zeroing) -> None:
        self._zeroing, self._shift = zeroing, shift_of(self._card, zeroing)
        lib.eg_smell_rezero(self._smell)

    def admits(self, state: State) -> bool:
        lib.eg_smell_interrupt(self._smell)
        self._rest, self.resting_s, self.latest = None, 0.0, None
        return True

    def infer(self, windows: Sequence[Window]) -> Iterator[Sequence[Inference]]:
        if self._shift is None:
            return zip(infer_all(self._model, windows))
        shifts = [share * self._shift for share in SHARES]
        by_share = (infer_all(self._model, [_moved(w, shift) for w in windows]) for shift in shifts)
        return zip(*by_share, strict=True)

    def take(
        self, window: Window, inferences: Sequence[Inference], drift: DriftIndicator
    ) -> list[Event]:
        smell, levels, is_shifted = self._smell, window.reference.tolist(), self._shift is not None
        shifted = window if self._shift is None else _moved(window, self._shift)
        own_levels = ffi.new("double[]", levels)
        shifted_levels = ffi.from_buffer("double[]", shifted.reference)
        given = [(ffi.new("double[]", each), novelty) for each, novelty in inferences]
        answer = lib.eg_smell_add(
            smell,
            [own_levels, shifted_levels, is_shifted, window.motion, window.trusted, window.number],
            given,
        )
        own, doubt = answer.own, reason_name(answer.doubt)
        self.latest = None if math.isnan(own.novelty) else shifted
        self._follow_rest(window.time_s, levels, own.likeliest == self._settings.judge.clean)
        probabilities = inferences[-1].probabilities
        if own.is_blended:
            probabilities = [round(p, DECIMALS) for p in smell.blend[0 : len(probabilities)]]
        verdict = verdict_on(
            window, self._card, probabilities, answer.candidates, doubt, answer.grade
        )
        events: list[Event] = []
        if answer.is_news:
            events.append(State(verdict.time_s, state_name(smell.state), reason_name(smell.reason)))
        events.append(with_amount(Judgement(verdict, own.anomaly, shifted), self._model, drift))
        if answer.counts_for_drift:
            events += drift.add(window, answer.drift_anomaly)
        return events

    def _has_the_air_of(self, other: "SteadySmell") -> bool:
        """Whether both expect the same clean air, to within the wander of a settled level."""
        own, others = (todays_air(each._card, each._zeroing) for each in (self, other))
        if own is None or others is None or own.shape != others.shape:
            return False
        return bool(np.abs(own - others).mean() <= (self._card.signal.settled_move or 0))

    def _follow_rest(self, time_s: float, levels: list[float], leans_clean: bool) -> None:
        began_s, first = self._rest if self._rest and leans_clean else (time_s, levels)
        moved = sum(map(abs, map(sub, levels, first))) / len(levels)
        is_level = moved <= (self._card.signal.settled_move or math.inf)
        self._rest = (began_s, first) if is_level else (time_s, levels)
        self.resting_s = time_s - self._rest[0]

    def _carry_on_from(self, known: LastDay) -> None:
        card, settings, clean = self._card, self._settings, self._card.latest_air
        origin, lows = levels_of(card, known.origin), known.slow_rise.as_struct()
        if clean is None or origin is None:
            return
        if card.watch and (alarm := known.alarm):
            watch = self._smell.watch
            watch.alarm = getattr(lib, f"EG_{alarm.reason.upper()}")
            watch.reference, watch.peak, watch.has_reference = alarm.reference, alarm.peak, True
        # A model that has just learned clean air where this would call it gas knows better.
        is_new = known.trained_air != air_of(card, clean) and not self._zeroing
        rise = _rise(clean, origin, ffi.unpack(settings.directions, len(clean)))
        if not (is_new and lib.eg_slow_rise_is_beyond(lows, rise, settings.weak_response)):
            self._smell.origin[0 : len(origin)] = origin.tolist()
            self._smell.slow_rise = lows[0]


def smell_fields(card: Card) -> Fields:
    signal, rules, clean = card.signal, card.signal.rules, card.clean_levels
    cycle_windows = signal.cycle_windows
    fields = {
        "judge": judge_fields(card, -1),
        "steadies": card.steadies,
        "usual_anomaly_of_air": card.usual_anomaly_of_air,
        "usual_anomaly_of_gas": card.usual_anomaly_of_gas,
        "window_ms": in_ms(signal.window_s),
        "cycle_windows": cycle_windows,
        "zeroing_cycles": math.ceil(rules.lasting_s / (cycle_windows * signal.window_s)),
        "drift_windows": math.ceil(rules.drift_every_s / signal.window_s) if card.steadies else 1,
        "watch": card.watch and [fields_of("eg_watch_limits", card.watch)],
    }
    if clean is None:
        return fields
    gases = [own.middle for own in card.gas_levels] or [clean]
    responses = np.array(gases) - clean
    strongest = responses[np.abs(responses).argmax(axis=0), np.arange(len(clean))]
    responds = np.abs(strongest) >= min(rules.responding, np.abs(strongest).max())
    directions = (np.sign(strongest) * responds).astype(int).tolist()
    weak_response = min(_rise(gas, clean, directions) for gas in gases)
    return fields | {
        "clean_levels": clean.tolist(),
        "directions": directions,
        "weak_response": weak_response,
        "stride": max(weak_response / rules.creep_strides, signal.settled_move or math.inf),
    }


def _moved(window: Window, shift: Floats) -> Window:
    return replace(window, reference=window.reference + shift)


def _rise(levels: Floats, origin: Floats, directions: list[int]) -> float:
    scratch = ffi.new("double[]", len(directions))
    return float(lib.eg_rise(levels.tolist(), origin.tolist(), directions, len(scratch), scratch))
