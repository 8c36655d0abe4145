"""The page's Learn: brings a model up to date with a folder, in the quickest way that is right."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from msgspec import structs

from edgegas.datasets import dataset
from edgegas.datasets.dataset import DataSet, Labelling
from edgegas.errors import EdgegasError, naming
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card, Choices
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.store import Example, Store, require_windows
from edgegas.model.worth import balanced_accuracy, is_worse, lost_names
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory, Item
from edgegas.project.outcomes import Learned, Way
from edgegas.signal.settings import FramingName
from edgegas.training import train
from edgegas.training.batches import Progress
from edgegas.training.build import held_out_guesses
from edgegas.training.data.air import with_own_air
from edgegas.training.report.outcomes import outcomes_of
from edgegas.training.report.scoring import Score
from edgegas.training.suspects import Suspect
from edgegas.training.update.add import update
from edgegas.training.update.checks import TooLittleError
from edgegas.training.update.fresh import NoWindowsError
from edgegas.training.update.relearn import relearn

_ALONE = "A new gas needs at least two good puffs, so this one waits for another."
_FRAMINGS: dict[bool | None, FramingName] = {True: "continuous", False: "exposure"}
"""By whether the smells stay."""


@dataclass(frozen=True)
class Made:
    learned: Learned
    data: bytes = b""
    score: Score | None = None

    def without(self, left_out: dict[str, str]) -> "Made":
        left_out = left_out | self.learned.left_out
        return replace(self, learned=structs.replace(self.learned, left_out=left_out))


def learn(folder: Folder, inventory: Inventory, file: ModelFile | None, progress: Progress) -> Made:
    """`inventory` is for the model in `file`."""
    usable = [item for item in inventory.items if item.standing != "unfit"]
    counts = Counter(item.label for item in usable)
    alone = {
        item.name: _ALONE
        for item in usable
        if counts[item.label] == 1
        and inventory.stays is False
        and item.label not in inventory.model_labels
    }
    usable = [item for item in usable if item.name not in alone]
    if file is None:
        made = _train(folder, inventory, usable, progress)
    elif inventory.must_retrain:
        made = _retrain(folder, inventory, usable, file, progress)
    else:
        made = _add(folder, inventory, [i for i in usable if i.standing == "new"], file, progress)
    return made.without(alone)


def _read(folder: Folder, inventory: Inventory, items: Sequence[Item]) -> DataSet:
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


def _train(folder: Folder, inventory: Inventory, items: Sequence[Item], progress: Progress) -> Made:
    if len({item.label for item in items}) < 2 and not any(item.amount for item in items):
        raise EdgegasError("A first model needs recordings of at least two smells.")
    data = _read(folder, inventory, items)
    plan = train.Plan(Choices(), _FRAMINGS.get(inventory.stays), spares_memory=True)
    trained = train.train(data, folder.path.resolve().name, plan, inventory.options, progress)
    learned = _account("trained", items, data, trained.card, trained.notes)
    return Made(learned, trained.data, trained.score)


def _add(
    folder: Folder, inventory: Inventory, items: list[Item], file: ModelFile, progress: Progress
) -> Made:
    card, name = inventory.card, f"taught-{datetime.now():%Y-%m-%d-%H%M}"
    assert card
    if not items:
        return Made(Learned("nothing"))
    data = _read(folder, inventory, items)
    try:
        updated = update(file, data, name, card.recipe, force=True, progress=progress)
    except NoWindowsError as error:
        return Made(Learned("nothing", left_out={item.name: error.reason for item in items}))
    except TooLittleError as error:
        waiting = {item.name: _ALONE for item in items if item.label == error.label}
        others = [item for item in items if item.name not in waiting]
        return _add(folder, inventory, others, file, progress).without(waiting)
    added = updated.card.batches[-1]
    learned = structs.replace(
        _account("added", items, data, updated.card, updated.notes),
        losses=(*updated.objections, *lost_names(card, updated.card, {})),
        doubts=updated.doubts,
        before=added.named_before,
        after=added.named_after,
    )
    return Made(learned, updated.data)


def _retrain(
    folder: Folder, inventory: Inventory, items: list[Item], file: ModelFile, progress: Progress
) -> Made:
    progress("Reading the recordings", 0, 1)
    old, store = file.contents(with_store=True)
    with naming(file.name):
        require_windows(store)
    data, name = _read(folder, inventory, items), folder.path.resolve().name
    truth, guesses = _old_guesses(file, store, inventory, data)
    release_freed_memory()

    files = [*(item.contents for item in inventory.items), *inventory.discarded.values()]
    here = {mark for contents in files for mark in contents.fingerprints}
    openings = {mark for contents in files for mark in contents.openings}
    if kept := _without_a_file(with_own_air(store, old.clean_label), old, here, openings):
        trained = relearn(old, kept, data, name, inventory.renames, here, progress)
    elif not items:
        raise EdgegasError("No recording is left to learn from.")
    else:
        clean_label = data.clean_label if data.clean_label in data.counts else None
        plan = train.Plan(old.recipe, old.signal.framing, spares_memory=True, earlier=old)
        data = replace(data, clean_label=clean_label)
        trained = train.train(data, name, plan, inventory.options, progress)

    losses = lost_names(old, trained.card, inventory.renames)
    if truth and trained.held_out:
        labels = [guess.example.label for guess in trained.held_out]
        before = balanced_accuracy(truth, guesses)
        after = balanced_accuracy(labels, [guess.likeliest for guess in trained.held_out])
        if is_worse(before, after, labels):
            losses.append(
                f"It would be worse, with {after:.0%} right on recordings that it was not "
                f"trained on, against {before:.0%} now."
            )
    learned = _account("retrained", items, data, trained.card, trained.notes)
    return Made(structs.replace(learned, losses=tuple(losses)), trained.data, trained.score)


def _old_guesses(
    file: ModelFile, store: Store, inventory: Inventory, data: DataSet
) -> tuple[list[str], list[str | None]]:
    """Labels and the old model's guesses: on its own windows held out, and on the new files."""
    model, new = Model(file), {str(item.path) for item in inventory.of("new")}
    outcomes = outcomes_of(model, [item for item in data.items if item.recording.source in new])
    pairs = [(example.label, gas) for example, gas in held_out_guesses(store, model.card)]
    renames = inventory.renames
    truth = [renames.get(label, label) for label, _ in pairs] + [o.item.label for o in outcomes]
    guesses = [*(gas for _, gas in pairs), *(outcome.likeliest for outcome in outcomes)]
    return truth, [gas and renames.get(gas, gas) for gas in guesses]


def _without_a_file(store: Store, card: Card, here: set[str], openings: set[str]) -> list[Example]:
    """`here` and `openings` are the fingerprints of the files, and of how they begin."""
    marks = [set(batch.fingerprints) for batch in card.batches]
    wholly_here = {number for number, own in enumerate(marks) if own and own <= here}
    # Only the first part of a recording that was split in time begins as its file does.
    filed = {(e.batch, e.recording) for e in store if e.opening in openings}
    return [e for e in store if e.batch not in wholly_here and (e.batch, e.recording) not in filed]


def _account(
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
