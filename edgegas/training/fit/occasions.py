"""How unlike training another sitting or specimen is, when the sensor has not changed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.model.card import Card
from edgegas.model.judge import Inference, judge_fields, judged
from edgegas.model.levels import LabelLevels
from edgegas.model.store import Example
from edgegas.native import new
from edgegas.training.data.examples import window_of
from edgegas.training.fit.candidates import Vote

_ORDINARY = 0.75
"""Of the occasions. With more, a halving of every reading went unnoticed on half of beef's cuts."""
_FEWEST_OTHERS = 2
"""Occasions of a label. One alone has no range of levels that another could be held against."""


def with_usual_anomalies(card: Card, examples: Sequence[Example], votes: Sequence[Vote]) -> Card:
    """For smells that stay, a batch is then due only beyond what held-out occasions showed.

    An occasion is compared only with those of its own batch, since batches differ by drift.
    Amounts go wrong before names do, so a model that has them is allowed nothing.
    """
    if not (card.label_levels and card.steadies) or card.amount_units:
        return card
    batches: dict[tuple[str, int], dict[str, list[Vote]]] = defaultdict(lambda: defaultdict(list))
    for vote in votes:
        example = examples[vote.example]
        batches[example.label, example.batch][example.occasion].append(vote)
    in_air, in_gas = [0.0], [0.0]
    for (label, _), occasions in batches.items():
        for own in occasions.values() if len(occasions) > _FEWEST_OTHERS else ():
            others = [
                examples[v.example] for each in occasions.values() if each is not own for v in each
            ]
            anomaly = _median_anomaly(_with_levels(card, label, others), examples, own)
            (in_air if label == card.clean_label else in_gas).append(anomaly)
    air, gas = (float(np.quantile(own, _ORDINARY, method="higher")) for own in (in_air, in_gas))
    return replace(card, usual_anomaly_of_air=max(air, 0), usual_anomaly_of_gas=max(gas, 0))


def _with_levels(card: Card, label: str, examples: Sequence[Example]) -> Card:
    levels = list(card.label_levels)
    levels[card.labels.index(label)] = LabelLevels.of(examples)
    return replace(card, label_levels=tuple(levels))


def _median_anomaly(card: Card, examples: Sequence[Example], votes: Sequence[Vote]) -> float:
    judge, anomalies = new("eg_judge", judge_fields(card, -1)), []
    for vote in votes:
        inference = Inference(vote.probabilities.tolist(), vote.novelty)
        window = window_of(examples[vote.example])
        anomalies.append(judged(judge, window, inference, card.signal.rules).anomaly)
    return float(np.nan_to_num(np.median(anomalies), posinf=0))
