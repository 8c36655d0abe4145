"""A score, broken down by the days since training, and by recording."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from edgegas.model.worth import balanced_accuracy
from edgegas.terminal.words import explain
from edgegas.training.report.outcomes import Outcome
from edgegas.training.report.scoring import Score

_SPAN_ENDS = (3, 7, 14, 28, 90, 365)
"""In days."""
_FEWEST_DAYS = 3
"""A span that was tried on fewer says more of those days than of its age."""


@dataclass(frozen=True)
class Span:
    first: int
    last: int
    """Both are days since training."""
    days: int
    """How many different days it was tried on."""
    labels: int
    accuracy: float
    right: float
    wrong: float


@dataclass(frozen=True)
class Errors:
    """Of one recording."""

    take: str
    label: str
    count: int
    by_kind: list[tuple[str, int]]
    """What happened, in words, and how often."""

    @property
    def total(self) -> int:
        return sum(count for _, count in self.by_kind)


def by_age(score: Score) -> list[Span]:
    """Labels count equally. A span with too few days joins the next, or else the one before."""
    spans: list[list[Outcome]] = []
    by_span: dict[int, list[Outcome]] = defaultdict(list)
    for outcome in (*score.outcomes, *score.further):
        if outcome.days_later:
            by_span[int(np.searchsorted(_SPAN_ENDS, outcome.days_later))].append(outcome)
    for _, outcomes in sorted(by_span.items()):
        if spans and _day_count(spans[-1]) < _FEWEST_DAYS:
            spans[-1] += outcomes
        else:
            spans.append(outcomes)
    if len(spans) > 1 and _day_count(spans[-1]) < _FEWEST_DAYS:
        spans[-2:] = [spans[-2] + spans[-1]]
    return list(map(_span, spans))


def by_recording(score: Score) -> list[Errors]:
    """Those with a wrong name come first, and then those with the most that went unnamed."""
    takes: dict[str, list[Outcome]] = defaultdict(list)
    for outcome in (*score.outcomes, *score.unknown):
        takes[outcome.item.take].append(outcome)

    def is_error(outcome: Outcome) -> bool:
        is_taught = outcome.item.label in score.card.labels
        return outcome.result != ("right" if is_taught else "none")

    def gravity(own: list[Outcome]) -> tuple[int, float]:
        errors = list(filter(is_error, own))
        return sum(each.result != "none" for each in errors), len(errors) / len(own)

    found = []
    for own in sorted(takes.values(), key=gravity, reverse=True):
        if kinds := Counter(map(_what_happened, filter(is_error, own))):
            found.append(Errors(own[0].item.take, own[0].item.label, len(own), kinds.most_common()))
    return found


def _day_count(outcomes: list[Outcome]) -> int:
    return len({outcome.item.day for outcome in outcomes})


def _span(outcomes: list[Outcome]) -> Span:
    truth = [outcome.item.label for outcome in outcomes]
    ages = [outcome.days_later or 0 for outcome in outcomes]

    def share(*results: str) -> float:
        return balanced_accuracy(
            truth, [o.item.label if o.result in results else None for o in outcomes]
        )

    accuracy = balanced_accuracy(truth, [outcome.likeliest for outcome in outcomes])
    counts = _day_count(outcomes), len(set(truth))
    return Span(min(ages), max(ages), *counts, accuracy, share("right"), share("wrong", "clean"))


def _what_happened(outcome: Outcome) -> str:
    if outcome.result == "clean":
        return "called clean air"
    if outcome.named:
        return f"named {outcome.named}"
    if not outcome.verdicts:
        return "no response was found"
    return f"no name, {explain(outcome.verdicts[-1].reason or 'ambiguous')}"
