"""What a monitor reports. Times are seconds from the first sample."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Literal

StateName = Literal["warming_up", "clean_air", "exposed", "recovering", "fault", "disconnected"]
Doubt = Literal["unfamiliar", "ambiguous", "another_day", "too_short"]
NoRezero = Literal["not_settled", "gas_named", "no_clean_label", "none_in_force"]
NoAmount = Literal[
    "no_gas", "not_calibrated", "too_weak", "too_strong", "unlike_calibration", "drifted"
]


@dataclass(frozen=True)
class Event:
    event: ClassVar[str]
    time_s: float

    def to_dict(self) -> dict[str, Any]:
        return {"event": self.event, **vars(self)}


@dataclass(frozen=True)
class State(Event):
    event = "state"
    state: StateName
    reason: str | None = None
    channel: str | None = None
    """The one that is at fault, where there are several."""

    def to_dict(self) -> dict[str, Any]:
        values = super().to_dict()
        if self.channel is None:
            del values["channel"]
        return values


@dataclass(frozen=True)
class Amount:
    """An estimate, with an interval that holds the truth nine times in ten."""

    value: float
    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class Verdict(Event):
    event = "verdict"
    onset_s: float | None
    final: bool
    gas: str | None
    reason: Doubt | None
    probabilities: Mapping[str, float]
    amount: Amount | None = None
    amount_reason: NoAmount | None = None
    """Why there is no amount. A model that has no calibration gives no reason."""
    as_gas: bool = False
    """The model knows only one gas, so a smell is at most *as* that gas, and may be another."""
    candidates: tuple[str, ...] = ()
    """What it is most like, the likeliest first. Only `gas` is a name to act on."""
    grade: float | None = None
    """From 0 for the first grade, where the first candidate is one."""

    def to_dict(self) -> dict[str, Any]:
        amount = self.amount and asdict(self.amount)
        lists = {"probabilities": dict(self.probabilities), "candidates": list(self.candidates)}
        return {**super().to_dict(), **lists, "amount": amount}

    @property
    def likeliest(self) -> str:
        """The first candidate or, where there is none, the most probable label."""
        return self.candidates[0] if self.candidates else self._most_probable

    def leans_to(self, label: str | None) -> bool:
        """Whether both this window and those before it find that label the likeliest."""
        return self.likeliest == self._most_probable == label

    @property
    def _most_probable(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True)
class Drift(Event):
    """How unlike the training exposures the recent ones are. At 1, a new batch is due."""

    event = "drift"
    drift: float
    batch_due: bool


@dataclass(frozen=True)
class Rezero(Event):
    """The answer to a re-zero, or to taking one back."""

    event = "rezero"
    done: bool
    reason: NoRezero | None = None
    undo: bool = False


@dataclass(frozen=True)
class ModelSwapped(Event):
    event = "model"
    labels: tuple[str, ...]
    batches: int
