"""A smell that stays is learned against the clean air of its time, which a person vouched for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle, repeat

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.model.card import Card
from edgegas.model.levels import LabelLevels
from edgegas.model.steady import SHARES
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
    """Gives each example the clean air that was labelled with it, or else its re-zero's.

    With neither, it is the air of the batch before, or `earlier`. `rezero` stands in for the
    re-zero of a recording that does not say whether it had one.
    """
    if card.signal.has_onsets or card.zero_label is None:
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


def parted_at_the_last_gas(
    examples: Sequence[Example], clean_label: str | None
) -> tuple[list[Example], list[Example]]:
    """Later batches of clean air alone say nothing of any gas, so no graph is fitted to them."""
    last = max((example.batch for example in examples if example.label != clean_label), default=0)
    earlier = [example for example in examples if example.batch <= last]
    if all(example.label != clean_label for example in earlier):
        return list(examples), []
    return earlier, [example for example in examples if example.batch > last]


def at_air(examples: Sequence[Example], air: Levels | None, share: float = 1) -> list[Example]:
    """As they would read with this clean air, if they move by this share of what the air does."""
    return [_moved(example, air, share) for example in examples]


def at_newest_air(examples: Sequence[Example], clean_label: str | None) -> list[Example]:
    """Where each may read with the newest clean air.

    A gas that was recorded with that air too shows how far it moves with the air. The windows of
    any other older gas are spread over every share.
    """
    air = newest_air(examples, clean_label)
    batch_of_air = max((e.batch for e in examples if e.label == clean_label), default=0)
    groups: dict[tuple[str, Levels | None], list[Example]] = defaultdict(list)
    for example in examples:
        groups[example.label, example.air or air].append(example)

    def shares_of(label: str, then: Levels | None) -> Iterator[float]:
        if air is None or then is None or then == air or label == clean_label:
            return repeat(1)
        if (label, air) in groups:
            moved = np.subtract(_middle(groups[label, air]), _middle(groups[label, then]))
            shift = np.subtract(air, then)
            return repeat(float(np.clip(moved @ shift / (shift @ shift), 0, 1)))
        # A newer one was recorded under a re-zero, which is then judged at every share.
        return repeat(1) if groups[label, then][0].batch > batch_of_air else cycle(SHARES)

    shares = {group: shares_of(*group) for group in groups}
    return [_moved(e, air, next(shares[e.label, e.air or air])) for e in examples]


def _moved(example: Example, air: Levels | None, share: float) -> Example:
    if air is None or example.air is None or example.air == air:
        return example
    levels = example.reference + share * np.subtract(air, example.air)
    return replace(example, reference=tuple(levels.tolist()), air=air)


def _labelled_air(examples: Sequence[Example], clean_label: str | None) -> Levels | None:
    own = [example for example in examples if example.label == clean_label]
    return _middle(own) if own else None


def _middle(examples: Sequence[Example]) -> Levels:
    return tuple(LabelLevels.of(examples).middle.tolist())


def _levels(air: Air | None, card: Card) -> Levels | None:
    levels = levels_of(card, air) if air else None
    return None if levels is None else tuple(levels.tolist())
