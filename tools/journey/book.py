"""What the person has vouched for, and so what each model may know."""

from dataclasses import dataclass, field

import numpy as np

from journey.bench import AIR

_WEAK_RESPONSE = 0.25
"""In levels, on the channel that differs most."""


@dataclass(frozen=True)
class Vouched:
    """One recording."""

    smell: str
    """The truth."""
    label: str
    levels: np.ndarray
    air: np.ndarray
    """Where that smell, and clean air, settled at the time."""
    has_a_file: bool = True


@dataclass(frozen=True)
class Taught:
    """What one model was given."""

    recordings: tuple[Vouched, ...]
    names: dict[str, str]
    """By smell."""
    is_overruled: bool
    """The person took it against the device's advice."""

    @property
    def is_misled(self):
        return self.is_overruled or any(v.label != self.names[v.smell] for v in self.recordings)

    @property
    def air(self):
        """The newest that it was given."""
        return next((v.levels for v in reversed(self.recordings) if v.smell == AIR), None)

    def knows(self, smell):
        return any(vouched.smell == smell for vouched in self.recordings)

    def could_take_for(self, name, levels, air):
        """Whether these levels are where that label may be now, if clean air is at `air`."""
        if name == AIR:
            return _are_near(levels, air)
        places = (
            vouched.levels + share * (air - vouched.air)
            for vouched in self.recordings
            if vouched.label == name
            for share in np.linspace(0, 1, 5)
        )
        return any(_are_near(levels, place) for place in places)


@dataclass
class Book:
    names: dict[str, str]
    """What the person calls each smell."""
    recordings: dict[str, Vouched] = field(default_factory=dict)
    """By fingerprint, oldest first."""
    models: dict[str, Taught] = field(default_factory=dict)
    """By digest."""

    @property
    def labels_of_files(self):
        return {mark: v.label for mark, v in self.recordings.items() if v.has_a_file}


def _are_near(one, other):
    return np.abs(one - other).max() < _WEAK_RESPONSE
