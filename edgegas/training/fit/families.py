"""What each feature family learns from the training windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.convolution import Convolutions
from edgegas.features.families import Family, features
from edgegas.features.views import VIEWS, Windows
from edgegas.model.card import Card
from edgegas.model.store import Example
from edgegas.signal.settings import SignalSettings
from edgegas.training.data.family_plan import FamilyPlan, SearchSpace
from edgegas.training.fit.features import Table

_MOST_LOOKED_AT = 400
"""Windows. What a family learns are only quantiles and spreads."""
_ROWS_AT_ONCE = 32
_CONVOLUTION_FEATURES = 5040
"""For one view. Its channels share them, so the cost grows slowly with a frame's width."""
_FOURIER_FEATURES = 1500
"""Enough that they match an RBF kernel to about 3%."""
_WHITENING_FLOOR = 0.01
"""Of a channel's variance. A direction that varies less is mostly noise."""


@dataclass(frozen=True)
class Extractor:
    """Examples to features, a few at a time, since every view is a copy."""

    families: tuple[Family, ...]
    card: Card

    @classmethod
    def learn(
        cls, space: SearchSpace, examples: Sequence[Example], card: Card, length: int
    ) -> Self:
        reaching = [example for example in examples if len(example.response) >= length]
        looked_at = reaching[:: len(reaching) // _MOST_LOOKED_AT + 1]
        responses = np.array([example.response[:length] for example in looked_at], np.float64)
        windows = Windows(responses, np.array([e.reference for e in looked_at]), card.signal)
        return cls(tuple(_learn_family(plan, windows) for plan in space.families.values()), card)

    def table(
        self, responses: Iterator[Floats], references: Floats, dtype: type[np.floating]
    ) -> Table:
        parts = in_parts(responses, references, self.card.signal)
        blocks = (features(windows, self.families, self.card.reservoir) for windows in parts)
        return Table.of(blocks, len(references), dtype)


def in_parts(
    responses: Iterator[Floats], references: Floats, signal: SignalSettings
) -> Iterator[Windows]:
    for first in range(0, len(references), _ROWS_AT_ONCE):
        some = np.array(list(islice(responses, _ROWS_AT_ONCE)))
        yield Windows(some, references[first : first + _ROWS_AT_ONCE], signal)


def _learn_family(plan: FamilyPlan, windows: Windows) -> Family:
    seen = VIEWS[plan.view](windows)
    if plan.kernel == "convolutions":
        count = _CONVOLUTION_FEATURES // seen.shape[1]
        learned = (Convolutions.learn(seen[:, n], count, seed=n) for n in range(seen.shape[1]))
        return Family(plan.view, plan.kernel, convolutions=tuple(learned))
    if plan.kernel == "fourier":
        return Family(
            plan.view, plan.kernel, matrix=_fourier_matrix(seen, windows.series.shape[1], plan)
        )
    return Family(plan.view, plan.kernel)


def _fourier_matrix(seen: Floats, channels: int, plan: FamilyPlan) -> Floats:
    """Random directions and phases, as Rahimi and Recht draw them. The levels come first."""
    width, levels = seen.shape[1], slice(channels)
    scaling = np.diag(1 / np.maximum(seen.std(axis=0), 1e-6))
    scaling[:, channels:] *= plan.movement
    if plan.whitens:
        standard = seen @ scaling[:, levels]
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(standard, rowvar=False)))
        whitening = axes / np.sqrt(np.maximum(variances, 0) + _WHITENING_FLOOR)
        scaling[:, levels] = scaling[:, levels] @ whitening
    spread = max(float(np.sqrt((seen @ scaling).var(axis=0).sum())), 1e-6)
    random = np.random.default_rng(0)
    directions = scaling @ random.normal(0, 1 / (plan.reach * spread), (width, _FOURIER_FEATURES))
    phases = random.uniform(0, 2 * np.pi, _FOURIER_FEATURES) - seen.mean(axis=0) @ directions
    return np.vstack([directions, phases])
