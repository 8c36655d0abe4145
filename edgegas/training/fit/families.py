"""Step 1: what each feature family learns from the training windows."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.convolution import Convolutions
from edgegas.features.families import Family
from edgegas.features.views import VIEWS, Windows
from edgegas.training.data.family_plan import FamilyPlan

_CONVOLUTION_FEATURES = 5040
"""For one view. Its channels share them, so the cost grows slowly with a frame's width."""
_WAVES = 1500
"""Enough that they match an RBF kernel to about 3%."""
_WHITENING_FLOOR = 0.01
"""Of a channel's variance. A direction that varies less is mostly noise."""


def learn_family(plan: FamilyPlan, windows: Windows) -> Family:
    seen = VIEWS[plan.view](windows)
    if plan.kernel == "convolutions":
        count = _CONVOLUTION_FEATURES // seen.shape[1]
        learned = (Convolutions.learn(seen[:, n], count, seed=n) for n in range(seen.shape[1]))
        return Family(plan.view, plan.kernel, convolutions=tuple(learned))
    if plan.kernel == "waves":
        return Family(plan.view, plan.kernel, matrix=_waves(seen, plan))
    return Family(plan.view, plan.kernel)


def _waves(seen: Floats, plan: FamilyPlan) -> Floats:
    """Random directions and phases, as Rahimi and Recht draw them."""
    width = seen.shape[1]
    scaling = np.diag(1 / np.maximum(seen.std(axis=0), 1e-6))
    if plan.whitens:
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(seen @ scaling, rowvar=False)))
        scaling = scaling @ axes / np.sqrt(np.maximum(variances, 0) + _WHITENING_FLOOR)
    spread = max(float(np.sqrt((seen @ scaling).var(axis=0).sum())), 1e-6)
    random = np.random.default_rng(0)
    directions = scaling @ random.normal(0, 1 / (plan.reach * spread), (width, _WAVES))
    phases = random.uniform(0, 2 * np.pi, _WAVES) - seen.mean(axis=0) @ directions
    return np.vstack([directions, phases])
