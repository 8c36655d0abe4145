"""Labelled windows, cut by the same path that runs live, and a model's store of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.block import Recording
from edgegas.signal.framing import Window
from edgegas.signal.path import SignalPath
from edgegas.signal.settings import SignalSettings
from edgegas.training.dataset import Labelled
from edgegas.training.splits import regrouped

_STORE_SAMPLES = 600_000
_STORE_WINDOWS = {"exposure": 200, "continuous": 700}
_STORE_BATCHES = 5
_TIME_BLOCKS = 3


@dataclass(frozen=True)
class Example:
    response: Floats
    baseline: float
    label: str
    group: str
    batch: int = 0
    validation: bool = False


def final_windows(recording: Recording, signal: SignalSettings) -> list[Window]:
    path = SignalPath(signal)
    steps = []
    counted = 0
    for block in recording.blocks:
        if block.restarted:
            steps += path.interrupt("fault", "restart")
        times_s = block.times_s if signal.rate_hz else None
        if times_s is None:
            times_s = (counted + np.arange(len(block.values))) / signal.samples_per_s
        steps += path.feed(times_s, block.values)
        counted += len(block.values)
    steps += path.framer.close(path.time_s)
    return [step for step in steps if isinstance(step, Window) and step.final]


def cut_examples(
    items: Sequence[Labelled], signal: SignalSettings, phases: int = 1, batch: int = 0
) -> tuple[list[Example], list[Labelled]]:
    """The examples, and the recordings that gave none.

    A live window starts anywhere in a heater's cycle, so records are cut at several `phases`.
    """
    records = Counter(item.label for item in items)
    examples, barren = [], []
    for item in regrouped(items):
        # A label's only record makes several groups, so that some of it can be held out.
        groups = _TIME_BLOCKS if records[item.label] == 1 else 1
        if phases > 1:
            parts = _overlapping_windows(item.recording, signal, phases, groups)
        else:
            windows = _learnable(final_windows(item.recording, signal), signal)
            parts = [(n * groups // len(windows), window) for n, window in enumerate(windows)]
        if not parts:
            barren.append(item)
        for part, window in parts:
            response = window.response[: signal.stages[-1]].astype(np.float32)
            group = f"{batch}/{item.group}/{part}"
            examples.append(
                Example(response, window.baseline, item.label, group, batch, item.validation)
            )
    return examples, barren


def _learnable(windows: list[Window], signal: SignalSettings) -> list[Window]:
    """A blip before the real exposure must not be learned as its gas."""
    heights = [window.response.max(initial=0) for window in windows]
    least = max(heights, default=0) / 3 if signal.framing == "exposure" else 0
    return [w for w, height in zip(windows, heights, strict=True) if w.trusted and height >= least]


def _overlapping_windows(
    recording: Recording, signal: SignalSettings, phases: int, groups: int
) -> list[tuple[int, Window]]:
    """With their group's number. The record is cut first, so that no two groups share a sample."""
    length = signal.stages[-1]
    groups = max(1, min(groups, len(recording) // (length + 1)))
    edges = np.linspace(0, len(recording), groups + 1).astype(int).tolist()
    starts = [round(length * (phase * 0.382 % 1)) for phase in range(phases)]
    return [
        (group, window)
        for group in range(groups)
        for start in starts
        for window in final_windows(recording.cut(edges[group] + start, edges[group + 1]), signal)
    ]


def capped(examples: Sequence[Example], limit: int) -> list[Example]:
    """At most `limit`, shared evenly between labels, and between each one's newest batches."""
    by_label: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index in np.random.default_rng(0).permutation(len(examples)).tolist():
        by_label[examples[index].label][examples[index].batch].append(index)
    queues = [
        _in_turn([batches[b] for b in sorted(batches, reverse=True)[:_STORE_BATCHES]])
        for _, batches in sorted(by_label.items())
    ]
    return [examples[index] for index in sorted(islice(_in_turn(queues), limit))]


def store_of(examples: Sequence[Example], signal: SignalSettings) -> tuple[Example, ...]:
    length = signal.stages[-1]
    limit = min(_STORE_WINDOWS[signal.framing], _STORE_SAMPLES // length)
    kept = capped(examples, max(limit, 6 * len({example.label for example in examples})))
    return tuple(replace(e, response=e.response[:length], validation=False) for e in kept)


def _in_turn(queues: list[list[int]]) -> list[int]:
    return [index for index in chain(*zip_longest(*queues)) if index is not None]
