"""What is new and whole in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgegas.datasets.dataset import DataSet
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError
from edgegas.model.card import Card
from edgegas.model.store import Example
from edgegas.training.batches import unused_notes
from edgegas.training.data.examples import cut_examples
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.update.checks import RefusedError


class NoWindowsError(EdgegasError):
    def __init__(self, message: str, reason: str) -> None:
        """`reason` holds for each of the recordings."""
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True)
class Fresh:
    items: list[Labelled]
    examples: list[Example]
    notes: list[str]

    @property
    def unused(self) -> list[Labelled]:
        sources = {example.source for example in self.examples}
        return [item for item in self.items if item.source not in sources]


def new_items(batch: DataSet, card: Card, name: str) -> tuple[list[Labelled], list[str]]:
    """The recordings that the model does not have, and notes on the rest."""
    known = {mark: earlier for earlier in card.batches for mark in earlier.fingerprints}
    repeats = [item for item in batch.items if item.recording.fingerprint in known]
    if len(repeats) == len(batch.items):
        earlier = known[repeats[0].recording.fingerprint]
        raise RefusedError(
            name,
            f"this batch was already added, as {earlier.name} on {earlier.added[:10]}; "
            "record a new one",
        )
    items = [
        replace(item, batch=len(card.batches))
        for item in batch.items
        if item.recording.fingerprint not in known
    ]
    for item in items:
        rate_hz = item.recording.rate_hz or 0
        if card.signal.is_too_slow(rate_hz):
            raise EdgegasError(
                f"{item.recording.source}: it has {rate_hz:g} samples a second, and the model "
                f"needs {card.signal.rate_hz:g}; correct --rate or --time-unit, or record again."
            )
    return items, [f"Left out {item.name}: the model already has it." for item in repeats]


def cut_batch(items: Sequence[Labelled], card: Card, name: str) -> Fresh:
    signal, framing = card.signal, FRAMINGS[card.signal.framing]
    # A new sensor may read where the old one would have been dead.
    unbounded = replace(
        signal, channels=tuple(replace(c, clean_floor=None) for c in signal.channels)
    )
    cut = cut_examples(items, unbounded, RECIPES[card.recipe.name].augments)
    examples = [example for example in cut.examples if len(example.response) >= signal.stages[0]]
    if not examples:
        moves = "rises" if signal.channels[0].direction > 0 else "falls"
        why = (
            f"has a whole exposure in which the reading {moves}, as it did in training; "
            "check the column and its unit"
            if signal.has_onsets
            else f"holds a whole window of {signal.window} readings; record for longer"
        )
        raise NoWindowsError(
            f"{name}: no recording {why}.",
            f"Not learned: {framing.no_window}.",
        )

    cut_off = _cut_off(items, examples, signal.window)
    notes = unused_notes(cut.without_window, framing)
    notes += [
        f"Left out {item.name}: it ends before its window does. Is it still being copied?"
        for item in items
        if item.source in cut_off
    ]
    return Fresh(
        [item for item in items if item.source not in cut_off],
        [example for example in examples if example.source not in cut_off],
        notes,
    )


def _cut_off(items: Sequence[Labelled], examples: Sequence[Example], window: int) -> set[str]:
    """Where most recordings outlast the window, one that does not may be an unfinished copy.

    If it is as long as one that does, its onset only came late.
    """
    whole = {example.source for example in examples if len(example.response) >= window}
    short = {example.source for example in examples} - whole
    if len(short) >= len(whole):
        return set()
    lengths = {item.source: len(item.recording) for item in items}
    shortest_whole = min(lengths[source] for source in whole)
    return {source for source in short if lengths[source] < shortest_whole}
