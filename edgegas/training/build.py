"""Examples to a model file: every stage is fitted, exported and checked."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.features.binding import cores
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card, Stage
from edgegas.model.file import pack
from edgegas.model.inference import Model
from edgegas.model.judge import Inference, judge_fields, judged
from edgegas.model.store import Example, Store
from edgegas.native import new
from edgegas.training.amounts.calibrate import calibrate
from edgegas.training.amounts.regression import Regression
from edgegas.training.data.air import at_air, at_newest_air, newest_air, parted_at_the_last_gas
from edgegas.training.data.examples import capped, store_of, window_of
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.export.model import assemble
from edgegas.training.export.parity import Probe, check_stage, probe_of
from edgegas.training.export.regression import add_amounts
from edgegas.training.export.stage import Branch, stage_branch
from edgegas.training.fit.candidates import Vote, least_candidate
from edgegas.training.fit.occasions import with_usual_anomalies
from edgegas.training.fit.stage import best_stages, fit_stage
from edgegas.training.report.accuracy import is_like_chance

_CORE_EXAMPLES = 1200
"""Work on the core grows with its cube, and work on the rest in step with their number."""
_SPARING_CORE_EXAMPLES = 800
"""Its memory grows with its square, and a Pi has little."""
_ENSEMBLE_ALONE = (
    "The ensemble alone learns from only {:,} windows, drawn evenly from the recordings; any other "
    "--classifier learns from all of them."
)
_MOST_THREADS = 2
"""Each stage that is being fitted holds all of its features."""


@dataclass(frozen=True)
class _BuiltStage:
    entry: Stage
    branch: Branch
    probe: Probe
    held_out: dict[int, Floats]
    novelty: dict[int, float]


class Guess(NamedTuple):
    """What a fold that did not train on an example made of it."""

    example: Example
    likeliest: str
    is_named: bool


@dataclass(frozen=True)
class Built:
    card: Card
    store: Store
    held_out: tuple[Guess, ...]
    stages: Sequence[_BuiltStage]
    regressions: Sequence[Mapping[str, Regression]]
    """For each stage, by gas."""
    notes: Sequence[str]

    @property
    def is_like_chance(self) -> bool:
        return not self.held_out or is_like_chance(
            [guess.example.label for guess in self.held_out],
            [guess.likeliest for guess in self.held_out],
            [guess.example.source for guess in self.held_out],
        )

    def without_names(self) -> "Built":
        held_out = tuple(guess._replace(is_named=False) for guess in self.held_out)
        return replace(self, card=replace(self.card, gives_no_names=True), held_out=held_out)

    def to_bytes(self) -> bytes:
        return self._packed()[0]

    def to_model(self) -> Model:
        return self._packed()[1]

    def _packed(self) -> tuple[bytes, Model]:
        """The whole file is loaded as a user's would be, and checked against Python."""
        graph = assemble([stage.branch for stage in self.stages])
        if self.card.calibrations:
            add_amounts(graph, self.card.labels, self.regressions)
        data = pack(graph, self.card, self.store)
        model = Model.from_bytes(data)
        for number, stage in enumerate(self.stages):
            stage.probe.check(model, number, self.regressions[number])
        return data, model


