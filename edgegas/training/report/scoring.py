"""Honest scores: every exposure counts, a miss is an error, and each figure has an interval."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from edgegas.errors import EdgegasError
from edgegas.events import State, Verdict
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.monitor import predict
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.data.labelled import Labelled
from edgegas.training.data.splits import Split, labels_with_one_sitting
from edgegas.training.report.accuracy import Estimate, estimate_accuracy
from edgegas.training.report.amounts import AmountScore, amount_scores
from edgegas.training.report.control import ambient_control, clean_air_control

_LIKE_CHANCE = 1.2
"""Times chance. Luck gives this much to a model that has learned nothing."""

Result = Literal["right", "wrong", "none", "clean"]


@dataclass(frozen=True)
class Outcome:
    """One exposure, or one window in continuous framing."""

    item: Labelled
    verdicts: tuple[Verdict, ...]
    """Up to the final one. There are none if the exposure was missed."""
    is_called_clean: bool = False

    @property
    def likeliest(self) -> str | None:
        if not self.verdicts or self.verdicts[-1].reason == "too_short":
            return None
        return self.verdicts[-1].likeliest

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


@dataclass(frozen=True)
class Score:
    outcomes: tuple[Outcome, ...]
    unknown: tuple[Outcome, ...]
    """Those whose label the model does not have. They should get no gas."""
    method: str
    unit: str
    accuracy: Estimate
    """Balanced accuracy of the most probable gas."""
    control: Estimate | None
    """The same, for a classifier that sees only the clean air before each exposure."""
    ambient_control: Estimate | None = None
    """And for one that sees only the ambient channels and the time."""
    one_sitting: tuple[str, ...] = ()
    """The labels for which the score cannot tell the smell from the day."""
    amounts: tuple[AmountScore, ...] = ()
    is_one_gas: bool = False
    """The model has one gas, so it can only say whether a smell is like that."""

    only_gas: str | None = None
    """Beside clean air, if it has that."""

    @property
    def headline(self) -> str:
        if self.is_one_gas:
            return (
                f"It knows one gas, and recognised {self.shares['right']:.0%} of its {self.unit}."
            )
        caveat = (
            " This score cannot tell the smell from the day it was recorded on."
            if self.one_sitting
            else ""
        )
        return f"Balanced accuracy: {self.accuracy}; chance is {self.chance:.0%}.{caveat}"

    @property
    def labels(self) -> list[str]:
        return sorted({outcome.item.label for outcome in self.outcomes})

    @property
    def chance(self) -> float:
        return 1 / len(self.labels)

    @property
    def has_onsets(self) -> bool:
        return any(v.onset_s is not None for outcome in self.outcomes for v in outcome.verdicts)

    @property
    def shares(self) -> dict[str, float]:
        """How often the right gas, a wrong one, or none was named."""
        kinds = Counter(
            "none" if o.named is None else "right" if o.named == o.item.label else "wrong"
            for o in self.outcomes
        )
        return {kind: kinds[kind] / len(self.outcomes) for kind in ("right", "wrong", "none")}

    @property
    def by_label(self) -> dict[str, dict[str, float]]:
        """Each label's count, and its share of each result. Untaught labels are among them."""
        results: dict[str, Counter[Result]] = defaultdict(Counter)
        for outcome in self.outcomes + self.unknown:
            results[outcome.item.label][outcome.result] += 1
        return {
            label: {
                "count": own.total(),
                **{result: own[result] / own.total() for result in get_args(Result)},
            }
            for label, own in sorted(results.items())
        }

    @property
    def warnings(self) -> list[str]:
        warnings = []
        if self.only_gas:
            warnings.append(
                f'It knows no gas but {self.only_gas}, so it says "as {self.only_gas}", and '
                "another gas may get that name too. Teach it the others that it may meet."
            )
        if len(self.labels) > 1 and self.accuracy.value <= _LIKE_CHANCE * self.chance:
            warnings.append("This model does no better than chance, so do not rely on its names.")
        if self.one_sitting:
            which = (
                "each label"
                if len(self.one_sitting) == len(self.labels)
                else ", ".join(self.one_sitting)
            )
            warnings.append(
                f"Record a second sitting of {which}, on another day. Until then, expect a much "
                "lower score tomorrow. Days go in DIR/<label>/<day>/, where `record` puts them."
            )
        if self.control and self.control.low > self.chance:
            warnings.append(
                "The clean air before each exposure already tells the label "
                f"{self.control.value:.0%} of the time, where chance is {self.chance:.0%}. Each "
                "gas was probably recorded in a sitting of its own, so part of the score may come "
                "from the day and not from the gas. Record the gases in mixed order, as "
                "`edgegas record` does."
            )
        if self.ambient_control and self.ambient_control.low > self.chance:
            warnings.append(
                "The ambient channels and the time alone tell the label "
                f"{self.ambient_control.value:.0%} of the time, where chance is {self.chance:.0%}. "
                "Gas sensors feel humidity and warmth too, so part of the score may come from "
                "those. Record the smells in mixed order."
            )
        return warnings

    def summary(self) -> dict[str, float | str]:
        return {
            "balanced_accuracy": self.accuracy.value,
            "low": self.accuracy.low,
            "high": self.accuracy.high,
            "chance": self.chance,
            "count": len(self.outcomes),
            "unit": self.unit,
            "method": self.method,
            **{f"named_{kind}": share for kind, share in self.shares.items()},
            **({"clean_air_control": self.control.value} if self.control else {}),
            **({"ambient_control": self.ambient_control.value} if self.ambient_control else {}),
            **({"caveat": "it cannot tell the smell from the day"} if self.one_sitting else {}),
        }

    def details(self) -> dict[str, object]:
        """For `--json`, beside the summary that a model keeps."""
        amounts = {each.gas: each.summary() for each in self.amounts}
        return {"by_label": self.by_label, "amounts": amounts}


