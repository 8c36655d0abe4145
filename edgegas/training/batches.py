"""What `train` and `update` both say of the recordings that they are given."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import UTC, date, datetime

from edgegas.datasets.labelled import Labelled
from edgegas.model.card import Batch, lesson
from edgegas.model.store import Store
from edgegas.samples.about import end_of
from edgegas.training.build import Built
from edgegas.training.data.framing import Framing
from edgegas.training.suspects import Suspect

Progress = Callable[[str, int, int], None]
"""Takes what is being done, and how many steps of how many are complete."""

_REMEMBERED_BATCHES = 200
"""Older batches lose their fingerprints, so that the card stays small."""
_CONTENTS = ("counts", "fingerprints", "unused", "lessons", "suspects")


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def describe_batch(name: str, items: Sequence[Labelled], unused: Sequence[Labelled] = ()) -> Batch:
    only_sittings = _only_sittings(items)
    return Batch(
        name,
        added=now(),
        counts=dict(Counter(sorted(item.label for item in items))),
        fingerprints=tuple(item.recording.fingerprint for item in items),
        unused=tuple(item.recording.fingerprint for item in unused),
        lessons=tuple(lesson(item.label, item.amount) for item in items),
        recorded_utc_s=_latest_ends(items, unused),
        only_sittings=only_sittings,
        days=tuple(sorted({_day_of(item) for item in items if item.label in only_sittings})),
    )


def _day_of(item: Labelled) -> date:
    """A recording that does not tell its day may have been made today."""
    return item.day or date.today()


def _only_sittings(items: Sequence[Labelled]) -> dict[str, str]:
    sittings = {(item.label, item.sitting or item.specimen or str(_day_of(item))) for item in items}
    counts = Counter(label for label, _ in sittings)
    return {label: sitting for label, sitting in sorted(sittings) if counts[label] == 1}


def _latest_ends(items: Sequence[Labelled], unused: Sequence[Labelled]) -> dict[str, float]:
    """A recording that does not tell its time may have been made just now."""
    now_s, left_out = time.time(), {item.source for item in unused}

    def ended_s(item: Labelled) -> float:
        if about := item.recording.about:
            return about.ended_utc_s
        return min(end_of(item.day), now_s) if item.day else now_s

    ends = sorted((ended_s(item), item.label) for item in items if item.source not in left_out)
    return {label: utc_s for utc_s, label in ends}


def describe_batches(
    name: str, items: Sequence[Labelled], unused: Sequence[Labelled], earlier: Sequence[Batch] = ()
) -> list[Batch]:
    """For items that have their batches' numbers. Those that a model had keep name and date."""
    batches = []
    for number in range(max([len(earlier), *(item.batch + 1 for item in items)])):
        own, own_unused = ([i for i in some if i.batch == number] for some in (items, unused))
        batch = describe_batch(f"{name}, batch {number + 1}" if number else name, own, own_unused)
        if number < len(earlier):
            contents = {field: getattr(batch, field) for field in _CONTENTS}
            # Learning a recording again does not make it newer.
            times_s = batch.recorded_utc_s | earlier[number].recorded_utc_s
            times_s = {label: times_s[label] for label in batch.recorded_utc_s}
            batch = replace(earlier[number], **contents, recorded_utc_s=times_s)
        batches.append(batch)
    return batches


def numbered(items: Sequence[Labelled]) -> list[Labelled]:
    """With their batches counted from 0, and no number left out."""
    numbers = sorted({item.batch for item in items})
    return [replace(item, batch=numbers.index(item.batch)) for item in items]


def with_history(built: Built, batches: Sequence[Batch], suspected: Sequence[Suspect]) -> Built:
    """Gives the card its batches, with what the fit showed of them."""
    history = history_of(built.store, batches, suspected)
    return replace(built, card=replace(built.card, batches=history))


def history_of(
    store: Store, batches: Sequence[Batch], suspected: Sequence[Suspect] = ()
) -> tuple[Batch, ...]:
    stored = {(example.batch, example.label) for example in store}
    history = []
    for number, batch in enumerate(batches):
        own = {i.recording.fingerprint: gas for i, gas in suspected if i.batch == number}
        retired = tuple(label for label in batch.counts if (number, label) not in stored)
        batch = replace(batch, suspects=batch.suspects | own, retired=retired)
        if number < len(batches) - _REMEMBERED_BATCHES:
            batch = replace(batch, fingerprints=(), unused=(), lessons=(), suspects={})
        history.append(batch)
    return tuple(history)


def amount_units(items: Sequence[Labelled]) -> dict[str, str]:
    return dict(sorted((item.label, item.amount.unit) for item in items if item.amount))


def unused_notes(items: Sequence[Labelled], framing: Framing) -> list[str]:
    return [f"Not learned from {item.name}: {framing.no_window}." for item in items]
