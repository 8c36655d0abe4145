"""Chooses the columns of reading and time. One obvious choice is taken; a doubtful one is asked."""

import re
from dataclasses import dataclass
from statistics import median

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.reading import cells
from edgegas.reading.layouts import Row
from edgegas.reading.options import ReadOptions
from edgegas.samples import units

_TIME = re.compile(
    r"t|ts|zeit|temps|tiempo|epoch|unix.*|elapsed.*|.*time(stamp)?|time.*|"
    r"ms|s|secs?|seconds|millis(econds)?|micros(econds)?|minutes|hours"
)
_SERIES = re.compile(
    r"(sensor|channel|ch|device|node|board)(id|index|no|number)?|id|step|.*(heater|gas).*(step|index)"
)
_NOT_GAS = re.compile(
    r".*(temp|humid|feucht|pressure|altitude|status|error|label|index|battery|rssi|heater|scanning).*"
    r"|rh|hum|seq(uence)?|n|no|row|sample|id|sensorid|date|realtimeclock"
)
_GAS = re.compile(r".*(gas|resist|widerstand).*|(mq|tgs|mics)\d.*|rs")


@dataclass(frozen=True)
class Head:
    """The first rows of a table, by column."""

    names: list[str]
    columns: list[list[str]]
    kinds: list[cells.Kind]

    @classmethod
    def of(cls, names: list[str], rows: list[Row]) -> "Head":
        columns = [[row[i] for row in rows] for i in range(len(names))]
        kinds: list[cells.Kind] = []
        for column in columns:
            seen: list[cells.Kind] = [
                kind for cell in column if (kind := cells.kind(cell)) != "missing"
            ]
            kinds.append(max(sorted(set(seen)), key=seen.count) if seen else "missing")
        return cls(names, columns, kinds)

    def title(self, column: int) -> str:
        name = self.names[column]
        return repr(name) if name else f"{column + 1} (such as {self.columns[column][-1].strip()})"

    def matches(self, wanted: str) -> list[int]:
        for form in (str, str.casefold, units.bare):
            found = [i for i, name in enumerate(self.names) if name and form(name) == form(wanted)]
            if found:
                return found
        if wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= len(self.names):
            return [int(wanted) - 1]
        return []

    def find(self, wanted: str) -> int:
        found = self.matches(wanted.strip())
        if len(found) > 1:
            numbers = " and ".join(str(column + 1) for column in found)
            raise EdgegasError(f"columns {numbers} are all called {wanted!r}; give the number.")
        if not found:
            titles = ", ".join(map(self.title, range(len(self.names))))
            raise EdgegasError(f"it has no column {wanted!r}; its columns are {titles}.")
        return found[0]

    def named(self, pattern: re.Pattern[str]) -> list[int]:
        return [i for i, name in enumerate(self.names) if pattern.fullmatch(units.bare(name))]

    def step(self, column: int) -> float | None:
        """The step of a column that counts steadily up or down, as a clock does."""
        steps = np.diff(cells.numbers(self.columns[column], ".")[0])
        if len(steps) < 2 or not (step := float(median(steps))):
            return None
        return step if np.mean(np.abs(steps - step) <= abs(step) / 2) >= 0.8 else None


def time_columns(head: Head, options: ReadOptions) -> list[int]:
    """One column, a date and a time of day, or none."""
    moments = [i for i, kind in enumerate(head.kinds) if kind == "moment"]
    clocks = [i for i in moments if any(":" in cell for cell in head.columns[i])]
    dates = [i for i in moments if i not in clocks]
    chosen = head.find(options.time_column) if options.time_column else _trained_time(head, options)
    if chosen is not None:
        return [*dates[:1], chosen] if chosen in clocks else [chosen]
    for i in head.named(_TIME):
        # "T" may be a temperature, and "heater time" a setting.
        certain = units.bare(head.names[i]) in ("time", "timestamp", "millis")
        if head.kinds[i] == "number" and (certain or _never_turns(head.columns[i])):
            return [i]
    if clocks:
        return [*dates[:1], clocks[0]]
    unnamed = len(head.names) > 1 and not any(head.names) and options.column != "1"
    return [0] if unnamed and not options.rate_hz and head.step(0) else []


def _trained_time(head: Head, options: ReadOptions) -> int | None:
    """The column that gave the training recordings their times, if this table has it."""
    trained = options.expected.origin if options.expected else None
    if trained is None or trained.time is None:
        return None
    name = trained.time.rpartition(" + ")[2]
    if unnamed := re.fullmatch(r"column (\d+)", name):
        return (
            int(unnamed[1]) - 1 if len(head.names) == trained.of and not any(head.names) else None
        )
    return head.names.index(name) if name in head.names else None


def _never_turns(column: list[str]) -> bool:
    values = cells.numbers(column, cells.decimal_mark(column, ","))[0]
    steps = np.diff(values[np.isfinite(values)])
    forwards, backwards = int(np.sum(steps > 0)), int(np.sum(steps < 0))
    return bool(max(forwards, backwards) > max(10 * min(forwards, backwards), len(steps) / 2))


def reading_columns(head: Head, taken: list[int]) -> list[int]:
    """The columns that could hold a gas sensor's readings."""
    numeric = [i for i, kind in enumerate(head.kinds) if kind == "number" and i not in taken]
    others = head.named(_NOT_GAS) + series_columns(head)
    others += [i for i in head.named(_TIME) if len(units.bare(head.names[i])) > 1]
    others += [i for i in numeric[:1] if not head.names[i] and len(numeric) > 1 and head.step(i)]
    rest = [i for i in numeric if i not in others]
    return rest or [i for i in numeric if i in head.named(_SERIES) or not head.names[i]]


def reading_column(head: Head, taken: list[int], options: ReadOptions) -> int:
    if options.column:
        return head.find(options.column)
    candidates = reading_columns(head, taken)
    if options.expected:
        trained = options.expected.origin
        if trained.name and len(same := head.matches(trained.name)) == 1:
            return same[0]
        if not any(head.names) and trained.of == len(head.names) > 1:
            return trained.number - 1
        # One sensor of several must not stand in for another. Our own files name no sensor.
        names = {units.bare(head.names[i]) for i in candidates}
        if trained.name and trained.choice and not names <= {"", "gas", "reading"}:
            raise EdgegasError(
                f"the model was trained on the column {trained.name!r}, but this has "
                f"{', '.join(map(head.title, candidates))}; choose one with --column."
            )
    gas = [i for i in head.named(_GAS) if i in candidates]
    if len(candidates) == 1 or len(gas) == 1:
        return (gas or candidates)[0]
    if not candidates:
        raise EdgegasError("no column holds a gas sensor's readings; name one with --column.")
    raise EdgegasError(
        f"the readings could be in column {' or '.join(map(head.title, candidates[:12]))}; "
        "choose one with --column."
    )


def series_columns(head: Head) -> list[int]:
    """The columns that tell which sensor or heater step a row belongs to."""

    def identifies(column: int) -> bool:
        values = {cell.strip() for cell in head.columns[column]}
        if head.kinds[column] == "text":
            return True
        rest = [i for i in range(column + 1, len(head.names)) if head.kinds[i] == "number"]
        counter = head.step(column) and len(values) == len(head.columns[column])
        small = all(value.isdecimal() for value in values) and len(values) <= 32
        return bool(small and not counter and (rest or "index" in head.names[column].lower()))

    return [i for i in head.named(_SERIES) if identifies(i)]
