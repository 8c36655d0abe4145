"""Chooses the quickest way that is right, and adds a batch where that will do."""

from collections import Counter
from datetime import datetime

from msgspec import structs

from edgegas.model.file import ModelFile
from edgegas.model.worth import lost_names
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory, Item
from edgegas.project.outcomes import Learned
from edgegas.training.batches import Progress
from edgegas.training.learn.shared import Made, account, read
from edgegas.training.update.add import update
from edgegas.training.update.checks import TooLittleError
from edgegas.training.update.fresh import NoWindowsError

_ALONE = "A new gas needs at least two good puffs, so this one waits for another."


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
    if file and not inventory.must_retrain:
        new = [item for item in usable if item.standing == "new"]
        return _add(folder, inventory, new, file, progress).without(alone)
    from edgegas.training.learn import anew  # scoring takes memory that a batch has no use for

    if file:
        return anew.retrain(folder, inventory, usable, file, progress).without(alone)
    return anew.first_model(folder, inventory, usable, progress).without(alone)


def _add(
    folder: Folder, inventory: Inventory, items: list[Item], file: ModelFile, progress: Progress
) -> Made:
    card, name = inventory.card, f"taught-{datetime.now():%Y-%m-%d-%H%M}"
    assert card
    if not items:
        return Made(Learned("nothing"))
    data = read(folder, inventory, items)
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
        account("added", items, data, updated.card, updated.notes),
        losses=(*updated.objections, *lost_names(card, updated.card, {})),
        doubts=updated.doubts,
        before=added.named_before,
        after=added.named_after,
    )
    return Made(learned, updated.data)
