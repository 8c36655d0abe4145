"""When to name a gas, and when to hold back. csrc/judge.c decides for a whole window."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from edgegas.events import Doubt, Verdict
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.native import Fields, ffi, fields_of, lib, new, reason_name
from edgegas.signal.rules import Rules
from edgegas.signal.window import Window

DECIMALS = 6
_VALUES_AT_ONCE = 100_000
"""Of samples, features and pairs of labels. So few stay in the processor's cache."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    anomaly: float
    """The novelty, from 0 for a usual window to 1 at the threshold. NaN says nothing of drift."""
    window: Window


class Inference(NamedTuple):
    """What the graph says of one window."""

    probabilities: list[float]
    novelty: float


def stage_of(window: Window, card: Card) -> int:
    """The last one that the window reaches, or -1."""
    return bisect_right(card.signal.stages, len(window.response)) - 1


def infer_all(model: Model, windows: Sequence[Window]) -> Iterator[Inference]:
    """Many at once cost far less than each by itself."""
    card, labels = model.card, len(model.card.labels)
    # Objects that are made between runs would pin the memory that each run has freed.
    probabilities, novelty = np.full((len(windows), labels), 1 / labels), np.zeros(len(windows))
    for stage, numbers in groupby(range(len(windows)), lambda n: stage_of(windows[n], card)):
        rows, length = list(numbers) if stage >= 0 else [], card.signal.stages[stage]
        values_each = length * len(card.signal.channels) + model.width + labels**2
        count = max(_VALUES_AT_ONCE // values_each, 1)
        for some in (rows[first : first + count] for first in range(0, len(rows), count)):
            responses = np.array([windows[row].response[:length] for row in some])
            references = np.array([windows[row].reference for row in some])
            probabilities[some], novelty[some] = model.infer(responses, references, stage)
    return map(Inference, map(np.ndarray.tolist, probabilities.round(DECIMALS)), novelty.tolist())


class Judge:
    def __init__(self, model: Model) -> None:
        self._model, self._card = model, model.card
        numbers = range(len(model.card.stages))
        self._stages = [new("eg_judge", judge_fields(model.card, number)) for number in numbers]

    def __call__(self, window: Window, inference: Inference) -> Judgement:
        card, number, shares = self._card, stage_of(window, self._card), inference.probabilities
        if number < 0:
            verdict = verdict_on(window, card, shares, ffi.new("eg_candidates *"), "too_short")
            return Judgement(verdict, math.nan, window)
        judge = self._stages[number]
        own = judged(judge, window, inference, card.signal.rules)
        doubt = reason_name(own.doubt)
        if doubt is None and _is_incomplete(card, number, window):
            doubt = _doubt_of_incomplete(self._model, number, window, shares, own)
        listed, gas = ffi.new("eg_candidates *"), lib.EG_NO_LABEL if doubt else own.likeliest
        own.probabilities = belief = ffi.new("double[]", shares)
        lib.eg_list_candidates(judge, ffi.addressof(own), gas, belief, listed)
        return Judgement(verdict_on(window, card, shares, listed, doubt), own.anomaly, window)


def judged(judge: Any, window: Window, inference: Inference, rules: Rules) -> Any:
    """The `eg_judgement` of an `eg_judge`, as of a whole window."""
    probabilities, levels = ffi.new("double[]", inference.probabilities), window.reference.tolist()
    given, is_still_on = [probabilities, inference.novelty], window.remaining > rules.still_on
    return lib.eg_judge_window(judge, given, levels, window.trusted, is_still_on)


def judge_all(model: Model, windows: Sequence[Window]) -> list[Judgement]:
    return list(map(Judge(model), windows, infer_all(model, windows)))


def judge_fields(card: Card, stage: int) -> Fields:
    return fields_of(
        "eg_judge",
        card.certainty,
        card.stages[stage],
        rules=fields_of("eg_rules", card.signal.rules),
        channels=len(card.signal.channels),
        labels=len(card.labels),
        clean=card.labels.index(card.clean_label) if card.clean_label else lib.EG_NO_LABEL,
        gives_no_names=card.gives_no_names,
        only_taught=card.recipe.only_taught,
        least_candidate=card.least_candidate,
        lowest=[level for own in card.label_levels for level in own.lowest] or None,
        highest=[level for own in card.label_levels for level in own.highest] or None,
        grades=len(card.grades),
    )


def verdict_on(
    window: Window,
    card: Card,
    probabilities: list[float],
    listed: Any,
    doubt: Doubt | None,
    grade: float = math.nan,
) -> Verdict:
    """`listed` is an `eg_candidates`. With no doubt, it holds the name alone."""
    candidates = tuple(card.labels[label] for label in listed.labels[0 : listed.count])
    return Verdict(
        time_s=round(window.time_s, 3),
        onset_s=window.onset_s and round(window.onset_s, 3),
        final=window.final,
        gas=None if doubt else candidates[0],
        reason=doubt,
        probabilities=dict(zip(card.labels, probabilities, strict=True)),
        as_gas=card.knows_one_gas,
        candidates=candidates,
        grade=None if math.isnan(grade) else round(grade, 2),
    )


def _is_incomplete(card: Card, number: int, window: Window) -> bool:
    last = len(card.stages) - 1
    is_held = window.remaining > card.signal.rules.held_level
    return number < last or (last > 0 and card.learned_recovery and is_held)


def _doubt_of_incomplete(
    model: Model, number: int, window: Window, probabilities: list[float], own: Any
) -> Doubt | None:
    """For a window that is shorter than the whole, or lacks the recovery that training had."""
    rules = model.card.signal.rules
    is_certain = max(probabilities) >= rules.incomplete_probability
    is_typical = window.final or own.anomaly <= rules.provisional_anomaly
    if number == 0 or not (is_certain and is_typical):
        return "ambiguous"
    (earlier,), _ = model.infer(window.response[None], window.reference[None], number - 1)
    return None if earlier.argmax() == own.likeliest else "ambiguous"
