"""What `edgegas update` and `learn` print with `--json`, and a `run` that started it reads."""

from typing import Literal

from msgspec import Struct

from edgegas.model.card import Naming

PROGRESS_OPTION = "--progress-as-json"
Way = Literal["trained", "added", "retrained", "nothing"]


class Progress(Struct, tag="progress", tag_field="event", frozen=True):
    what: str
    share: float
    """Of the work that is done."""


class Outcome(Struct, tag="update", tag_field="event", frozen=True):
    """The batch was added or refused, so trying again would change nothing."""

    accepted: bool
    message: str
    reason: str | None = None
    """Of a refusal, without the batch's name or any option."""
    can_force: bool = False
    is_confirmed: bool = True
    """The old model found nothing to doubt in the batch's labels."""
    before: float | None = None
    after: float | None = None
    wrong_before: float | None = None
    wrong_after: float | None = None
    notes: tuple[str, ...] = ()


class Trained(Struct, tag="trained", tag_field="event", frozen=True):
    """The part of a training's score that the page shows."""

    digest: str
    headline: str
    count: int
    unit: str
    method: str
    better_than_chance: bool
    by_label: dict[str, dict[str, float]]
    warnings: tuple[str, ...]
    advice: tuple[str, ...]
    notes: tuple[str, ...]
    asides: tuple[str, ...] = ()


class Learned(Struct, tag="learned", tag_field="event", frozen=True):
    way: Way
    digest: str | None = None
    """Of the new model."""
    losses: tuple[str, ...] = ()
    """Why it should not take the old one's place unasked."""
    doubts: tuple[str, ...] = ()
    """The labels that a person should check."""
    left_out: dict[str, str] = {}
    """By recording, why it was not learned."""
    notes: tuple[str, ...] = ()
    before: Naming | None = None
    after: Naming | None = None
    """These two are of a batch that was added."""
    score: Trained | None = None
