"""Adds a labelled batch to a model, or says why not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.events import Verdict
from edgegas.model.card import Card, Choices
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.judge import judge
from edgegas.model.store import Example
from edgegas.signal.framing import Window
from edgegas.signal.settings import ChannelSettings, SignalSettings
from edgegas.training.build import build
from edgegas.training.data.dataset import DataSet, Labelled
from edgegas.training.data.examples import cut_examples
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.data.survey import even_curves
from edgegas.training.fit.recipes import RECIPES
from edgegas.training.report.accuracy import balanced_accuracy
from edgegas.training.train import MOST_LABELS, describe_batch, unused_notes

_REMEMBERED_BATCHES = 200


class RefusedError(EdgegasError):
    """The batch is sound as data, but should not be added."""


@dataclass(frozen=True)
class Updated:
    data: bytes
    card: Card
    notes: tuple[str, ...]


def update(
    file: ModelFile, batch: DataSet, name: str, how: Choices, force: bool = False
) -> Updated:
    """`batch` is loaded for the model in `file`."""
    model = Model(file, with_store=True)
    old, store = model.card, model.store
    framing = FRAMINGS[old.signal.framing]
    items, notes = _new_items(framing.select(batch.items, batch.clean_label), old, name)
    number = len(old.batches)
    cut = cut_examples(items, old.signal, RECIPES[old.recipe.name].augments, number)
    usable = [example for example in cut.examples if len(example.response) >= old.signal.stages[0]]
    if not usable:
        moves = "rises" if old.signal.channels[0].direction > 0 else "falls"
        raise EdgegasError(
            f"{name}: no recording has a whole exposure in which the reading {moves}, as it did "
            "in training; check the column and its unit."
        )
    if len({*old.labels, *(example.label for example in usable)}) > MOST_LABELS:
        raise EdgegasError(
            f"{name}: it would take the model past its limit of {MOST_LABELS} labels."
        )
    verdicts = {id(example): _verdict(model, example) for example in usable}
    if not force and (sign := _swapped([(e.label, verdicts[id(e)].gas) for e in usable], old)):
        raise RefusedError(_mislabelled(name, sign))

    del model  # the fit needs the memory
    fitted = build([*store, *usable], replace(old, recipe=how, signal=_widened(old.signal, items)))
    compared = [(example, gas) for example, gas in fitted.held_out if example.batch == number]
    truth = [example.label for example, _ in compared]
    before = _accuracy(truth, [verdicts[id(example)].likeliest for example, _ in compared])
    after = _accuracy(truth, [gas for _, gas in compared])
    if not force and before is not None and after is not None:
        _require_gain(name, truth, before, after)

    entry = replace(describe_batch(name, items), accuracy_before=before, accuracy_after=after)
    history = [*old.batches, entry]
    for index in range(len(history) - _REMEMBERED_BATCHES):
        history[index] = replace(history[index], fingerprints=())
    fitted = replace(fitted, card=replace(fitted.card, batches=tuple(history)))
    notes += [f"{label} is a new gas." for label in fitted.card.labels if label not in old.labels]
    if not compared:
        notes.append("The batch is too small to check that the update is better.")
    notes += unused_notes(cut.without_window, framing)
    return Updated(fitted.to_bytes(), fitted.card, (*batch.notes, *notes))


def _verdict(model: Model, example: Example) -> Verdict:
    window = Window(
        0, None, example.response.astype(np.float64), np.array(example.reference), final=True
    )
    return judge(model, window).verdict


def _new_items(given: list[Labelled], card: Card, name: str) -> tuple[list[Labelled], list[str]]:
    known = {mark: earlier for earlier in card.batches for mark in earlier.fingerprints}
    repeats = [item for item in given if item.recording.fingerprint in known]
    if repeats and len(repeats) == len(given):
        earlier = known[repeats[0].recording.fingerprint]
        raise RefusedError(
            f"{name}: this batch was already added, as {earlier.name} on {earlier.added[:10]}; "
            "record a new one."
        )
    items = [item for item in given if item.recording.fingerprint not in known]
    for item in items:
        rate_hz, needed_hz = item.recording.rate_hz, card.signal.rate_hz
        if card.signal.is_too_slow(rate_hz or 0):
            raise EdgegasError(
                f"{item.recording.source}: it has {rate_hz or 0:g} samples a second, and the model "
                f"needs {needed_hz:g}; correct --rate or --time-unit, or record again."
            )
    return items, [f"Left out {item.name}: the model already has it." for item in repeats]


def _widened(signal: SignalSettings, items: Sequence[Labelled]) -> SignalSettings:
    """An aged or replaced sensor reads otherwise in clean air."""
    curves = even_curves([item.recording for item in items], signal.rate_hz)
    surveyed = FRAMINGS[signal.framing].survey(curves, signal.rate_hz)
    return replace(
        signal, channels=tuple(map(_widened_channel, signal.channels, surveyed.channels))
    )


def _widened_channel(old: ChannelSettings, new: ChannelSettings) -> ChannelSettings:
    channel = replace(
        old, lowest=min(old.lowest, new.lowest), highest=max(old.highest, new.highest)
    )
    if (new.direction, new.linear_scale) != (old.direction, old.linear_scale):
        return replace(channel, clean_ceiling=None, clean_floor=None)  # levels do not compare
    ceilings = [c.clean_ceiling for c in (old, new) if c.clean_ceiling is not None]
    floors = [c.clean_floor for c in (old, new) if c.clean_floor is not None]
    return replace(
        channel, clean_ceiling=max(ceilings, default=None), clean_floor=min(floors, default=None)
    )


def _swapped(named: list[tuple[str, str | None]], card: Card) -> str | None:
    """Drift makes exposures unfamiliar, or pushes them one way. Wrong labels do neither."""
    totals, pairs = Counter(label for label, _ in named), Counter(named)
    taken_for = {
        label: gas
        for (label, gas), count in pairs.items()
        if gas not in (None, label) and count > totals[label] / 2
    }
    right = sum(label == gas for label, gas in named)
    others = sum(count for label, count in totals.items() if label not in taken_for)
    for label, gas in taken_for.items():
        if gas in taken_for and label in taken_for.values():
            return (
                f"its {label} is just like the model's {gas}, and its {gas} like {taken_for[gas]}"
            )
        # One stray among many exposures is an ordinary error.
        unanimous = pairs[label, gas] >= 0.9 * totals[label] and (
            totals[label] > 1 or len(named) < 4
        )
        if unanimous and right >= 0.8 * others and (label in card.labels or gas not in totals):
            return f"every exposure labelled {label} is just like the model's {gas}"
    return None


def _require_gain(name: str, truth: list[str], before: float, after: float) -> None:
    labels = len(set(truth))
    chance = 1 / labels
    if labels > 1 and len(truth) >= 12 and max(before, after) < chance + 0.15 * (1 - chance):
        sign = f"its labels cannot be learned ({after:.0%} right, where chance is {chance:.0%})"
        raise RefusedError(_mislabelled(name, sign))
    # One exposure either way is luck.
    if after < before - max(0.03, 1 / (labels * min(Counter(truth).values()))) - 1e-9:
        raise RefusedError(
            f"{name}: the update would be worse, with {after:.0%} right on exposures that neither "
            f"model trained on, against {before:.0%} now; add it anyway with --force."
        )


def _mislabelled(name: str, sign: str) -> str:
    return f"{name}: the batch looks mislabelled, because {sign}; check it, or add it with --force."


def _accuracy(truth: list[str], guesses: list[str]) -> float | None:
    return balanced_accuracy(truth, guesses) if truth else None
