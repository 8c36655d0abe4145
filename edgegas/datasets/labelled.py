"""A recording with its label, and the occasion that it comes from."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath

from edgegas.samples.about import end_of
from edgegas.samples.frames import Recording
from edgegas.samples.labels import folder_name, label_key
from edgegas.samples.quantity import Quantity

_DATE = re.compile(r"(?<!\d)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)")
_TAKE_NUMBER = re.compile(
    r"(?i)(?:[\s_.-]+(?:run|take|rep|trial)?|(?<=[a-z]{4}))"
    r"(?:\d{4}[-_.]?\d\d[-_.]?\d\d[\d\s_.:TZ-]*|\(?\d+\)?)$"  # a date, or one number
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
    amount: Quantity | None = None
    amount_place: str = ""
    """The file and the row that gave the amount, for a message."""
    specimen: str | None = None
    """The thing that was smelled, such as this fruit or that bottle."""
    batch: int = 0
    """Recordings that were learned together share it, and later ones have a higher number."""

    @classmethod
    def of(
        cls, take: str, label: str, recording: Recording, folder: str | None = None
    ) -> "Labelled":
        """`folder` is the group's."""
        name = take if recording.sensor is None else f"{take} (sensor {recording.sensor})"
        day = recording.started.date() if recording.started else _date_in(take)
        sitting = folder or (day.isoformat() if day else None)
        return cls(name, label, folder or take, recording, take, sitting)

    @property
    def day(self) -> date | None:
        """From the name of its sitting, or else from the file."""
        return _date_in(self.sitting or "") or day_of(self.recording)

    @property
    def piece(self) -> str:
        """What goes through the grades: its specimen, or else a folder that is no day's."""
        return self.specimen or ("" if self.day else self.sitting or "")

    @property
    def began_s(self) -> float:
        """On a clock that the recordings of one piece share, as far as they tell."""
        recording, times_s = self.recording, self.recording.times_s
        if recording.started:
            return recording.started.timestamp()
        into_the_file_s = 0 if times_s is None else float(times_s[0])
        if recording.about:
            return recording.about.began_utc_s + into_the_file_s
        return recording.clock_s + into_the_file_s + (end_of(self.day) if self.day else 0)

    @property
    def source(self) -> str:
        """How a model's stored windows say which recording they are of."""
        return f"{self.name}#{self.recording.opening}"


def day_of(recording: Recording) -> date | None:
    """From the name of its folder, or else from what it holds, or else from its own name."""
    path = PurePath(recording.source)
    if named := _date_in(path.parent.name):
        return named
    if recording.about:
        return date.fromtimestamp(recording.about.began_utc_s)
    return recording.started.date() if recording.started else _date_in(path.name)


def _date_in(name: str) -> date | None:
    if found := _DATE.search(name):
        with suppress(ValueError):
            return date(*map(int, found.groups()))
    return None


def label_in(name: str) -> str:
    """Of a file or a column, without a trailing number or date."""
    return _TAKE_NUMBER.sub("", name) or name


def spellings_of(labels: Iterable[str]) -> dict[str, str]:
    """Each label, by its own key and by that of its folder."""
    return {label_key(name): label for label in labels for name in (folder_name(label), label)}


def spelt_alike(items: list[Labelled], known: tuple[str, ...] = ()) -> list[Labelled]:
    """ "Ethanol" and "ethanol " are one gas."""
    spellings = spellings_of(known)
    for item in items:
        text = item.label.encode(errors="replace").decode()  # a file name may not be Unicode
        spellings.setdefault(label_key(item.label), unicodedata.normalize("NFC", text).strip())
    return [replace(item, label=spellings[label_key(item.label)]) for item in items]
