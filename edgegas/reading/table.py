"""Rows of cells to numbers. Files and ports both come through here."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import compress

import numpy as np

from edgegas.arrays import Floats, Ints, Mask, Texts
from edgegas.reading import cells
from edgegas.reading.bosch import Test
from edgegas.reading.clock import Calendar
from edgegas.reading.columns import Columns
from edgegas.reading.head import Head
from edgegas.reading.layouts import Row
from edgegas.reading.options import ReadOptions
from edgegas.reading.quantities import with_unit
from edgegas.reading.questions import Questions
from edgegas.reading.series import SeriesCheck
from edgegas.samples import units

_LARGEST = 1e30
"""No sensor or clock reads this much, and sums of larger values would overflow."""


@dataclass(frozen=True)
class Samples:
    """One entry for each row that holds readings. What a table lacks is NaN, or empty text."""

    lines: Ints
    values: Floats
    ambient: Floats
    """The spare columns follow the ambient ones."""
    stamps: Floats
    steps: Floats
    sensors: Floats
    labels: Texts
    amounts: Texts
    """It has one column, or none if the table has no amounts."""
    restarts: Mask
    steps_s: Floats
    """Once scans are folded, the times between their steps. Until then it has no columns."""

    def __len__(self) -> int:
        return len(self.lines)

    def only(self, kept: Mask | Ints | slice) -> "Samples":
        return Samples(*(getattr(self, field.name)[kept] for field in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence["Samples"]) -> "Samples":
        return cls(
            *(np.concatenate([getattr(p, field.name) for p in parts]) for field in fields(cls))
        )


class Table:
    def __init__(
        self,
        head: Head,
        columns: Columns,
        options: ReadOptions,
        usual_decimal: str | None,
        questions: Questions,
    ) -> None:
        self._head = head
        self._columns = columns
        self.series = SeriesCheck(head, columns, options.modulated)
        self.calendar = Calendar()
        self._marks: dict[int, str] = {}
        has_commas = any(cells.shows_a_decimal_comma(column) for column in head.columns)
        beside = [*columns.ambient, *columns.spare]
        for column in [*beside, *columns.times, *columns.gas]:
            texts = head.columns[column]
            mark = options.decimal or cells.decimal_mark(texts, usual_decimal)
            self._marks[column] = mark or "."
            is_grouped = (
                has_commas and not options.decimal and cells.may_have_grouping_points(texts)
            )
            if (mark is None or is_grouped) and column not in beside:
                what, doubtful, likely = ("point", ".", ",") if is_grouped else ("comma", ",", ".")
                example = next(cell for cell in texts if doubtful in cell).strip()
                question = f"the {what} in {example!r} could mark decimals or thousands"
                questions.ask(
                    f"{question}; give the decimal mark with --decimal", "--decimal", likely
                )
        self._units = {
            c: units.reading_unit(head.described(c)) for c in columns.gas + columns.spare
        }

    def samples_in(self, rows: list[Row], lines: Sequence[int], skipped: Counter[str]) -> Samples:
        columns = self._columns
        rows, line_numbers = self._passing(rows, np.array(lines, np.int64), skipped)
        values, is_text = self._numbers(rows, columns.gas)
        stamps = self._stamps(rows)
        if columns.times:
            is_sample = np.isfinite(stamps)
        else:
            is_sample = np.asarray(~is_text.all(axis=1))
            for i in np.flatnonzero(np.isnan(values).all(axis=1)):
                is_sample[i] &= any(cell.strip() for cell in rows[i])
        if not is_sample.all():
            skipped["text"] += sum(any(map(str.strip, rows[i])) for i in np.flatnonzero(~is_sample))
            rows = list(compress(rows, is_sample))
        self.series.add(rows, stamps[is_sample])
        labels = np.full(len(rows), "", object)
        if columns.label is not None:
            labels[:] = [row[columns.label].strip() for row in rows]
        return Samples(
            lines=line_numbers[is_sample],
            values=values[is_sample],
            ambient=self._numbers(rows, columns.ambient + columns.spare)[0],
            stamps=stamps[is_sample],
            steps=self._index(rows, columns.step),
            sensors=self._index(rows, columns.sensor),
            labels=labels,
            amounts=self._amounts(rows),
            restarts=np.zeros(len(rows), bool),
            steps_s=np.empty((len(rows), 0)),
        )

    def _passing(
        self, rows: list[Row], lines: Ints, skipped: Counter[str]
    ) -> tuple[list[Row], Ints]:
        """The rows that pass `--where`, and that their sensor calls valid."""
        filters: list[Test] = [
            (c, partial(cells.is_among, values)) for c, values in self._columns.where
        ]
        causes = ["other series"] * len(filters) + ["invalid status"] * len(self._columns.validity)
        for (column, passes), cause in zip(filters + self._columns.validity, causes, strict=True):
            verdicts = {cell: passes(cell) for cell in {row[column] for row in rows}}
            passed = np.array([verdicts[row[column]] for row in rows], bool)
            skipped[cause] += int(np.sum(~passed))
            rows, lines = list(compress(rows, passed)), lines[passed]
        return rows, lines

    def _numbers(self, rows: list[Row], columns: list[int]) -> tuple[Floats, Mask]:
        """Row by column, and which cells held other text."""
        values = np.empty((len(rows), len(columns)))
        is_text = np.empty(values.shape, bool)
        for place, column in enumerate(columns):
            texts = [row[column] for row in rows]
            mark, unit = self._marks.get(column, "."), self._units.get(column)
            values[:, place], is_text[:, place] = cells.numbers(texts, mark, unit)
        values[~(np.abs(values) < _LARGEST)] = np.nan
        return values, is_text

    def _amounts(self, rows: list[Row]) -> Texts:
        amount, unit = self._columns.amount, self._columns.amount_unit
        if amount is None:
            return np.empty((len(rows), 0), object)
        named_unit = units.any_unit(self._head.names[amount])
        texts = [
            with_unit(row[amount], (unit is not None and row[unit].strip()) or named_unit)
            for row in rows
        ]
        return np.array(texts, object).reshape(-1, 1)

    def _index(self, rows: list[Row], column: int | None) -> Floats:
        if column is None:
            return np.full(len(rows), np.nan, np.float32)
        return self._numbers(rows, [column])[0][:, 0].astype(np.float32)

    def _stamps(self, rows: list[Row]) -> Floats:
        times = self._columns.times
        if not times:
            return np.full(len(rows), np.nan)
        if self._head.kinds[times[-1]] == "moment":
            texts = [row[times[-1]] and " ".join(row[i].strip() for i in times) for row in rows]
            return self.calendar.seconds(texts)
        return self._numbers(rows, times)[0][:, 0]
