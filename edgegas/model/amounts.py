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
    card, window, rules = model.card, judgement.window, model.card.signal.rules
    calibration = card.stages[stage].calibrations[gas]
    (estimates,) = model.estimate(window.response[None], window.reference[None], stage)
    log_amount, position, misfit = estimates[card.labels.index(gas)].tolist()

    moved = _moved(calibration, window.reference) / math.log(rules.moved_clean_air)
    drift = calibration.drift + max(indicator.latest, moved)
    if drift >= 1:
        return "drifted"
    least, greatest = calibration.positions
    reach = max(math.log(rules.reach), rules.reach_of_range * (greatest - least))
    # A regression shrinks towards the mean, and a position flattens as the sensor saturates.
    if max(least - position, math.log(calibration.lowest) - log_amount) > reach:
        return "too_weak"
    if max(position - greatest, log_amount - math.log(calibration.highest)) > reach:
        return "too_strong"
    misfit /= calibration.usual_misfit
    if not misfit < rules.unlike_from:
        return "unlike_calibration"
    spread = calibration.spread * max(misfit / rules.widens_from, 1)
    # Drift's first signs are too little to call for a batch, but the amounts are off by then.
    anomaly = min(max(judgement.anomaly or 0, indicator.recent_anomaly), 1)
    drift = max(drift, anomaly - rules.ordinary_anomaly)
    distance = min((abs(log_amount - each) for each in calibration.strengths), default=0)
    between = calibration.spread_between * distance
    ageing = math.hypot(math.log(rules.unnoticed_ageing), math.log(rules.spread_of_drift) * drift)
    spread = math.hypot(spread, between, ageing)
    value, low, high = (_rounded(math.exp(log_amount + side * spread)) for side in (0, -1, 1))
    return Amount(value, low, high, card.amount_units[gas])


def _moved(calibration: Calibration, baseline: Floats) -> float:
    if not calibration.clean_air:
        return 0.0
    lowest, highest = np.transpose(calibration.clean_air)
    outside = np.maximum(np.maximum(lowest - baseline, baseline - highest), 0)
    return float(np.median(outside))


def _rounded(value: float) -> float:
    return float(f"{value:.{_FIGURES}g}")
