"""Frames as every source delivers them. A frame is one reading of every channel."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples import units
from edgegas.samples.about import About
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.heater import Heater
from edgegas.samples.origin import Origin

_OPENING_FRAMES = 32
"""Fewer than an exposure has, and enough that noise tells two recordings apart."""
_PAUSE = 1.8
"""Times the usual step. The shortest sleep of a duty cycle is one scan long."""
_LEAST_PAUSES = 0.04
"""Of all steps. Duty cycles have up to about twenty scans between sleeps."""
_SHORTEST_SLEEP_S = 5.0
"""A shorter regular pause is a sketch that is busy with something else."""


@dataclass(frozen=True)
class Block:
    values: Floats
    """Time by gas channel, with NaN where a reading is missing."""
    times_s: Floats | None = None
    """From the source's first sample, and never decreasing."""
    channels: Channels = field(default_factory=Channels.single)
    ambient: Floats | None = None
    """Time by ambient channel, if there are any."""
    restarted: bool = False
    """The board or its clock restarted just before this block."""
    steps_s: Floats | None = None
    """Scan by step: the time from each heater step to the next, where the source timed them."""
    every_channel: "Block | None" = None
    """The same frames as the source gave them, where a model reads only some of its channels."""

    def cut(self, first: int, end: int) -> "Block":
        """The frames from `first` up to `end`."""
        times_s = None if self.times_s is None else self.times_s[first:end]
        ambient = None if self.ambient is None else self.ambient[first:end]
        steps_s = None if self.steps_s is None else self.steps_s[first:end]
        return Block(self.values[first:end], times_s, self.channels, ambient, steps_s=steps_s)

    @property
    def whole(self) -> "Block":
        """What a recording keeps, so that a later model can use any channel."""
        return self.every_channel or self

    @property
    def with_ambient(self) -> Floats:
        """The gas channels, then the ambient ones."""
        return self.values if self.ambient is None else np.hstack([self.values, self.ambient])


@dataclass(frozen=True)
class Recording:
    source: str
    blocks: tuple[Block, ...]
    origin: Origin = field(default_factory=Origin)
    skipped: Counter[str] = field(default_factory=Counter)
    labels: tuple[str, ...] | None = None
    """One for each frame, if a label column was asked for."""
    sensor: int | None = None
    """Which sensor of a kit."""
    profile: str | None = None
    """The heater profile, where the file names it."""
    started: datetime | None = None
    """Where the file has dates."""
    clock_s: float = 0
    """What the file's own clock read where `times_s` count from."""
    first_date: str = ""
    """As written, if it is like 03/02/2026. `started` takes the month first where it can."""
    amounts: tuple[str, ...] | None = None
    """For each frame of a labelled log that has them, the amount and its unit as written."""
    title: str | None = None
    """What the file itself says that it is a recording of."""
    notes: tuple[str, ...] = ()
    """What the file holds that was not read."""
    about: About | None = None
    """If a device with a page made it."""

    @property
    def values(self) -> Floats:
        return np.concatenate([block.values for block in self.blocks])

    @property
    def times_s(self) -> Floats | None:
        times = [block.times_s for block in self.blocks if block.times_s is not None]
        return np.concatenate(times) if times else None

    @property
    def ambient(self) -> Floats:
        parts = [block.ambient for block in self.blocks if block.ambient is not None]
        return np.concatenate(parts) if parts else np.zeros((len(self), 0))

    @property
    def channels(self) -> Channels:
        return self.blocks[0].channels

    @property
    def rate_hz(self) -> float | None:
        return None if self.times_s is None else typical_rate(self.times_s)

    @property
    def duration_s(self) -> float:
        return 0 if (times_s := self.times_s) is None else float(np.ptp(times_s))

    @property
    def fingerprint(self) -> str:
        """The same for the same gas readings, however the file is named or saved."""
        return fingerprint_of(self.values)

    @property
    def opening(self) -> str:
        """The fingerprint of how it begins, which a copy that was cut short shares."""
        return self.cut(0, _OPENING_FRAMES).fingerprint

    def __len__(self) -> int:
        return sum(len(block.values) for block in self.blocks)

    def cut(self, first: int, end: int) -> "Recording":
        """The frames from `first` up to `end`."""
        blocks: list[Block] = []
        for block in self.blocks:
            part = block.cut(max(first, 0), max(end, 0))
            if len(part.values):
                blocks.append(replace(part, restarted=bool(blocks)))
            first -= len(block.values)
            end -= len(block.values)
        started = self.started
        if (
            started
            and blocks
            and blocks[0].times_s is not None
            and self.blocks[0].times_s is not None
        ):
            started += timedelta(seconds=blocks[0].times_s[0] - self.blocks[0].times_s[0])
        return replace(
            self,
            blocks=tuple(blocks),
            skipped=Counter(),
            labels=None,
            amounts=None,
            started=started,
        )

    def on(self, heater: Heater | None) -> "Recording":
        """With the heater that its file gives, if any."""
        if heater is None:
            return self
        channels = replace(self.channels, heater=heater)
        return replace(self, blocks=tuple(replace(b, channels=channels) for b in self.blocks))

    def rearranged(self, order: Sequence[int], gas: tuple[Channel, ...]) -> "Recording":
        """Its gas channels at these places, as `gas` names them and in their units."""
        old = self.channels
        factors = [
            units.factor(old.gas[c].unit, new.unit) for c, new in zip(order, gas, strict=True)
        ]
        channels = replace(old, gas=gas)
        blocks = [
            replace(block, values=block.values[:, order] * factors, channels=channels)
            for block in self.blocks
        ]
        return replace(self, blocks=tuple(blocks))


def fingerprint_of(values: Floats) -> str:
    return hashlib.sha256(values.astype("<f4").tobytes()).hexdigest()[:12]


def typical_rate(times_s: Floats) -> float | None:
    """Samples a second, to four figures, leaving out gaps."""
    steps = np.diff(times_s)
    if not np.any(steps > 0):
        return None
    usual = steps[steps <= 2.5 * np.quantile(steps[steps > 0], 0.75)]
    # An even clock with a few lost lines has its median step; a jittery one has its mean.
    middle = float(np.median(usual))
    even = middle > 0 and np.mean(np.abs(usual - middle) < 1e-3 * middle) > 0.9
    return float(f"{1 / (middle if even else usual.mean()):.4g}")


def longest_pause_s(times_s: Floats) -> float | None:
    """The pause that keeps coming back, where a sensor sleeps between bursts of frames."""
    steps = np.diff(times_s)
    if not np.any(steps > 0):
        return None
    pauses = steps[steps > _PAUSE * np.quantile(steps[steps > 0], 0.25)]
    if len(pauses) < max(2, _LEAST_PAUSES * len(steps)):
        return None
    usual = float(np.median(pauses))
    is_regular = np.mean(np.abs(pauses - usual) < usual / 10) > 0.8  # unlike lost lines
    return usual if is_regular and usual > _SHORTEST_SLEEP_S else None
