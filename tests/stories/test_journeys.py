"""Orders of a person's actions that nobody chose."""

import sys

import pytest
from support import ROOT, sh

pytestmark = pytest.mark.platforms


@pytest.mark.timeout(900)
@pytest.mark.parametrize("seed", [1, 3])
def test_every_promise_holds_on_a_short_journey(seed):
    said = sh(sys.executable, ROOT / "tools" / "journeys.py", "--seed", seed, "--minutes", 1)
    assert "every promise held" in said
