"""What a model made of labelled recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from typing import Literal

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.events import State, Verdict
from edgegas.model.inference import Model
from edgegas.monitor import predict

_DAY_S = 86_400
_AN_ENDING = ("clean_air", "exposed")

Result = Literal["right", "wrong", "none", "clean"]


@dataclass(frozen=True)
class Outcome:
    """One exposure, or one window in continuous framing."""

    item: Labelled
    verdicts: tuple[Verdict, ...]
    """Up to the final one. There are none if the exposure was missed."""
    is_called_clean: bool = False
    days_later: int | None = None
    """Since the last day of training, where the score is of later days."""
    states: tuple[State, ...] = ()
    """Those that began since the outcome before."""

    @property
    def likeliest(self) -> str | None:
        if not self.verdicts or self.verdicts[-1].reason == "too_short":
            return None
        return self.verdicts[-1].likeliest

    @property
    def candidates(self) -> tuple[str, ...]:
        return self.verdicts[-1].candidates if self.verdicts else ()

    @property
    def named(self) -> str | None:
        return self.verdicts[-1].gas if self.verdicts else None

    @property
    def result(self) -> Result:
        """For the clean label itself, clean air is the right answer."""
        if self.named == self.item.label:
            return "right"
        if self.is_called_clean:
            return "clean"
        return "none" if self.named is None else "wrong"

    def unnamed(self) -> "Outcome":
        """As a model that gives no names would have it."""
        verdicts = [
            replace(v, gas=None, reason=v.reason or "ambiguous", candidates=())
            for v in self.verdicts
        ]
        is_called_clean = self.is_called_clean and not verdicts
        return replace(self, verdicts=tuple(verdicts), is_called_clean=is_called_clean)


@dataclass(frozen=True)
class FalseAlarms:
    """How often a gas's name began in clean air, and how often the state left clean air."""

    count: int
    seconds: float
    endings: int
    exposed_s: float
    """For which the state was `exposed` or `recovering`."""

    @classmethod
    def among(cls, outcomes: Sequence[Outcome]) -> "FalseAlarms | None":
        """Takes those of clean air, in order. None unless some of its recordings have times."""
        count, seconds, endings, exposed_s = 0, 0.0, 0, 0.0
        for _, group in groupby(outcomes, lambda outcome: id(outcome.item)):
            own = list(group)
            item = own[0].item
            if (times_s := item.recording.times_s) is None:
                continue
            names = [name for outcome in own for name in _names_in_turn(outcome)]
            count += sum(gas not in (None, item.label) for gas, _ in groupby(names))
            seconds += float(np.ptp(times_s))
            states = [state for outcome in own for state in outcome.states]
            ends_s = [*(state.time_s for state in states[1:]), float(np.ptp(times_s))]
            exposed_s += sum(
                max(end_s - state.time_s, 0)
                for state, end_s in zip(states, ends_s, strict=False)
                if state.state in ("exposed", "recovering")
            )
            endings += sum((a.state, b.state) == _AN_ENDING for a, b in pairwise(states))
        return cls(count, seconds, endings, exposed_s) if seconds else None

    @property
    def per_day(self) -> float:
        return self.count * _DAY_S / self.seconds

    @property
    def endings_per_day(self) -> float:
        return self.endings * _DAY_S / self.seconds

    @property
    def exposed_share(self) -> float:
        return self.exposed_s / self.seconds

    def __str__(self) -> str:
        minutes = self.seconds / 60
        tried = f"{minutes:.2g} minutes" if minutes < 90 else f"{minutes / 60:,.1f} hours"
        names = f"none in {tried}"
        if self.count:
            names = f"{self.per_day:,.1f} a day ({self.count} in {tried})"
        state = "It was never taken for anything else."
        if self.exposed_s or self.endings:
            times = {0: "never ended", 1: "ended once"}.get(
                self.endings, f"ended {self.endings} times"
            )
            state = (
                f"It was not called clean for {self.exposed_share:.1%} of that time, "
                f"and an all-clear {times}."
            )
        return f"False alarms in clean air: {names}. {state}"


def outcomes_of(model: Model, items: Sequence[Labelled]) -> list[Outcome]:
    return [outcome for item in items for outcome in _outcomes(model, item)]


def outcomes_both_ways(model: Model, items: Sequence[Labelled]) -> dict[bool, list[Outcome]]:
    """By `only_taught`. A recording with no unfamiliar window is the same both ways."""
    wary, trusting = (model.with_only_taught(answer) for answer in (False, True))
    outcomes: dict[bool, list[Outcome]] = {False: [], True: []}
    for item in items:
        own = _outcomes(wary, item)
        differs = any(v.reason == "unfamiliar" and v.candidates for o in own for v in o.verdicts)
        outcomes[False] += own
        outcomes[True] += _outcomes(trusting, item) if differs else own
    return outcomes


def missed_outcomes(model: Model, items: Sequence[Labelled]) -> list[Outcome]:
    """One error for each recording that training found no window in."""
    return [replace(_outcomes(model, item)[-1], verdicts=()) for item in items]


def _outcomes(model: Model, item: Labelled) -> list[Outcome]:
    """A recording that gets no verdict is one outcome, which goes by the state that it ends in."""
    outcomes = []
    so_far: list[Verdict] = []
    states: list[State] = []
    is_clean = False
    for event in predict(model, item.recording, clean_verdicts=True, day=item.day):
        if isinstance(event, State):
            states.append(event)
            is_clean = event.state == "clean_air"
        elif isinstance(event, Verdict):
            so_far.append(event)
            if event.final:
                names_clean = event.gas is not None and event.gas == model.card.clean_label
                outcomes.append(Outcome(item, tuple(so_far), names_clean, states=tuple(states)))
                so_far.clear()
                states.clear()
    *earlier, last = outcomes or [Outcome(item, (), is_clean)]
    return [*earlier, replace(last, states=(*last.states, *states))]


def _names_in_turn(outcome: Outcome) -> list[str | None]:
    """A puff's name ends with its exposure. That of a smell that stays runs on."""
    is_puff = any(verdict.onset_s is not None for verdict in outcome.verdicts)
    return [verdict.gas for verdict in outcome.verdicts] + [None] * is_puff
