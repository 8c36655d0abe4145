"""What a model from elsewhere would lose against the one in use. It needs no `[train]`."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from edgegas.errors import EdgegasError
from edgegas.events import Verdict
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.model.worth import balanced_accuracy, held_out_accuracy, is_worse, lost_names
from edgegas.monitor import predict
from edgegas.project.inventory import Inventory, Item
from edgegas.reading.files import read_recordings
from edgegas.reading.options import ReadOptions

_NEWEST_TRIED = 5
"""Recordings of each label. A Pi judges so few while a person waits."""


def losses_of(new: Model, old: Model, known: Inventory) -> list[str]:
    """In sentences. `known` is for the old model."""
    losses = lost_names(old.card, new.card, known.renames)
    losses += _by_their_own_tests(new.card, old.card)
    tried = [item for item in _newest(known) if item.label in new.card.labels]
    if tried:
        before = _accuracy(old, tried, known.renames)
        after = _accuracy(new, tried, {})
        if is_worse(before, after, [item.label for item in tried]):
            losses.append(
                f"It gets {after:.0%} of the newest recordings here right, where the model in "
                f"use gets {before:.0%}."
            )
    return losses


def _by_their_own_tests(new: Card, old: Card) -> Iterator[str]:
    if not new.batches:  # `export` wrote it
        yield "It holds no windows, so it could never learn more."
        return
    newest = new.batches[-1]
    before, after = held_out_accuracy(old), held_out_accuracy(new)
    if new.lineage == old.lineage and len(new.batches) == len(old.batches) + 1:
        before = newest.accuracy_before  # the update tried both on the same windows
    elif before is not None and before == old.score.get("balanced_accuracy"):
        before = float(old.score["low"])  # scores on other recordings differ by luck too
    labels = [label for label, count in newest.counts.items() for _ in range(count)]
    if before is not None and after is not None and labels and is_worse(before, after, labels):
        yield f"It got only {after:.0%} right on recordings that it was not trained on."


def _newest(known: Inventory) -> Iterator[Item]:
    usable = [item for item in known.items if item.standing not in ("unfit", "unused")]
    usable.sort(key=lambda item: (item.label, -item.contents.ended_utc_s))
    for _, own in groupby(usable, lambda item: item.label):
        yield from list(own)[:_NEWEST_TRIED]


def _accuracy(model: Model, items: Sequence[Item], renames: Mapping[str, str]) -> float:
    """A recording that gets no verdict is one error."""
    truth, guesses = [], []
    for item in items:
        own = [renames.get(gas, gas) for gas in _likeliest(model, item)] or [""]
        truth += [item.label] * len(own)
        guesses += own
    return balanced_accuracy(truth, guesses)


def _likeliest(model: Model, item: Item) -> list[str]:
    try:
        recordings = read_recordings(item.path, ReadOptions().expecting(model.card.expected))
        events = [e for each in recordings for e in predict(model, each, clean_verdicts=True)]
    except EdgegasError:
        return []
    return [event.likeliest for event in events if isinstance(event, Verdict) and event.final]
