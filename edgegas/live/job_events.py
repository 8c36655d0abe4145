"""What `edgegas update` and `train` print with `--json`, and a `run` that started it reads."""

from msgspec import Struct

PROGRESS_OPTION = "--progress-as-json"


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
    """The part of it that the page shows."""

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
