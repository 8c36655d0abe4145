"""What a monitor reports. Times are seconds from the first sample."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Literal

StateName = Literal["warming_up", "clean_air", "exposed", "recovering", "fault", "disconnected"]
Doubt = Literal["unfamiliar", "ambiguous", "too_short"]


@dataclass(frozen=True)
class Event:
    event: ClassVar[str]
    time_s: float

    def to_dict(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        plain = {name: dict(v) if isinstance(v, Mapping) else v for name, v in values.items()}
        return {"event": self.event, **plain}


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
class Verdict(Event):
    event = "verdict"
    onset_s: float | None
    final: bool
    gas: str | None
    reason: Doubt | None
    probabilities: Mapping[str, float]

    @property
    def likeliest(self) -> str:
        """The most probable gas, whether or not it was named."""
        return max(self.probabilities, key=self.probabilities.__getitem__)


@dataclass(frozen=True)
class Drift(Event):
    """How unlike the training exposures the recent ones are. At 1, a new batch is due."""

    event = "drift"
    drift: float
    batch_due: bool


@dataclass(frozen=True)
class ModelSwapped(Event):
    event = "model"
    labels: tuple[str, ...]
    batches: int
