"""One frozen snapshot of everything that an output may want to show or save."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from edgegas.events import Drift, Event, ModelSwapped, Rezero, State, Verdict
from edgegas.model.card import Card
from edgegas.model.zeroing import Zeroing
from edgegas.monitor import Memory
from edgegas.reading.roles_given import ShownTable
from edgegas.signal.window import Window

_IN_GAS = ("exposed", "recovering")


@dataclass(frozen=True)
class Status:
    model_card: Card | None = None
    """None while a project has no model."""
    model_digest: str = ""
    memory: Memory = field(default_factory=Memory)
    source: str = ""
    """The port, once there is one."""
    sensor: int | None = None
    """Which sensor of a kit the port is followed for."""
    state: State = field(default_factory=lambda: State(0, "disconnected"))
    verdict: Verdict | None = None
    """The latest, for as long as its exposure lasts."""
    drift: Drift | None = None
    readings: tuple[float, ...] | None = None
    """The latest frame, with NaN for a missing reading. None while no frames come."""
    ambient: Mapping[str, float] = field(default_factory=dict)
    baseline: tuple[float, ...] | None = None
    resting_s: float = 0
    """How long a smell that stays has been level, and most like clean air."""
    window: Window | None = None
    """The latest that could be trusted, as the model saw it."""
    settled_levels: tuple[float, ...] | None = None
    """What a re-zero would take for clean air."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    table: ShownTable | None = None
    """How many lines were not used, by cause."""
    run: str = field(default_factory=lambda: secrets.token_hex(4))
    """It tells this run, whose times count from 0, from any other."""

    @property
    def card(self) -> Card:
        """For the outputs that are added only once there is a model."""
        assert self.model_card
        return self.model_card

    @property
    def leaning(self) -> str | None:
        """The likeliest gas before the final verdict. It is often wrong, and is not a name."""
        verdict = self.verdict
        if verdict is None or verdict.final or verdict.reason == "unfamiliar":
            return None
        return verdict.likeliest

    @property
    def zeroing(self) -> Zeroing | None:
        """The re-zero that is in force."""
        return self.memory.zeroing and self.memory.zeroing_for(self.card)

    def after(self, event: Event) -> "Status":
        match event:
            case State():
                verdict = self.verdict if self._continues_exposure(event) else None
                return replace(self, state=event, verdict=verdict)
            case Verdict():
                return replace(self, verdict=event if self.state.state in _IN_GAS else None)
            case Drift():
                return replace(self, drift=event)
            case Rezero(done=True):
                return replace(self, drift=None)
            case ModelSwapped():
                return replace(
                    self, verdict=self._verdict_for(event.labels), drift=None, readings=None
                )
        return self

    def _verdict_for(self, labels: tuple[str, ...]) -> Verdict | None:
        """A name that the new model does not have cannot stand."""
        said = {self.verdict.likeliest, *self.verdict.candidates} if self.verdict else set()
        return self.verdict if said <= set(labels) else None

    def _continues_exposure(self, new: State) -> bool:
        has_risen_again = new.state == "exposed" and self.state.state == "recovering"
        return new.state == "recovering" or (has_risen_again and not new.reason)
