"""Puffs: windows to verdicts. The signal path gives their states."""

from collections.abc import Iterator, Sequence
from datetime import date

from edgegas.arrays import Floats
from edgegas.events import Event, State
from edgegas.model.amounts import with_amount
from edgegas.model.drift import DriftIndicator
from edgegas.model.inference import Model
from edgegas.model.judge import Inference, Judge, infer_all
from edgegas.model.zeroing import Zeroing
from edgegas.signal.conditions import RAISED
from edgegas.signal.path import PuffPath
from edgegas.signal.window import Window


class Puffs:
    last_day = None
    resting_s = 0.0

    def __init__(self, model: Model, path: PuffPath) -> None:
        self._model, self._path = model, path
        self.latest: Window | None = None
        """The latest whole window that could be trusted, as the model saw it."""
        self._judge = Judge(model)
        self._is_named = False  # until its response has gone
        self._is_a_named_leak = False

    def take_over_from(self, earlier: object) -> None:
        """The stream goes on under a new model, and so does what has been said of it."""
        if isinstance(earlier, Puffs):
            self._is_named, self._is_a_named_leak = earlier._is_named, earlier._is_a_named_leak

    def present_air(self) -> tuple[Floats | None, bool]:
        """The levels that a re-zero would take, and whether they are or may yet be named gas."""
        return self._path.levels, self._is_named or self._path.has_open_window

    def begin_day(self, day: date) -> None:
        """A puff counts from its own baseline, so the day does not matter."""

    def rezero(self, zeroing: Zeroing) -> None:
        """The signal path has a new baseline, and windows count from that."""

    def admits(self, state: State) -> bool:
        """Takes each of the path's states. A leak with a name is no shifted baseline."""
        if state.reason == RAISED.reason and self._is_a_named_leak:
            return False
        self._is_a_named_leak = False
        self._is_named &= state.state in ("exposed", "recovering") and not state.reason
        return True

    def infer(self, windows: Sequence[Window]) -> Iterator[Sequence[Inference]]:
        """What `take` needs of the graph, for each window."""
        return zip(infer_all(self._model, windows))

    def take(
        self, window: Window, inferences: Sequence[Inference], drift: DriftIndicator
    ) -> list[Event]:
        judgement = self._judge(window, *inferences)
        is_whole = len(window.response) >= self._model.card.signal.window
        self.latest = window if is_whole and judgement.verdict.candidates else None
        is_still_on = window.remaining > self._model.card.signal.rules.still_on
        self._is_named = judgement.verdict.gas is not None
        self._is_a_named_leak = self._is_named and is_still_on
        verdict = with_amount(judgement, self._model, drift)
        return [verdict, *(drift.add(window, judgement.anomaly) if window.final else [])]
