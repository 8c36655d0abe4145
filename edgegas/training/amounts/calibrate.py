"""Calibrates each gas that has amounts, and measures its error on recordings that are held out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from edgegas.arrays import Floats, Ints
from edgegas.estimators.folds import ALWAYS_TRAINED
from edgegas.model.card import Calibration, Card
from edgegas.model.store import Example
from edgegas.training.amounts.regression import Regression
from edgegas.training.amounts.series import Series

_FEWEST_RECORDINGS = 4
_MOST_FOLDS = 20
_MOST_STRENGTHS = 8
"""Beyond this many, neighbouring strengths are held out together."""
_MOST_LISTED = 32
"""More strengths than this leave no gap that matters."""
_SPREAD_BETWEEN_TWO = 0.4
"""Two strengths cannot show how the curve bends between them, so this much is assumed."""
_LEAST_GAIN = 0.95
"""The mean error must be below this share of what guessing the mean gives."""
_CONFIDENCE = 0.9
_OLDER_RECORDINGS = 3
"""When a new batch's error is judged, the older batches count as this many recordings."""
_DOUBT_OF_A_MOVE = 0.1
"""Of the factor that a batch moved older amounts by. It is not the same at every strength."""
_LEAST_SPREAD = 0.02
"""No sample is prepared more exactly than this."""
_LEAST_MISFIT = 0.05
"""In standard deviations. One steady level always lies on its curve, and so has no misfit."""


class _NoCalibrationError(Exception):
    """Its message says why a gas gets no amounts."""


@dataclass(frozen=True)
class Calibrated:
    card: Card
    regressions: list[dict[str, Regression]]
    """For each stage, by gas."""
    notes: list[str]


def calibrate(examples: Sequence[Example], card: Card) -> Calibrated:
    """`card` has its stages, and the batches that the examples come from."""
    stages, regressions = [], []
    refusals: dict[str, str] = {}
    for stage, length in zip(card.stages, card.signal.stages, strict=True):
        fits = {}
        for gas in card.amount_units:
            own = [e for e in examples if e.label == gas and e.amount and len(e.response) >= length]
            try:
                fits[gas] = _calibration(own, card, length)
            except _NoCalibrationError as refusal:
                refusals[gas] = f"{gas} gets no amounts, because {refusal}."
        regressions.append({gas: regression for gas, (regression, _) in fits.items()})
        stages.append(replace(stage, calibrations={gas: fit for gas, (_, fit) in fits.items()}))
    card = replace(card, stages=tuple(stages))
    notes = [note for gas, note in refusals.items() if gas not in card.calibrations]
    return Calibrated(card, regressions, notes)


def _calibration(
    examples: Sequence[Example], card: Card, length: int
) -> tuple[Regression, Calibration]:
    if len({example.source for example in examples}) < _FEWEST_RECORDINGS:
        raise _NoCalibrationError(f"fewer than {_FEWEST_RECORDINGS} whole recordings have one")
    series = Series.of(examples, card.signal, length)
    if len(series.strengths) < 2:
        raise _NoCalibrationError("its recordings all have the same one; record other strengths")
    errors, guessed_errors, misfits = _held_out(series, _folds(series))
    error, guessed = (series.by_recording(np.abs(e)).mean() for e in (errors, guessed_errors))
    if not error < _LEAST_GAIN * guessed:
        raise _NoCalibrationError(
            f"on held-out recordings it does no better than guessing the mean: it is off by "
            f"{_median_share(errors):.0%}, and the guess by {_median_share(guessed_errors):.0%}"
        )

    log_amounts = series.as_of_today()
    regression = series.fitted_to(log_amounts)
    strengths, strength_errors = np.unique(log_amounts), _held_out_strengths(series)
    moved = np.abs(log_amounts - series.log_amounts).max()
    positions = regression(series.sizes)[:, 1]
    baselines = zip(series.references.min(axis=0), series.references.max(axis=0), strict=True)
    has_baseline = card.signal.has_onsets
    return regression, Calibration(
        lowest=float(np.exp(log_amounts.min())),
        highest=float(np.exp(log_amounts.max())),
        spread=float(np.hypot(_spread(series, errors), _DOUBT_OF_A_MOVE * moved)),
        positions=(float(positions.min()), float(positions.max())),
        usual_misfit=max(float(np.quantile(misfits, 0.75)), _LEAST_MISFIT),
        clean_air=tuple((float(a), float(b)) for a, b in baselines) if has_baseline else (),
        drift=sum(batch.drift for batch in card.batches[series.batches.max() + 1 :]),
        error=_median_share(errors),
        strength_error=_median_share(strength_errors) if strength_errors.size else None,
        strengths=tuple(strengths.tolist()) if len(strengths) <= _MOST_LISTED else (),
        spread_between=_spread_between(series, errors, strength_errors),
    )