def build(
    examples: Sequence[Example],
    card: Card,
    choose_window: bool = False,
    spares_memory: bool = False,
    on_stage: Callable[[], None] = lambda: None,
    is_kept: bool = True,
) -> Built:
    """Fills in the card's labels and stages. With `choose_window`, some stages may be dropped.

    A model that is only scored, and not kept, is checked on a few windows and not on every one.
    """
    signal, framing = card.signal, FRAMINGS[card.signal.framing]
    examples = capped(examples, len(examples))
    measured, newer_air = parted_at_the_last_gas(examples, card.zero_label)
    every_example = at_newest_air(measured, card.zero_label)
    as_measured = dict(zip(map(id, every_example), measured, strict=True))
    examples = capped(every_example, _SPARING_CORE_EXAMPLES if spares_memory else _CORE_EXAMPLES)
    in_core = set(map(id, examples))
    beyond = [example for example in every_example if id(example) not in in_core]
    labels = card.recipe.arranged({example.label for example in examples})
    _require_whole_windows(examples, labels, signal.window)
    card = replace(card, labels=labels, newer_air=newest_air(newer_air, card.zero_label))

    # The matrices are small, so a thread for each stage beats threads within BLAS.
    threads = 1 if spares_memory else min(cores(), _MOST_THREADS)
    stages = []
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        each = pool.map if threads > 1 else map
        for stage in each(partial(_build_stage, examples, beyond, card, is_kept), signal.stages):
            stages.append(stage)
            release_freed_memory()
            on_stage()
    if choose_window and len(stages) > 1:
        y = np.array([labels.index(example.label) for example in examples])
        choices = framing.stage_choices(len(stages))
        kept = best_stages(choices, [s.held_out for s in stages], y) if y.any() else choices[-1]
        stages = stages[kept]
        signal = replace(signal, stages=signal.stages[kept])

    card = replace(card, signal=signal, stages=tuple(stage.entry for stage in stages))
    card = framing.with_guards(card, every_example)
    votes = list(_held_out_votes(examples, stages, card))
    card = replace(card, least_candidate=least_candidate(votes))
    card = with_usual_anomalies(card, examples, votes)
    held_out = tuple(
        Guess(as_measured[id(examples[vote.example])], labels[vote.likeliest], vote.is_named(card))
        for vote in votes
    )
    with threadpool_limits(1):
        amounts = calibrate(at_air(measured, newest_air(measured, card.zero_label)), card)
    store = store_of([*(as_measured[id(example)] for example in examples), *newer_air], signal)
    notes = amounts.notes
    if beyond and card.recipe.classifier == "ensemble":
        notes = [*notes, _ENSEMBLE_ALONE.format(len(examples))]
    return Built(amounts.card, store, held_out, stages, amounts.regressions, notes)


def held_out_guesses(examples: Sequence[Example], card: Card) -> list[tuple[Example, str]]:
    """Each one's most probable label, from the last stage alone and with no model made."""
    fitted, _ = parted_at_the_last_gas(examples, card.zero_label)
    whole = [example for example in fitted if len(example.response) >= card.signal.window]
    labels = card.recipe.arranged({example.label for example in whole})
    if len(labels) < 2:
        return []
    placed = at_newest_air(whole, card.zero_label)
    votes = fit_stage(placed, replace(card, labels=labels), card.signal.window).held_out
    return [(whole[index], labels[vote.argmax()]) for index, vote in votes.items()]


def _held_out_votes(
    examples: Sequence[Example], stages: Sequence[_BuiltStage], card: Card
) -> Iterator[Vote]:
    """Each from the last stage that it reaches."""
    judge = new("eg_judge", judge_fields(card, -1))
    latest = {index: stage for stage in stages for index in stage.held_out}
    for index, stage in latest.items():
        example, probabilities = examples[index], stage.held_out[index]
        inference = Inference(probabilities.tolist(), novelty=0)
        own = judged(judge, window_of(example), inference, card.signal.rules)
        truth = card.labels.index(example.label)
        yield Vote(index, truth, probabilities, not own.doubt, stage.novelty[index])


def _require_whole_windows(examples: Sequence[Example], labels: Sequence[str], window: int) -> None:
    reaching = {example.label for example in examples if len(example.response) >= window}
    if missing := [label for label in labels if label not in reaching]:
        raise EdgegasError(
            f"No recording of {missing[0]} lasts for the window of {window} samples "
            "after its onset; record for longer, or train with a shorter --window."
        )


def _build_stage(
    examples: Sequence[Example], beyond: Sequence[Example], card: Card, is_kept: bool, length: int
) -> _BuiltStage:
    fit = fit_stage(examples, card, length, beyond)
    branch = stage_branch(fit.fitted, f"first_{length}_samples")
    if is_kept:
        check_stage(branch, fit.fitted, fit.features, fit.statistics)
    probe = probe_of(examples, fit.fitted, fit.entry, card, length)
    return _BuiltStage(fit.entry, branch, probe, fit.held_out, fit.novelty)
