"""A recording with its label, and the occasion that it comes from."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from edgegas.samples.frames import Recording

_OPENING_FRAMES = 32
"""Fewer than an exposure has, and enough that noise tells two recordings apart."""
_TAKE_NUMBER = re.compile(
    r"(?i)(?:[\s_.-]+(?:run|take|rep|trial)?|(?<=[a-z]{4}))"
    r"(?:\d{4}-?\d\d-?\d\d[\d\s_.:T-]*|\(?\d+\)?)$"  # a date, or one number
)


@dataclass(frozen=True)
class Labelled:
    name: str
    label: str
    group: str
    """Recordings of one group are never split between training and testing."""
    recording: Recording
    take: str
    """The file, or the run in it. A kit's sensors share it, and always stay together."""
    sitting: str | None = None
    """The occasion: a group folder, or else a date in the file."""
    validation: bool = False
    """It is the validation block of a label's only record."""
    core: Recording | None = None
    """For a run in a longer log: the run itself, without the clean air around it."""

    @classmethod
    def of(
        cls, take: str, label: str, recording: Recording, folder: str | None = None
    ) -> "Labelled":
        """`folder` is the group's."""
        name = take if recording.sensor is None else f"{take} (sensor {recording.sensor})"
        day = recording.started.date().isoformat() if recording.started else None
        return cls(name, label, folder or take, recording, take, sitting=folder or day)

    @property
    def source(self) -> str:
        """Its name and how it begins, which a copy that was cut short shares."""
        return f"{self.name}#{self.recording.cut(0, _OPENING_FRAMES).fingerprint}"


def label_in(name: str) -> str:
    """Of a file or a column, without a trailing number or date."""
    return _TAKE_NUMBER.sub("", name) or name


def label_key(label: str) -> str:
    return unicodedata.normalize("NFC", label).strip().casefold()


def spelt_alike(items: list[Labelled], known: tuple[str, ...] = ()) -> list[Labelled]:
    """ "Ethanol" and "ethanol " are one gas."""
    spellings = {label_key(label): label for label in known}
    for item in items:
        text = item.label.encode(errors="replace").decode()  # a file name may not be Unicode
        spellings.setdefault(label_key(item.label), unicodedata.normalize("NFC", text).strip())
    return [replace(item, label=spellings[label_key(item.label)]) for item in items]


def runs_in(log: Recording, name: str, clean_label: str | None) -> Iterator[Labelled]:
    """Each run of a label is a recording, with the clean air around it as lead-in and recovery."""
    labels = log.labels or ()
    runs = [(key, len(list(run))) for key, run in groupby(map(label_key, labels))]
    edges = np.cumsum([0, *(length for _, length in runs)]).tolist()
    is_clean = [key in ("", label_key(clean_label or "")) for key, _ in runs]
    for i, (key, _) in enumerate(runs):
        first, end = edges[i], edges[i + 1]
        if not is_clean[i] and i > 0 and is_clean[i - 1]:
            first = edges[i - 1] if i == 1 else (edges[i - 1] + edges[i]) // 2
        if not is_clean[i] and i + 1 < len(runs) and is_clean[i + 1]:
            end = edges[i + 2]
        if key:
            # A kit's sensors finish their scans at different times, so their rows differ.
            place = (
                edges[i] + 1
                if log.sensor is None
                else f"{key} {[k for k, _ in runs[: i + 1]].count(key)}"
            )
            item = Labelled.of(f"{name}:{place}", labels[edges[i]], log.cut(first, end))
            yield replace(item, core=log.cut(edges[i], edges[i + 1]))