def _folds(series: Series) -> Ints:
    """By group, unless the groups are the strengths, when holding one out would take it all."""
    strengths_left = [
        len(series.only(series.groups != group).strengths)
        for group in np.unique(series.groups)[:_MOST_FOLDS]
    ]
    is_whole = min(strengths_left) == len(series.strengths)
    return (series.groups if is_whole else series.recordings) % _MOST_FOLDS


def _held_out(series: Series, folds: Ints) -> tuple[Floats, Floats, Floats]:
    """For each window: its error, the error of guessing the mean, and its misfit."""
    errors, guessed_errors, misfits = np.zeros((3, len(folds)))
    for fold in np.unique(folds[folds != ALWAYS_TRAINED]):
        is_tested = folds == fold
        rest = series.only(~is_tested)
        # A window is judged by the sensor of its own day, so its batch is the last one fitted.
        for batch in np.unique(series.batches[is_tested]):
            rows = is_tested & (series.batches == batch)
            known = rest.only(rest.batches <= batch)
            known = known if len(known.strengths) > 1 else rest
            log_amounts = known.as_of_today()
            guessed_errors[rows] = known.by_recording(log_amounts).mean() - series.log_amounts[rows]
            errors[rows] = guessed_errors[rows]
            if np.ptp(log_amounts) > 0:
                estimates, _, misfits[rows] = known.fitted_to(log_amounts)(series.sizes[rows]).T
                errors[rows] = estimates - series.log_amounts[rows]
    return errors, guessed_errors, misfits


def _spread(series: Series, errors: Floats) -> float:
    """Student's interval on the held-out errors: of all batches, or of the newest if wider."""

    def half_width(squares: Sequence[float]) -> float:
        factor = stdtrit(len(squares) - 1, (1 + _CONFIDENCE) / 2)
        return float(factor * np.sqrt(np.mean(squares)))

    squares = series.by_recording(errors**2)
    is_newest = series.by_recording(series.batches.astype(float)) == series.batches.max()
    older = [] if is_newest.all() else [squares[~is_newest].mean()] * _OLDER_RECORDINGS
    newest = [*squares[is_newest], *older]
    return max(half_width(list(squares)), half_width(newest), _LEAST_SPREAD)


def _held_out_strengths(series: Series) -> Floats:
    """The errors with each strength held out, but for the weakest and the strongest."""
    bands = np.array_split(series.strengths, min(len(series.strengths), _MOST_STRENGTHS))
    errors = []
    for band in bands[1:-1]:
        is_tested = np.isin(series.log_amounts, band)
        folds = np.where(is_tested, 0, ALWAYS_TRAINED)
        errors += list(_held_out(series, folds)[0][is_tested])
    return np.array(errors)


def _spread_between(series: Series, errors: Floats, strength_errors: Floats) -> float:
    """A held-out strength lay one gap from the nearest, and shows what that distance adds."""
    if not strength_errors.size:
        return _SPREAD_BETWEEN_TWO
    excess = np.sqrt(np.maximum(np.mean(strength_errors**2) - np.mean(errors**2), 0))
    gap = np.ptp(series.strengths) / (min(len(series.strengths), _MOST_STRENGTHS) - 1)
    return float(ndtri((1 + _CONFIDENCE) / 2) * excess / gap)


def _median_share(log_errors: Floats) -> float:
    return float(np.median(np.abs(np.expm1(np.minimum(log_errors, 50)))))
