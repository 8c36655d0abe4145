"""Every row's features. They are most of training's memory, so they are kept once, and small."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from edgegas.arrays import Floats, Mask


@dataclass(frozen=True)
class Table:
    """It holds differences from the first row, for which even half precision is ample: the
    graph rounds each scaled feature to eight bits.
    """

    first_row: Floats
    differences: Floats
    widths: list[int]
    """Of the families."""

    @classmethod
    def of(cls, parts: Iterable[list[Floats]], row_count: int, dtype: type[np.floating]) -> "Table":
        """Each part holds the next few rows of each family."""
        done = 0
        for blocks in parts:
            rows = np.hstack(blocks, dtype=np.float64)
            if not done:
                differences = np.empty((row_count, rows.shape[1]), dtype)
                table = cls(rows[0].copy(), differences, [block.shape[1] for block in blocks])
            table.differences[done : done + len(rows)] = rows - table.first_row
            done += len(rows)
        return table

    def only(self, families: Mask) -> "Table":
        if families.all():
            return self
        columns = np.repeat(families, self.widths)
        widths = list(compress(self.widths, families))
        return Table(self.first_row[columns], self.differences[:, columns], widths)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.differences.shape

    def __len__(self) -> int:
        return len(self.differences)

    def __getitem__(self, place: tuple[slice | Mask, slice]) -> Floats:
        """Rows and columns, in double precision."""
        return np.asarray(self.differences[place] + self.first_row[place[1]])
