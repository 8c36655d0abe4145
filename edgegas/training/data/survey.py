"""Learns a sensor's signal settings from whole recordings, without looking at their labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.samples.frames import Recording
from edgegas.signal.resample import Resampler
from edgegas.signal.settings import Framing, SignalSettings

LONGEST_WINDOW = 15_000
SHORTEST_WINDOW = 35
_USUAL_STEP = 0.025


@dataclass(frozen=True)
class _Shape:
    """One recording's response, in levels and samples."""

    clean: float
    height: float
    lead_in: int
    duration: int
    wander: float
    ripple: float


def even_curves(recordings: Sequence[Recording], rate_hz: float | None) -> list[Floats]:
    """Each recording's readings at an even rate, with its gaps closed up."""
    curves = []
    for recording in recordings:
        values, times_s = recording.values, recording.times_s
        finite = np.isfinite(values)
        if rate_hz and times_s is not None and finite.any():
            runs = Resampler(rate_hz).feed(times_s[finite], values[finite])
            curves.append(np.hstack([run.readings for run in runs]))
        else:
            curves.append(values[finite])
    return curves


def survey(curves: Sequence[Floats], rate_hz: float | None, framing: Framing) -> SignalSettings:
    """`curves` are evenly spaced readings. The result has one stage, as long as could be useful."""
    per_s = rate_hz or 1.0
    curves = [curve for curve in curves if len(curve) >= 10]
    if not curves:
        raise EdgegasError("No recording has even ten usable samples.")
    linear_scale = None
    if np.mean([np.mean(curve <= 0) > 0.02 for curve in curves]) > 0.05:
        linear_scale = float(np.median([np.ptp(curve) for curve in curves])) or 1.0
    else:
        curves = [curve[curve > 0] for curve in curves if np.sum(curve > 0) >= 10]
    flattest = float(np.quantile([_longest_flat_run(curve) for curve in curves], 0.95))
    settings = SignalSettings(
        framing,
        rate_hz,
        stages=(1500,),
        lowest=float(min(curve.min() for curve in curves)),
        highest=float(max(curve.max() for curve in curves)),
        stuck_samples=round(max(60 * per_s, 30, 4 * flattest)),
        linear_scale=linear_scale,
    )
    return settings if framing == "continuous" else _survey_exposures(curves, settings)


def _survey_exposures(curves: Sequence[Floats], settings: SignalSettings) -> SignalSettings:
    per_s = settings.samples_per_s
    smooth = [
        median_filter(settings.level(curve), _smoothing(len(curve), per_s), mode="mirror")
        for curve in curves
    ]
    rises = [level.max() - level[0] > level[0] - level.min() for level in smooth]
    direction = 1 if np.mean(rises) >= 0.5 else -1
    shapes = [_shape(direction * level) for level in smooth]

    def quantile(name: str, q: float) -> float:
        return float(np.quantile([getattr(shape, name) for shape in shapes], q))

    typical, weak = quantile("height", 0.5), quantile("height", 0.25)
    if typical <= 0:
        raise EdgegasError("The readings do not change. Is the right column being read?")
    # An onset is a few percent, less for a faint sensor, and always clear of clean air's wander.
    usual_step = float(np.clip(typical / 30, min(_USUAL_STEP, typical / 5), 4 * _USUAL_STEP))
    least_step = min(max(usual_step, 1.5 * quantile("wander", 0.9)), typical / 3)
    settle_s = float(np.clip(quantile("lead_in", 0.1) / per_s / 2, 4 / per_s, max(5, 4 / per_s)))
    # Past the plateau, the start of the recovery tells gases apart too.
    longest = max(int(1.6 * quantile("duration", 0.5)), SHORTEST_WINDOW)
    return replace(
        settings,
        stages=(longest,),
        direction=direction,
        lead=max(2, round(min(settle_s * per_s, longest / 10))),
        settle_s=settle_s,
        least_step=least_step,
        ripple=max(2 * least_step, min(1.5 * quantile("ripple", 1), typical)),
        weak_response=weak,
        clean_floor=quantile("clean", 0),
        clean_ceiling=quantile("clean", 1) + max(typical / 2, 0.25),
    )


def _smoothing(length: int, per_s: float) -> int:
    return max(3, min(max(round(5 * per_s), 7), length // 25)) | 1


def _shape(level: Floats) -> _Shape:
    response = level - level[0]
    height = float(response.max())
    halfway = int(np.argmax(response >= height / 2))
    lead_in = int(np.flatnonzero(response[: halfway + 1] <= height / 10)[-1])
    # The first exposure ends where the response has all but gone.
    gone = np.flatnonzero(response[halfway:] < height / 5)
    exposure = response[halfway : halfway + gone[0] if len(gone) else None]
    plateau = exposure[: np.flatnonzero(exposure >= 0.85 * exposure.max())[-1] + 1]
    dips = np.maximum.accumulate(plateau) - plateau
    clean_air = response[: lead_in * 3 // 4 + 1]
    return _Shape(
        clean=float(level[0]),
        height=height,
        lead_in=lead_in,
        duration=halfway - lead_in + len(plateau),
        wander=float(clean_air.max() - np.median(clean_air)),
        ripple=float((dips - np.minimum.accumulate(dips[::-1])[::-1]).max()),
    )


def _longest_flat_run(curve: Floats) -> int:
    return int(np.diff(np.flatnonzero(np.diff(curve)), prepend=-1, append=len(curve) - 1).max())
