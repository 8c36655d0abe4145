"""Labelled windows, cut by the same path that runs live, and a model's store of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise, zip_longest

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.frames import Recording
from edgegas.signal.framing import Window
from edgegas.signal.path import SignalPath
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.dataset import Labelled
from edgegas.training.data.splits import regrouped

_STORE_SAMPLES = 600_000
_STORE_WINDOWS = {"exposure": 200, "continuous": 700}
_STORE_BATCHES = 5
_TIME_BLOCKS = 3
_WINDOWS_WITH_OVERLAP = 800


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
    items: Sequence[Labelled], signal: SignalSettings, overlap: bool = False, batch: int = 0
) -> tuple[list[Example], list[Labelled]]:
    """The examples, and the recordings that gave none."""
    records = Counter(item.label for item in items)
    cut = [
        (item, _learnable(final_windows(item.recording, signal), signal))
        for item in regrouped(items)
    ]
    total = max(sum(len(windows) for _, windows in cut), 1)
    extra = int(np.clip(_WINDOWS_WITH_OVERLAP // total, 1, 12)) if overlap else 0
    random = np.random.default_rng(0)
    examples = []
    for item, windows in cut:
        # A label's only record makes several groups, so that some of it can be held out.
        groups = _TIME_BLOCKS if records[item.label] == 1 else 1
        for part, own in enumerate(np.array_split(np.arange(len(windows)), groups)):
            block, group = [windows[n] for n in own], f"{batch}/{item.group}/{part}"
            for window in [*block, *_straddling(block, signal, extra, random)]:
                response = window.response[: signal.stages[-1]].astype(np.float32)
                examples.append(
                    Example(response, window.baseline, item.label, group, batch, item.validation)
                )
    return examples, [item for item, windows in cut if not windows]


def _learnable(windows: list[Window], signal: SignalSettings) -> list[Window]:
    """A blip before the real exposure must not be learned as its gas."""
    heights = [window.response.max(initial=0) for window in windows]
    least = max(heights, default=0) / 3 if signal.framing == "exposure" else 0
    return [w for w, height in zip(windows, heights, strict=True) if w.trusted and height >= least]


def _straddling(
    windows: list[Window], signal: SignalSettings, count: int, random: np.random.Generator
) -> Iterator[Window]:
    """Windows across the joins, since a live one starts anywhere in a heater's cycle."""
    length = signal.stages[-1]
    for first, second in pairwise(windows):
        if round((second.time_s - first.time_s) * signal.samples_per_s) == length:
            levels = np.hstack([first.response + first.baseline, second.response + second.baseline])
            for start in random.integers(1, length, count):
                middle = float(np.median(own := levels[start : start + length]))
                yield replace(second, response=own - middle, baseline=middle)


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
