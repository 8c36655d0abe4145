"""Whether a data set holds puffs or smells that stay, when the person has not said."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.datasets.dataset import DataSet
from edgegas.samples.origin import Expected
from edgegas.signal.settings import FramingName
from edgegas.training.data.responses import FEWEST_SAMPLES, after_warm_up, rise_in, smoothed
from edgegas.training.data.splits import take_counts
from edgegas.training.data.survey import even_curves

_LOOKED_AT = 60
_LEAST_SHARE = 0.5
"""Of the recordings. Some exposures fail, and some folders hold clean air."""
_LEAST_RISE = 0.02
"""Of the reading."""
_CLEAR = 50
_CLEAR_IF_IT_RECOVERS = 12
"""Times the lead-in's wander. A steady climb, with no lead-in at all, stands at twenty."""
_RECOVERED = 0.7
_FEWEST_LEAD_SAMPLES = 3
_SUDDEN = 1.5
"""From a tenth to a half of its height, a puff takes less than this many lead-ins."""


def choose_framing(data: DataSet) -> tuple[FramingName, str | None]:
    """The framing, and a note if it is one that the person may not expect."""
    items = [item for item in data.items if item.label != data.clean_label]
    if set(take_counts(items).values()) <= {1}:
        return "continuous", None
    recordings = [item.recording for item in items[:: len(items) // _LOOKED_AT + 1]]
    curves = even_curves(recordings, Expected())
    has_onset = [
        _has_onset(curve, recording.rate_hz or 1)
        for curve, recording in zip(curves, recordings, strict=True)
    ]
    if np.mean(has_onset) >= _LEAST_SHARE:
        return "exposure", None
    return "continuous", (
        "The recordings show no onset after clean air, so they are taken for smells that stay "
        "(continuous framing)."
    )


def _has_onset(readings: Floats, samples_per_s: float) -> bool:
    if len(readings) < 2 * FEWEST_SAMPLES:
        return False
    typical = np.maximum(
        np.abs(np.median(readings, axis=0)), np.maximum(readings.std(axis=0), 1e-12)
    )
    smooth = smoothed(after_warm_up(readings / typical, samples_per_s), samples_per_s)
    departure = np.abs(smooth - np.median(smooth[:_FEWEST_LEAD_SAMPLES], axis=0)).mean(axis=1)
    height = departure.max()
    lead_in, halfway = rise_in(departure)
    wander = np.median(departure[: lead_in + 1])
    # A rise that falls again is a puff, and need not stand so far clear of the lead-in.
    recovers = departure[-1] < _RECOVERED * height
    is_clear = height >= max(_LEAST_RISE, wander * (_CLEAR_IF_IT_RECOVERS if recovers else _CLEAR))
    is_sudden = halfway - lead_in < _SUDDEN * lead_in
    return bool(is_clear and is_sudden and lead_in >= _FEWEST_LEAD_SAMPLES)
