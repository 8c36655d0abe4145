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
        windows = []
        for phase in range(phases):
            start = round(signal.stages[-1] * (phase * 0.382 % 1))
            windows += final_windows(item.recording.cut(start, len(item.recording)), signal)
        if signal.framing == "exposure":
            # A blip before the real exposure must not be learned as its gas.
            tallest = max((window.response.max(initial=0) for window in windows), default=0)
            windows = [w for w in windows if w.response.max(initial=0) >= tallest / 3]
        windows = [window for window in windows if window.trusted]
        if not windows:
            barren.append(item)
        for n, window in enumerate(sorted(windows, key=lambda window: window.time_s)):
            part = n * _TIME_BLOCKS // len(windows) if records[item.label] == 1 else 0
            response = window.response[: signal.stages[-1]].astype(np.float32)
            group = f"{batch}/{item.group}/{part}"
            examples.append(
                Example(response, window.baseline, item.label, group, batch, item.validation)
            )
    return examples, barren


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
