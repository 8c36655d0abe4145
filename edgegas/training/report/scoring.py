"""Honest scores: every exposure counts, a miss is an error, and each figure has an interval."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError
from edgegas.model.card import Card, Naming
from edgegas.terminal.words import ONE_SITTING
from edgegas.training.amounts.score import AmountScore, amount_scores
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.data.splits import Splits, labels_with_one_sitting
from edgegas.training.report.accuracy import Estimate, estimate_accuracy, is_like_chance
from edgegas.training.report.control import ambient_control, clean_air_control, clock_control
from edgegas.training.report.outcomes import FalseAlarms, Outcome, Result

_WHERE = {"later days": " on later days", "specimens": " on other specimens"}
_WORTH_A_CHOICE = 0.1
"""`--only-taught` is mentioned if it changes the share of right names by this much."""


@dataclass(frozen=True)
class Score:
    card: Card
    items: tuple[Labelled, ...]
    """Every recording, whether or not it was tested."""
    outcomes: tuple[Outcome, ...]
    unknown: tuple[Outcome, ...]
    """Those whose label the model does not have. They should get no gas."""
    method: str
    accuracy: Estimate
    """Balanced accuracy of the first candidate."""
    is_like_chance: bool
    false_alarms: FalseAlarms | None
    amounts: tuple[AmountScore, ...]
    control: Estimate | None
    """The accuracy of a classifier that sees only the clean air before each exposure."""
    ambient_control: Estimate | None = None
    """And of one that sees only the ambient channels and the time."""
    clock_control: Estimate | None = None
    """And, for grades, of one that sees only how old each piece is."""
    held_out: str | None = None
    """What training held out. None for recordings that a finished model is tried on."""
    one_sitting: tuple[str, ...] = ()
    """The labels for which the score cannot tell the smell from the day."""
    further: tuple[Outcome, ...] = ()
    """Of days beyond those that the headline counts."""
    other_way: tuple[Outcome, ...] = ()
    """What `outcomes` would be with the other choice of `--only-taught`."""
    on_other_units: "Score | None" = None
    """Where the recordings come from several sensors of a kit."""

    @property
    def unit(self) -> str:
        return FRAMINGS[self.card.signal.framing].unit

    @property
    def is_one_gas(self) -> bool:
        """The model has one label, so it can only say whether a smell is like that."""
        return len(self.card.labels) == 1

    @property
    def headline(self) -> str:
        if self.card.only_watches:
            return f"It called {self.accuracy.value:.0%} of the {self.unit} of usual air usual."
        if self.is_one_gas:
            return (
                f"It knows one gas, and recognised {self.shares['right']:.0%} of its {self.unit}."
            )
        where = _WHERE.get(self.held_out or "", "")
        sentences = [f"Balanced accuracy: {self.accuracy}{where}; chance is {self.chance:.0%}."]
        if self.is_like_chance:
            tried = f"held-out {self.held_out}" if self.held_out else "these recordings"
            fate = "it gives no names" if self.card.gives_no_names else "do not rely on its names"
            sentences.insert(0, f"This model is no better than chance on {tried}, so {fate}.")
        if self.one_sitting:
            sentences.append("This score cannot tell the smell from the day it was recorded on.")
        return " ".join(sentences)

    @cached_property
    def labels(self) -> list[str]:
        return sorted({outcome.item.label for outcome in self.outcomes})

    @property
    def not_scored(self) -> list[str]:
        """The labels that training could not hold out."""
        return sorted(set(self.card.labels) - set(self.labels)) if self.held_out else []

    @property
    def chance(self) -> float:
        return 1 / len(self.labels if len(self.labels) > 1 else self.card.labels)

    @property
    def has_onsets(self) -> bool:
        return self.card.signal.has_onsets

    @property
    def shares(self) -> dict[str, float]:
        """How often a gas got its own name, another, or none. Clean air is not a gas."""
        kinds = Counter(
            "none" if o.named is None else "right" if o.named == o.item.label else "wrong"
            for o in self.outcomes
            if o.item.label != self.card.clean_label
        )
        return {kind: kinds[kind] / (kinds.total() or 1) for kind in ("right", "wrong", "none")}

    @cached_property
    def lists(self) -> tuple[float, float]:
        """How often the candidates held the label, and their mean number. Labels count equally."""
        by_label = defaultdict(list)
        for outcome in self.outcomes:
            label, candidates = outcome.item.label, outcome.candidates
            by_label[label].append((label in candidates, len(candidates)))
        right, length = np.mean([np.mean(own, axis=0) for own in by_label.values()], axis=0)
        return float(right), float(length)

    @property
    def _good_grades(self) -> tuple[str, ...]:
        return self.card.grades[: len(self.card.grades) // 2]

    @property
    def bad_called_good(self) -> float | None:
        """The share of the last grade whose candidates were all in the first half of the grades."""
        lists = [o.candidates for o in self.outcomes if o.item.label in self.card.grades[-1:]]
        are_good = [bool(own) and set(own) <= set(self._good_grades) for own in lists]
        return float(np.mean(are_good)) if lists else None

    @property
    def alarms_by_label(self) -> dict[str, tuple[int, int]]:
        """For a model that watches: how many recordings raised one, and how many there were."""
        outcomes = self.outcomes + self.unknown if self.card.watch else ()
        every = {(o.item.label, o.item.name) for o in outcomes}
        raising = {
            (o.item.label, o.item.name)
            for o in outcomes
            if any(state.state == "exposed" for state in o.states)
        }
        raised, counts = (Counter(label for label, _ in sorted(own)) for own in (raising, every))
        return {label: (raised[label], count) for label, count in counts.items()}

    @property
    def asides(self) -> list[str]:
        """What the headline leaves out: the candidates, `--only-taught`, and other units."""
        sentences = []
        if not (self.is_one_gas or self.card.gives_no_names):
            right, length = self.lists
            sentences.append(
                f"Its candidates held the truth {right:.0%} of the time, "
                f"with {length:.1f} in a list on average."
            )
        if (share := self.bad_called_good) is not None:
            sentences.append(
                f"For {share:.1%} of the {self.unit} of {self.card.grades[-1]}, it listed nothing "
                f"worse than {self._good_grades[-1]}."
            )
        for label, (raised, count) in self.alarms_by_label.items():
            sentences.append(f"{raised} of {count} recordings of {label} raised an alarm.")
        other = self._scored_the_other_way
        if other and abs(other.shares["right"] - self.shares["right"]) >= _WORTH_A_CHOICE:
            sentences.append(self._choice(other))
        if units := self.on_other_units:
            sentences.append(
                f"On units that it was not trained on, its accuracy is {units.accuracy.value:.0%}, "
                f"and it names {units.naming}. They smelled the same samples on the same days."
            )
        return sentences

    @property
    def naming(self) -> Naming:
        return Naming(self.shares["right"], self.shares["wrong"])

    @cached_property
    def _scored_the_other_way(self) -> "Score | None":
        return replace(self, outcomes=self.other_way, other_way=()) if self.other_way else None

    def _choice(self, other: "Score") -> str:
        wary, trusting = (other, self) if self.card.recipe.only_taught else (self, other)
        in_air = trusting.by_label.get(self.card.clean_label or "", {}).get("wrong", 0)
        false_alarms = f", and gives a gas's name to {in_air:.0%} of clean air" if in_air else ""
        return (
            f"If other smells can reach the sensor, it names {wary.naming}. If none can "
            f"(`--only-taught`), it names {trusting.naming}{false_alarms}."
        )

    @cached_property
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
        if self.not_scored:
            warnings.append(
                f"The score leaves out {', '.join(self.not_scored)}, of which there is too little "
                f"to test on held-out {self.held_out}."
            )
        gases = set(self.labels) - {self.card.clean_label}
        never_named = sorted(gas for gas in gases if not self.by_label[gas]["right"])
        if never_named and not self.is_like_chance:
            warnings.append(f"It never gave the right name to {', '.join(never_named)}.")
        if self.card.knows_one_gas:
            gas = min(set(self.card.labels) - {self.card.clean_label})
            warnings.append(
                f'It knows no gas but {gas}, so it says "as {gas}", and '
                "another gas may get that name too. Teach it the others that it may meet."
            )
        if self.one_sitting:
            is_all = len(self.one_sitting) == len(self.labels)
            which = "each label" if is_all else ", ".join(self.one_sitting)
            wait = ", and no name before it has recognised clean air" if self.card.only_days else ""
            warnings.append(
                f"Record a second sitting of {which}, on another day. Until then, expect a much "
                f"lower score tomorrow{wait}. "
                "Days go in DIR/<label>/<day>/, where `record` puts them."
            )
        if any(o.verdicts and o.verdicts[-1].reason == "another_day" for o in self.outcomes):
            warnings.append(ONE_SITTING)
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
        if self.clock_control and self.clock_control.value >= max(
            self.accuracy.low, (1 + self.chance) / 2
        ):
            warnings.append(
                f"A clock alone tells the grade {self.clock_control.value:.0%} of the time, since "
                "the pieces aged alike. So nothing here shows that the model would notice a piece "
                "that spoils early. Record some that age faster or slower, such as in the warmth."
            )
        return warnings

    def without_names(self) -> "Score":
        """For a model that gives none."""
        return replace(
            self,
            card=replace(self.card, gives_no_names=True),
            outcomes=tuple(outcome.unnamed() for outcome in self.outcomes),
            further=tuple(outcome.unnamed() for outcome in self.further),
            false_alarms=self.false_alarms and replace(self.false_alarms, count=0),
            amounts=(),
            other_way=(),
            on_other_units=self.on_other_units and self.on_other_units.without_names(),
        )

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
            "candidates_right": self.lists[0],
            "candidates_length": self.lists[1],
            **({"clean_air_control": self.control.value} if self.control else {}),
            **({"ambient_control": self.ambient_control.value} if self.ambient_control else {}),
            **({"clock_control": self.clock_control.value} if self.clock_control else {}),
            **({"caveat": "it cannot tell the smell from the day"} if self.one_sitting else {}),
        }

    def details(self) -> dict[str, object]:
        """For `--json`, beside the summary that a model keeps."""
        alarms, other, units = self.false_alarms, self._scored_the_other_way, self.on_other_units
        return {
            "headline": self.headline,
            "better_than_chance": not self.is_like_chance,
            "by_label": self.by_label,
            "not_scored": self.not_scored,
            "false_alarms_per_day": alarms and alarms.per_day,
            "clean_air_ends_per_day": alarms and alarms.endings_per_day,
            "not_clean_share": alarms and alarms.exposed_share,
            "amounts": {each.gas: each.summary() for each in self.amounts},
            "bad_called_good": self.bad_called_good,
            "only_taught": self.card.recipe.only_taught,
            "other_way": other and {f"named_{kind}": share for kind, share in other.shares.items()},
            "other_units": units and units.summary(),
            "asides": self.asides,
            "warnings": self.warnings,
        }


def score(
    outcomes: Sequence[Outcome],
    method: str,
    items: Sequence[Labelled],
    card: Card,
    unlearned_air: Sequence[Outcome] = (),
) -> Score:
    """`unlearned_air` has the outcomes in clean air, where that is no label of the model's."""
    known = tuple(outcome for outcome in outcomes if outcome.item.label in card.labels)
    unknown = tuple(outcome for outcome in outcomes if outcome.item.label not in card.labels)
    if not known:
        raise EdgegasError(
            f"None of the recordings has one of the model's labels: {', '.join(card.labels)}."
        )
    tested, guesses = [o.item for o in known], [o.likeliest for o in known]
    named = [
        (outcome.item.label, outcome.item.amount.value, outcome.verdicts[-1].amount)
        for outcome in known
        if outcome.item.amount and outcome.named == outcome.item.label
    ]
    in_clean_air = [outcome for outcome in known if outcome.item.label == card.clean_label]
    return Score(
        card,
        tuple(items),
        known,
        unknown,
        method,
        estimate_accuracy(tested, guesses, FRAMINGS[card.signal.framing].counts_sittings),
        is_like_chance([item.label for item in tested], guesses, [item.take for item in tested]),
        FalseAlarms.among([*in_clean_air, *unlearned_air]),
        amount_scores(named, card),
        clean_air_control([item for item in items if item.label in card.labels], card.signal),
    )


def of_training(
    result: Score, splits: Splits, other_way: Sequence[Outcome], further: Sequence[Outcome] = ()
) -> Score:
    """With what the splits can show, and cannot."""
    result = replace(result, held_out=splits.kind, further=tuple(further))
    result = replace(result, other_way=tuple(other_way))
    if FRAMINGS[result.card.signal.framing].counts_sittings:
        lone = [label for label in labels_with_one_sitting(result.items) if label in result.labels]
        result = replace(result, one_sitting=tuple(lone))
        if grades := result.card.grades:  # they go with the time by their nature
            return replace(result, clock_control=clock_control(splits.folds, grades))
        result = replace(result, ambient_control=ambient_control(splits.folds))
    return result
