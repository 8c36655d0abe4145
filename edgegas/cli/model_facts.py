"""What `inspect` says of a model."""

from dataclasses import asdict
from typing import Any

from msgspec import to_builtins

from edgegas.cli.output import counted, listed
from edgegas.model.card import Card
from edgegas.terminal.words import NO_NAMES

_OF_AMOUNTS = ("lowest", "highest", "error", "strength_error", "drift")
_BY_FINGERPRINT = ("fingerprints", "unused", "lessons", "suspects")


def facts(card: Card) -> dict[str, Any]:
    return {
        "format_version": card.format_version,
        "labels": card.labels,
        "clean_label": card.clean_label,
        "framing": card.signal.framing,
        "rate_hz": card.signal.rate_hz,
        "unit": card.expected.channels.gas[0].unit,
        "channels": [{"name": c.name, "unit": c.unit} for c in card.expected.channels.gas],
        "recipe": asdict(card.recipe),
        "stages": [
            {
                "samples": length,
                "novelty_threshold": stage.novelty_threshold,
                "shares": stage.shares,
            }
            for length, stage in zip(card.signal.stages, card.stages, strict=True)
        ],
        "amounts": {
            gas: {
                "unit": card.amount_units[gas],
                **{key: getattr(each, key) for key in _OF_AMOUNTS},
            }
            for gas, each in card.calibrations.items()
        },
        "watch": card.watch and card.watch.summary(),
        "score": card.score,
        "gives_no_names": card.gives_no_names,
        "renames": dict(card.renames),
        "batches": [
            {k: v for k, v in to_builtins(b).items() if k not in _BY_FINGERPRINT}
            for b in card.batches
        ],
    }


def lines(card: Card) -> list[str]:
    signal, recipe, score = card.signal, card.recipe, card.score
    rate = f"{signal.rate_hz:g} Hz" if signal.rate_hz else "counted samples"
    text = [
        f"  gases    {', '.join(card.labels)}",
        f"  channels {listed(card.expected.channels.gas)}",
        f"  input    {rate}; {signal.framing} framing",
        f"  recipe   {recipe.name}, {recipe.classifier}; {recipe.dimensions}D ensemble, "
        f"pre-aging {recipe.pre_aging}",
    ]
    for gas, each in card.calibrations.items():
        fate = (
            "withheld, since the sensor drifted" if each.drift >= 1 else f"off by {each.error:.0%}"
        )
        unit = card.amount_units[gas]
        text.append(f"  amounts  {gas}, {each.lowest:.3g} to {each.highest:.3g} {unit}: {fate}")
    if score and len(card.labels) > 1:
        text.append(
            f"  score    {score['balanced_accuracy']:.0%} ({score['low']:.0%} to "
            f"{score['high']:.0%}) "
            f"when last trained, on {score['method']}"
        )
    if card.renames:
        text.append(f"  renames  {', '.join(f'{old} to {new}' for old, new in card.renames)}")
    if card.grades:
        text.append(f"  grades   {', '.join(card.grades)}, in that order")
    text += card.watch.sentences() if card.watch else ()
    if recipe.only_taught:
        text.append("It takes every smell for one that it was taught (--only-taught).")
    if card.gives_no_names:
        text.append(NO_NAMES)
    text.append("Stages, and each part's share of a verdict")
    for length, stage in zip(signal.stages, card.stages, strict=True):
        shares = ", ".join(f"{part} {share:.0%}" for part, share in stage.shares.items())
        text.append(f"  {length:6,} samples: {shares}")
    text.append("Batches")
    for number, batch in enumerate(card.batches, 1):
        gain = f"; {words}" if (words := batch.gain) else ""
        text.append(
            f"  {number:3}. {batch.added[:10]} {batch.name}: {counted(batch.counts.items())}{gain}"
        )
    return text
