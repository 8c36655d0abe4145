"""Keeps the readings of several sensors, stacked or interleaved, from passing for one series."""

import re

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.reading import names
from edgegas.reading.columns import Columns
from edgegas.reading.head import Head
from edgegas.reading.layouts import Row
from edgegas.reading.questions import Questions

_MOST_LISTED = 12
_MOST_KEPT = 200
_LONGEST_CYCLE = 20
_FEWEST_VALUES = 12
_MOST_VALUES = 5000
_IN_TURN = 0.8
"""Of the rows. A lost line puts a few out of turn."""
_APART = 2
"""Several series' readings change this many times more from row to row than from turn to turn."""
_GAS_WORDS = re.compile(r"(?i)gas|resist|voc|mq\d|tgs")


class SeriesCheck:
    """Goes by a column's name, or by a column of text whose words take turns, or change just as
    the clock turns back.
    """

    def __init__(self, head: Head, columns: Columns, modulated: bool) -> None:
        self._head = head
        self._seen: dict[int, dict[str, None]] = {column: {} for column in columns.series}
        texts = [] if columns.label is not None else head.of_kind("text")
        is_note = set(head.named(names.BOOKKEEPING))
        self._suspects = [
            i for i in texts if i not in {*columns.identifying, *is_note, *columns.series}
        ]
        if columns.step is None and not modulated:
            readings = [head.row_values(column) for column in columns.gas]
            self._seen |= {i: {} for i in self._suspects if _takes_turns(head.columns[i], readings)}
        self._last: tuple[Row, float] | None = None

    def add(self, rows: list[Row], stamps: Floats) -> None:
        if self._suspects and rows:
            self._look_at_turns(rows, stamps)
        for column, seen in self._seen.items():
            if len(seen) < _MOST_KEPT:
                seen |= dict.fromkeys(filter(None, (row[column].strip() for row in rows)))

    def ask(self, questions: Questions) -> None:
        for column, seen in self._seen.items():
            if len(seen) > 1:
                name = self._head.as_option(column)
                likely = f"{name}={next(filter(_GAS_WORDS.search, seen), next(iter(seen)))}"
                listed = ", ".join(list(seen)[:_MOST_LISTED])
                question = f"its rows mix several series ({name} is {listed})"
                questions.ask(f"{question}; choose one with --where '{likely}'", "--where", likely)

    def _look_at_turns(self, rows: list[Row], stamps: Floats) -> None:
        last_row, last_stamp = self._last or (rows[0], stamps[0])
        self._last = (rows[-1], float(stamps[-1]))
        steps = np.diff(stamps, prepend=last_stamp)
        turns = np.flatnonzero(steps * np.sign(np.median(steps)) < 0)
        for turn in turns.tolist():
            before = rows[turn - 1] if turn else last_row
            for column in self._suspects:
                if before[column].strip() != rows[turn][column].strip():
                    self._seen.setdefault(column, {}).setdefault(before[column].strip())


def _takes_turns(words: list[str], readings: list[Floats]) -> bool:
    """Unlike a valve's state, which lasts, or a blinking light's, which the readings ignore."""
    period = len(set(words))
    if not 2 <= period <= min(_LONGEST_CYCLE, len(words) / 3):
        return False
    cells = np.array(words)
    repeats = np.mean(cells[period:] == cells[:-period]) > _IN_TURN
    changes = np.mean(cells[1:] != cells[:-1]) > _IN_TURN
    differ = any(_movement(values, 1) > _APART * _movement(values, period) for values in readings)
    return bool(repeats and changes and differ)


def _movement(values: Floats, rows: int) -> float:
    return float(np.nansum(np.abs(values[rows:] - values[:-rows])))


def require_uncycled(values: Floats) -> None:
    """Refuses readings that jump about, yet repeat every few rows."""
    values = values[np.isfinite(values)][:_MOST_VALUES]
    if len(values) < _FEWEST_VALUES:
        return
    jump = np.quantile(np.abs(np.diff(values)), 0.6)
    resolution = np.diff(np.unique(values)).min(initial=np.inf)
    is_dither = jump <= 2 * resolution and jump <= 2
    if is_dither or jump < 0.02 * np.median(np.abs(values)):
        return
    for period in range(2, min(_LONGEST_CYCLE + 1, len(values) // 4)):
        if np.quantile(np.abs(values[period:] - values[:-period]), 0.6) < jump / 8:
            raise EdgegasError(
                f"its readings repeat every {period} rows, as if several sensors or heater steps "
                "were interleaved; name the step's column with --step-column, choose one series "
                "with --where, or give --modulated if the cycle is the signal."
            )
