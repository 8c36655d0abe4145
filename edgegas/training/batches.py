"""What `train` and `update` both say of the recordings that they are given."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from edgegas.datasets.labelled import Labelled
from edgegas.model.card import Batch, lesson
from edgegas.training.data.framing import Framing

Progress = Callable[[str, int, int], None]
"""Takes what is being done, and how many steps of how many are complete."""


def describe_batch(name: str, items: Sequence[Labelled], unused: Sequence[Labelled] = ()) -> Batch:
    return Batch(
        name,
        added=datetime.now(UTC).isoformat(timespec="seconds"),
        counts=dict(Counter(sorted(item.label for item in items))),
        fingerprints=tuple(item.recording.fingerprint for item in items),
        unused=tuple(item.recording.fingerprint for item in unused),
        lessons=tuple(lesson(item.label, item.amount) for item in items),
    )


def amount_units(items: Sequence[Labelled]) -> dict[str, str]:
    return dict(sorted((item.label, item.amount.unit) for item in items if item.amount))


def unused_notes(items: Sequence[Labelled], framing: Framing) -> list[str]:
    return [f"Not learned from {item.name}: {framing.no_window}." for item in items]
