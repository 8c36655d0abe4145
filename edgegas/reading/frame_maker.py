"""Samples to blocks of frames, in the channels, order and units that are wanted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.reading import names
from edgegas.reading.options import ReadOptions
from edgegas.reading.scans import ScanFolder
from edgegas.reading.table import Samples
from edgegas.samples import units
from edgegas.samples.channels import MOST_GAS_CHANNELS, Channel, Channels
from edgegas.samples.frames import Block


class FrameMaker:
    """For one sensor."""

    def __init__(
        self,
        columns: Channels,
        steps: tuple[int, ...],
        options: ReadOptions,
        spare: Sequence[Channel] = (),
        places: Sequence[int] = (),
    ) -> None:
        """`columns` are a table's own, and `steps` those of its heater scan, if it has one.

        `spare` are its other sensors. `places` says where in the table each gas column is, and
        then each spare one.
        """
        self.steps = steps
        self._folder = ScanFolder(steps) if len(steps) > 1 else None
        read = _by_step(columns.gas, steps) if self._folder else columns.gas
        self._read = (*read, *spare)
        self._circuit = options.circuit
        given = [
            replace(c, unit="ohm", adc_bits=None) if self._needs_circuit(c) else c
            for c in self._read
        ]
        wanted = options.expected.channels.gas if options.expected else tuple(given)
        self._order = _order(given[: len(read)], wanted)
        sources = [given[place] for place in self._order]
        self._factors = [units.factor(c.unit, w.unit) for c, w in zip(sources, wanted, strict=True)]
        gas = [replace(w, unit=w.unit or c.unit) for c, w in zip(sources, wanted, strict=True)]
        self.channels = replace(columns, gas=tuple(gas))

        self._own_order = np.argsort(places) if spare else np.arange(len(given))
        has_more = options.keeps_spare and len(given) > len(wanted)
        every = replace(columns, gas=tuple(given[place] for place in self._own_order))
        self._every_channel = every if has_more else None

    def fold(self, samples: Samples, skipped: Counter[str]) -> Samples:
        """One entry for each frame. Stamps are seconds."""
        return self._folder.fold(samples, skipped) if self._folder else samples

    def converted(self, block: Block) -> Block:
        """Takes the values as they were read, with those of the spare sensors last."""
        values = block.values
        for place, channel in enumerate(self._read):
            if self._circuit and self._needs_circuit(channel):
                values[:, place] = self._circuit.ohms(values[:, place], channel)
        every = None
        if self._every_channel:
            every = replace(block, values=values[:, self._own_order], channels=self._every_channel)
        values = values[:, self._order]
        values *= self._factors  # in place, since a long log's readings fill much of the memory
        return replace(block, values=values, channels=self.channels, every_channel=every)

    def blocks(self, frames: Samples) -> list[Block]:
        has_times = len(frames) and np.isfinite(frames.stamps[0])
        ambient, spare = np.hsplit(frames.ambient, [len(self.channels.ambient)])
        steps_s = frames.steps_s if self._folder and np.isfinite(frames.steps_s).all() else None
        whole = Block(
            np.hstack([frames.values, spare]),
            frames.stamps if has_times else None,
            ambient=ambient if self.channels.ambient else None,
            steps_s=steps_s,
        )
        edges = [0, *(np.flatnonzero(frames.restarts[1:]) + 1).tolist(), len(frames)]
        return [
            self.converted(replace(whole.cut(first, end), restarted=bool(frames.restarts[first])))
            for first, end in pairwise(edges)
            if end > first
        ]

    def _needs_circuit(self, channel: Channel) -> bool:
        return self._circuit is not None and units.dimension(channel.unit) in (None, "V", "adc")


def _by_step(columns: Sequence[Channel], steps: Sequence[int]) -> tuple[Channel, ...]:
    if len(columns) * len(steps) > MOST_GAS_CHANNELS:
        raise EdgegasError(
            f"its scans have more than {MOST_GAS_CHANNELS} channels, which is the limit."
        )
    prefixes = (
        [""] if len(columns) == 1 else [f"{units.without_brackets(c.name)} " for c in columns]
    )
    return tuple(
        replace(column, name=f"{prefix}step {step}")
        for column, prefix in zip(columns, prefixes, strict=True)
        for step in steps
    )


def _order(given: Sequence[Channel], wanted: Sequence[Channel]) -> list[int]:
    """Where each wanted channel is. Columns under other names count in the order given."""
    titles = [channel.name for channel in given]
    found = [names.matches(titles, channel.name) for channel in wanted]
    is_scan = any(channel.step is not None for channel in given)
    if all(len(places) == 1 for places in found) and len({places[0] for places in found}) == len(
        found
    ):
        return [places[0] for places in found]
    if len(given) == len(wanted) and not (is_scan and wanted[0].step is not None):
        return list(range(len(given)))
    missing = [channel.name for channel, places in zip(wanted, found, strict=True) if not places]
    cure = (
        "use the heater profile that it was trained on" if is_scan else "choose them with --column"
    )
    if is_scan and len(wanted) == 1:
        cure = "choose one step with --where"
    raise EdgegasError(
        f"the model needs {', '.join(missing)}, but this has {', '.join(titles)}; {cure}."
    )
