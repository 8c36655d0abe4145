"""When to name a gas, and when to hold back."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgegas.events import Doubt, Verdict
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.signal.exposure import remaining_share
from edgegas.signal.framing import Window
from edgegas.signal.rules import Rules

_DECIMALS = 6
_VALUES_AT_ONCE = 100_000
"""Of samples, features and pairs of labels. So few stay in the processor's cache."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    anomaly: float | None
    """The novelty, from 0 for a usual window to 1 at the threshold. None says nothing of drift."""
    window: Window
    stage: int
    """The last one that the window reaches, or -1."""


class Inference(NamedTuple):
    """What the graph says of one window."""

    probabilities: list[float]
    novelty: float


def infer_all(model: Model, windows: Sequence[Window]) -> Iterator[Inference]:
    """For windows of one length. Many at once cost far less than each by itself."""
    stage = _stage_of(windows[0], model.card)
    values_each = windows[0].response.size + model.width + len(model.card.labels) ** 2
    count = max(_VALUES_AT_ONCE // values_each, 1)
    # Objects that are made between runs would pin the memory that each run has freed.
    probabilities = np.empty((len(windows), len(model.card.labels)))
    novelty = np.empty(len(windows))
    for first in range(0, len(windows), count):
        some = slice(first, first + count)
        responses = np.array([window.response for window in windows[some]])
        references = np.array([window.reference for window in windows[some]])
        probabilities[some], novelty[some] = model.infer(responses, references, stage)
    rows = probabilities.round(_DECIMALS)
    yield from map(Inference, map(np.ndarray.tolist, rows), novelty.tolist())


def judge(model: Model, window: Window, inference: Inference | None = None) -> Judgement:
    card = model.card
    number = _stage_of(window, card)
    if number < 0:
        even = [round(1 / len(card.labels), _DECIMALS)] * len(card.labels)
        return Judgement(_verdict(window, card, even, "too_short"), None, window, number)

    probabilities, novelty = inference or next(infer_all(model, [window]))
    anomaly = _anomaly(card, number, window, novelty)
    doubt = doubt_of(card, window, probabilities, anomaly is not None and anomaly <= 1)
    if doubt is None and anomaly is not None and _is_incomplete(card, number, window):
        doubt = _doubt_of_incomplete(model, number, window, probabilities, anomaly)
    if anomaly is not None and card.label_levels:
        # A label's level drifts well before its name goes wrong.
        levels = card.label_levels[_likeliest(probabilities)]
        outside = levels.distance(window.reference.tolist())
        anomaly = max(anomaly, outside / card.signal.rules.drifted_level)
    return Judgement(_verdict(window, card, probabilities, doubt), anomaly, window, number)


def doubt_of(
    card: Card, window: Window, probabilities: list[float], is_familiar: bool
) -> Doubt | None:
    """Why a whole window gets no name."""
    if not is_familiar:
        return "unfamiliar"
    is_unsure = _is_ambiguous(card, window, probabilities)
    is_unsure |= _is_weakly_clean(card, probabilities)
    return "ambiguous" if is_unsure or card.gives_no_names else None


def _stage_of(window: Window, card: Card) -> int:
    return bisect_right(card.signal.stages, len(window.response)) - 1


def _likeliest(probabilities: list[float]) -> int:
    return probabilities.index(max(probabilities))


def _anomaly(card: Card, number: int, window: Window, novelty: float) -> float | None:
    if not window.trusted:
        return None
    stage = card.stages[number]
    return (novelty - stage.usual_novelty) / (stage.novelty_threshold - stage.usual_novelty)


def _is_ambiguous(card: Card, window: Window, probabilities: list[float]) -> bool:
    certainty, is_still_on = card.certainty, window.remaining > card.signal.rules.still_on
    runner_up, best = sorted([0, *probabilities])[-2:]
    least = certainty.before_recovery if is_still_on else certainty.after_recovery
    return best < least or best - runner_up < certainty.margin


def _is_weakly_clean(card: Card, probabilities: list[float]) -> bool:
    is_clean = card.labels[_likeliest(probabilities)] == card.clean_label
    return is_clean and max(probabilities) < card.signal.rules.clean_probability


def _is_incomplete(card: Card, number: int, window: Window) -> bool:
    last = len(card.stages) - 1
    return number < last or (
        last > 0 and card.learned_recovery and _is_held(window, card.signal.rules)
    )


def _is_held(window: Window, rules: Rules) -> bool:
    earlier = remaining_share(window.response[: len(window.response) * 2 // 3])
    return window.remaining > rules.held_level and earlier - window.remaining < rules.held_fall


def _doubt_of_incomplete(
    model: Model, number: int, window: Window, probabilities: list[float], anomaly: float
) -> Doubt | None:
    """For a window that is shorter than the whole, or lacks the recovery that training had."""
    rules = model.card.signal.rules
    if number == 0:
        return "ambiguous"
    if window.final:
        is_certain = max(probabilities) >= rules.incomplete_probability
    else:
        is_typical = anomaly <= rules.provisional_anomaly
        is_certain = is_typical and max(probabilities) >= rules.provisional_probability
    if not is_certain:
        return "ambiguous"
    (earlier,), _ = model.infer(window.response[None], window.reference[None], number - 1)
    return None if earlier.argmax() == _likeliest(probabilities) else "ambiguous"


def _verdict(
    window: Window, card: Card, probabilities: list[float], doubt: Doubt | None
) -> Verdict:
    return Verdict(
        time_s=round(window.time_s, 3),
        onset_s=None if window.onset_s is None else round(window.onset_s, 3),
        final=window.final,
        gas=None if doubt else card.labels[_likeliest(probabilities)],
        reason=doubt,
        probabilities=dict(zip(card.labels, probabilities, strict=True)),
        as_gas=card.knows_one_gas,
    )
