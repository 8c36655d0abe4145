"""Rows of cells to readings and time stamps. Files and ports both come through here."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.errors import EdgegasError
from edgegas.reading import cells, columns
from edgegas.reading.clock import Calendar
from edgegas.reading.layouts import Row
from edgegas.reading.options import ReadOptions
from edgegas.samples import units
from edgegas.samples.origin import Origin


@dataclass(frozen=True)
class Samples:
    rows: Ints
    """Which of the given rows are samples."""
    values: Floats
    stamps: Floats | None
    labels: list[str]


class Table:
    def __init__(self, head: columns.Head, options: ReadOptions, usual_decimal: str | None) -> None:
        if options.describes_board and re.fullmatch(r"time_s,gas(_\w+)?", ",".join(head.names)):
            options = ReadOptions(
                modulated=options.modulated, circuit=options.circuit, expected=options.expected
            )
        self._head, self._options = head, options
        expected = options.expected
        where = options.where or tuple(
            test
            for test in (expected.where if expected else ())
            if head.matches(test.split("=")[0])
        )
        self._where = [(head.find(name), value.strip()) for name, value in map(_test, where)]
        self._times = columns.time_columns(head, options)
        self._label = head.find(options.label_column) if options.label_column else None
        taken = [*self._times, *(column for column, _ in self._where)]
        taken += [] if self._label is None else [self._label]
        self.candidates = columns.reading_columns(head, taken)
        self.column = columns.reading_column(head, taken, options)
        self._series = {
            column: ""
            for column in columns.series_columns(head)
            if column not in (*taken, self.column)
            and not (options.modulated and re.search("step|gas", head.names[column].lower()))
        }
        self._valid = _validity_tests(head)
        self._calendar = Calendar()
        self._marks = {
            column: options.decimal or cells.decimal_mark(head.columns[column], usual_decimal)
            for column in [self.column, *self._times]
        }
        self._read_unit = units.reading_unit(self._described(self.column))
        convert = options.circuit and units.dimension(self._read_unit) in (None, "V", "adc")
        self._circuit = options.circuit if convert else None
        self.unit = "ohm" if convert else self._read_unit
        self._factor = units.factor(self.unit, expected.unit if expected else None)
        self.unit = expected.unit if expected and expected.unit else self.unit

    @property
    def has_clock(self) -> bool:
        return bool(self._times)

    def origin(self, layout: str) -> Origin:
        head = self._head
        time = " + ".join(head.names[i] or f"column {i + 1}" for i in self._times) or None
        name, choice = head.names[self.column] or None, len(self.candidates) > 1
        return Origin(name, self.column + 1, len(head.names), choice, time, layout)

    def time_unit_s(self, likely_rate_hz: float | None = None) -> float:
        """A clock with no name, as on a port opened in mid-stream, gets the unit that fits."""
        column, expected = self._times[-1], self._options.expected
        if self._head.kinds[column] == "moment":
            return 1.0
        if unit := self._options.time_unit or units.time_unit(self._described(column)):
            return units.SECONDS_IN[unit]
        if expected and expected.time_unit:
            return units.SECONDS_IN[expected.time_unit]
        stamp = np.nanmax(
            cells.numbers(self._head.columns[column], self._marks[column])[0], initial=0
        )
        for unit_s in (1e-3, 1e-6, 1e-9):
            if 1e9 < stamp * unit_s < 4e9:
                return unit_s  # since 1970
        step = self._head.step(column)
        if 30_000 < stamp < 70_000 and step and abs(step) < 1e-3:
            return 86_400.0  # a spreadsheet's days since 1900
        if likely_rate_hz and step and not self._head.names[column]:
            return min((1.0, 1e-3, 1e-6), key=lambda u: abs(np.log(abs(step) * u * likely_rate_hz)))
        return 1.0

    def samples_in(self, given: Sequence[Row | None], skipped: Counter[str]) -> Samples:
        rows = [row for row in given if row is not None]
        kept = np.arange(len(given))
        if len(rows) < len(given):
            kept = kept[[row is not None for row in given]]
        for tests, why in ((self._where, "other series"), (self._valid, "invalid status")):
            for column, value in tests:
                passed = np.array([_same(row[column], value) for row in rows], bool)
                skipped[why] += int(np.sum(~passed))
                rows, kept = list(compress(rows, passed)), kept[passed]
        texts = [row[self.column] for row in rows]
        values, is_text = cells.numbers(texts, self._marks[self.column], self._read_unit)
        stamps = self._stamps(rows)
        if stamps is None:
            is_sample = ~is_text
            for i in np.flatnonzero(np.isnan(values)):
                is_sample[i] &= any(cell.strip() for cell in rows[i])
        else:
            is_sample = np.isfinite(stamps)
        skipped["text"] += sum(any(map(str.strip, rows[i])) for i in np.flatnonzero(~is_sample))
        if self._series or self._label is not None:
            rows = list(compress(rows, is_sample))
            self._require_one_series(rows)
        values = np.where(np.isfinite(values), values, np.nan)[is_sample]
        if self._circuit:
            values = self._circuit.ohms(values, self._read_unit)
        return Samples(
            kept[is_sample],
            values * self._factor,
            None if stamps is None else stamps[is_sample],
            [] if self._label is None else [row[self._label].strip() for row in rows],
        )

    def _described(self, column: int) -> str:
        """A column's name, with any unit that its cells carry."""
        return f"{self._head.names[column]} {cells.unit_of(self._head.columns[column][-1])}"

    def _stamps(self, rows: list[Row]) -> Floats | None:
        if not self._times:
            return None
        column = self._times[-1]
        if self._head.kinds[column] == "moment":
            texts = [row[column] and " ".join(row[i].strip() for i in self._times) for row in rows]
            return self._calendar.seconds(texts)
        stamps = cells.numbers([row[column] for row in rows], self._marks[column])[0]
        return np.where(np.abs(stamps) < 1e20, stamps, np.nan)

    def _require_one_series(self, rows: list[Row]) -> None:
        for column, first in self._series.items():
            seen = sorted(({row[column].strip() for row in rows} | {first}) - {""})
            if len(seen) > 1:
                name = self._head.names[column]
                raise EdgegasError(
                    f"its rows mix several series ({name} is {', '.join(seen[:10])}); "
                    f"choose one with --where '{re.sub(r' [(].*', '', name)}={seen[0]}'."
                )
            self._series[column] = seen[0] if seen else ""


