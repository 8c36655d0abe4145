"""The reasons to refuse a batch. A function that gives one returns None if it has none."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, zip_longest
from statistics import median

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.model.amounts import with_amount
from edgegas.model.card import Batch, Card
from edgegas.model.drift import DriftIndicator, drift_of_batch
from edgegas.model.inference import Model
from edgegas.model.judge import Judgement
from edgegas.model.store import Example
from edgegas.model.worth import is_worse
from edgegas.training.fit.calibration import FLOOR
from edgegas.training.update.comparison import Comparison, accuracies

_UNANIMOUS = 0.9
"""Of a label's exposures. One stray among many is an ordinary error."""
_OTHERS_RIGHT = 0.8
"""If this share of the rest is named right, drift cannot be what has moved one label."""
_CLEARLY_REVERSED = 1
"""In log odds. A model that can no longer tell two gases apart gives less, either way."""
_FEWEST_TO_LEARN = 12
_LEAST_SKILL = 0.15
"""Of the way from chance to perfect. Below it, on enough windows, the labels are noise."""
_FAR_OFF = 2
"""Times the end of an interval. A slip of one digit lies well beyond it."""
_MOST_NAMED = 4
"""Recordings in one message."""


class RefusedError(EdgegasError):
    """The batch is sound as data, but should not be added."""

    def __init__(self, name: str, reason: str, can_force: bool = False) -> None:
        insist = " To add it anyway, give --force." if can_force else ""
        super().__init__(f"{name}: {reason}.{insist}")
        self.reason = f"{reason}."
        self.can_force = can_force


class TooLittleError(RefusedError):
    def __init__(self, name: str, label: str) -> None:
        super().__init__(
            name, f"one exposure is too little for the new gas {label}; record at least three"
        )
        self.label = label


class Objections:
    """The first refuses the batch, unless it is forced."""

    def __init__(self, name: str, force: bool) -> None:
        self._name, self._force = name, force
        self.reasons: tuple[str, ...] = ()

    def add(self, reason: str | None) -> None:
        if reason and not self._force:
            raise RefusedError(self._name, reason, can_force=True)
        self.reasons += (f"{reason}.",) if reason else ()


def untrue_label(
    examples: Sequence[Example], judgements: Sequence[Judgement], card: Card
) -> str | None:
    """Drift makes exposures unfamiliar, or pushes them one way. Wrong labels do neither."""
    named = [
        (e.label, judgement.verdict.gas) for e, judgement in zip(examples, judgements, strict=True)
    ]
    totals = Counter(label for label, _ in named)
    pairs = Counter(named)
    taken_for = {
        label: gas
        for (label, gas), count in pairs.items()
        if gas not in (None, label) and count > totals[label] / 2
    }
    right = sum(label == gas for label, gas in named)
    others = sum(count for label, count in totals.items() if label not in taken_for)
    for label, gas in taken_for.items():
        if gas in taken_for and label in taken_for.values():
            sign = (
                f"its {label} is just like the model's {gas}, and its {gas} like {taken_for[gas]}"
            )
            return _mislabelled(sign, _recordings(examples, label, gas))
        is_telling = totals[label] > 1 or len(named) < 4
        is_unanimous = is_telling and pairs[label, gas] >= _UNANIMOUS * totals[label]
        # A new gas may well resemble an old one, and the batch can teach that if it has both.
        could_be_new = label not in card.labels and gas in totals
        if is_unanimous and right >= _OTHERS_RIGHT * others and not could_be_new:
            sign = f"every exposure labelled {label} is just like the model's {gas}"
            cure = f". If {label} is a new gas, record {gas} too, so that it can tell them apart"
            is_new = label not in card.labels
            return _mislabelled(sign, _recordings(examples, label)) + (cure if is_new else "")
    return None


def swapped_labels(
    examples: Sequence[Example], judgements: Sequence[Judgement], card: Card
) -> str | None:
    """An aged model names nothing, but still tells which of two gases is more like which."""
    votes = _log_votes(examples, judgements, card)
    leanings = _leanings(votes, card)
    for a, b in leanings.items():
        if a == b or leanings.get(b) != a:
            continue
        i, j = card.labels.index(a), card.labels.index(b)
        of_a, of_b = (votes[label][:, i] - votes[label][:, j] for label in (a, b))
        is_consistent = np.mean(of_a[:, None] < of_b) >= _UNANIMOUS
        if is_consistent and np.median(of_b) - np.median(of_a) > _CLEARLY_REVERSED:
            sign = f"its {a} leans to the model's {b} and its {b} to {a}, as if they were swapped"
            return _mislabelled(sign, _recordings(examples, a, b))
    return None


def unconfirmed_labels(
    examples: Sequence[Example], judgements: Sequence[Judgement], card: Card
) -> list[str]:
    """The model's own labels for which it cannot vouch that the batch has them right."""
    leanings = _leanings(_log_votes(examples, judgements, card), card)
    named = {e.label for e, j in zip(examples, judgements, strict=True) if j.verdict.gas == e.label}
    return [label for label, other in leanings.items() if other != label and label not in named]


def mistakable(
    examples: Sequence[Example], by_share: Sequence[Sequence[Judgement]], card: Card
) -> list[str]:
    """Warns of each smell that reads as one which the batch leaves out may read in its air.

    `by_share` has the model's judgements, for each share that a gas may move with the air.
    """
    totals = Counter(example.label for example in examples)
    alike = {
        (label, gas)
        for judgements in by_share
        for (label, gas), count in Counter(
            (e.label, j.verdict.gas) for e, j in zip(examples, judgements, strict=True)
        ).items()
        if gas and gas not in {*totals, card.clean_label} and count > totals[label] / 2
    }
    return [
        f"The model can no longer tell {label} from {gas}, which may read just so in this air. "
        f"Until {gas} is recorded again, either may get no name."
        for label, gas in sorted(alike)
        if label != card.clean_label
    ]


