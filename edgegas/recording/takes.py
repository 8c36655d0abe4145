"""Which samples are still to be recorded, and in what order."""

import random
from dataclasses import dataclass
from pathlib import Path

_STRENGTHS = ("medium", "strong", "weak")
_DURATIONS = (1.0, 0.7, 1.0, 1.3)
"""Of the usual exposure. Four of these against three strengths give every pairing."""


@dataclass(frozen=True)
class Timing:
    lead_s: float = 15
    exposure_s: float = 40
    recovery_s: float = 50

    @property
    def take_s(self) -> float:
        """Every take is as long as the longest, so that a file's length says nothing."""
        return self.exposure_s * max(_DURATIONS) + self.recovery_s


@dataclass(frozen=True)
class Take:
    label: str
    strength: str
    exposure_s: float


def remaining_takes(folder: Path, labels: list[str], repeats: int, timing: Timing) -> list[Take]:
    """Rounds of every gas, each in a new order, so that drift cannot stand in for the label."""
    return [
        Take(
            label,
            _STRENGTHS[n % len(_STRENGTHS)],
            timing.exposure_s * _DURATIONS[n % len(_DURATIONS)],
        )
        for n, label in _rounds({label: folder / label for label in labels}, repeats)
    ]


def remaining_stays(
    folder: Path, day: str, labels: list[str], repeats: int, stay_s: float
) -> list[Take]:
    """The same for smells that stay. Only today's recordings count as done."""
    folders = {label: folder / label / day for label in labels}
    return [Take(label, "steady", stay_s) for _, label in _rounds(folders, repeats)]


def _rounds(folders: dict[str, Path], repeats: int) -> list[tuple[int, str]]:
    done = {label: len(list(folder.glob("[!.]*.csv"))) for label, folder in folders.items()}
    labels = list(folders)
    return [
        (n, label)
        for n in range(repeats)
        for label in random.sample(labels, len(labels))
        if n >= done[label]
    ]
