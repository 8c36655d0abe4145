"""The data set beside a model: what it has learned, and what it has not.

A model keeps the fingerprint and the label of each recording that it learned. So nothing else
records that, and it stays true through a restore or an upload.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from edgegas.datasets.dataset import Labelling
from edgegas.datasets.labelled import spellings_of
from edgegas.model.card import Card, Choices, lesson
from edgegas.project.contents import Contents, contents_of
from edgegas.project.plan import Plan
from edgegas.project.recordings import Listed, Recordings
from edgegas.reading.options import ReadOptions
from edgegas.samples.labels import label_key
from edgegas.samples.quantity import Quantity, is_air

Standing = Literal["new", "learned", "changed", "retired", "unused", "unfit"]


@dataclass(frozen=True)
class Item:
    """A labelled file."""

    path: Path
    name: str
    label: str
    amount: Quantity | None
    contents: Contents
    standing: Standing
    detail: str | None = None
    """If it is changed, what it was learned as. If it is unfit, why."""
    looks_like: str | None = None
    """The other label that it got when it was held out."""
    batch: int | None = None
    """The model's."""
    listed_batch: int | None = None
    """The table's, which another model may have given it."""


class Inventory:
    def __init__(
        self, recordings: Recordings, card: Card | None, renames: Mapping[str, str]
    ) -> None:
        """`renames` gives the new name of each label that was renamed since the model was made."""
        self.card, self.renames = card, renames
        self._recordings, self._folder = recordings, recordings.folder
        plan = self._folder.plan
        self.options = ReadOptions(modulated=bool(plan and plan.modulated))
        self.options = self.options.expecting(card.expected) if card else self.options
        self.stays = not card.signal.has_onsets if card else plan.stays if plan else None
        self.model_labels = list(dict.fromkeys(map(self._renamed, card.labels if card else ())))
        remembered = [(old, self._renamed(new)) for old, new in (card.renames if card else ())]
        self.aliases = tuple(pair for pair in remembered if pair[0] != pair[1])
        """What the model's `--rename` makes of the folders' names."""
        self._batch_of = {
            mark: (number, taught)
            for number, batch in enumerate(card.batches if card else ())
            for mark, taught in zip_longest(batch.fingerprints, batch.lessons)
        }
        known_clean = card.clean_label if card else plan.clean_label if plan else None
        listing = recordings.listing(known_clean)
        planned = plan.labels if plan else ()
        every_label = [*planned, *self.model_labels, *dict.fromkeys(each.label for each in listing)]
        self._spellings = spellings_of(reversed(every_label)) | spellings_of(self.model_labels)
        self.labels = list(dict.fromkeys(map(self.spelt, every_label)))
        self.clean_label = known_clean or next(filter(is_air, self.labels), None)
        self.choices = self._choices(plan)
        """For the next model."""
        contents = recordings.catalogue.contents_of([each.path for each in listing], self.options)
        self.items = list(map(self._item, listing, contents))

    def spelt(self, label: str) -> str:
        """As the model or the data set has it, if either does."""
        label = Labelling(renames=self.aliases).renamed(label)
        return self._spellings.get(label_key(label), label)

    def called_now(self, label: str) -> str:
        """One of the model's labels, after any renaming."""
        return self.spelt(self._renamed(label))

    def of(self, *standings: Standing) -> list[Item]:
        return [item for item in self.items if item.standing in standings]

    def unit_of(self, label: str, but: Path | None = None) -> str | None:
        """Of its amounts."""
        learned = self.card.amount_units.items() if self.card else ()
        units = [unit for gas, unit in learned if self._renamed(gas) == label]
        own = (item for item in self.items if item.label == label and item.path != but)
        return next(iter([*units, *(item.amount.unit for item in own if item.amount)]), None)

    @cached_property
    def discarded(self) -> dict[Path, Contents]:
        """What has been set aside since the model learned it."""
        in_use = {mark for item in self.items for mark in item.contents.fingerprints}
        stale = self._batch_of.keys() - in_use
        aside = self._recordings.set_aside() if stale else []
        found = {path: contents_of(path, self.options) for path in aside}
        return {path: own for path, own in found.items() if stale.intersection(own.fingerprints)}

    @property
    def must_retrain(self) -> bool:
        """A batch can only be added. It takes nothing back, and is only one batch."""
        is_one_batch = len({item.listed_batch for item in self.of("new")}) <= 1
        is_replanned = self.card and self.card.recipe != self.choices
        takes_back = self.renames or self.of("changed") or self.discarded
        return bool(takes_back or is_replanned or not is_one_batch)

    def problem_with(self, contents: Contents) -> str | None:
        """Why a recording is of no use under any label."""
        if contents.problem:
            return f"It cannot be read{' for this model' if self.card else ''}: {contents.problem}"
        if (about := contents.about) and about.verdict and self.stays is not None:
            is_puff = about.onset_s is not None
            if is_puff == self.stays:
                return "It was cut for another kind of model: one of puffs, or of smells that stay."
        return contents.damage

    def _choices(self, plan: Plan | None) -> Choices:
        """The model's, but for what the plan says otherwise."""
        choices = self.card.recipe if self.card else Choices()
        order: Iterable[str] = map(self.called_now, choices.order)
        if plan and plan.only_taught is not None:
            choices = replace(choices, only_taught=plan.only_taught)
        if plan and plan.question:
            choices = replace(choices, watch=plan.question == "watch")
            order = map(self.spelt, plan.grades)
        return replace(choices, order=tuple(dict.fromkeys(order)))

    def _renamed(self, label: str) -> str:
        return self.renames.get(label, label)

    def _item(self, listed: Listed, contents: Contents) -> Item:
        label = self.spelt(listed.label)
        known = (listed.path, self._folder.name_of(listed.path), label, listed.amount, contents)
        mark = next((mark for mark in contents.fingerprints if mark in self._batch_of), None)
        problem = self.problem_with(contents)
        if label == self.clean_label and self.stays is False:
            problem = "Clean air is only the lead-in of a puff, and is no gas to learn."
        if problem:
            return Item(*known, "unfit", problem)
        if mark is None or self.card is None:
            return Item(*known, "new", listed_batch=listed.batch)
        number, taught = self._batch_of[mark]
        batch = self.card.batches[number]
        if label_key(taught or "") != label_key(lesson(label, listed.amount)):
            return Item(*known, "changed", taught, batch=number)
        if mark in batch.unused:
            return Item(*known, "unused", batch=number)
        if label in batch.retired:
            return Item(*known, "retired", batch=number)
        return Item(*known, "learned", looks_like=batch.suspects.get(mark), batch=number)
