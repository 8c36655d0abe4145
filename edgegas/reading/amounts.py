"""Amounts as people write them: `50`, `2,5 % v/v` or `1,000 ppm`."""

import re
from collections.abc import Iterable

from edgegas.errors import EdgegasError
from edgegas.reading import cells

_NUMBER = re.compile(r"'?[-+−]?[.,]?\d(?:[\d.,]|[ '\u2019](?=\d{3}))*(?:[eE][-+]?\d+)?")


def with_unit(cell: str, unit: str) -> str:
    """One text for a cell and the unit beside or above it. It is empty for a blank cell."""
    cell = cell.strip()
    if cells.kind(cell) == "missing":
        return ""
    own_unit = split(cell)[1]
    # A spreadsheet shows "5%" in a column whose unit is "% v/v".
    if unit.startswith(own_unit) or not own_unit:
        return f"{split(cell)[0]} {unit}".strip()
    return cell


def split(text: str) -> tuple[str, str]:
    """The number and the unit. Text that starts with no number counts as a bad one."""
    match = _NUMBER.match(text)
    return (match[0], text[match.end() :].strip()) if match else (text, "")


def decimal_mark(texts: Iterable[str]) -> str | None:
    """None if it is in doubt, as when the only comma is in "1,000"."""
    return cells.decimal_mark({split(text)[0] for text in texts}, None)


def parse(text: str, mark: str | None) -> tuple[float, str]:
    """The value and the unit, which may be empty."""
    number, unit = split(text)
    values = {float(cells.numbers([number], each)[0][0]) for each in mark or ".,"}
    if cells.kind(number) != "number":
        raise EdgegasError(f"{text!r} is not an amount; write a number, such as 50 or 2.5.")
    if len(values) > 1:
        raise EdgegasError(
            f"{number!r} could have a mark for decimals or for thousands; "
            "write it as 1000, or with fewer decimals."
        )
    return values.pop(), unit
