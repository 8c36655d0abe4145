"""How much of each smell there is, and what a person should record next."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from edgegas.project.inventory import Inventory, Item
from edgegas.project.plan import Plan
from edgegas.recording.takes import (
    ENOUGH_SITTINGS,
    FIRST_EXPOSURES,
    USUAL_EXPOSURES,
    USUAL_STAYS,
)

_BATCH_S = 120.0
_BATCH_WINDOWS = 6
"""A batch wants both of these of each smell that stays, so that some can be held out."""
_FEWEST_PUFFS = 2
"""Of each gas: one to learn from, and one to score."""
_OF_GRADES = (
    "Leave the sensor with a piece as it ages, and label some clean air and each grade on the "
    "history's timeline. If you have a piece of each grade at hand, press Record instead."
)


@dataclass(frozen=True)
class Tally:
    label: str
    is_new: bool
    """The model does not have it."""
    unit: str | None
    """Of its amounts."""
    recordings: int
    days: int
    today: int
    unlearned: int
    batch_has: float
    batch_wants: float
    """These two count exposures, or seconds of a smell that stays."""


def today() -> str:
    return date.today().isoformat()


def tallies(known: Inventory) -> list[Tally]:
    signal = known.card.signal if known.card else None
    window_s = signal.window_s if signal and signal.rate_hz else 0
    wants = max(_BATCH_S, _BATCH_WINDOWS * window_s) if known.stays else FIRST_EXPOSURES

    def tally(label: str, items: Sequence[Item]) -> Tally:
        new = [item for item in items if item.standing == "new"]
        days = [item.path.parent.name for item in items]
        return Tally(
            label,
            is_new=known.card is not None and label not in known.model_labels,
            unit=known.unit_of(label),
            recordings=len(items),
            days=len(set(days)),
            today=days.count(today()),
            unlearned=len(new) + sum(item.standing == "changed" for item in items),
            batch_has=sum(item.contents.duration_s for item in new) if known.stays else len(new),
            batch_wants=wants,
        )

    return [tally(label, [i for i in known.items if i.label == label]) for label in known.labels]


@dataclass(frozen=True)
class Goal:
    """What a project's Record button works towards."""

    has: dict[str, int]
    """For each planned label: its puffs, or today's stays."""
    wants: int
    words: str
    obstacle: str | None
    """Why a first model cannot be learned yet."""

    @classmethod
    def of(cls, plan: Plan, known: Inventory) -> "Goal":
        planned = [each for each in tallies(known) if each.label in map(known.spelt, plan.labels)]
        has = {each.label: each.today if plan.stays else each.recordings for each in planned}
        puffs = USUAL_EXPOSURES if known.card else FIRST_EXPOSURES
        wants = USUAL_STAYS if plan.stays else puffs
        missing = sum(max(wants - count, 0) for count in has.values())
        if known.card:
            return cls(has, wants, _what_would_help(plan, planned, missing), None)

        fewest, takes = (1, "a take") if plan.stays else (_FEWEST_PUFFS, "two takes")
        few = [each.label for each in planned if each.recordings < fewest]
        words = "That is enough for a first model. Press Learn."
        if any(each.recordings < wants for each in planned):
            words = f"{missing} more to record, and then it can learn a first model."
        if plan.grades:
            words = _OF_GRADES if few else "Each grade has a recording. Press Learn."
        return cls(has, wants, words, f"Learn needs {takes} of {', '.join(few)}." if few else None)


def _what_would_help(plan: Plan, planned: Sequence[Tally], missing: int) -> str:
    if not plan.stays and missing:
        return f"{missing} more puffs would make it surer."
    days = ENOUGH_SITTINGS - min(each.days for each in planned) if plan.stays else 0
    if days <= 0:
        return "It has enough. Record again when the sensor has drifted."
    if missing:
        return f"{missing} more today would help, since a sensor reads otherwise each day."
    more = "one more day" if days == 1 else f"{days} more days"
    return f"Today is done. Come back on {more}, since a sensor reads otherwise each day."
