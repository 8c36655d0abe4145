"""What `inspect` says of a model."""

from dataclasses import asdict
from typing import Any

from edgegas.cli.output import counted, listed
from edgegas.model.card import Card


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
        "score": card.score,
        "batches": [
            {k: v for k, v in asdict(b).items() if k != "fingerprints"} for b in card.batches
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
    if score:
        text.append(
            f"  score    {score['balanced_accuracy']:.0%} ({score['low']:.0%} to "
            f"{score['high']:.0%}) "
            f"when first trained, on {score['method']}"
        )
    text.append("Stages, and each part's share of a verdict")
    for length, stage in zip(signal.stages, card.stages, strict=True):
        shares = ", ".join(f"{part} {share:.0%}" for part, share in stage.shares.items())
        text.append(f"  {length:6,} samples: {shares}")
    text.append("Batches")
    for number, batch in enumerate(card.batches, 1):
        compared = batch.accuracy_before is not None and batch.accuracy_after is not None
        gain = (
            f"; {batch.accuracy_before:.0%} right before, {batch.accuracy_after:.0%} after"
            if compared
            else ""
        )
        text.append(
            f"  {number:3}. {batch.added[:10]} {batch.name}: {counted(batch.counts.items())}{gain}"
        )
    return text
