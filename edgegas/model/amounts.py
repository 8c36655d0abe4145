"""The amount beside a gas's name. csrc/amount.c says whether to give it, and its interval."""

from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Amount, NoAmount, Verdict
from edgegas.model.card import Calibration
from edgegas.model.drift import DriftIndicator
from edgegas.model.inference import Model
from edgegas.model.judge import Judgement, stage_of
from edgegas.native import Fields, fields_of, lib, new, reason_name


def with_amount(judgement: Judgement, model: Model, indicator: DriftIndicator) -> Verdict:
    """The indicator has seen the verdicts before this one."""
    card, verdict, window = model.card, judgement.verdict, judgement.window
    if not card.amount_units:
        return verdict
    if verdict.gas is None:
        return replace(verdict, amount_reason="no_gas")
    reasons: list[NoAmount] = []
    # An earlier stage can stand in, as for a leak that lacks the calibration's recovery.
    for stage in reversed(range(stage_of(window, card) + 1)):
        if calibration := card.stages[stage].calibrations.get(verdict.gas):
            (estimates,) = model.estimate(window.response[None], window.reference[None], stage)
            amount = lib.eg_amount_of(
                new("eg_calibration", calibration_fields(calibration)),
                estimates[card.labels.index(verdict.gas)].tolist(),
                judgement.anomaly,
                _moved(calibration, window.reference),
                indicator.struct,
            )
            if not amount.withheld:
                value, low, high = map(_rounded, (amount.value, amount.low, amount.high))
                unit = card.amount_units[verdict.gas]
                return replace(verdict, amount=Amount(value, low, high, unit))
            reasons.append(reason_name(amount.withheld))
    return replace(verdict, amount_reason=reasons[0] if reasons else "not_calibrated")


def calibration_fields(calibration: Calibration) -> Fields:
    return fields_of("eg_calibration", calibration, strength_count=len(calibration.strengths))


def _moved(calibration: Calibration, baseline: Floats) -> float:
    if not calibration.clean_air:
        return 0.0
    lowest, highest = np.transpose(calibration.clean_air)
    outside = np.maximum(np.maximum(lowest - baseline, baseline - highest), 0)
    return float(np.median(outside))


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")
