"""The labelled windows that a model keeps, so that `update` needs nothing else."""

from dataclasses import dataclass

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError


@dataclass(frozen=True)
class Example:
    response: Floats
    """Time by channel, as in a window."""
    reference: tuple[float, ...]
    """The levels that `response` counts from."""
    label: str
    group: str
    """Examples of one group are never split between training and testing."""
    batch: int = 0
    validation: bool = False
    """It comes from the validation block of a label's only record."""
    source: str = ""
    """The same for a recording and for a copy of it that was cut short."""
    sitting: str | None = None
    """The occasion, where the recording shows it."""
    amount: float | None = None
    """In the unit that the card has for its gas."""
    air: tuple[float, ...] | None = None
    """For a smell that stays, the levels of the clean air of its time. None is the model's own."""

    @property
    def occasion(self) -> str:
        """Its group, but for the number of the part that a label's only record was cut into."""
        return self.group.rpartition("/")[0]

    @property
    def recording(self) -> str:
        """The name that its recording had."""
        return self.source.rpartition("#")[0]

    @property
    def opening(self) -> str:
        """The fingerprint of how its recording begins."""
        return self.source.rpartition("#")[2]


Store = tuple[Example, ...]


def require_windows(store: Store) -> None:
    if not store:
        raise EdgegasError(
            "it was made by `export`, and holds no windows to learn from; "
            "use the model that it was exported from."
        )
