"""When to name a gas, and when to hold back."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Doubt, Verdict
from edgegas.model.card import Card
from edgegas.model.file import Model
from edgegas.signal.framing import Window


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    strangeness: float | None
    """0 for a usual exposure and 1 at the threshold; None if the window says nothing of drift."""


def judge(model: Model, window: Window) -> Judgement:
    card = model.card
    stage = bisect_right(card.signal.stages, len(window.response)) - 1
    strangeness = None
    doubt: Doubt | None
    if stage < 0:
        probabilities = np.full(len(card.labels), 1 / len(card.labels))
        doubt = "too_short"
    else:
        (probabilities,), (novelty,) = model.infer(window.response[None], stage)
        threshold, usual = card.stages[stage].novelty_threshold, card.stages[stage].usual_novelty
        low, high = card.level_range or (-math.inf, math.inf)
        lively = window.response.std() >= card.least_spread
        if window.trusted and lively and low <= window.baseline <= high:
            strangeness = float((novelty - usual) / (threshold - usual))
        doubt = "unfamiliar" if strangeness is None or not strangeness <= 1 else None
        doubt = doubt or ("ambiguous" if _is_ambiguous(probabilities, window, card) else None)
    verdict = Verdict(
        time_s=round(window.time_s, 3),
        onset_s=None if window.onset_s is None else round(window.onset_s, 3),
        final=window.final,
        gas=None if doubt else card.labels[int(probabilities.argmax())],
        reason=doubt,
        probabilities=dict(zip(card.labels, probabilities.round(6).tolist(), strict=True)),
    )
    return Judgement(verdict, strangeness)


def _is_ambiguous(probabilities: Floats, window: Window, card: Card) -> bool:
    """Much of what tells gases apart is in the recovery, so without it more certainty is asked."""
    second, first = np.sort(probabilities)[-2:]
    gas_is_on = window.onset_s is not None and window.response[-1] > 0.8 * window.response.max()
    least = card.least_probability[0 if gas_is_on else 1]
    return bool(first < least or first - second < card.least_margin)
