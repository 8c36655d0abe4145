"""`--label-ranges FILE`: labels for stretches of a long log, which itself stays as it is."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from edgegas.errors import EdgegasError, naming
from edgegas.reading.clock import NO_DATE, parse_moment
from edgegas.reading.quantities import with_unit
from edgegas.reading.side_table import read_side_table
from edgegas.samples import units
from edgegas.samples.frames import Recording

_COLUMNS = {
    "start": ("from", "begin"),
    "end": ("to", "until", "stop"),
    "label": ("smell", "gas", "name"),
    "amount": ("concentration",),
    "unit": ("units",),
}
_DURATION = re.compile(r"(\d+(?:[.,]\d+)?)\s*([a-z]*)", re.IGNORECASE)


@dataclass(frozen=True)
class LabelRange:
    line: int
    start: str
    end: str
    label: str
    amount: str
    """With its unit, or empty."""


def read_ranges(path: Path) -> list[LabelRange]:
    table = read_side_table(path, _COLUMNS, optional=("amount", "unit"))
    named_unit = units.any_unit(table.titles["amount"])
    return [
        LabelRange(
            line,
            row["start"],
            row["end"],
            row["label"],
            with_unit(row["amount"], row["unit"] or named_unit),
        )
        for line, row in table.rows
        if row["label"]
    ]


def labelled_by(ranges: list[LabelRange], log: Recording, path: Path) -> Recording:
    """Frames in no range get no label. A log with no times counts its frames."""
    times = np.arange(len(log), dtype=float) if log.times_s is None else log.times_s
    labels, amounts = np.full((2, len(log)), "", object)
    for stretch in ranges:
        with naming(f"{path}, line {stretch.line}"):
            start = _seconds(stretch.start, log, after_s=0) if stretch.start else 0.0
            end = _seconds(stretch.end, log, after_s=start) if stretch.end else np.inf
            within = (times >= start) & (times < end)
            if not within.any():
                raise EdgegasError(
                    f"no reading lies in that range; the log runs from 0 to {times[-1]:g}."
                )
            if any(other not in ("", stretch.label) for other in set(labels[within])):
                raise EdgegasError("it overlaps an earlier range with another label.")
        labels[within] = stretch.label
        amounts[within] = stretch.amount
    given = tuple(amounts) if any(stretch.amount for stretch in ranges) else log.amounts
    return replace(log, labels=tuple(labels), amounts=given)


def _seconds(text: str, log: Recording, after_s: float) -> float:
    """From the log's start: `90`, `15 min`, a date and time, or the next such time of day."""
    if match := _DURATION.fullmatch(text):
        unit = {"": "s", "m": "min", "d": "d"}.get(match[2].lower()) or units.time_unit(match[2])
        if unit:
            return float(match[1].replace(",", ".")) * units.SECONDS_IN[unit]
    moments = [parse_moment(text, day_first) for day_first in (False, True)]
    if moments[0] is None:
        raise EdgegasError(f"{text!r} is no time; write 90, 15 min, 14:30 or 2026-03-14 14:30.")
    if log.started is None:
        raise EdgegasError(f"the log has no dates, so count {text!r} from its start, as in 15 min.")
    started = log.started
    if moments[0].year == NO_DATE.year:
        offset = datetime.combine(started.date(), moments[0].time()) - started
        is_before_the_start = not after_s and -timedelta(hours=1) < offset < timedelta(0)
        return 0.0 if is_before_the_start else after_s + (offset.total_seconds() - after_s) % 86_400
    # Of the two ways to read 01/02, the one nearer to the log is meant.
    return min(((moment - started).total_seconds() for moment in moments if moment), key=abs)
