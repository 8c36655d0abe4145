"""Which samples are still to be recorded, and in what order."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from edgegas.samples.quantity import Quantity

Amounts = Mapping[str, Sequence[Quantity]]

FIRST_EXPOSURES = 3
"""Of each gas, for a first model or a batch. Three do far better than two."""
USUAL_EXPOSURES = 10
"""Of each gas. With fewer, one odd recording moves its score by over ten points."""
ENOUGH_SITTINGS = 4
"""Of each label. From then on, training can learn how much days differ, and score later ones."""
USUAL_STAYS = 2
"""Of each label, in a day."""
USUAL_STAY_S = 240.0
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
    amount: Quantity | None = None

    @property
    def sample(self) -> str:
        return f"{self.amount} of {self.label}" if self.amount else self.label


def remaining_takes(
    folder: Path, labels: list[str], repeats: int, timing: Timing, amounts: Amounts | None = None
) -> list[Take]:
    """Rounds of every gas, each in a new order, so that drift cannot stand in for the label."""
    takes = []
    for n, label in _rounds({label: folder / label for label in labels}, repeats):
        amount = _nth((amounts or {}).get(label, ()), n)
        # A whole cycle of amounts has one duration, so that the duration cannot tell the amount.
        turn = n // len(amounts[label]) if amounts and amount else n
        share = _DURATIONS[turn % len(_DURATIONS)]
        strength = str(amount or _STRENGTHS[n % len(_STRENGTHS)])
        takes.append(Take(label, strength, timing.exposure_s * share, amount))
    return takes


def remaining_stays(
    folder: Path, day: str, labels: list[str], repeats: int, stay_s: float, amounts: Amounts
) -> list[Take]:
    """The same for smells that stay. Only today's recordings count as done."""
    folders = {label: folder / label / day for label in labels}
    return [
        Take(label, "steady", stay_s, _nth(amounts.get(label, ()), n))
        for n, label in _rounds(folders, repeats)
    ]


def takes_in(folder: Path) -> list[Path]:
    return list(folder.glob("[!.]*.csv"))


def _nth(amounts: Sequence[Quantity], n: int) -> Quantity | None:
    return amounts[n % len(amounts)] if amounts else None


def _rounds(folders: dict[str, Path], repeats: int) -> list[tuple[int, str]]:
    done = {label: len(takes_in(folder)) for label, folder in folders.items()}
    labels = list(folders)
    return [
        (n, label)
        for n in range(repeats)
        for label in random.sample(labels, len(labels))
        if n >= done[label]
    ]
