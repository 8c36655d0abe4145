"""That the C says what the ONNX file says: here, and again on the board."""

import math
from collections.abc import Iterator
from itertools import groupby
from statistics import fmean
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Event, State, Verdict
from edgegas.microcontroller.small import SmallModel
from edgegas.microcontroller.teacher import Teacher
from edgegas.monitor import predict
from edgegas.native import Fields, ffi, in_ms, lib, new
from edgegas.samples.frames import Block, Recording
from edgegas.signal.continuous import settling_fields
from edgegas.signal.settings import SignalSettings
from edgegas.training.export.parity import ExportError, require_same

_MOST_LABELS = 3
_WINDOWS_OF_A_LABEL = 5
"""After the minute in which its level settles."""
_FLUTTER = 0.002
"""In level, where a window is one frame. Equal readings would be a dead sensor's."""


def require_parity(small: SmallModel, teacher: Teacher) -> None:
    """On every stored window."""
    model, labels = new("eg_model", small.fields), small.card.labels
    statistics = teacher.statistics_of(teacher.examples)
    shares, novelty = np.zeros((len(statistics), len(labels))), np.zeros(len(statistics))
    for n, row in enumerate(statistics.tolist()):
        written = ffi.from_buffer("double[]", shares[n])
        novelty[n] = lib.eg_network_run(ffi.addressof(model.network), row, written)
    require_same(small.model.infer_on(teacher.windows_of(teacher.examples), 0), (shares, novelty))

    for gas, regression in small.regressions.items():
        own = ffi.addressof(model.calibrated[labels.index(gas)], "regression")
        levels = statistics[:, : len(regression.mean)]
        estimates = [lib.eg_regression_run(own, row, len(row)) for row in levels.tolist()]
        given = [(each.log_amount, each.position, each.misfit) for each in estimates]
        if not np.allclose(given, regression(levels)):
            raise ExportError(f"the C's amounts of {gas} differ from Python's")


def check_fields(small: SmallModel) -> Fields:
    """Of an `eg_check`: a made-up stream, and the events that `predict` gives for it."""
    signal = small.card.signal
    frame_ms = in_ms(fmean(signal.scans.cycle_s) if signal.scans else 1 / signal.samples_per_s)
    stretches = list(_stretches(small, frame_ms))
    values = np.vstack(list(map(_frames, stretches)))
    block = Block(values, np.arange(len(values)) * frame_ms / 1000, small.card.expected.channels)
    given = predict(small.model, Recording("-", (block,)))
    expected = (each for event in given if (each := _expected(event, small.card.labels)))
    events = [next(alike) for _, alike in groupby(expected, lambda each: [*each.values()][:3])]
    fields = {
        "frame_ms": frame_ms,
        "stretch_count": len(stretches),
        "event_count": len(events),
        "stretches": stretches,
        "events": events,
    }
    if not _passes(new("eg_model", small.fields), new("eg_check", fields)):
        raise ExportError("the C's events differ from Python's")
    return fields


def _passes(model: Any, check: Any) -> bool:
    memory = ffi.new("double[]", lib.eg_nose_memory(model))
    nose, repeats = ffi.new("eg_nose *"), ffi.new("uint32_t[]", model.smell.judge.channels)
    lib.eg_nose_begin(nose, model, memory, repeats, ffi.NULL, ffi.NULL)
    return bool(lib.eg_nose_check(nose, check))


def _stretches(small: SmallModel, frame_ms: int) -> Iterator[Fields]:
    """Clean air, a few smells, and then no readings. Each has its label's usual statistics."""
    card, signal = small.card, small.card.signal
    width = len(signal.channels)
    windows = math.ceil(settling_fields(signal)["capacity"] / signal.window) + _WINDOWS_OF_A_LABEL
    for label in sorted(card.labels, key=lambda label: label != card.clean_label)[:_MOST_LABELS]:
        means = small.likelihood.density.labels.means[card.labels.index(label)]
        levels, *movement = means.reshape(-1, width)
        spread, step = np.exp(movement) if movement else (_FLUTTER, 2 * _FLUTTER)
        yield {
            "frames": _readings(signal, levels + spread) + _readings(signal, levels - spread),
            "hold": max(round(float(np.median(2 * spread / step))), 1),
            "count": windows * signal.window,
        }
    unbridged = int(small.fields["framer"]["bridged_ms"] // frame_ms) + 2
    yield {"frames": [math.nan] * 2 * width, "hold": 1, "count": unbridged}


def _readings(signal: SignalSettings, levels: Floats) -> list[float]:
    """As a board holds them."""
    pairs = zip(signal.channels, levels, strict=True)
    return [float(np.float32(channel.reading(level))) for channel, level in pairs]


def _frames(stretch: Fields) -> Floats:
    turns = np.arange(stretch["count"]) // stretch["hold"] % 2
    return np.asarray(np.reshape(stretch["frames"], (2, -1))[turns])


def _expected(event: Event, labels: tuple[str, ...]) -> Fields | None:
    if isinstance(event, State):
        return {"state": _code(event.state), "reason": _code(event.reason), "gas": lib.EG_NO_LABEL}
    if isinstance(event, Verdict):
        return {
            "state": lib.EG_NO_STATE,
            "reason": _code(event.reason),
            "gas": lib.EG_NO_LABEL if event.gas is None else labels.index(event.gas),
            "probability": max(event.probabilities.values()),
        }
    return None


def _code(name: str | None) -> int:
    return int(getattr(lib, f"EG_{name.upper()}")) if name else 0