def outcomes_of(model: Model, items: Sequence[Labelled]) -> list[Outcome]:
    return [outcome for item in items for outcome in _outcomes(model, item)]


def missed_outcomes(model: Model, items: Sequence[Labelled]) -> list[Outcome]:
    """One error for each recording that training found no window in."""
    return [replace(_outcomes(model, item)[-1], verdicts=()) for item in items]


def _outcomes(model: Model, item: Labelled) -> list[Outcome]:
    """A recording that gets no verdict is one outcome, which goes by the state that it ends in."""
    outcomes = []
    so_far: list[Verdict] = []
    is_clean = False
    for event in predict(model, item.recording, clean_verdicts=True):
        if isinstance(event, State):
            is_clean = event.state == "clean_air"
        elif isinstance(event, Verdict):
            so_far.append(event)
            if event.final:
                names_clean = event.gas is not None and event.gas == model.card.clean_label
                outcomes.append(Outcome(item, tuple(so_far), names_clean))
                so_far.clear()
    return outcomes or [Outcome(item, (), is_clean)]


def score(
    outcomes: Sequence[Outcome],
    method: str,
    items: Sequence[Labelled],
    card: Card,
    splits: Sequence[Split] = (),
) -> Score:
    known = tuple(outcome for outcome in outcomes if outcome.item.label in card.labels)
    unknown = tuple(outcome for outcome in outcomes if outcome.item.label not in card.labels)
    if not known:
        raise EdgegasError(
            f"None of the recordings has one of the model's labels: {', '.join(card.labels)}."
        )
    framing = FRAMINGS[card.signal.framing]
    guesses = [outcome.likeliest for outcome in known]
    accuracy = estimate_accuracy(
        [outcome.item for outcome in known], guesses, framing.counts_sittings
    )
    control = clean_air_control([item for item in items if item.label in card.labels], card.signal)
    named = [
        (outcome.item.label, outcome.item.amount.value, outcome.verdicts[-1].amount)
        for outcome in known
        if outcome.item.amount and outcome.named == outcome.item.label
    ]
    result = Score(known, unknown, method, framing.unit, accuracy, control)
    result = replace(result, amounts=amount_scores(named, card), is_one_gas=len(card.labels) == 1)
    if card.knows_one_gas:
        result = replace(result, only_gas=min(set(card.labels) - {card.clean_label}))
    if not (splits and framing.counts_sittings):
        return result
    one_sitting = tuple(labels_with_one_sitting(items))
    return replace(result, ambient_control=ambient_control(splits), one_sitting=one_sitting)
