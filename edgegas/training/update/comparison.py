"""The old model against the new, on every gas, and on windows that neither trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from edgegas.model.card import Card, Naming
from edgegas.model.judge import Judgement
from edgegas.model.store import Example, Store
from edgegas.model.worth import balanced_accuracy
from edgegas.training.build import Built, held_out_guesses


class Trial(NamedTuple):
    """One window's label, and the gas that each model found most probable."""

    label: str
    before: str
    after: str


@dataclass(frozen=True)
class Comparison:
    on_batch: list[Trial]
    on_store: list[Trial]
    """For the gases that the batch leaves out."""
    notes: list[str]
    """What could not be checked."""
    named_before: Naming | None
    named_after: Naming | None
    """Both are of the batch's gases, or of its clean air if it has nothing else."""

    @property
    def before(self) -> float | None:
        return accuracies(self.on_batch + self.on_store)[0] if self.on_batch else None

    @property
    def after(self) -> float | None:
        return accuracies(self.on_batch + self.on_store)[1] if self.on_batch else None


def accuracies(trials: Sequence[Trial]) -> tuple[float, float]:
    """Before and after."""
    truth, before, after = zip(*trials, strict=True)
    return balanced_accuracy(truth, before), balanced_accuracy(truth, after)


def compare(
    old: Card, store: Store, fresh: Sequence[Example], judgements: Sequence[Judgement], new: Built
) -> Comparison:
    """`judgements` are the old model's, of the `fresh` examples."""
    after = {id(guess.example): guess.likeliest for guess in new.held_out}
    on_batch = [
        Trial(example.label, judgement.verdict.likeliest, after[id(example)])
        for example, judgement in zip(fresh, judgements, strict=True)
        if id(example) in after
    ]
    notes = [] if on_batch else ["The batch is too small to check that the update is better."]
    namings = _namings(fresh, judgements, new)
    absent = sorted(set(old.labels) - {example.label for example in fresh})
    if not absent:
        return Comparison(on_batch, [], notes, *namings)

    # The old model knows its store by heart, so it is fitted again with each fold held out.
    on_store = [
        Trial(example.label, gas, after[id(example)])
        for example, gas in held_out_guesses(store, old)
        if example.label in absent and id(example) in after
    ]
    checked = {trial.label for trial in on_store}
    if on_stored_windows := [label for label in absent if label in checked]:
        notes.append(
            f"The batch has no {', '.join(on_stored_windows)}. That was checked on the model's "
            "stored windows, and could not be checked on the sensor as it is now."
        )
    if unchecked := [label for label in absent if label not in checked]:
        notes.append(
            f"{', '.join(unchecked)} could not be checked: the model holds too little of it."
        )
    return Comparison(on_batch, on_store, notes, *namings)


def _namings(
    fresh: Sequence[Example], judgements: Sequence[Judgement], new: Built
) -> tuple[Naming | None, Naming | None]:
    """Before and after, by the names that would really be given."""
    after = {id(g.example): g.likeliest if g.is_named else None for g in new.held_out}
    names = [
        (example.label, judgement.verdict.gas, after[id(example)])
        for example, judgement in zip(fresh, judgements, strict=True)
        if id(example) in after
    ]
    if not names:
        return None, None
    of_gases = [each for each in names if each[0] != new.card.clean_label]
    truth, *given = zip(*(of_gases or names), strict=True)
    return naming_of(truth, given[0]), naming_of(truth, given[1])


def naming_of(truth: Sequence[str], names: Sequence[str | None]) -> Naming:
    """Labels count equally."""
    right = balanced_accuracy(truth, names)
    if_all_were_right = [name and label for label, name in zip(truth, names, strict=True)]
    return Naming(right, balanced_accuracy(truth, if_all_were_right) - right)
