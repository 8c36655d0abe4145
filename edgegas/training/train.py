"""A data set to a model, scored on recordings that took no part in making it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from statistics import median

import numpy as np

from edgegas.errors import EdgegasError, UsageError
from edgegas.features.msdl import paper_reservoir
from edgegas.model.card import Batch, Card, Recipe
from edgegas.model.file import Model
from edgegas.reading.options import ReadOptions
from edgegas.samples import units
from edgegas.samples.origin import Expected
from edgegas.signal.settings import Framing, SignalSettings
from edgegas.training.data.dataset import DataSet, Labelled
from edgegas.training.data.examples import Example, cut_examples
from edgegas.training.data.splits import held_out_splits, purged
from edgegas.training.data.survey import LONGEST_WINDOW, SHORTEST_WINDOW, even_curves, survey
from edgegas.training.fit import model as recipe
from edgegas.training.report.scoring import Outcome, Score, outcomes_of, score

MOST_LABELS = 32
_STAGES = (1 / 6, 1 / 2, 3 / 4, 1)
_COMFORTABLE_WINDOW = 4000
"""A longer window is thinned to a lower rate, unless its length was asked for."""


@dataclass(frozen=True)
class Plan:
    recipe: Recipe
    framing: Framing | None = None
    window: tuple[float, str] | None = None
    """A length, in "s" or "samples"."""
    clean_label: str | None = None
    folds: int = 4


@dataclass(frozen=True)
class Trained:
    data: bytes
    card: Card
    score: Score | None
    notes: tuple[str, ...]
    window_counts: tuple[int, int, int] | None
    """Training, validation and test windows, where each label has one record."""


def train(
    data: DataSet,
    name: str,
    plan: Plan,
    options: ReadOptions,
    progress: Callable[[str, int, int], None],
) -> Trained:
    counts = data.counts
    if plan.clean_label and plan.clean_label not in counts:
        raise UsageError(f"--clean-label {plan.clean_label} is none of {', '.join(counts)}.")
    gases = [label for label in counts if label != plan.clean_label]
    one_each = all(counts[label] == 1 for label in gases)
    framing = plan.framing or ("continuous" if one_each else "exposure")
    plan, items = replace(plan, framing=framing), data.framed(framing, plan.clean_label).items
    labels = sorted({item.label for item in items})
    if not 2 <= len(labels) <= MOST_LABELS:
        raise EdgegasError(
            f"{name}: training needs 2 to {MOST_LABELS} labels, and this has "
            f"{'only one label, ' + labels[0] if len(labels) == 1 else len(labels)}; "
            "put each gas's recordings in a folder of its own."
        )
    expected = _expected(items, plan, options)
    in_time = all(counts[label] == 1 for label in labels)
    progress("Training", 0, 1 if in_time else plan.folds + 1)
    fitted, barren = _fit(
        [b for item in items for b in purged(item)[:2]] if in_time else items, plan, expected
    )

    result = None
    if plan.folds:
        # A recording that gave no window is an error, and must not leave a fold short of its label.
        failed = set() if in_time else {item.name for item in barren}
        outcomes = [Outcome(item, ()) for item in items if item.name in failed]
        usable = [item for item in items if item.name not in failed]
        splits, method = held_out_splits(usable, plan.folds, in_time or framing == "continuous")
        for n, split in enumerate(splits, 1):
            if not in_time:
                progress("Scoring on held-out recordings", n, len(splits) + 1)
            own = fitted if in_time else _fit(split.train, plan, expected)[0]
            outcomes += outcomes_of(Model.from_bytes(own.to_bytes()), split.test)
        result = score(outcomes, method, items, fitted.card) if splits else None

    window_counts = None
    if in_time:
        blocks = zip(*map(purged, items), strict=True)
        first, second, third = (len(cut_examples(b, fitted.card.signal)[0]) for b in blocks)
        window_counts = (first, second, third)
    summary = result.summary() if result else {}
    card = replace(fitted.card, batches=(describe_batch(name, items),), score=summary)
    notes = tuple(unused(item, card.signal) for item in barren)
    if expected.rate_hz and max(i.recording.rate_hz or 0 for i in items) > 1.25 * expected.rate_hz:
        notes += (f"The recordings' rates differ, so all were read at {expected.rate_hz:g} Hz.",)
    return Trained(replace(fitted, card=card).to_bytes(), card, result, notes, window_counts)


def describe_batch(name: str, items: Sequence[Labelled]) -> Batch:
    counts = DataSet(tuple(items), ()).counts
    added = datetime.now(UTC).isoformat(timespec="seconds")
    return Batch(name, added, dict(counts), tuple(item.recording.fingerprint for item in items))


def unused(item: Labelled, signal: SignalSettings) -> str:
    why = "no clean onset was found" if signal.framing == "exposure" else "it holds no whole window"
    return f"Not learned from {item.name}: {why}."


def overlaps(card: Card) -> bool:
    return card.signal.framing == "continuous" and card.recipe.name == "auto"


def _expected(items: Sequence[Labelled], plan: Plan, options: ReadOptions) -> Expected:
    rates = {item.name: item.recording.rate_hz for item in items}
    known = [rate for rate in rates.values() if rate]
    timeless = [item for item in items if item.recording.times_s is None]
    if timeless and (
        known or plan.framing == "exposure" or (plan.window and plan.window[1] == "s")
    ):
        raise UsageError(
            f"{timeless[0].recording.source}: it has no times; give its rate with --rate."
        )
    # Faster recordings can be thinned, but slower ones cannot be filled in.
    slowest = [rate for rate in known if rate < min(known) / 0.8]
    if len(slowest) < len(known) / 4:
        odd = min(rates, key=lambda name: rates[name] or np.inf)
        raise EdgegasError(
            f"{odd} has {rates[odd]:g} samples a second, and most recordings have "
            f"{median(known):g}; remove it, or check the unit of its times."
        )
    first = items[0].recording
    unstated = not (
        options.time_unit or options.rate_hz or units.time_unit(first.origin.time or "")
    )
    if known and unstated and max(known) <= 1 / 20:
        raise UsageError(
            f"{first.source}: as seconds, its times give one sample every {1 / max(known):.0f} s; "
            "say what they count with --time-unit ms or --time-unit s."
        )
    return Expected(
        origin=first.origin,
        unit=first.unit,
        rate_hz=float(f"{median(slowest):.3g}") if known else None,
        counted=first.origin.time is None,
        time_unit=options.time_unit,
        where=options.where,
        modulated=options.modulated,
        circuit=options.circuit,
    )


def _fit(
    items: Sequence[Labelled], plan: Plan, expected: Expected
) -> tuple[recipe.Fitted, list[Labelled]]:
    paper = plan.recipe.name == "paper"
    signal = _signal(items, plan, expected.rate_hz)
    card = Card(
        labels=(),
        clean_label=plan.clean_label if plan.framing == "continuous" else None,
        recipe=plan.recipe,
        signal=signal,
        expected=expected,
        reservoir=paper_reservoir(),
        stages=(),
        least_probability=(0, 0) if paper else (0.6, 0.4),  # a forest's votes are not calibrated
        least_margin=0.02 if paper else 0.1,
        level_range=None,
    )
    examples, barren = cut_examples(items, signal, overlaps(card))
    if missing := sorted({item.label for item in items} - {e.label for e in examples}):
        raise EdgegasError(
            f"No recording of {missing[0]} shows a response after a lead-in of clean air; if it is "
            "clean air, name it with --clean-label, and otherwise try --framing continuous."
            if signal.framing == "exposure"
            else f"No recording of {missing[0]} holds a whole window; give a shorter --window."
        )
    length = signal.stages[-1] if plan.window else _covered_length(examples)
    shares: Sequence[float] = _STAGES if signal.framing == "exposure" else (1 / 2, 1)
    if paper or (plan.window and signal.framing == "continuous"):
        shares = (1,)
    stages = sorted({min(max(int(length * share), signal.lead + 10), length) for share in shares})
    examples = [replace(example, response=example.response[:length]) for example in examples]
    card = replace(card, signal=replace(signal, stages=tuple(stages)))
    return recipe.fit(examples, card, choose_window=len(stages) > 1 and not plan.window), barren


def _signal(items: Sequence[Labelled], plan: Plan, rate_hz: float | None) -> SignalSettings:
    assert plan.framing
    curves = even_curves([item.recording for item in items], rate_hz)
    signal = survey(curves, rate_hz, plan.framing)
    if plan.window:
        amount, unit = plan.window
        length = round(amount * (signal.samples_per_s if unit == "s" else 1))
        if not SHORTEST_WINDOW <= length <= LONGEST_WINDOW:
            raise UsageError(
                f"--window comes to {length:,} samples; "
                f"it must be {SHORTEST_WINDOW} to {LONGEST_WINDOW:,}."
            )
        return replace(signal, stages=(length,), lead=min(signal.lead, length // 10))
    if plan.framing == "continuous":
        shortest = min(map(len, curves))
        return replace(signal, stages=(int(np.clip(shortest // 6, SHORTEST_WINDOW, 1500)),))
    if rate_hz and (thinning := -(-signal.stages[-1] // _COMFORTABLE_WINDOW)) > 1:
        return _signal(items, plan, rate_hz / thinning)
    return signal


def _covered_length(examples: Sequence[Example]) -> int:
    """The longest window that nearly every exposure, and most of each label's, lasts for."""
    lengths = np.array([len(example.response) for example in examples])
    labels = np.array([example.label for example in examples])
    usual = np.median(lengths)
    whole = lengths[lengths >= usual / 2]  # the rest are fragments
    limit = min(
        np.quantile(whole, 0.1), *(np.median(lengths[labels == own]) for own in set(labels))
    )
    length = int(min(lengths[lengths >= 0.9 * limit].min(), limit))
    if length < 20:
        raise EdgegasError(
            f"The recordings end about {length} samples after their onsets, which is too soon to "
            "tell gases apart; record for longer, or name a clean-air label with --clean-label."
        )
    return length
