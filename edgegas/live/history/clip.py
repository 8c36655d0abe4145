"""One entry of the history: an exposure, or a stretch of a smell that stays."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.model.card import Card
from edgegas.samples.channels import Channels
from edgegas.samples.frames import fingerprint_of
from edgegas.samples.quantity import Quantity
from edgegas.samples.writing import csv_header, csv_rows

UNREADABLE = (ValueError, TypeError, zlib.error)
"""What decoding a damaged summary or damaged frames can raise."""
_CURVE_POINTS = 120
_CURVE_CHANNELS = 10
"""What a thumbnail can show."""
_CURVE_STEPS = 100
_WHOLE = 0.95
"""Of a window. The times of a whole one's ends leave it a sample or two short."""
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

    @classmethod
    def unpacked(cls, data: bytes, channels: Channels) -> "Frames":
        width = 2 + len(channels.gas) + len(channels.ambient)
        table = np.frombuffer(zlib.decompress(data), "<f8").reshape(-1, width)
        return cls(table[:, 0], table[:, 1], table[:, 2:], channels)

    def packed(self) -> bytes:
        table = np.column_stack([self.utc_s, self.times_s, self.values])
        return zlib.compress(table.astype("<f8").tobytes())

    def shares_any_with(self, other: "Frames") -> bool:
        """A frame is known by both of its times, since either clock may have gone back."""
        return bool(np.isin(self.utc_s + 1j * self.times_s, other.utc_s + 1j * other.times_s).any())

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

    def fits(self, card: Card) -> bool:
        """Whether it has the model's channels, which one from under another model may lack."""
        return self.channels.names == card.expected.channels.names

    def is_cut_off(self, card: Card) -> bool:
        """Whether it is an exposure that ended before its window did."""
        verdict, signal = self.verdict or {}, card.signal
        if verdict.get("onset_s") is None:
            return False
        samples = (verdict["time_s"] - verdict["onset_s"]) * signal.samples_per_s + signal.lead
        return bool(samples < _WHOLE * signal.window)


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
