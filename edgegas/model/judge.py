"""When to name a gas, and when to hold back."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Doubt, Verdict
from edgegas.model.card import Card, Certainty
from edgegas.model.inference import Model
from edgegas.signal.exposure import remaining_share
from edgegas.signal.framing import Window

STILL_ON = 0.8
"""Of its peak. With this much left, a response has hardly begun to recover."""
_HELD_LEVEL = 0.7
_HELD_FALL = 0.05
"""Of its peak. A response that ends this high, and fell by less over its last third, is a leak."""

# A window that is shorter than the whole, or lacks the recovery that training had, is named only
# if the stage before it leans the same way, and with this much certainty.
_PROVISIONAL_PROBABILITY = 0.85
_PROVISIONAL_STRANGENESS = 0.25
"""Early in an exposure an untrained gas looks like a known one, so only a typical start counts."""
_INCOMPLETE_PROBABILITY = 0.8
_CLEAN_PROBABILITY = 0.6
"""An all-clear must outweigh all of the gases together, whatever the recipe."""


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    strangeness: float | None
    """0 for a usual window and 1 at the threshold; None if the window says nothing of drift."""
    window: Window
    stage: int
    """The last one that the window reaches, or -1."""


def judge(model: Model, window: Window) -> Judgement:
    card = model.card
    number = bisect_right(card.signal.stages, len(window.response)) - 1
    if number < 0:
        even = np.full(len(card.labels), 1 / len(card.labels))
        return Judgement(_verdict(window, card, even, "too_short"), None, window, number)

    (probabilities,), (novelty,) = model.infer(
        window.response[None], window.reference[None], number
    )
    strangeness = _strangeness(card, number, window, float(novelty))
    doubt = doubt_of(card, window, probabilities, strangeness is not None and strangeness <= 1)
    if doubt is None and strangeness is not None and _is_incomplete(card, number, window):
        doubt = _doubt_of_incomplete(model, number, window, probabilities, strangeness)
    if strangeness is not None and card.label_levels:
        # A label's level drifts well before its name goes wrong.
        strangeness = max(
            strangeness, card.label_levels[probabilities.argmax()].distance(window.reference)
        )
    return Judgement(_verdict(window, card, probabilities, doubt), strangeness, window, number)


def doubt_of(card: Card, window: Window, probabilities: Floats, is_familiar: bool) -> Doubt | None:
    """Why a whole window gets no name."""
    if not is_familiar:
        return "unfamiliar"
    is_unsure = _is_ambiguous(probabilities, window, card.certainty)
    is_unsure |= _is_weakly_clean(card, probabilities)
    return "ambiguous" if is_unsure or card.gives_no_names else None


def _strangeness(card: Card, number: int, window: Window, novelty: float) -> float | None:
    if not window.trusted:
        return None
    stage = card.stages[number]
    return (novelty - stage.usual_novelty) / (stage.novelty_threshold - stage.usual_novelty)


def _is_ambiguous(probabilities: Floats, window: Window, certainty: Certainty) -> bool:
    runner_up, best = np.sort([0, *probabilities])[-2:]
    least = certainty.before_recovery if window.remaining > STILL_ON else certainty.after_recovery
    return bool(best < least or best - runner_up < certainty.margin)


def _is_weakly_clean(card: Card, probabilities: Floats) -> bool:
    is_clean = card.labels[probabilities.argmax()] == card.clean_label
    return is_clean and bool(probabilities.max() < _CLEAN_PROBABILITY)


def _is_incomplete(card: Card, number: int, window: Window) -> bool:
    last = len(card.stages) - 1
    return number < last or (last > 0 and card.learned_recovery and _is_held(window))


def _is_held(window: Window) -> bool:
    earlier = remaining_share(window.response[: len(window.response) * 2 // 3])
    return window.remaining > _HELD_LEVEL and earlier - window.remaining < _HELD_FALL


def _doubt_of_incomplete(
    model: Model, number: int, window: Window, probabilities: Floats, strangeness: float
) -> Doubt | None:
    if number == 0:
        return "ambiguous"
    if window.final:
        is_certain = probabilities.max() >= _INCOMPLETE_PROBABILITY
    else:
        is_typical = strangeness <= _PROVISIONAL_STRANGENESS
        is_certain = is_typical and probabilities.max() >= _PROVISIONAL_PROBABILITY
    if not is_certain:
        return "ambiguous"
    (earlier,), _ = model.infer(window.response[None], window.reference[None], number - 1)
    return None if earlier.argmax() == probabilities.argmax() else "ambiguous"


def _verdict(window: Window, card: Card, probabilities: Floats, doubt: Doubt | None) -> Verdict:
    return Verdict(
        time_s=round(window.time_s, 3),
        onset_s=None if window.onset_s is None else round(window.onset_s, 3),
        final=window.final,
        gas=None if doubt else card.labels[int(probabilities.argmax())],
        reason=doubt,
        probabilities=dict(zip(card.labels, probabilities.round(6).tolist(), strict=True)),
        as_gas=card.knows_one_gas,
    )
