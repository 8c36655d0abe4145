"""An aged or replaced sensor reads otherwise, so an update moves each channel's ranges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError
from edgegas.model.store import Example
from edgegas.signal.settings import ChannelSettings, SignalSettings
from edgegas.signal.ticks import usual_noise
from edgegas.training.data.survey import even_curves


def widened(
    signal: SignalSettings, items: Sequence[Labelled], examples: Sequence[Example]
) -> SignalSettings:
    clean = np.array([example.reference for example in examples])
    return _covering(signal, _usable_curves(signal, items), clean)


def rezeroed(signal: SignalSettings, items: Sequence[Labelled]) -> SignalSettings:
    """For recordings of clean air. Their first halves may still be a heater's warm-up."""
    curves = _usable_curves(signal, items)
    if not curves:
        raise EdgegasError(f"{items[0].recording.source}: it has no usable readings.")
    clean = [np.median(signal.levels(curve[len(curve) // 2 :]), axis=0) for curve in curves]
    return _covering(signal, curves, np.array(clean))


def _usable_curves(signal: SignalSettings, items: Sequence[Labelled]) -> list[Floats]:
    curves = even_curves([item.recording for item in items], signal)
    usable = [curve[signal.is_usable(curve).all(axis=1)] for curve in curves]
    return [curve for curve in usable if len(curve)]


def _covering(signal: SignalSettings, curves: list[Floats], clean: Floats) -> SignalSettings:
    channels = [
        _channel_covering(channel, [curve[:, c] for curve in curves], clean[:, c])
        for c, channel in enumerate(signal.channels)
    ]
    return replace(signal, channels=tuple(channels))


def _channel_covering(old: ChannelSettings, curves: list[Floats], clean: Floats) -> ChannelSettings:
    """Levels are on the old model's scale, whatever the batch would have chosen by itself."""
    readings = np.concatenate(curves)
    channel = replace(
        old,
        lowest=min(old.lowest, float(readings.min())),
        highest=max(old.highest, float(readings.max())),
        noise=max(old.noise, usual_noise([old.level(curve) for curve in curves])),
    )
    if old.clean_floor is None or old.clean_ceiling is None:
        return channel  # continuous framing has no baseline
    lowest, highest = float(clean.min()), float(clean.max())
    return replace(
        channel,
        clean_floor=min(old.clean_floor, lowest),
        clean_ceiling=max(old.clean_ceiling, highest + old.headroom),
        clean_levels=(lowest, highest),
    )
