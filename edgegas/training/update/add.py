"""Adds a labelled batch to a model, or says why not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from edgegas.datasets.dataset import DataSet
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError, naming
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card, Choices
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.judge import Judgement, judge_all
from edgegas.model.steady import SHARES
from edgegas.model.store import Example, Store, require_windows
from edgegas.model.zeroing import Zeroing
from edgegas.samples.about import Air
from edgegas.samples.labels import MOST_LABELS
from edgegas.training.batches import (
    Progress,
    amount_units,
    describe_batch,
    history_of,
    with_history,
)
from edgegas.training.build import build
from edgegas.training.data.air import at_air, newest_air, with_air_of_their_time, with_own_air
from edgegas.training.data.examples import store_of, window_of
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.suspects import suspects_in_a_batch
from edgegas.training.update import checks
from edgegas.training.update.comparison import compare
from edgegas.training.update.fresh import Fresh, cut_batch, new_items
from edgegas.training.update.ranges import rezeroed, widened
from edgegas.training.usual_air import with_watch

_REZEROED = "That re-zeroes the model, and no gas was checked."


@dataclass(frozen=True)
class Updated:
    data: bytes
    card: Card
    notes: tuple[str, ...]
    doubts: tuple[str, ...] = ()
    """The labels that a person should check."""
    objections: tuple[str, ...] = ()
    """Why it would have been refused, if it was forced."""


def update(
    file: ModelFile,
    batch: DataSet,
    name: str,
    how: Choices,
    force: bool = False,
    progress: Progress = lambda *_: None,
    zeroings: Sequence[Zeroing] = (),
) -> Updated:
    """`batch` is loaded for the model in `file`, and `zeroings` are in force for that model."""
    model = Model(file, with_store=True)
    old, store = model.card, with_own_air(model.store, model.card.zero_label)
    with naming(file.name):
        require_windows(store)
    steps, total = count(), len(old.stages) + 2
    progress("Checking the batch", next(steps), total)
    items, notes = new_items(batch, old, name)
    selected = FRAMINGS[old.signal.framing].select(items, batch.clean_label)
    if not selected:
        return _rezero(file, old, store, items, name)

    fresh = cut_batch(selected, old, name)
    labels = {example.label for example in fresh.examples}
    if len({*old.labels, *labels}) > MOST_LABELS:
        raise EdgegasError(
            f"{name}: it would take the model past its limit of {MOST_LABELS} labels."
        )
    clean_label = batch.clean_label if batch.clean_label in {*old.labels, *labels} else None
    card = replace(
        old,
        recipe=how,
        clean_label=old.clean_label or clean_label,
        gives_no_names=False,
        renames=batch.renames,
    )

    if old.watch:
        card = with_watch(card, fresh.items, old.watch.air)
        if labels == {old.clean_label}:
            updated = _with_more_usual_air(file, card, store, fresh, name)
            return replace(updated, notes=(*batch.notes, *notes, *fresh.notes))

    old_air, has_air = newest_air(store, old.zero_label), card.clean_label in labels
    rezero = None
    if old_air and not has_air and not all(item.recording.about for item in fresh.items):
        rezero = _only_rezero(zeroings, old, name, notes)
    examples = with_air_of_their_time(fresh.examples, fresh.items, card, old_air, rezero)
    judgements, as_zeroed, by_share = _judged(model, examples, has_air)

    objections = checks.Objections(name, force)
    if old_air and labels == {old.clean_label}:
        objections.add(checks.untrue_label(examples, judgements, old))
        objections.add(checks.older_air(describe_batch(name, fresh.items, fresh.unused), old))
        updated = _with_newer_air(
            file, replace(old, renames=batch.renames), store, fresh, examples, name
        )
        notes = [*batch.notes, *notes, *fresh.notes, *updated.notes]
        return replace(updated, notes=tuple(notes), objections=objections.reasons)
    objections.add(checks.unlikely_amount(examples, judgements, model))
    del model, file  # the fit needs the memory
    release_freed_memory()
    objections.add(
        checks.untrue_label(examples, judgements, old)
        or checks.swapped_labels(examples, as_zeroed, old)
    )
    objections.add(checks.gases_left_out(examples, as_zeroed, card))
    checks.require_enough_of_new_gases(name, examples, card)

    store = _without_earlier_copies(store, examples)
    drift = checks.drift_shown(examples, judgements, old)
    entry = replace(describe_batch(name, fresh.items, fresh.unused), drift=drift)
    card = replace(
        card,
        signal=widened(old.signal, fresh.items, examples),
        amount_units=old.amount_units | amount_units([i for i in fresh.items if i.label in labels]),
        batches=(*old.batches, entry),
    )

    def tell() -> None:
        done = next(steps)
        progress("Comparing the two models" if done == total - 1 else "Learning", done, total)

    tell()
    built = build([*store, *examples], card, spares_memory=True, on_stage=tell)
    if old.gives_no_names and built.is_like_chance:
        built = built.without_names()
        notes.append("The model is still no better than chance, so it gives no names.")
    comparison = compare(old, store, examples, judgements, built)
    suspected = suspects_in_a_batch(built, fresh.items, examples, as_zeroed)
    objections.add(checks.no_gain(comparison, [item.name for item, _ in suspected]))

    entry = replace(
        entry,
        accuracy_before=comparison.before,
        accuracy_after=comparison.after,
        named_before=comparison.named_before,
        named_after=comparison.named_after,
    )
    built = with_history(built, [*old.batches, entry], suspected)
    notes += [f"{gas} is a new gas." for gas in sorted(labels - {*old.labels, card.clean_label})]
    notes += [*built.notes, *_amount_notes(built.card, fresh.items)]
    doubts = [*map(str, suspected), *checks.mistakable(examples, by_share, old)]
    if unconfirmed := checks.unconfirmed_labels(examples, as_zeroed, old):
        doubts.append(
            f"The old model cannot confirm the labels {', '.join(unconfirmed)}, so check that "
            "they were not mixed up."
        )
    notes = [*batch.notes, *notes, *fresh.notes, *comparison.notes]
    return Updated(built.to_bytes(), built.card, tuple(notes), tuple(doubts), objections.reasons)


def _judged(
    model: Model, examples: Sequence[Example], has_air: bool
) -> tuple[list[Judgement], list[Judgement], list[list[Judgement]]]:
    """What the model makes of a batch: as it stands, if re-zeroed, and at each share of that."""

    def judged(placed: Sequence[Example]) -> list[Judgement]:
        return judge_all(model, list(map(window_of, placed)))

    card = model.card
    if card.signal.has_onsets or card.clean_levels is None or card.watch:
        as_it_stands = judged(examples)
        return as_it_stands, as_it_stands, []
    known = tuple(card.clean_levels.tolist())
    by_share = [judged(at_air(examples, known, share)) for share in SHARES]
    # Clean air that has only moved is a re-zero, and no sign that the gases have changed.
    as_zeroed = by_share[-1]
    if not has_air:
        return as_zeroed, as_zeroed, by_share
    unzeroed = [replace(example, air=card.newer_air) for example in examples]
    return judged(at_air(unzeroed, known)), as_zeroed, by_share


def _with_newer_air(
    file: ModelFile, old: Card, store: Store, fresh: Fresh, examples: Sequence[Example], name: str
) -> Updated:
    """For smells that stay, clean air alone is a re-zero that the model carries with it."""
    store = store_of([*_without_earlier_copies(store, examples), *examples], old.signal)
    card = replace(
        old,
        signal=widened(old.signal, fresh.items, examples),
        newer_air=newest_air(examples, old.clean_label),
        batches=history_of(store, [*old.batches, describe_batch(name, fresh.items, fresh.unused)]),
    )
    return Updated(file.with_card(card, store), card, (_air_note(old, card),))


def _with_more_usual_air(
    file: ModelFile, card: Card, store: Store, fresh: Fresh, name: str
) -> Updated:
    """The card has the watch's new limits. No name depends on them, so the graph stays."""
    store = store_of(
        [*_without_earlier_copies(store, fresh.examples), *fresh.examples], card.signal
    )
    card = replace(
        card,
        signal=widened(card.signal, fresh.items, fresh.examples),
        batches=history_of(store, [*card.batches, describe_batch(name, fresh.items, fresh.unused)]),
    )
    return Updated(file.with_card(card, store), card, ())


