"""Learns the whole folder: for a first model, or because something was taken back."""

from collections.abc import Sequence
from dataclasses import replace

from msgspec import structs

from edgegas.datasets.dataset import DataSet
from edgegas.errors import EdgegasError, naming
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.store import Example, Store, require_windows
from edgegas.model.worth import balanced_accuracy, is_worse, lost_names
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory, Item
from edgegas.signal.settings import FramingName
from edgegas.training import train
from edgegas.training.batches import Progress
from edgegas.training.build import held_out_guesses
from edgegas.training.data.air import with_own_air
from edgegas.training.learn.shared import Made, account, read
from edgegas.training.report.outcomes import outcomes_of
from edgegas.training.update.relearn import relearn

_FRAMINGS: dict[bool | None, FramingName] = {True: "continuous", False: "exposure"}
"""By whether the smells stay."""


def first_model(
    folder: Folder, inventory: Inventory, items: Sequence[Item], progress: Progress
) -> Made:
    choices, labels = inventory.choices, {item.label for item in items}
    is_usual_air = choices.watch and labels == {inventory.clean_label}
    if len(labels) < 2 and not (is_usual_air or any(item.amount for item in items)):
        raise EdgegasError("A first model needs recordings of at least two smells.")
    data = read(folder, inventory, items)
    plan = train.Plan(choices, _FRAMINGS.get(inventory.stays), spares_memory=True)
    trained = train.train(data, folder.path.resolve().name, plan, inventory.options, progress)
    learned = account("trained", items, data, trained.card, trained.notes)
    return Made(learned, trained.data, trained.score)


def retrain(
    folder: Folder, inventory: Inventory, items: list[Item], file: ModelFile, progress: Progress
) -> Made:
    progress("Reading the recordings", 0, 1)
    old, store = file.contents(with_store=True)
    with naming(file.name):
        require_windows(store)
    old = replace(old, recipe=inventory.choices)
    data, name = read(folder, inventory, items), folder.path.resolve().name
    truth, guesses = _old_guesses(file, store, inventory, data)
    release_freed_memory()

    files = [*(item.contents for item in inventory.items), *inventory.discarded.values()]
    here = {mark for contents in files for mark in contents.fingerprints}
    openings = {mark for contents in files for mark in contents.openings}
    if kept := _without_a_file(with_own_air(store, old.zero_label), old, here, openings):
        trained = relearn(old, kept, data, name, inventory.renames, here, progress)
    elif not items:
        raise EdgegasError("No recording is left to learn from.")
    else:
        clean_label = data.clean_label if data.clean_label in data.counts else None
        plan = train.Plan(old.recipe, old.signal.framing, spares_memory=True, earlier=old)
        data = replace(data, clean_label=clean_label)
        trained = train.train(data, name, plan, inventory.options, progress)

    losses = lost_names(old, trained.card, inventory.renames)
    if truth and trained.held_out and not old.only_watches:
        labels = [guess.example.label for guess in trained.held_out]
        before = balanced_accuracy(truth, guesses)
        after = balanced_accuracy(labels, [guess.likeliest for guess in trained.held_out])
        if is_worse(before, after, labels):
            losses.append(
                f"It would be worse, with {after:.0%} right on recordings that it was not "
                f"trained on, against {before:.0%} now."
            )
    learned = account("retrained", items, data, trained.card, trained.notes)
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
