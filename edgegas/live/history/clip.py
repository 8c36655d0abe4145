"""One entry of the history: an exposure, or a stretch of a smell that stays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.channels import Channels
from edgegas.samples.frames import fingerprint_of
from edgegas.samples.quantity import Quantity
from edgegas.samples.writing import csv_header, csv_rows

_CURVE_POINTS = 120
_CURVE_CHANNELS = 10
"""What a thumbnail can show."""
_CURVE_STEPS = 100
_LEAST_CURVE_RANGE = 0.05
"""Of the reading, so that noise is not drawn as a mountain range."""


@dataclass(frozen=True)
class Frames:
    utc_s: Floats
    """When each frame arrived."""
    times_s: Floats
    values: Floats
    """The gas channels, then the ambient ones."""
    channels: Channels

    def __len__(self) -> int:
        return len(self.times_s)

    def only(self, kept: Any) -> "Frames":
        return Frames(self.utc_s[kept], self.times_s[kept], self.values[kept], self.channels)

    @classmethod
    def joined(cls, parts: list["Frames"]) -> "Frames":
        utc_s, times_s, values = zip(*((p.utc_s, p.times_s, p.values) for p in parts), strict=True)
        return cls(np.hstack(utc_s), np.hstack(times_s), np.vstack(values), parts[0].channels)

    @property
    def gas(self) -> Floats:
        return self.values[:, : len(self.channels.gas)]

    @property
    def duration_s(self) -> float:
        return float(self.times_s[-1] - self.times_s[0])

    def as_csv(self) -> str:
        return csv_header(self.channels) + csv_rows(self.times_s - self.times_s[0], self.values)


@dataclass(frozen=True)
class Summary:
    """What a list needs to know of a clip, without its frames."""

    channels: Channels
    began_utc_s: float
    ended_utc_s: float
    duration_s: float
    fingerprint: str
    """The one that a model keeps of a recording that it has learned."""
    curves: list[list[int | None]]
    """For each channel, from 0 to 100."""
    verdict: dict[str, Any] | None
    """As an event. None for a stretch that a person chose."""

    @classmethod
    def of(cls, frames: Frames, verdict: dict[str, Any] | None) -> "Summary":
        shown = frames.gas[:: len(frames) // _CURVE_POINTS + 1, :_CURVE_CHANNELS]
        return cls(
            frames.channels,
            float(frames.utc_s[0]),
            float(frames.utc_s[-1]),
            frames.duration_s,
            fingerprint_of(frames.gas),
            [_curve(channel) for channel in shown.T if np.isfinite(channel).any()],
            verdict,
        )


@dataclass(frozen=True)
class Clip:
    number: int
    summary: Summary
    label: str | None
    amount: Quantity | None
    lineage: str | None
    """Of the model that was in use when it was labelled."""


def _curve(readings: Floats) -> list[int | None]:
    low, high = float(np.nanmin(readings)), float(np.nanmax(readings))
    span = max(high - low, _LEAST_CURVE_RANGE * abs(high), 1e-12)
    heights = _CURVE_STEPS * (0.5 + (readings - (low + high) / 2) / span)
    return [round(height) if np.isfinite(height) else None for height in heights.tolist()]