def require_plain_series(values: Floats, options: ReadOptions) -> None:
    """Refuses readings that jump about, yet repeat every few rows."""
    values = values[np.isfinite(values)][:5000]
    if options.modulated or len(values) < 12:
        return
    jump = np.quantile(np.abs(np.diff(values)), 0.6)
    resolution = np.diff(np.unique(values)).min(initial=np.inf)
    if jump < 0.02 * np.median(np.abs(values)) or (jump <= 2 * resolution and jump <= 2):
        return
    for period in range(2, min(21, len(values) // 4)):
        if np.quantile(np.abs(values[period:] - values[:-period]), 0.6) < jump / 8:
            raise EdgegasError(
                f"its readings repeat every {period} rows, as if several sensors or heater steps "
                "were interleaved; choose one with --where, or give --modulated if the cycle is "
                "the signal."
            )


def _test(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name, value


def _same(cell: str, value: str) -> bool:
    cell = cell.strip()
    if cell.casefold() == value.casefold():
        return True
    try:
        return float(cell) == float(value)
    except ValueError:
        return False


def _validity_tests(head: columns.Head) -> list[tuple[int, str]]:
    """Bosch's drivers print readings that are not valid, and say so in another column."""
    if head.matches("gas resistance"):
        statuses = head.matches("status")
        is_hex = re.compile(r"\s*[89AB]0\s*", re.IGNORECASE).fullmatch
        return [(i, "B0") for i in statuses if any(map(is_hex, head.columns[i]))]
    return [(i, "0") for i in head.matches("error_code") if head.matches("resistance_gassensor")]
