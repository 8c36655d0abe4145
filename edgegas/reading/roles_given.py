"""What a person has said that each column of one board's table is."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["gas", "ambient", "time", "step", "unused"]


@dataclass(frozen=True)
class GivenRoles:
    header: tuple[str, ...] = ()
    """They hold only for a table with these names. A column with no name has an empty one."""
    roles: tuple[Role, ...] = ()
    time_unit: Literal["s", "ms", "us", "ns", "min", "h", "d"] | None = None

    def columns(self, role: Role) -> list[int]:
        return [column for column, its_role in enumerate(self.roles) if its_role == role]


@dataclass(frozen=True)
class ShownColumn:
    name: str
    role: Role
    possible: tuple[Role, ...]
    examples: tuple[str, ...]
    counts: bool
    """As a clock, it would need a unit."""


@dataclass(frozen=True)
class ShownTable:
    """How a board's lines are being read."""

    columns: tuple[ShownColumn, ...]
    time_unit: str | None

    def problem_with(self, given: GivenRoles) -> str | None:
        is_of_this_table = given.header == tuple(column.name for column in self.columns)
        if not is_of_this_table or len(given.roles) != len(self.columns):
            return "The board's columns have changed; look at them again."
        for number, (column, role) in enumerate(zip(self.columns, given.roles, strict=True), 1):
            if role not in column.possible:
                return f"Column {number} cannot be read as {role}."
        gas, times, steps = given.columns("gas"), given.columns("time"), given.columns("step")
        if not gas:
            return "At least one column must be a gas sensor."
        if len(times) > 2 or (len(times) == 2 and any(self.columns[c].counts for c in times)):
            return "The time is one column, or a date and a time of day."
        if steps and (len(steps), len(gas)) != (1, 1):
            return "A heater scan has one column of steps, and one of gas."
        return None
