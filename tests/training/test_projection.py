"""The saved model rounds its weights to eight bits, and must still be the one that was scored."""

import numpy as np
import pytest

from edgegas.training.fit.features import Table, project, scale
from edgegas.training.fit.recipes import RECIPES


@pytest.mark.parametrize("widths", [(3, 1500), (1500, 24), (918, 4704, 64)])
def test_rounding_keeps_a_wide_family_beside_a_narrow_one(widths):
    random, rows = np.random.default_rng(0), 200
    hidden = random.normal(size=(rows, 3))
    families = [np.cos(hidden @ random.normal(size=(3, width))) for width in widths]
    features = scale(Table.of([families], rows, np.float32), np.ones(rows, bool), RECIPES["auto"])
    shares, dual = np.full(len(widths), 1 / len(widths)), random.normal(size=(rows, 4))

    rounded = project(features, shares, np.arange(rows), dual)(features.raw, features.scaler)

    exact = np.tensordot(shares, features.grams(), 1) @ dual
    assert (rounded - exact).std() < 0.02 * exact.std()