def _log_votes(
    examples: Sequence[Example], judgements: Sequence[Judgement], card: Card
) -> dict[str, Floats]:
    """For each of the model's labels in the batch: window by label."""
    truth = np.array([example.label for example in examples])
    votes = np.log(np.add([list(j.verdict.probabilities.values()) for j in judgements], FLOOR))
    return {label: votes[truth == label] for label in card.labels if label in truth}


def _leanings(votes: dict[str, Floats], card: Card) -> dict[str, str]:
    """What each label is most like, once the lean that drift gives them all is taken away."""
    if len(votes) < 2:
        return {}
    means = np.array([own.mean(axis=0) for own in votes.values()])
    likest = (means - means.mean(axis=0)).argmax(axis=1)
    return {label: card.labels[index] for label, index in zip(votes, likest, strict=True)}


def gases_left_out(
    examples: Sequence[Example], judgements: Sequence[Judgement], card: Card
) -> str | None:
    """On a changed sensor, the gases that are left out could now look like those that are not."""
    labels = {example.label for example in examples}
    absent = [label for label in card.labels if label not in {*labels, card.clean_label}]
    if not absent or labels == {card.clean_label}:
        return None
    anomalies = _anomalies_of_known(examples, judgements, card)
    levels = np.median([example.reference for example in examples], axis=0)
    if anomalies and median(anomalies) > 1:
        sign = "its known gases are unlike those in training"
    elif card.signal.has_moved(levels):
        sign = "its clean air reads otherwise"
    else:
        return None
    return (
        f"the sensor has changed ({sign}), so a batch that leaves out gases cannot be "
        f"checked; record {', '.join(absent)} too"
    )


def older_air(batch: Batch, card: Card) -> str | None:
    """For clean air alone, which would take the place of the model's.

    A first batch with no dates counts as recorded when it was trained, which says too little.
    """
    if min(batch.recorded_utc_s.values()) >= card.latest_air_utc_s or len(card.batches) == 1:
        return None
    return "the model has newer clean air than this, which would take its place"


def unlikely_amount(
    examples: Sequence[Example], judgements: Sequence[Judgement], model: Model
) -> str | None:
    """One mistyped amount would move a whole calibration. A drifted sensor gives no estimate."""
    for example, judgement in zip(examples, judgements, strict=True):
        if not example.amount or judgement.verdict.gas != example.label:
            continue
        found = with_amount(judgement, model, DriftIndicator(model.card.signal)).amount
        if found and not found.low / _FAR_OFF < example.amount < found.high * _FAR_OFF:
            return (
                f"{example.recording} is given as {example.amount:g} {found.unit}, "
                f"but looks like {found.value:g}; check it"
            )
    return None


def drift_shown(examples: Sequence[Example], judgements: Sequence[Judgement], card: Card) -> float:
    anomalies = _anomalies_of_known(examples, judgements, card)
    return round(drift_of_batch(anomalies, card.signal.rules), 2)


def _anomalies_of_known(
    examples: Sequence[Example], judgements: Sequence[Judgement], card: Card
) -> list[float]:
    return [
        judgement.anomaly
        for example, judgement in zip(examples, judgements, strict=True)
        if example.label in card.labels and not np.isnan(judgement.anomaly)
    ]


def require_enough_of_new_gases(name: str, examples: Sequence[Example], card: Card) -> None:
    """With one example, nothing can be held out to check it, or to show how much it varies."""
    for label, count in Counter(example.label for example in examples).items():
        if label not in card.labels and count < 2:
            raise TooLittleError(name, label)


def no_gain(comparison: Comparison, suspects: Sequence[str]) -> str | None:
    """`suspects` are the recordings that got another label when they were held out."""
    on_batch = comparison.on_batch
    if not on_batch:
        return None
    before, after = accuracies(on_batch)
    chance = 1 / len({trial.label for trial in on_batch})
    is_noise = max(before, after) < chance + _LEAST_SKILL * (1 - chance)
    if chance < 1 and len(on_batch) >= _FEWEST_TO_LEARN and is_noise:
        sign = f"its labels cannot be learned ({after:.0%} right, where chance is {chance:.0%})"
        return _mislabelled(sign, suspects)

    trials = on_batch + comparison.on_store
    before, after = accuracies(trials)
    if not is_worse(before, after, [trial.label for trial in trials]):
        return None
    return (
        f"the update would be worse, with {after:.0%} right on exposures that neither "
        f"model trained on, against {before:.0%} now{_check(suspects)}"
    )


def _recordings(examples: Sequence[Example], *labels: str) -> list[str]:
    """Of these labels in turn, so that a short list has some of each."""
    each = [dict.fromkeys(e.recording for e in examples if e.label == label) for label in labels]
    return [name for name in chain(*zip_longest(*each)) if name]


def _mislabelled(sign: str, recordings: Sequence[str]) -> str:
    return f"the batch looks mislabelled, because {sign}{_check(recordings)}"


def _check(recordings: Sequence[str]) -> str:
    more = len(recordings) - _MOST_NAMED
    listed = ", ".join(recordings[:_MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
    return f"; check {listed}" if recordings else ""
