"""When to name a gas, and when to hold back."""

from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Doubt, Verdict
from edgegas.model.card import Certainty, KnownLevels
from edgegas.model.inference import Model
from edgegas.signal.framing import Window


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    strangeness: float | None
    """0 for a usual exposure and 1 at the threshold; None if the window says nothing of drift."""


def judge(model: Model, window: Window) -> Judgement:
    card = model.card
    number = bisect_right(card.signal.stages, len(window.response)) - 1
    if number < 0:
        even = np.full(len(card.labels), 1 / len(card.labels))
        return Judgement(_verdict(window, card.labels, even, "too_short"), None)

    (probabilities,), (novelty,) = model.infer(window.response[None], number)
    if not window.trusted or _is_outside(card.known_levels, window):
        return Judgement(_verdict(window, card.labels, probabilities, "unfamiliar"), None)

    stage = card.stages[number]
    strangeness = (novelty - stage.usual_novelty) / (stage.novelty_threshold - stage.usual_novelty)
    doubt: Doubt | None = None
    if not strangeness <= 1:
        doubt = "unfamiliar"
    elif _is_ambiguous(probabilities, window, card.certainty):
        doubt = "ambiguous"
    return Judgement(_verdict(window, card.labels, probabilities, doubt), float(strangeness))


def _is_outside(known: KnownLevels | None, window: Window) -> bool:
    if known is None:
        return False
    is_within = np.all((window.reference >= known.lowest) & (window.reference <= known.highest))
    return bool(not is_within or window.response.std() < known.least_spread)


def _is_ambiguous(probabilities: Floats, window: Window, certainty: Certainty) -> bool:
    runner_up, best = np.sort(probabilities)[-2:]
    least = certainty.before_recovery if window.recovery_pending else certainty.after_recovery
    return bool(best < least or best - runner_up < certainty.margin)


def _verdict(
    window: Window, labels: tuple[str, ...], probabilities: Floats, doubt: Doubt | None
) -> Verdict:
    return Verdict(
        time_s=round(window.time_s, 3),
        onset_s=None if window.onset_s is None else round(window.onset_s, 3),
        final=window.final,
        gas=None if doubt else labels[int(probabilities.argmax())],
        reason=doubt,
        probabilities=dict(zip(labels, probabilities.round(6).tolist(), strict=True)),
    )
