"""What a continuous model carries from one window to the next."""

import math
from collections import deque
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import State, Verdict
from edgegas.model.card import Card
from edgegas.model.evidence import Evidence
from edgegas.signal.conditions import CLEAN_AIR, Condition
from edgegas.signal.framing import Window

_ZEROING_S = 30
_MOST_ZEROING_WINDOWS = 200
"""A re-zero goes by the windows of the last half minute."""
_DRIFT_EVERY_S = 30
"""With shorter windows, a few seconds of a strange smell would pass for drift."""


class SteadySmell:
    def __init__(self, card: Card, shift: tuple[float, ...] = ()) -> None:
        self._card = card
        self.shift = shift if len(shift) == len(card.signal.channels) else ()
        """Added to the levels, so that today's clean air reads as training's did."""
        count = min(max(round(_ZEROING_S / card.signal.window_s), 1), _MOST_ZEROING_WINDOWS)
        self._recent: deque[Floats] = deque(maxlen=count)
        self._is_zeroing = False
        self._evidence = Evidence()
        self._condition: Condition | None = None

    def interrupt(self) -> None:
        self._recent.clear()
        self._evidence = Evidence()
        self._condition = None

    def rezero(self) -> None:
        """By the latest windows or, if there are none, by the next. It needs a clean label."""
        card = self._card
        self._is_zeroing = card.clean_label is not None and not self._recent
        if card.clean_label is not None and self._recent:
            clean = card.label_levels[card.labels.index(card.clean_label)]
            self.shift = tuple((clean.middle - np.median(self._recent, axis=0)).tolist())
            self._evidence = Evidence()

    def shifted(self, window: Window) -> Window:
        if window.trusted:
            self._recent.append(window.reference)
        if self._is_zeroing:
            self.rezero()
        return replace(window, reference=window.reference + self.shift) if self.shift else window

    def steadied(self, verdict: Verdict, window: Window) -> Verdict:
        if not self._card.steadies:
            return verdict
        return self._evidence.steadied(verdict, window.is_moving)

    def counts_for_drift(self, window: Window) -> bool:
        stride = math.ceil(_DRIFT_EVERY_S / self._card.signal.window_s)
        return not self._card.steadies or window.number % stride == 0

    def is_clean(self, verdict: Verdict) -> bool:
        return verdict.gas is not None and verdict.gas == self._card.clean_label

    def state_from(self, verdict: Verdict) -> list[State]:
        """Where there are no onsets, only the verdicts can tell the state."""
        condition = CLEAN_AIR if self.is_clean(verdict) else Condition("exposed", verdict.reason)
        is_news = condition != self._condition
        self._condition = condition
        return [State(verdict.time_s, *condition)] if is_news else []
