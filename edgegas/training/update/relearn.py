"""Learns a whole folder anew, for a model that also holds windows of recordings from elsewhere."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest

from edgegas.datasets.dataset import DataSet
from edgegas.model.card import Batch, Card
from edgegas.model.store import Example
from edgegas.training.batches import (
    Progress,
    amount_units,
    describe_batches,
    now,
    with_history,
)
from edgegas.training.build import Built, build
from edgegas.training.data.air import newest_air, with_air_of_their_time
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.report.accuracy import estimate_accuracy
from edgegas.training.suspects import suspects
from edgegas.training.train import Trained
from edgegas.training.update.fresh import Fresh, NoWindowsError, cut_batch
from edgegas.training.update.ranges import widened
from edgegas.training.usual_air import with_watch

_METHOD = "its own windows, with each recording held out in turn"


def relearn(
    old: Card,
    kept: Sequence[Example],
    data: DataSet,
    name: str,
    renames: Mapping[str, str],
    here: Collection[str],
    progress: Progress,
) -> Trained:
    """`kept` have no file, and so the model must go on cutting windows as it cut those.

    `renames` is for their labels. `here` has the fingerprints that do have a file.
    """
    progress("Learning", 0, 2)
    kept = [replace(e, label=renames.get(e.label, e.label)) for e in kept]
    items = FRAMINGS[old.signal.framing].select(data.items, data.clean_label)
    try:
        fresh = cut_batch(items, old, name)
    except NoWindowsError:
        fresh = Fresh(items, [], [])
    labels = {example.label for example in [*kept, *fresh.examples]}
    clean_label = data.clean_label if data.clean_label in labels else None
    units = {renames.get(gas, gas): unit for gas, unit in old.amount_units.items()}
    card = replace(
        old,
        clean_label=clean_label,
        gives_no_names=False,
        amount_units={g: u for g, u in (units | amount_units(fresh.items)).items() if g in labels},
        renames=data.renames,
        retrained=now(),
    )
    absent_air = [
        air for air in (old.watch.air if old.watch else ()) if air.fingerprint not in here
    ]
    card = with_watch(card, fresh.items, absent_air)
    examples = with_air_of_their_time(
        fresh.examples, fresh.items, card, newest_air(kept, card.zero_label)
    )
    examples = sorted([*kept, *examples], key=lambda example: example.batch)
    if fresh.examples:
        newest = [example for example in examples if example.batch == examples[-1].batch]
        card = replace(card, signal=widened(old.signal, fresh.items, newest))

    built = build(examples, card, spares_memory=True)
    built = built.without_names() if built.is_like_chance and built.held_out else built
    batches = describe_batches(name, fresh.items, fresh.unused, old.batches)
    for number, earlier in enumerate(old.batches):
        own = [example for example in kept if example.batch == number]
        batches[number] = _with_absent(batches[number], earlier, own, here)
    built = with_history(built, batches, suspects(built, fresh.items))
    built = replace(built, card=replace(built.card, score=_score(built)))
    notes = (*fresh.notes, *built.notes)
    return Trained(built.to_bytes(), built.card, built.held_out, None, notes, None)


def _with_absent(
    batch: Batch, earlier: Batch, kept: Sequence[Example], here: Collection[str]
) -> Batch:
    """Adds what the earlier model knew of the batch's recordings that have no file."""
    lessons = dict(zip_longest(earlier.fingerprints, earlier.lessons, fillvalue=""))
    absent = {mark: taught for mark, taught in lessons.items() if mark not in here}
    counts = Counter(label for label, _ in {(e.label, e.recording) for e in kept})
    return replace(
        batch,
        counts=dict(Counter(batch.counts) + counts),
        fingerprints=(*batch.fingerprints, *absent),
        lessons=(*batch.lessons, *absent.values()),
        recorded_utc_s=earlier.recorded_utc_s | batch.recorded_utc_s,
    )


def _score(built: Built) -> dict[str, float | int | str]:
    if not built.held_out or built.card.only_watches:
        return {}
    examples, guesses, _ = zip(*built.held_out, strict=True)
    counts_sittings = FRAMINGS[built.card.signal.framing].counts_sittings
    accuracy = estimate_accuracy(examples, guesses, counts_sittings)
    interval = {"low": accuracy.low, "high": accuracy.high}
    return {"balanced_accuracy": accuracy.value, **interval, "method": _METHOD}