def _air_note(old: Card, new: Card) -> str:
    """For a batch that holds nothing else."""
    before, after = old.latest_air, new.latest_air
    if before is None or after is None:
        return f"The batch holds only clean air. {_REZEROED}"
    channels = old.signal.channels
    furthest = int(np.abs(after - before).argmax())
    channel = channels[furthest]
    then, now = (float(channel.reading(levels[furthest])) for levels in (before, after))
    where = f" on {channel.name}, which moved most" if len(channels) > 1 else ""
    share = f" ({now / then - 1:+.0%})" if then > 0 else ""
    return (
        "The batch holds only clean air, which the model now expects at "
        f"{_rounded(now)} and not {_rounded(then)}{share}{where}. {_REZEROED}"
    )


def _rounded(reading: float) -> str:
    return f"{float(f'{reading:.4g}'):,.10g}"


def _only_rezero(
    zeroings: Sequence[Zeroing], card: Card, name: str, notes: list[str]
) -> Air | None:
    """For smells that stay, in a batch that neither holds the clean air of its time nor says it."""
    if len(zeroings) > 1:
        raise checks.RefusedError(
            name,
            f"several sensors use this model with a re-zero, so it cannot tell which "
            f"clean air goes with the batch; add a recording of {card.clean_label} to it",
        )
    air = "of the re-zero that is in force" if zeroings else "that the model last learned"
    notes.append(f"The batch has no {card.clean_label}, so it counts from the clean air {air}.")
    return zeroings[0].air if zeroings else None


def _amount_notes(card: Card, items: Sequence[Labelled]) -> Iterator[str]:
    for gas, calibration in card.calibrations.items():
        if gas in amount_units(items):
            yield f"Recalibrated {gas}."
        elif calibration.drift >= 1:
            yield f"{gas} gets no amounts until a batch gives some, since the sensor has drifted."


def _rezero(file: ModelFile, old: Card, store: Store, items: list[Labelled], name: str) -> Updated:
    """In exposure framing, clean air alone teaches only where clean air now is."""
    history = (*old.batches, describe_batch(name, items))
    card = replace(old, signal=rezeroed(old.signal, items), batches=history)
    return Updated(file.with_card(card, store), card, (_air_note(old, card),))


def _without_earlier_copies(store: Store, fresh: Sequence[Example]) -> Store:
    """A recording that was cut short by a stalled copy gives way to the whole one."""
    sources = {example.source for example in fresh}
    return tuple(example for example in store if example.source not in sources)
