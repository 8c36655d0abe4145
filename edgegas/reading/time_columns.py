"""Which columns tell the time, and what a clock with no stated unit counts."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from edgegas.reading import cells, names
from edgegas.reading.clock import Calendar
from edgegas.reading.head import Head
from edgegas.reading.options import ReadOptions
from edgegas.reading.questions import Questions
from edgegas.reading.roles import is_counter
from edgegas.samples import units

_CLOCK_UNITS = ("s", "ms", "us", "ns")
_COUNTED_UNITS = ("ms", "us", "ns")
"""Unlike "s" or "h", these are in no name by chance."""
_SIEMENS = re.compile(r"[mnuμµ]S\b")
_YEAR_S = 365 * 86_400
EPOCH_S = (1e9, 4e9)
"""From 2001 to 2096."""
SPREADSHEET_DAYS = (30_000, 70_000)
_FITS = 3
"""Units differ a thousandfold, so a step within this factor of the known one settles the unit."""
_SLOW_STEP = 20
"""As seconds, a step from here up is slow for a gas sensor. As milliseconds it is common."""
_USUAL_SLOW_STEPS_S = (30, 60, 120, 180, 300, 600, 900, 1800, 3600)
"""Loggers that do count seconds are set to round minutes."""
_USUAL_QUICK_STEPS_S = (0.1, 0.25, 0.5, 1, 2, 5, 10)
"""Boards are set to these. A step of a thousand times one suggests a unit that is too coarse."""
_SLOWEST_STEP_S = 2 * 86_400
"""No gas logger is slower than about one reading a day."""
_SLOW_DATED_STEP_S = 100
"""A clock whose size or format suggests its unit is believed up to this step."""
_SLOWEST_SUGGESTED_S = 300
"""BSEC's slowest pace."""


def time_columns(head: Head, options: ReadOptions) -> list[int]:
    """One column, a date and a time of day, or none."""
    moments = head.of_kind("moment")
    chosen = head.find(options.time_column) if options.time_column else _trained(head, options)
    if chosen is not None:
        return _with_date(head, chosen) if chosen in moments else [chosen]
    for column in head.named(names.TIME):
        is_sure = names.is_(names.SURELY_TIME, head.names[column])
        if head.kinds[column] == "number" and (is_sure or head.never_turns(column)):
            return [column]
    if calendar := _calendar_columns(head):
        return calendar
    unnamed_clocks = (
        column
        for column in head.of_kind("number")
        if units.time_unit(head.described(column)) in _COUNTED_UNITS
        and not _SIEMENS.search(head.described(column))
        and head.never_turns(column)
    )
    if (clock := next(unnamed_clocks, None)) is not None:
        return [clock]
    if epoch := next(epoch_columns(head), None):
        return [epoch[0]]
    return [] if options.rate_hz else _leading_clock(head, options)


def epoch_columns(head: Head) -> Iterator[tuple[int, str]]:
    """Those that count from 1970, whatever they are called, and their units."""
    for column in head.of_kind("number"):
        values = head.numbers(column)
        if len(values) > 1 and np.all(np.diff(values) >= 0) and np.ptp(values):
            for unit in _CLOCK_UNITS:
                first_s, last_s = values[[0, -1]] * units.SECONDS_IN[unit]
                is_dated = EPOCH_S[0] < first_s and last_s < min(first_s + _YEAR_S, EPOCH_S[1])
                if is_dated and _is_a_likely_pace(head, column, unit):
                    yield column, unit


def _leading_clock(head: Head, options: ReadOptions) -> list[int]:
    """In a table's first column with no name or, if that only numbers the rows, in its second."""
    chosen = names.split_list([], options.columns)
    if len(head.names) < 2 or head.names[0] or "1" in chosen or not head.step(0):
        return []
    if abs(head.step(0) or 0) != 1:
        return [0]
    if not head.is_unnamed:
        return []  # a spreadsheet's or a data frame's index
    return [1 if len(head.names) > 2 and "2" not in chosen and is_counter(head, 1) else 0]


