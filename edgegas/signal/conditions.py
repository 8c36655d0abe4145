"""Each state that the signal can be in, with its reason. docs/methods.md has the rules."""

from typing import NamedTuple

from edgegas.events import StateName


class Condition(NamedTuple):
    state: StateName
    reason: str | None = None


WARMING_UP = Condition("warming_up", "settling")

# At rest: the level is the baseline.
CLEAN_AIR = Condition("clean_air")
ONSET_MISSED = Condition("exposed", "onset_missed")
OUT_OF_RANGE = Condition("fault", "out_of_range")

# In an exposure: the baseline is frozen.
EXPOSED = Condition("exposed")
RECOVERING = Condition("recovering")

NEW_ONSET = Condition("exposed", "new_onset")
"""Announced for an onset that comes before the last exposure has cleared."""
