"""When to give an amount beside a gas's name, and how wide its interval is."""

import math
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Amount, NoAmount, Verdict
from edgegas.model.card import Calibration
from edgegas.model.drift import DriftIndicator
from edgegas.model.inference import Model
from edgegas.model.judge import Judgement

_REACH = math.log(1.5)
_REACH_OF_RANGE = 0.15
"""A response may lie beyond the calibrated ones by that factor, or this share of their range."""
_WIDENS_FROM = 2.0
_UNLIKE_FROM = 5.0
"""Times the usual misfit. Beyond the first the interval grows with it."""
_MOVED_CLEAN_AIR = math.log(1.15)
"""Beyond the calibration's baselines. It counts as a drift of 1, as it does in an update."""
_SPREAD_OF_DRIFT = math.log(2)
"""What a drift of 1 adds: a sensor that is due for a batch can be out by a factor of two."""
_ORDINARY_ANOMALY = 0.25
"""About two in three windows of an unchanged sensor lie below this, and their mean is near it."""
_UNNOTICED_AGEING = math.log(1.2)
"""A sensor ages for a while before its responses look new, and is then out by up to this."""
_FIGURES = 3


def with_amount(
    verdict: Verdict, judgement: Judgement, model: Model, indicator: DriftIndicator
) -> Verdict:
    """The indicator has seen the verdicts before this one."""
    if not model.card.amount_units:
        return verdict
    if verdict.gas is None:
        return replace(verdict, amount_reason="no_gas")
    reasons: list[NoAmount] = []
    # An earlier stage can stand in, as for a leak that lacks the calibration's recovery.
    for stage in reversed(range(judgement.stage + 1)):
        if verdict.gas in model.card.stages[stage].calibrations:
            amount = _amount(verdict.gas, judgement, model, stage, indicator)
            if isinstance(amount, Amount):
                return replace(verdict, amount=amount)
            reasons.append(amount)
    return replace(verdict, amount_reason=reasons[0] if reasons else "not_calibrated")


def _amount(
    gas: str, judgement: Judgement, model: Model, stage: int, indicator: DriftIndicator
) -> Amount | NoAmount:
    card, window = model.card, judgement.window
    calibration = card.stages[stage].calibrations[gas]
    (estimates,) = model.estimate(window.response[None], window.reference[None], stage)
    log_amount, position, misfit = estimates[card.labels.index(gas)].tolist()

    drift = calibration.drift + max(indicator.latest, _moved(calibration, window.reference))
    if drift >= 1:
        return "drifted"
    least, greatest = calibration.positions
    reach = max(_REACH, _REACH_OF_RANGE * (greatest - least))
    # A regression shrinks towards the mean, and a position flattens as the sensor saturates.
    if max(least - position, math.log(calibration.lowest) - log_amount) > reach:
        return "too_weak"
    if max(position - greatest, log_amount - math.log(calibration.highest)) > reach:
        return "too_strong"
    misfit /= calibration.usual_misfit
    if not misfit < _UNLIKE_FROM:
        return "unlike_calibration"
    spread = calibration.spread * max(misfit / _WIDENS_FROM, 1)
    # Drift's first signs are too little to call for a batch, but the amounts are off by then.
    anomaly = min(max(judgement.anomaly or 0, indicator.recent_anomaly), 1)
    drift = max(drift, anomaly - _ORDINARY_ANOMALY)
    distance = min((abs(log_amount - each) for each in calibration.strengths), default=0)
    between = calibration.spread_between * distance
    spread = math.hypot(spread, between, _UNNOTICED_AGEING, _SPREAD_OF_DRIFT * drift)
    value, low, high = (_rounded(math.exp(log_amount + side * spread)) for side in (0, -1, 1))
    return Amount(value, low, high, card.amount_units[gas])


def _moved(calibration: Calibration, baseline: Floats) -> float:
    if not calibration.clean_air:
        return 0.0
    lowest, highest = np.transpose(calibration.clean_air)
    outside = np.maximum(np.maximum(lowest - baseline, baseline - highest), 0)
    return float(np.median(outside)) / _MOVED_CLEAN_AIR


def _rounded(value: float) -> float:
    return float(f"{value:.{_FIGURES}g}")
