"""Adds a labelled batch to a model, or says why not."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from edgegas.datasets.dataset import DataSet
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError, naming
from edgegas.memory import release_freed_memory
from edgegas.model.card import Batch, Card, Choices
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.judge import judge_all
from edgegas.model.store import Example, Store, require_windows
from edgegas.model.zeroing import Zeroing
from edgegas.samples.labels import MOST_LABELS
from edgegas.training.batches import Progress, amount_units, describe_batch
from edgegas.training.build import Built, build
from edgegas.training.data.examples import window_of
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.report.accuracy import is_like_chance
from edgegas.training.update import checks
from edgegas.training.update.comparison import compare
from edgegas.training.update.fresh import Fresh, cut_batch, new_items
from edgegas.training.update.ranges import move_of_clean_air, moved, rezeroed, widened

_REMEMBERED_BATCHES = 200
"""Older batches lose their fingerprints, so that the card stays small."""


@dataclass(frozen=True)
class Updated:
    data: bytes
    card: Card
    notes: tuple[str, ...]
    is_confirmed: bool = True
    """Nothing leaves the batch's labels in doubt."""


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
    old, store = model.card, model.store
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
        old, recipe=how, clean_label=old.clean_label or clean_label, gives_no_names=False
    )

    move = move_of_clean_air(store, fresh.examples, old)
    if move is None and old.label_levels and old.clean_label:
        fresh = _placed(fresh, zeroings, old, name)
    as_zeroed = judgements = judge_all(model, list(map(window_of, fresh.examples)))
    # Clean air that has only moved is a re-zero, and no sign that the gases have changed.
    if move is not None:
        as_zeroed = judge_all(model, list(map(window_of, moved(fresh.examples, -move))))
    if not force:
        checks.require_likely_amounts(name, fresh.examples, judgements, model)
    del model, file  # the fit needs the memory
    release_freed_memory()
    if not force:
        checks.require_true_labels(name, fresh.examples, judgements, old)
        checks.require_unswapped(name, fresh.examples, as_zeroed, old)
        checks.require_every_gas_if_changed(name, fresh.examples, as_zeroed, card)
    checks.require_enough_of_new_gases(name, fresh.examples, card)

    store = _without_earlier_copies(store, fresh.examples)
    store = store if move is None else tuple(moved(store, move))
    drift = checks.drift_shown(fresh.examples, judgements, old)
    entry = replace(describe_batch(name, fresh.items, fresh.unused), drift=drift)
    card = replace(
        card,
        signal=widened(old.signal, fresh.items, fresh.examples),
        amount_units=old.amount_units | amount_units([i for i in fresh.items if i.label in labels]),
        batches=_history(old, entry),
    )

    def tell() -> None:
        done = next(steps)
        progress("Comparing the two models" if done == total - 1 else "Learning", done, total)

    tell()
    built = build([*store, *fresh.examples], card, spares_memory=True, on_stage=tell)
    if old.gives_no_names and _is_like_chance(built):
        built = built.without_names()
        notes.append("The model is still no better than chance, so it gives no names.")
    comparison = compare(old, store, fresh.examples, judgements, built)
    if not force:
        checks.require_gain(name, comparison)

    entry = replace(
        entry,
        accuracy_before=comparison.before,
        accuracy_after=comparison.after,
        named_before=comparison.named_before,
        named_after=comparison.named_after,
    )
    built = replace(built, card=replace(built.card, batches=_history(old, entry)))
    notes += [f"{gas} is a new gas." for gas in sorted(labels - {*old.labels, card.clean_label})]
    if move is not None and labels == {old.clean_label}:
        notes.append(f"{_air_note(old, built.card)} Every other smell has moved with it.")
    notes += [*built.notes, *_amount_notes(built.card, fresh.items)]
    if doubtful := checks.unconfirmed_labels(fresh.examples, as_zeroed, old):
        notes.append(
            f"The old model cannot confirm the labels {', '.join(doubtful)}, so check that they "
            "were not mixed up."
        )
    notes = [*batch.notes, *notes, *fresh.notes, *comparison.notes]
    return Updated(built.to_bytes(), built.card, tuple(notes), is_confirmed=not doubtful)


def _is_like_chance(built: Built) -> bool:
    guesses = built.held_out
    return not guesses or is_like_chance(
        [guess.example.label for guess in guesses],
        [guess.likeliest for guess in guesses],
        [guess.example.source for guess in guesses],
    )


def _air_note(old: Card, new: Card) -> str:
    """For a batch that holds nothing else."""
    before, after = old.clean_levels, new.clean_levels
    if before is None or after is None:
        return "The batch holds only clean air."
    channels = old.signal.channels
    furthest = int(np.abs(after - before).argmax())
    channel = channels[furthest]
    then, now = (float(channel.reading(levels[furthest])) for levels in (before, after))
    where = f" on {channel.name}, which moved most" if len(channels) > 1 else ""
    share = f" ({now / then - 1:+.0%})" if then > 0 else ""
    return (
        "The batch holds only clean air, which the model now expects at "
        f"{_rounded(now)} and not {_rounded(then)}{share}{where}."
    )


def _rounded(reading: float) -> str:
    return f"{float(f'{reading:.4g}'):,.10g}"


def _placed(fresh: Fresh, zeroings: Sequence[Zeroing], card: Card, name: str) -> Fresh:
    """Smells that stay count from the clean air of their time, and this batch holds none."""
    if len(zeroings) > 1:
        raise checks.RefusedError(
            name,
            f"several sensors use this model with a re-zero, so it cannot tell which "
            f"clean air goes with the batch; add a recording of {card.clean_label} to it",
        )
    shift = zeroings[0].shift(card) if zeroings else None
    air = "that the model last learned" if shift is None else "of the re-zero that is in force"
    note = f"The batch has no {card.clean_label}, so it counts from the clean air {air}."
    examples = fresh.examples if shift is None else moved(fresh.examples, shift)
    return replace(fresh, examples=examples, notes=[*fresh.notes, note])


def _amount_notes(card: Card, items: Sequence[Labelled]) -> Iterator[str]:
    for gas, calibration in card.calibrations.items():
        if gas in amount_units(items):
            span = math.exp(2 * calibration.spread)
            yield f"Recalibrated {gas}. Its interval now spans a factor of {span:.2f} or more."
        elif calibration.drift >= 1:
            yield f"{gas} gets no amounts until a batch gives some, since the sensor has drifted."


def _rezero(file: ModelFile, old: Card, store: Store, items: list[Labelled], name: str) -> Updated:
    """In exposure framing, clean air alone teaches only where clean air now is."""
    history = _history(old, describe_batch(name, items))
    card = replace(old, signal=rezeroed(old.signal, items), batches=history)
    note = f"{_air_note(old, card)} That re-zeroes the model, and no gas was checked."
    return Updated(file.with_card(card, store), card, (note,))


def _without_earlier_copies(store: Store, fresh: Sequence[Example]) -> Store:
    """A recording that was cut short by a stalled copy gives way to the whole one."""
    sources = {example.source for example in fresh}
    return tuple(example for example in store if example.source not in sources)


def _history(old: Card, newest: Batch) -> tuple[Batch, ...]:
    batches = (*old.batches, newest)
    forgotten = (
        replace(batch, fingerprints=(), unused=(), lessons=())
        for batch in batches[:-_REMEMBERED_BATCHES]
    )
    return (*forgotten, *batches[-_REMEMBERED_BATCHES:])