def time_unit(
    head: Head, column: int, options: ReadOptions, arriving_hz: float | None, questions: Questions
) -> str:
    """Of a clock that counts. `arriving_hz` is how fast its rows come, on a port."""
    if stated := options.time_unit or units.time_unit(head.described(column)):
        return stated
    if head.names[column] == "Time stamp" and head.matches("Gas resistance"):  # Bosch's BSEC
        return "ms"
    stamps = head.numbers(column)
    steps = np.abs(np.diff(stamps))
    step = float(np.median(steps[steps > 0])) if np.any(steps > 0) else 0.0
    latest = float(stamps.max(initial=0))
    for unit in _COUNTED_UNITS:
        is_dated = EPOCH_S[0] < latest * units.SECONDS_IN[unit] < EPOCH_S[1]
        is_possible = step * units.SECONDS_IN[unit] > 1e-4
        if is_dated and is_possible and _is_a_likely_pace(head, column, unit):
            return unit
    if SPREADSHEET_DAYS[0] < latest < SPREADSHEET_DAYS[1] and 0 < step < 1e-3:
        return "d"
    if dated := _by_the_dates(head, step):
        return dated

    expected = options.expected
    if (
        expected
        and expected.origin.time_unit
        and (expected.origin.time == head.name(column) or not head.names[column])
    ):
        return expected.origin.time_unit
    if (known_hz := (expected and expected.rate_hz) or arriving_hz) and step:
        fitting = _fitting_unit(step * known_hz)
        # A named clock stays in seconds unless that is implausible.
        if fitting and (step >= _SLOW_STEP or not head.names[column] or arriving_hz):
            return fitting
    if step < _SLOW_STEP or _is_among(step, _USUAL_SLOW_STEPS_S):
        return "s"
    if EPOCH_S[0] < latest < EPOCH_S[1] and step < _SLOW_DATED_STEP_S:
        return "s"
    is_edge_impulses = head.names[column] == "timestamp" and column == 0
    if is_edge_impulses and step * units.SECONDS_IN["ms"] < _SLOW_DATED_STEP_S:
        return "ms"
    quick = (u for u in _COUNTED_UNITS if step * units.SECONDS_IN[u] <= _SLOWEST_SUGGESTED_S)
    likely = next(quick, "ns")
    questions.ask(
        f"as seconds, its times give one sample every {step:g} s; "
        f"say what they count with --time-unit {likely}, or with another of s, ms, us and ns",
        "--time-unit",
        likely,
    )
    return likely


def _is_among(step_s: float, usual_steps_s: Sequence[float]) -> bool:
    return any(abs(step_s - usual) <= usual / 50 for usual in usual_steps_s)


def _is_a_likely_pace(head: Head, column: int, unit: str) -> bool:
    """Whether the rows come at a believable pace if the column counts from 1970 in this unit.

    An uptime in a finer unit can be as large a number, but its steps then look far too slow.
    """
    step_s = abs(head.step(column) or 0) * units.SECONDS_IN[unit]
    return step_s < _SLOWEST_STEP_S and not _is_among(step_s / 1000, _USUAL_QUICK_STEPS_S)


def _trained(head: Head, options: ReadOptions) -> int | None:
    """The column that gave the training recordings their times, if this table has it."""
    origin = options.expected.origin if options.expected else None
    if origin is None or origin.time is None:
        return None
    if tuple(head.names) == origin.header and origin.time_column is not None:
        return origin.time_column
    name = origin.time.rpartition(" + ")[2]
    return head.names.index(name) if name in head.names else None


def _calendar_columns(head: Head) -> list[int]:
    clocks = [i for i in head.of_kind("moment") if _tells_the_time(head, i)]
    # Of several, the one that says most: a date and time, before a logger's time of day.
    return _with_date(head, max(clocks, key=lambda i: len(head.columns[i][-1]))) if clocks else []


def _tells_the_time(head: Head, column: int) -> bool:
    """18.03.26 alone could be a date, but a date stays the same from row to row."""
    texts = [cell.strip() for cell in head.columns[column]]
    is_dotted = any(map(cells.DOTTED_TIME.search, texts)) and len(set(texts)) > len(texts) / 4
    return is_dotted or any(":" in text for text in texts)


def _with_date(head: Head, clock: int) -> list[int]:
    dates = [i for i in head.of_kind("moment") if not _tells_the_time(head, i)]
    return [clock] if clock in dates or len(head.columns[clock][-1]) > 18 else [*dates[:1], clock]


def _by_the_dates(head: Head, step: float) -> str | None:
    """The unit that makes the clock agree with a column of dates."""
    columns = _calendar_columns(head)
    if columns:
        rows = zip(*(head.columns[i] for i in columns), strict=True)
        times_s = Calendar().seconds(list(map(" ".join, rows)))
    elif epoch := next(epoch_columns(head), None):
        times_s = head.numbers(epoch[0]) * units.SECONDS_IN[epoch[1]]
    else:
        return None
    steps_s = np.abs(np.diff(times_s))
    steps_s = steps_s[np.isfinite(steps_s)]
    # Dates that are coarser than the rows mostly repeat, and then only their mean step tells.
    step_s = float(np.median(steps_s) or steps_s.mean()) if len(steps_s) else 0
    return _fitting_unit(step / step_s) if step_s else None


def _fitting_unit(counts_per_s: float) -> str | None:
    fits = (u for u in _CLOCK_UNITS if 1 / _FITS < counts_per_s * units.SECONDS_IN[u] < _FITS)
    return next(fits, None)
