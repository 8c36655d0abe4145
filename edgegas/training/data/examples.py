"""Labelled windows, cut by the same path that runs live."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.model.store import Example, Store
from edgegas.monitor import path_for, play
from edgegas.samples.frames import Recording
from edgegas.signal.settings import SignalSettings
from edgegas.signal.window import Window
from edgegas.training.data.framing import FRAMINGS
from edgegas.training.data.splits import regrouped, take_counts

_STORE_SAMPLES = 600_000
"""About 3 MB of a model file."""
_STORE_BATCHES = 5
"""For each label. Older batches say little about today's sensor."""
_STORE_RECORDINGS = 15
"""Five batches of three. Older ones stay until there are this many, so that pressing Learn after
each new recording does not push out a whole first training."""
_CALIBRATING_BATCHES = 3
"""With one, a single new amount would displace a whole calibration."""
_FEWEST_STORED = 6
"""For each label, however long the window."""
_TIME_BLOCKS = 3
"""A label's only record makes this many groups, so that some of it can be held out."""
_CYCLIC = 0.5
"""An autocorrelation this high, after it has once been negative, is no accident."""
_WINDOWS_WITH_OVERLAP = 800
_MOST_OVERLAP = 12
"""Overlapping windows top the examples up to about the former, with at most this many a join."""


@dataclass(frozen=True)
class Cut:
    examples: list[Example]
    without_window: list[Labelled]
    """The recordings that gave no example."""


def final_windows(recording: Recording, signal: SignalSettings) -> list[Window]:
    steps = play(recording, path_for(signal))
    return [step for step in steps if isinstance(step, Window) and step.final]


def window_of(example: Example) -> Window:
    response, reference = example.response.astype(np.float64), np.array(example.reference)
    return Window(0, None, response, reference, final=True)


def cut_examples(items: Sequence[Labelled], signal: SignalSettings, overlap: bool = False) -> Cut:
    framing = FRAMINGS[signal.framing]
    items = regrouped(items)
    windows_of = [framing.learnable(final_windows(item.recording, signal)) for item in items]
    total = max(sum(map(len, windows_of)), 1)
    overlap = overlap or _are_cyclic(windows_of)
    extra = int(np.clip(_WINDOWS_WITH_OVERLAP // total, 1, _MOST_OVERLAP)) if overlap else 0
    takes = take_counts(items)
    random = np.random.default_rng(0)
    cut = Cut([], [])
    for item, windows in zip(items, windows_of, strict=True):
        source = item.source
        if not windows:
            cut.without_window.append(item)
        block_count = _TIME_BLOCKS if takes[item.label] == 1 else 1
        for part, numbers in enumerate(np.array_split(np.arange(len(windows)), block_count)):
            block = [windows[number] for number in numbers]
            block += list(framing.between(block, signal, extra, random))
            cut.examples.extend(
                Example(
                    window.response[: signal.window].astype(np.float32),
                    tuple(window.reference.tolist()),
                    item.label,
                    f"{item.batch}/{item.group}/{part}",
                    item.batch,
                    item.validation,
                    source,
                    item.take if takes[item.label] == 1 else item.sitting,
                    item.amount.value if item.amount else None,
                )
                for window in block
            )
    return cut


def _are_cyclic(windows_of: Sequence[Sequence[Window]]) -> bool:
    """Whether the recordings repeat themselves, as under a modulated heater.

    Windows that lie back to back may then all start at one point of the cycle, and live ones
    will not.
    """
    peaks = []
    for windows in filter(lambda windows: len(windows) > 1, windows_of):
        series = np.concatenate([window.response.sum(axis=1) for window in windows[:4]])
        series -= series.mean()
        power = np.abs(np.fft.rfft(series, 2 * len(series))) ** 2
        likeness = np.fft.irfft(power)[: len(windows[0].response) + 1]
        past_first_dip = likeness[np.argmax(likeness < 0) :] if np.any(likeness < 0) else [0]
        peaks.append(max(past_first_dip) / (likeness[0] or 1))
    return bool(peaks) and max(peaks) > _CYCLIC


def capped(examples: Sequence[Example], limit: int) -> list[Example]:
    """At most `limit`, shared evenly between labels, and between each one's newest batches.

    Examples with amounts come first, and a gas's newest batches that have any are always kept.
    """
    by_label: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    shuffled = np.random.default_rng(0).permutation(len(examples)).tolist()
    # Every recording gives a window before any gives a second.
    by_source: dict[str, list[int]] = defaultdict(list)
    for index in shuffled:
        by_source[examples[index].source].append(index)
    turns = {index: turn for own in by_source.values() for turn, index in enumerate(own)}
    for index in sorted(shuffled, key=lambda i: (examples[i].amount is None, turns[i])):
        by_label[examples[index].label][examples[index].batch].append(index)
    queues = []
    for _, by_batch in sorted(by_label.items()):
        batches = sorted(by_batch, reverse=True)
        calibrating = [batch for batch in batches if examples[by_batch[batch][0]].amount]
        recordings = [len({_recording(examples[i]) for i in by_batch[b]}) for b in batches]
        enough = 1 + int(np.searchsorted(np.cumsum(recordings), _STORE_RECORDINGS))
        newest = batches[: max(_STORE_BATCHES, enough)]
        kept = dict.fromkeys([*newest, *calibrating[:_CALIBRATING_BATCHES]])
        queues.append(_in_turn([by_batch[batch] for batch in kept]))
    return [examples[index] for index in sorted(_in_turn(queues)[:limit])]


def _recording(example: Example) -> str:
    """The windows of the first model format have no source."""
    return example.source or example.group


def store_of(examples: Sequence[Example], signal: SignalSettings) -> Store:
    limit = min(
        FRAMINGS[signal.framing].stored_windows,
        _STORE_SAMPLES // (signal.window * len(signal.channels)),
    )
    label_count = len({example.label for example in examples})
    return tuple(
        replace(example, response=example.response[: signal.window], validation=False)
        for example in capped(examples, max(limit, _FEWEST_STORED * label_count))
    )


def _in_turn(queues: list[list[int]]) -> list[int]:
    return [index for index in chain(*zip_longest(*queues)) if index is not None]
