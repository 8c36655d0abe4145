"""A smell that stays is learned against the clean air of its time, which a person vouched for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.model.card import Card
from edgegas.model.store import Example, Store
from edgegas.model.zeroing import levels_of
from edgegas.samples.about import Air

Levels = tuple[float, ...]


def with_air_of_their_time(
    examples: Sequence[Example],
    items: Sequence[Labelled],
    card: Card,
    earlier: Levels | None = None,
    rezero: Air | None = None,
) -> list[Example]:
    """That is the air which was labelled with them, or else the re-zero that they were made under.

    With neither, it is the air of the batch before, or `earlier`. `rezero` stands in for the
    re-zero of a recording that does not say whether it had one.
    """
    if card.signal.has_onsets or card.clean_label is None:
        return list(examples)
    abouts = {item.source: item.recording.about for item in items}
    groups: dict[tuple[int, Levels | None], list[Example]] = defaultdict(list)

    def when(example: Example) -> tuple[int, float]:
        about = abouts[example.source]
        return example.batch, about.ended_utc_s if about else 0

    for example in sorted(examples, key=when):
        about = abouts[example.source]
        groups[example.batch, _levels(about.air if about else rezero, card)].append(example)

    air_of_batch = {}
    for (batch, _), own in groups.items():
        air_of_batch[batch] = earlier = _labelled_air(own, card.clean_label) or earlier
    placed = []
    for (batch, zero), own in groups.items():
        air = _labelled_air(own, card.clean_label) or zero or air_of_batch[batch]
        placed += [replace(example, air=air) for example in own]
    return placed


def newest_air(examples: Sequence[Example], clean_label: str | None) -> Levels | None:
    """What a model of these examples takes for clean air."""
    clean = [example for example in examples if example.label == clean_label]
    if not clean:
        return None
    last_batch = max(example.batch for example in clean)
    newest = [example for example in clean if example.batch == last_batch]
    return newest[-1].air or _labelled_air(newest, clean_label)


def with_own_air(store: Sequence[Example], clean_label: str | None) -> Store:
    """Before a model learns newer air, each window that counts from the model's must say so."""
    air = newest_air(store, clean_label)
    return tuple(replace(example, air=example.air or air) for example in store)


def at_air(examples: Sequence[Example], air: Levels | None) -> list[Example]:
    """As they would have read on a day with this clean air."""

    def moved(example: Example) -> Example:
        if air is None or example.air in (None, air):
            return example
        levels = np.add(example.reference, air) - example.air
        return replace(example, reference=tuple(levels.tolist()), air=air)

    return list(map(moved, examples))


def _labelled_air(examples: Sequence[Example], clean_label: str | None) -> Levels | None:
    levels = [example.reference for example in examples if example.label == clean_label]
    return tuple(np.median(levels, axis=0).tolist()) if levels else None


def _levels(air: Air | None, card: Card) -> Levels | None:
    levels = levels_of(card, air) if air else None
    return None if levels is None else tuple(levels.tolist())
