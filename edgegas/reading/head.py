"""The first rows of a table, from which its columns' meanings are worked out."""

import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import median

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.reading import cells, names
from edgegas.reading.layouts import Row

_STEADY_SHARE = 0.8
"""Of a clock's steps, which lie within half of the usual one."""


@dataclass(frozen=True)
class Head:
    names: list[str]
    """Empty for a column with no name."""
    columns: list[list[str]]
    kinds: list[cells.Kind]
    _values: dict[int, Floats] = field(default_factory=dict)

    @classmethod
    def of(cls, column_names: list[str], rows: list[Row]) -> "Head":
        columns = [[row[i] for row in rows] or [""] for i in range(len(column_names))]
        return cls(column_names, columns, [_usual_kind(column) for column in columns])

    @property
    def is_unnamed(self) -> bool:
        return not any(self.names)

    def name(self, column: int) -> str:
        return self.names[column] or names.unnamed(column)

    def title(self, column: int) -> str:
        """For a message."""
        name = self.names[column]
        return repr(name) if name else f"{column + 1} (such as {self.columns[column][-1].strip()})"

    def as_option(self, column: int) -> str:
        name = self.names[column]
        return (
            name if name and "," not in name and self.matches(name) == [column] else str(column + 1)
        )

    def described(self, column: int) -> str:
        """A column's name, with any unit that its cells carry."""
        return f"{self.names[column]} {self.cell_unit(column)}"

    def cell_unit(self, column: int) -> str:
        return cells.unit_of(next((c for c in reversed(self.columns[column]) if c.strip()), ""))

    def matches(self, wanted: str) -> list[int]:
        return names.matches(self.names, wanted)

    def find(self, wanted: str) -> int:
        found = self.matches(wanted)
        if len(found) > 1:
            numbers = " and ".join(str(column + 1) for column in found)
            raise EdgegasError(f"columns {numbers} are all called {wanted!r}; give the number.")
        if not found:
            titles = ", ".join(map(self.title, range(len(self.names))))
            raise EdgegasError(f"it has no column {wanted!r}; its columns are {titles}.")
        return found[0]

    def named(self, pattern: re.Pattern[str]) -> list[int]:
        return [i for i, name in enumerate(self.names) if name and names.is_(pattern, name)]

    def of_kind(self, kind: cells.Kind) -> list[int]:
        return [i for i, its_kind in enumerate(self.kinds) if its_kind == kind]

    def row_values(self, column: int) -> Floats:
        """NaN where a row has none. A doubtful comma counts as a decimal one."""
        if column not in self._values:
            texts = self.columns[column]
            values = cells.numbers(texts, cells.decimal_mark(texts, ",") or ".")[0]
            self._values[column] = np.where(np.abs(values) < 1e30, values, np.nan)
        return self._values[column]

    def numbers(self, column: int) -> Floats:
        """Its finite values."""
        values = self.row_values(column)
        return values[np.isfinite(values)]

    def step(self, column: int) -> float | None:
        """The step of a column that counts steadily up or down, as a clock does."""
        steps = np.diff(self.numbers(column))
        if len(steps) < 2 or not (step := float(median(steps))):
            return None
        return step if np.mean(np.abs(steps - step) <= abs(step) / 2) >= _STEADY_SHARE else None

    def never_turns(self, column: int) -> bool:
        steps = np.diff(self.numbers(column))
        forwards, backwards = int(np.sum(steps > 0)), int(np.sum(steps < 0))
        return max(forwards, backwards) > max(10 * min(forwards, backwards), len(steps) / 2)


def _usual_kind(column: list[str]) -> cells.Kind:
    counts = Counter(kind for cell in column if (kind := cells.kind(cell)) != "missing")
    return max(sorted(counts), key=counts.__getitem__) if counts else "missing"
