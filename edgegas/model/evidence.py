"""A steady answer in continuous framing: the name changes only when the evidence has."""

import math
from dataclasses import replace

from edgegas.events import Verdict

_MOST_ODDS = 20.0
"""What one window can count for, since neighbouring windows share their errors."""
_ALLOWANCE = 2.0
"""Odds up to this against the standing name are a border's noise, and add nothing."""
_TO_CHANGE = 1.5 * math.log(_MOST_ODDS / _ALLOWANCE)
"""Two decisive windows change the name, or more that are less so."""
_DOUBTFUL_ODDS = 9.0
"""A window with these odds against the standing name does not repeat it. It changes the name
if evidence had begun to build, and otherwise withholds it."""
_ODD_WINDOWS = 1
"""This many unfamiliar windows that still lean to the standing name do not take it away."""


class Evidence:
    """A cumulative sum for each rival of the standing name, as in Page's test."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._against: dict[str, float] = {}
        self._odd_windows = 0

    def steadied(self, verdict: Verdict, is_moving: bool) -> Verdict:
        """The probabilities stay those of the window alone."""
        if is_moving and verdict.gas not in (None, self._name):  # it may only be passing through
            verdict = replace(verdict, gas=None, reason="ambiguous")
        if self._name is None:
            return self._adopt(verdict)
        if verdict.reason == "unfamiliar":
            self._odd_windows += 1
            is_passing = self._odd_windows <= _ODD_WINDOWS and verdict.likeliest == self._name
            return (
                replace(verdict, gas=self._name, reason=None)
                if is_passing
                else self._adopt(verdict)
            )
        self._odd_windows = 0

        standing = max(verdict.probabilities[self._name], 1e-6)
        odds = {
            gas: min(max(p, 1e-6) / standing, _MOST_ODDS)
            for gas, p in verdict.probabilities.items()
        }
        was_waning = any(self._against.values())
        self._against = {
            gas: max(self._against.get(gas, 0) + math.log(each / _ALLOWANCE), 0)
            for gas, each in odds.items()
        }
        is_doubtful = max(odds.values()) >= _DOUBTFUL_ODDS
        if max(self._against.values()) >= _TO_CHANGE or (is_doubtful and was_waning):
            return self._adopt(verdict)
        if is_doubtful:  # too soon to change, and too doubtful to repeat
            return replace(verdict, gas=None, reason="ambiguous")
        return replace(verdict, gas=self._name, reason=None)

    def _adopt(self, verdict: Verdict) -> Verdict:
        self._name = verdict.gas
        self._against = {}
        self._odd_windows = 0
        return verdict
