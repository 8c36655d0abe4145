"""What both ways of learning begin and end with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from msgspec import structs

from edgegas.datasets import dataset
from edgegas.datasets.dataset import DataSet, Labelling
from edgegas.model.card import Card
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory, Item
from edgegas.project.outcomes import Learned, Way
from edgegas.training.suspects import Suspect

if TYPE_CHECKING:
    from edgegas.training.report.scoring import Score


@dataclass(frozen=True)
class Made:
    learned: Learned
    data: bytes = b""
    score: "Score | None" = None

    def without(self, left_out: dict[str, str]) -> "Made":
        left_out = left_out | self.learned.left_out
        return replace(self, learned=structs.replace(self.learned, left_out=left_out))


def read(folder: Folder, inventory: Inventory, items: Sequence[Item]) -> DataSet:
    """With the labels that the page shows, and each batch numbered after the model's own."""
    card, by_path = inventory.card, {str(item.path): item for item in items}
    labelling = Labelling(inventory.clean_label, files=frozenset(item.path for item in items))
    if not items:
        return DataSet((), (), inventory.clean_label, inventory.aliases)
    if card is None:
        has_air = any(item.label == inventory.clean_label for item in items)
        labelling = labelling if has_air else replace(labelling, clean_label=None)
        data = dataset.load(folder.path, inventory.options, labelling)
    else:
        units = {label: unit for label in inventory.labels if (unit := inventory.unit_of(label))}
        renamed = replace(
            card, labels=tuple(inventory.labels), renames=inventory.aliases, amount_units=units
        )
        data = dataset.load_for(renamed, folder.path, inventory.options, labelling)
    new = [item for item in data.items if by_path[item.recording.source].batch is None]
    new_batches = sorted({item.batch for item in new})

    def batch_of(source: str, listed: int) -> int:
        known = by_path[source].batch
        first_new = len(card.batches) if card else 0
        return first_new + new_batches.index(listed) if known is None else known

    placed = tuple(
        replace(
            item,
            label=by_path[item.recording.source].label,
            batch=batch_of(item.recording.source, item.batch),
        )
        for item in data.items
    )
    return replace(data, items=placed)


def account(
    way: Way, items: Sequence[Item], data: DataSet, card: Card, notes: Sequence[str]
) -> Learned:
    """Each recording is in the model, or has the reason why not."""
    notes = list(dict.fromkeys([*data.notes, *notes]))
    learned = {mark for batch in card.batches for mark in batch.fingerprints}
    suspects = {mark: gas for batch in card.batches for mark, gas in batch.suspects.items()}
    read = {item.recording.source for item in data.items if item.recording.fingerprint in learned}
    left_out = {
        item.name: next((note for note in notes if item.name in note), "It could not be used.")
        for item in items
        if str(item.path) not in read
    }
    doubts = [
        str(Suspect(item, suspects[item.recording.fingerprint]))
        for item in data.items
        if item.recording.fingerprint in suspects
    ]
    return Learned(way, doubts=tuple(doubts), left_out=left_out, notes=tuple(notes))
