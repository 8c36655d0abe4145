from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edgegas.cli import arguments
from edgegas.cli.output import counted, show, show_json
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.reading.files import read_file
from edgegas.samples.frames import Recording
from edgegas.terminal.chart import chart


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a recording, or an .onnx model")
    arguments.add_json(parser)
    arguments.add_reading(parser)


def main(args: Namespace) -> None:
    if ".onnx" in Path(args.file).suffixes:
        card = Model.load(args.file).card
        facts, lines = _model_facts(card), _model_lines(card)
    else:
        recording = read_file(args.file, arguments.read_options(args))
        facts = _recording_facts(recording)
        lines = _recording_lines(recording, facts)
    if args.json:
        show_json({"source": args.file, **facts})
    else:
        show(args.file, *lines)


def _recording_facts(recording: Recording) -> dict[str, Any]:
    values, times_s = recording.values[:, 0], recording.times_s
    finite = values[np.isfinite(values)]
    return {
        "samples": len(finite),
        "rate_hz": recording.rate_hz,
        "duration_s": None if times_s is None else round(float(times_s[-1] - times_s[0]), 6),
        "first": float(finite[0]),
        "last": float(finite[-1]),
        "lowest": float(finite.min()),
        "highest": float(finite.max()),
        "mean": float(finite.mean()),
        "unit": recording.unit,
        "missing": len(values) - len(finite),
        "restarts": len(recording.blocks) - 1,
        "column": recording.origin.name or recording.origin.number,
        "time_column": recording.origin.time,
        "skipped": dict(recording.skipped),
    }


def _recording_lines(recording: Recording, facts: dict[str, Any]) -> list[str]:
    timing = (
        f" at {facts['rate_hz']:g} Hz, over {facts['duration_s']:g} s" if facts["rate_hz"] else ""
    )
    skipped = ", ".join(f"{count:,} ({why})" for why, count in recording.skipped.items())
    return [
        f"  layout    {recording.origin.layout}",
        f"  readings  column {facts['column']}, in {facts['unit'] or 'no stated unit'}",
        f"  times     {facts['time_column'] or ('counted' if timing else 'none; give --rate')}",
        f"  samples   {facts['samples']:,}{timing}",
        f"  breaks    {facts['missing']:,} missing readings, {facts['restarts']} restarts",
        f"  skipped   {skipped or 'nothing'}",
        *chart(recording.values[:, 0], 80, 10),
    ]


def _model_facts(card: Card) -> dict[str, Any]:
    return {
        "format_version": card.format_version,
        "labels": card.labels,
        "clean_label": card.clean_label,
        "framing": card.signal.framing,
        "rate_hz": card.signal.rate_hz,
        "unit": card.expected.unit,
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


def _model_lines(card: Card) -> list[str]:
    signal, recipe, score = card.signal, card.recipe, card.score
    rate = f"{signal.rate_hz:g} Hz" if signal.rate_hz else "counted samples"
    lines = [
        f"  gases    {', '.join(card.labels)}",
        f"  input    {rate}, in {card.expected.unit or 'no stated unit'}; {signal.framing} framing",
        f"  recipe   {recipe.name}, {recipe.classifier}; {recipe.dimensions}D ensemble, "
        f"pre-aging {recipe.pre_aging}",
    ]
    if score:
        lines.append(
            f"  score    {score['balanced_accuracy']:.0%} ({score['low']:.0%} to "
            f"{score['high']:.0%}) "
            f"when first trained, on {score['method']}"
        )
    lines.append("Stages, and each part's share of a verdict")
    for length, stage in zip(signal.stages, card.stages, strict=True):
        shares = ", ".join(f"{part} {share:.0%}" for part, share in stage.shares.items())
        lines.append(f"  {length:6,} samples: {shares}")
    lines.append("Batches")
    for number, batch in enumerate(card.batches, 1):
        compared = batch.accuracy_before is not None and batch.accuracy_after is not None
        gain = (
            f"; {batch.accuracy_before:.0%} right before, {batch.accuracy_after:.0%} after"
            if compared
            else ""
        )
        lines.append(
            f"  {number:3}. {batch.added[:10]} {batch.name}: {counted(batch.counts.items())}{gain}"
        )
    return lines
