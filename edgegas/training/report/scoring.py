"""Honest scores: every exposure counts, a miss is an error, and each figure has an interval."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from edgegas.errors import EdgegasError
from edgegas.estimators.folds import deal
from edgegas.events import Verdict
from edgegas.model.card import Card
from edgegas.model.file import Model
from edgegas.monitor import predict
from edgegas.training.data.dataset import Labelled
from edgegas.training.data.splits import regrouped
from edgegas.training.data.survey import even_curves

_Z = 1.96


@dataclass(frozen=True)
class Outcome:
    """One exposure, or one window in continuous framing."""

    item: Labelled
    verdicts: tuple[Verdict, ...]
    """Up to the final one. There are none if the exposure was missed."""

    @property
    def likeliest(self) -> str | None:
        if not self.verdicts or self.verdicts[-1].reason == "too_short":
            return None
        return self.verdicts[-1].likeliest

    @property
    def named(self) -> str | None:
        return self.verdicts[-1].gas if self.verdicts else None


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.0%} (95% interval {self.low:.0%} to {self.high:.0%})"


@dataclass(frozen=True)
class Score:
    outcomes: tuple[Outcome, ...]
    unknown: tuple[Outcome, ...]
    """Those whose label the model does not have. They should get no gas."""
    method: str
    unit: str
    accuracy: Estimate
    """Balanced accuracy of the most probable gas."""
    control: Estimate | None
    """The same, for a classifier that sees only the clean air before each exposure."""

    @property
    def labels(self) -> list[str]:
        return sorted({outcome.item.label for outcome in self.outcomes})

    @property
    def chance(self) -> float:
        return 1 / len(self.labels)

    @property
    def shares(self) -> dict[str, float]:
        """How often the right gas, a wrong one, or none was named."""
        kinds = Counter(
            "none" if o.named is None else "right" if o.named == o.item.label else "wrong"
            for o in self.outcomes
        )
        return {kind: kinds[kind] / len(self.outcomes) for kind in ("right", "wrong", "none")}

    @property
    def warning(self) -> str | None:
        if not self.control or self.control.low <= self.chance:
            return None
        return (
            f"The clean air before each exposure already tells the label {self.control.value:.0%} "
            f"of the time, where chance is {self.chance:.0%}. Each gas was probably recorded in a "
            "sitting of its own, so part of the score may come from the day and not from the gas. "
            "Record the gases in mixed order, as `edgegas record` does."
        )

    def summary(self) -> dict[str, float | str]:
        return {
            "balanced_accuracy": self.accuracy.value,
            "low": self.accuracy.low,
            "high": self.accuracy.high,
            "chance": self.chance,
            "count": len(self.outcomes),
            "unit": self.unit,
            "method": self.method,
            **{f"named_{kind}": share for kind, share in self.shares.items()},
            **({"clean_air_control": self.control.value} if self.control else {}),
        }


def outcomes_of(model: Model, items: Sequence[Labelled]) -> list[Outcome]:
    # A window of clean air is a state and has no verdict, but it must be scored like the others.
    scored = copy(model)
    scored.card = replace(model.card, clean_label=None)
    outcomes = []
    for item in items:
        own: list[Outcome] = []
        so_far: list[Verdict] = []
        for event in predict(scored, item.recording):
            if isinstance(event, Verdict):
                so_far.append(event)
                if event.final:
                    own.append(Outcome(item, tuple(so_far)))
                    so_far.clear()
        outcomes += own or [Outcome(item, ())]
    return outcomes


def score(outcomes: Sequence[Outcome], method: str, items: Sequence[Labelled], card: Card) -> Score:
    known = tuple(outcome for outcome in outcomes if outcome.item.label in card.labels)
    unknown = tuple(outcome for outcome in outcomes if outcome.item.label not in card.labels)
    if not known:
        raise EdgegasError(
            f"None of the recordings has one of the model's labels: {', '.join(card.labels)}."
        )
    accuracy = balanced_accuracy(
        [outcome.item for outcome in known], [o.likeliest == o.item.label for o in known]
    )
    exposures = card.signal.framing == "exposure"
    control = _control([i for i in items if i.label in card.labels], card) if exposures else None
    return Score(known, unknown, method, "exposures" if exposures else "windows", accuracy, control)


def balanced_accuracy(items: Sequence[Labelled], right: Sequence[bool]) -> Estimate:
    """The interval is the wider of two: Wilson's, and a bootstrap that resamples whole groups."""
    labels = np.unique([item.label for item in items], return_inverse=True)[1]
    groups = np.unique([item.group for item in items], return_inverse=True)[1]
    tried, passed = np.zeros((2, groups.max() + 1, labels.max() + 1))
    np.add.at(tried, (groups, labels), 1)
    np.add.at(passed, (groups, labels), np.array(right))
    value = float(np.mean(passed.sum(axis=0) / tried.sum(axis=0)))

    n = tried.shape[1] ** 2 / np.sum(1 / tried.sum(axis=0))
    centre = (value + _Z**2 / (2 * n)) / (1 + _Z**2 / n)
    half = _Z * np.sqrt(value * (1 - value) / n + _Z**2 / (4 * n**2)) / (1 + _Z**2 / n)
    draws = np.random.default_rng(0).exponential(size=(1000, len(tried)))
    low, high = np.quantile(np.mean((draws @ passed) / (draws @ tried), axis=1), [0.025, 0.975])
    return Estimate(
        value, float(max(min(centre - half, low), 0)), float(min(max(centre + half, high), 1))
    )


def _control(items: Sequence[Labelled], card: Card) -> Estimate | None:
    items = regrouped(items)
    length = max(4, round(card.signal.settle_s * card.signal.samples_per_s))
    lead_ins = [c[:length] for c in even_curves([i.recording for i in items], card.signal.rate_hz)]
    x = np.array(
        [[np.median(c), np.std(c), c[-1] - c[0]] if len(c) else [0, 0, 0] for c in lead_ins]
    )
    y = np.array([item.label for item in items])
    codes = np.unique(y, return_inverse=True)[1]
    folds = deal(y, np.array([item.group for item in items]), 4)
    if folds.min() < 0 or codes.max() == 0:
        return None
    right = np.zeros(len(y), bool)
    for fold in np.unique(folds):
        forest = RandomForestClassifier(50, class_weight="balanced", random_state=0)
        forest.fit(x[folds != fold], codes[folds != fold])
        right[folds == fold] = forest.predict(x[folds == fold]) == codes[folds == fold]
    return balanced_accuracy(items, right.tolist())
