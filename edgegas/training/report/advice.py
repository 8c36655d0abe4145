"""What to record next, with the largest weakness first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from edgegas.recording.takes import ENOUGH_SITTINGS, USUAL_EXPOSURES
from edgegas.training.report.outcomes import Outcome
from edgegas.training.report.scoring import Score

_WORTH_SAYING = 0.1
"""Of a label's outcomes."""
_MOST_WEAKNESSES = 4
_ODD = 0.7
"""Of a confusion. A recording that causes this much of it is at fault, and not the label."""


class _Weakness(NamedTuple):
    cost: float
    """The shares of their labels' outcomes that it spoils, added up."""
    tip: str


def advice(score: Score) -> list[str]:
    weaknesses = sorted([*_confusions(score), *_doubts(score)], reverse=True)
    tips = [tip for cost, tip in weaknesses[:_MOST_WEAKNESSES] if cost >= _WORTH_SAYING]
    if score.is_like_chance:
        tips = [
            "Check the labels. If they are right, these sensors do not tell them apart: try "
            "stronger samples, other sensors, or fewer and broader labels."
        ]
    if score.one_sitting:
        tips.insert(0, f"Record a second sitting of {_listed(score.one_sitting)}, on another day.")
    if score.not_scored:
        tips.append(f"Record more {_listed(score.not_scored)}, so that it can be scored.")
    return [*tips, *_shortages(score)] or [
        "Nothing stands out. Record some more in a week, and see whether the score holds."
    ]


def _confusions(score: Score) -> Iterator[_Weakness]:
    by_pair: dict[tuple[str, ...], list[Outcome]] = defaultdict(list)
    for outcome in score.outcomes:
        if outcome.likeliest not in (None, outcome.item.label):
            by_pair[tuple(sorted((outcome.item.label, outcome.likeliest or "")))].append(outcome)
    for (a, b), confused in by_pair.items():
        tip = _odd_recording(confused, score) or (
            f"Record more {a} and {b}, in turns: one was the likelier for the other in "
            f"{len(confused):,} {score.unit}."
        )
        yield _Weakness(_cost(confused, score) if len(confused) > 1 else 0, tip)


def _odd_recording(confused: Sequence[Outcome], score: Score) -> str | None:
    ((take, count),) = Counter(outcome.item.take for outcome in confused).most_common(1)
    odd = next(outcome for outcome in confused if outcome.item.take == take)
    others = {o.item.take for o in score.outcomes if o.item.label == odd.item.label} - {take}
    if count < _ODD * len(confused) or len(others) < 2:
        return None
    return (
        f"Check {take}: this one recording of {odd.item.label} looks like {odd.likeliest}, and "
        f"causes {count:,} of the {len(confused):,} confusions of the two. Is its label right, "
        "were the readings steady, and had the last smell gone?"
    )


def _doubts(score: Score) -> Iterator[_Weakness]:
    """Outcomes with no name, other than those that are counted as confusions."""
    by_cause: dict[tuple[str, str | None], list[Outcome]] = defaultdict(list)
    for outcome in score.outcomes:
        if outcome.likeliest is None:
            by_cause[outcome.item.label, None].append(outcome)
        elif outcome.named is None and outcome.likeliest == outcome.item.label:
            by_cause[outcome.item.label, outcome.verdicts[-1].reason].append(outcome)
    for (label, reason), unnamed in by_cause.items():
        cost = _cost(unnamed, score)
        share = f"{cost:.0%} of its {score.unit}"
        if reason is None:
            cure = "more clean air before it" if score.has_onsets else "a longer recording"
            tip = f"Use a stronger sample of {label}, or {cure}: {share} gave no usable response."
        elif reason in ("unfamiliar", "another_day"):
            ways = "times of day" if label == score.card.clean_label else "strengths"
            tip = (
                f"Record {label} on more days, and at more {ways}: {share} got no name, because "
                "they were unlike the rest of it."
            )
        else:
            tip = f"Record more {label}, or a stronger sample: {share} were too close to call."
        yield _Weakness(cost, tip)


def _shortages(score: Score) -> Iterator[str]:
    if not score.held_out or score.one_sitting:
        return
    if score.has_onsets:
        counts, enough = Counter(item.label for item in score.items), USUAL_EXPOSURES
    else:
        sittings = {(item.label, item.sitting) for item in score.items}
        counts, enough = Counter(label for label, _ in sittings), ENOUGH_SITTINGS
    if few := [label for label in score.labels if counts[label] < enough]:
        what = "exposures" if score.has_onsets else "days"
        yield f"Record at least {enough} {what} each of {_listed(few)}."


def _cost(outcomes: Sequence[Outcome], score: Score) -> float:
    return sum(1 / score.by_label[outcome.item.label]["count"] for outcome in outcomes)


def _listed(labels: Sequence[str]) -> str:
    return ", ".join(labels)
