"""A recording that is cut from the stream: an exposure, or a stretch of a smell that stays."""

import csv
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.about import About, Air, Alarm
from edgegas.samples.writing import TIME_COLUMN, csv_rows, gas_titles


@dataclass(frozen=True)
class Clip:
    header: str
    """The lines that name its channels in a file."""
    utc_s: Floats
    """When each frame arrived."""
    times_s: Floats
    values: Floats
    """The gas channels, then the ambient ones."""
    verdict: dict[str, Any] | None = None
    air: Air | None = None
    run: str = ""
    alarm: Alarm | None = None
    """`About` describes these four."""

    def __len__(self) -> int:
        return len(self.times_s)

    @classmethod
    def joined(cls, parts: Sequence["Clip"]) -> "Clip":
        """It has the highest of their alarms, and in all else it is like the last."""
        alarms = [part.alarm for part in parts if part.alarm]
        alarm = max(alarms, key=lambda each: (each.reason == "unusual", each.peak), default=None)
        utc_s, times_s, values = zip(*((p.utc_s, p.times_s, p.values) for p in parts), strict=True)
        return replace(
            parts[-1],
            utc_s=np.hstack(utc_s),
            times_s=np.hstack(times_s),
            values=np.vstack(values),
            alarm=alarm,
        )

    @classmethod
    def parse(cls, text: str, most_rows: float = math.inf) -> "Clip":
        """The reverse of `as_file`. It raises `ValueError` for damage, but for a torn last line.

        Of more than `most_rows`, it takes about that many, evenly spread.
        """
        first, *lines = text[: text.rfind("\n") + 1].splitlines(keepends=True)
        about = About.parse(first)
        rows_begin = 1 + [line.partition(",")[0] for line in lines].index(TIME_COLUMN)
        if about is None or rows_begin == len(lines):
            raise ValueError("it is no whole recording")
        table = np.loadtxt(
            lines[rows_begin :: int(len(lines) // most_rows) + 1], delimiter=",", ndmin=2
        )
        # A simulated board's clock runs faster than the wall's.
        pace = (about.ended_utc_s - about.began_utc_s) / (about.to_s - about.from_s or np.inf)
        utc_s, times_s = about.began_utc_s + (pace or 1) * table[:, 0], about.from_s + table[:, 0]
        header = "".join(lines[:rows_begin])
        return cls(
            header, utc_s, times_s, table[:, 1:], about.verdict, about.air, about.run, about.alarm
        )

    def only(self, kept: Any) -> "Clip":
        return replace(
            self, utc_s=self.utc_s[kept], times_s=self.times_s[kept], values=self.values[kept]
        )

    @property
    def about(self) -> About:
        ends = np.round([*self.utc_s[[0, -1]], *self.times_s[[0, -1]]], 5).tolist()
        began_utc_s, ended_utc_s, from_s, to_s = ends
        told = (self.verdict, self.air, self.run, self.alarm)
        return About(began_utc_s, ended_utc_s, from_s, to_s, len(self), *told)

    @property
    def gas_values(self) -> Floats:
        titles = next(csv.reader(self.header.splitlines()[-1:]))
        return self.values[:, : len(gas_titles(titles))]

    @property
    def ended(self) -> datetime:
        return datetime.fromtimestamp(self.utc_s[-1], UTC)

    def rows(self, first: int = 0) -> str:
        return csv_rows(self.times_s[first:] - self.times_s[0], self.values[first:])

    def as_csv(self) -> str:
        return self.header + self.rows()

    def as_file(self) -> str:
        return self.about.as_line() + self.as_csv()
