"""A data set to a model, scored on recordings that took no part in making it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from edgegas.datasets.dataset import DataSet
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError, UsageError
from edgegas.features.msdl import paper_reservoir
from edgegas.model.card import Card, Choices
from edgegas.model.inference import Model
from edgegas.model.store import Example
from edgegas.reading.options import ReadOptions
from edgegas.samples.labels import MOST_LABELS
from edgegas.samples.origin import Expected
from edgegas.samples.quantity import AMOUNTS_FILE
from edgegas.signal.settings import LONGEST_WINDOW, FramingName, SignalSettings
from edgegas.training.batches import (
    Progress,
    amount_units,
    describe_batches,
    now,
    numbered,
    unused_notes,
    with_history,
)
from edgegas.training.build import Built, Guess, build
from edgegas.training.data.air import with_air_of_their_time
from edgegas.training.data.choose_framing import choose_framing
from edgegas.training.data.examples import cut_examples, final_windows
from edgegas.training.data.expected import expected_from, rate_notes
from edgegas.training.data.framing import FRAMINGS, Framing
from edgegas.training.data.scan_timing import scan_timing
from edgegas.training.data.splits import (
    Split,
    by_unit,
    held_out_splits,
    purged,
    split_in_time,
    take_counts,
)
from edgegas.training.data.survey import even_curves
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.report.outcomes import (
    Outcome,
    missed_outcomes,
    outcomes_both_ways,
    outcomes_of,
)
from edgegas.training.report.scoring import Score, of_training, score
from edgegas.training.suspects import suspects
from edgegas.training.update.ranges import widened
from edgegas.training.usual_air import with_watch

NO_SCORE = (
    "There is no score, because fewer than two labels have a usable recording to spare; "
    "record at least two of each."
)
_COMFORTABLE_WINDOW = 4000
_COMFORTABLE_VALUES = 8000
"""Samples, and samples times channels. A larger window is thinned, unless it was asked for."""
_WATCH_WINDOW_S = 30
"""An alarm should not wait long, and a median of this long still hides noise."""


class Length(NamedTuple):
    amount: float
    unit: Literal["s", "samples"]


@dataclass(frozen=True)
class Plan:
    choices: Choices
    framing: FramingName | None = None
    window: Length | None = None
    folds: int = 4
    spares_memory: bool = False
    earlier: Card | None = None
    """The model that this one replaces. Its window, its way of reading and its batches stay."""


@dataclass(frozen=True)
class Trained:
    data: bytes
    card: Card
    held_out: tuple[Guess, ...]
    score: Score | None
    notes: tuple[str, ...]
    window_counts: dict[str, int] | None
    """Training, validation and test windows, where each label has one record."""


@dataclass(frozen=True)
class _Trainer:
    """Everything that is the same for the model and for each fold that scores it."""

    plan: Plan
    framing: Framing
    expected: Expected
    clean_label: str | None
    unlearned_air: Sequence[Labelled]

    def fit(self, items: Sequence[Labelled], is_kept: bool = True) -> tuple[Built, list[Labelled]]:
        """The model, and the recordings that gave it no window."""
        recipe, earlier = RECIPES[self.plan.choices.name], self.plan.earlier
        is_given = bool(self.plan.window or earlier or self.plan.choices.watch)
        signal = self._signal(items, self.expected)
        cut = cut_examples(items, signal, overlap=recipe.augments)
        labels = {example.label for example in cut.examples}
        if missing := sorted({item.label for item in items} - labels):
            raise EdgegasError(self.framing.no_examples_message(missing[0]))

        stages = self.framing.stages(cut.examples, signal, is_given)
        examples = [replace(e, response=e.response[: stages[-1]]) for e in cut.examples]
        if len({example.batch for example in examples}) > 1:
            signal = _as_in_the_newest_batch(signal, items, examples)
        card = Card(
            labels=(),
            clean_label=self.clean_label if self.clean_label in labels else None,
            recipe=self.plan.choices,
            signal=replace(signal, stages=stages if recipe.has_stages else stages[-1:]),
            expected=self.expected,
            reservoir=paper_reservoir(),
            stages=(),
            certainty=recipe.certainty,
            steadies=recipe.steadies,
            amount_units=amount_units(items),
            batches=earlier.batches if earlier else (),
        )
        card = with_watch(card, items)
        examples = with_air_of_their_time(examples, items, card)
        built = build(examples, card, not is_given, self.plan.spares_memory, is_kept=is_kept)
        return built, cut.without_window

    def model_for_a_score(self, items: Sequence[Labelled]) -> Model:
        """It has no batches, so it never holds a name back for having had only one sitting."""
        built, _ = self.fit(items, is_kept=False)
        return replace(built, card=replace(built.card, batches=())).to_model()

    def _signal(self, items: Sequence[Labelled], expected: Expected) -> SignalSettings:
        recordings, earlier = [item.recording for item in items], self.plan.earlier
        expected = replace(expected, rate_hz=earlier.signal.rate_hz) if earlier else expected
        curves = even_curves(recordings, expected)
        signal = replace(self.framing.survey(curves, expected), scans=scan_timing(recordings))
        shortest = max(
            self.framing.shortest_window, RECIPES[self.plan.choices.name].shortest_window
        )
        if length := Length(earlier.signal.window, "samples") if earlier else self.plan.window:
            window = _samples(length, signal, 1 if earlier else shortest)
            return replace(signal, stages=(window,), lead=min(signal.lead, window // 10))
        if self.plan.choices.watch:
            window = min(signal.window, math.ceil(_WATCH_WINDOW_S * signal.samples_per_s))
            signal = replace(signal, stages=(window,))
        values = signal.window * len(signal.channels)
        thinning = math.ceil(max(signal.window / _COMFORTABLE_WINDOW, values / _COMFORTABLE_VALUES))
        if expected.rate_hz and thinning > 1 and not expected.longest_pause_s:
            return self._signal(items, replace(expected, rate_hz=expected.rate_hz / thinning))
        return replace(signal, stages=(max(signal.window, shortest),))


def _as_in_the_newest_batch(
    signal: SignalSettings, items: Sequence[Labelled], examples: Sequence[Example]
) -> SignalSettings:
    """Clean air is where the newest batch had it, as after an update."""
    newest = max(example.batch for example in examples)
    own_items = [item for item in items if item.batch == newest]
    return widened(signal, own_items, [e for e in examples if e.batch == newest])


def train(
    data: DataSet, name: str, plan: Plan, options: ReadOptions, progress: Progress
) -> Trained:
    plan = _for_the_question(plan, data)
    framing_name, why = (plan.framing, None) if plan.framing else choose_framing(data)
    framing = FRAMINGS[framing_name]
    items = framing.select(data.items, data.clean_label)
    _require_labels(data, items, name)
    earlier = plan.earlier
    items = items if earlier else numbered(items)
    has_one_label = len({item.label for item in items}) == 1
    only_watches = has_one_label and plan.choices.watch
    if has_one_label and plan.choices.classifier != "ridge":
        raise UsageError("One label needs no classifier; leave out --classifier and --recipe.")
    if only_watches:  # its held-out days are its score
        plan = replace(plan, folds=0)
    needs_times = (
        framing.needs_times or plan.choices.watch or bool(plan.window and plan.window.unit == "s")
    )
    expected = earlier.expected if earlier else expected_from(items, options, needs_times)
    trainer = _Trainer(plan, framing, expected, data.clean_label, data.unlearned_air(items))

    has_one_record_each = set(take_counts(items).values()) == {1} and not only_watches
    run = _train_on_early_blocks if has_one_record_each else _train_and_cross_validate
    built, without_window, result = run(trainer, items, progress)
    if result and (halves := by_unit(items)):
        progress("Scoring on other units", plan.folds, plan.folds + 1)
        result = replace(result, on_other_units=_on_other_units(trainer, halves, built.card))
    # A held-out batch of an aged sensor shows why updates were needed, and not that they failed.
    is_one_batch = len({item.batch for item in items}) == 1
    if result and result.is_like_chance and (is_one_batch or built.is_like_chance):
        built, result = built.without_names(), result.without_names()
    if has_one_label and not (only_watches or built.card.calibrations):
        raise EdgegasError(f"{name}: with one gas there is nothing else to learn. {built.notes[0]}")

    if has_one_record_each:  # the watch may learn from the blocks that were held out, too
        built = replace(built, card=with_watch(built.card, items))
    batches = describe_batches(name, items, without_window, built.card.batches)
    card = replace(
        with_history(built, batches, suspects(built, items)).card,
        renames=data.renames,
        retrained=now() if len(batches) > 1 or earlier else "",
        score=result.summary() if result else {},
    )
    notes = (
        *unused_notes(without_window, framing),
        *rate_notes(items, trainer.expected),
        *([why] if why else []),
        *built.notes,
        *_retired_notes(card),
    )
    if plan.folds and result is None:
        notes += (NO_SCORE,)
    counts = _block_window_counts(items, card.signal) if has_one_record_each else None
    model = replace(built, card=card).to_bytes()
    return Trained(model, card, built.held_out, result, notes, counts)


def _for_the_question(plan: Plan, data: DataSet) -> Plan:
    """A watch and grades are both for smells that stay. Usual air alone can only be watched."""
    choices = plan.choices
    watch = choices.watch or set(data.counts) == {data.clean_label}
    if not (watch or choices.order):
        return plan
    if plan.framing == "exposure":
        raise UsageError("A watch and grades are for smells that stay; leave out --framing.")
    if watch and not data.clean_label:
        raise UsageError(
            f"--watch needs --clean-label, to say which of {', '.join(data.counts)} is usual air."
        )
    return replace(plan, choices=replace(choices, watch=watch), framing="continuous")


def _retired_notes(card: Card) -> list[str]:
    return [
        f"Newer batches have taken the place of {batch.name} for {', '.join(batch.retired)}."
        for batch in card.batches
        if batch.retired
    ]


def _require_labels(data: DataSet, items: Sequence[Labelled], name: str) -> None:
    if data.clean_label and data.clean_label not in data.counts:
        raise UsageError(f"--clean-label {data.clean_label} is none of {', '.join(data.counts)}.")
    labels = sorted({item.label for item in items})
    if len(labels) == 1 and labels != [data.clean_label] and not amount_units(items):
        raise EdgegasError(
            f"{name}: it has only one label, {labels[0]}; put each gas's recordings in a folder "
            f"of its own or, to calibrate one gas, give their amounts in {AMOUNTS_FILE}. If this "
            f"is usual air to be watched, give --clean-label {labels[0]}."
        )
    if not 1 <= len(labels) <= MOST_LABELS:
        raise EdgegasError(
            f"{name}: training needs 2 to {MOST_LABELS} labels, and this has {len(labels)}; "
            "put each gas's recordings in a folder of its own."
        )


def _train_and_cross_validate(
    trainer: _Trainer, items: Sequence[Labelled], progress: Progress
) -> tuple[Built, list[Labelled], Score | None]:
    """The model learns from everything. Its score repeats all of training without each fold."""
    folds = trainer.plan.folds
    progress("Training", 0, folds + 1)
    built, without_window = trainer.fit(items)
    if not folds:
        return built, without_window, None

    # A recording that gave no window is an error, and must not leave a fold short of its label.
    failed = {item.name for item in without_window}
    usable = [item for item in items if item.name not in failed]
    splits = held_out_splits(usable, folds, trainer.framing.splits_a_record_in_time)
    tested = {item.label for split in splits.folds for item in split.test}
    if len(tested) < min(len(built.card.labels), 2):
        return built, without_window, None
    is_only_taught = trainer.plan.choices.only_taught
    outcomes: list[Outcome] = []
    other_way: list[Outcome] = []
    further: list[Outcome] = []
    for done, split in enumerate(splits.folds, 1):
        progress("Scoring on held-out recordings", done, len(splits.folds) + 1)
        model = trainer.model_for_a_score(split.train)
        both_ways = outcomes_both_ways(model, split.test)
        outcomes += _dated(both_ways[is_only_taught], split)
        other_way += both_ways[not is_only_taught]
        further += _dated(outcomes_of(model, split.further), split)

    missed = [item for item in without_window if splits.would_test(item)]
    in_clean_air: list[Outcome] = []
    if missed or trainer.unlearned_air:
        model = built.to_model()
        errors = missed_outcomes(model, missed)
        outcomes, other_way = outcomes + errors, other_way + errors
        in_clean_air = outcomes_of(model, trainer.unlearned_air)
    result = score(outcomes, splits.method, items, built.card, in_clean_air)
    return built, without_window, of_training(result, splits, other_way, further)


def _on_other_units(trainer: _Trainer, halves: Sequence[Split], card: Card) -> Score | None:
    try:
        models = [trainer.model_for_a_score(half.train) for half in halves]
    except EdgegasError:  # one half of the units has no usable recording of some label
        return None
    pairs = zip(models, halves, strict=True)
    outcomes = [outcome for model, half in pairs for outcome in outcomes_of(model, half.test)]
    return score(outcomes, "each half of the units, by a model of the other half", (), card)


def _dated(outcomes: list[Outcome], split: Split) -> list[Outcome]:
    end = split.last_day
    return [
        replace(o, days_later=(o.item.day - end).days) if end and o.item.day else o
        for o in outcomes
    ]


def _train_on_early_blocks(
    trainer: _Trainer, items: Sequence[Labelled], progress: Progress
) -> tuple[Built, list[Labelled], Score | None]:
    """With one record of each label, the end of each is kept from the model, and scores it."""
    progress("Training", 0, 1)
    splits = split_in_time(items)
    (split,) = splits.folds
    built, without_window = trainer.fit(split.train)
    if lost := sorted({item.label for item in items} - set(built.card.labels)):
        raise EdgegasError(
            f"{lost[0]} has too few samples to learn from; record more of it, or "
            "leave it out with --skip-labels."
        )
    if not trainer.plan.folds:
        return built, without_window, None
    is_only_taught = trainer.plan.choices.only_taught
    both_ways = outcomes_both_ways(built.to_model(), split.test)
    result = score(both_ways[is_only_taught], splits.method, items, built.card)
    return built, without_window, of_training(result, splits, both_ways[not is_only_taught])


def _block_window_counts(items: Sequence[Labelled], signal: SignalSettings) -> dict[str, int]:
    blocks = zip(*map(purged, items), strict=True)
    counts = [sum(len(final_windows(i.recording, signal)) for i in block) for block in blocks]
    return dict(zip(("train", "validation", "test"), counts, strict=True))


def _samples(length: Length, signal: SignalSettings, shortest: int) -> int:
    samples = round(length.amount * (signal.samples_per_s if length.unit == "s" else 1))
    if not shortest <= samples <= LONGEST_WINDOW:
        raise UsageError(
            f"--window comes to {samples:,} samples; it must be {shortest} to {LONGEST_WINDOW:,}."
        )
    return samples
