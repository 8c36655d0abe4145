"""Amounts as people write them: `50`, `2,5 % v/v` or `1,000 ppm`."""

import re
from collections.abc import Iterable

from edgegas.errors import EdgegasError
from edgegas.reading import cells

_NUMBER = re.compile(r"'?[-+−]?[.,]?\d(?:[\d.,]|[ '\u2019](?=\d{3}))*(?:[eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_PLAIN = str.maketrans(
    "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\uff0e\uff0c", "   .,"
)
"""Spaces between thousands, and the wide marks of East Asian keyboards."""


def with_unit(cell: str, unit: str) -> str:
    """One text for a cell and the unit beside or above it. It is empty for a blank cell."""
    cell = cell.strip().translate(_PLAIN)
    if cell.startswith("#"):  # a spreadsheet's error, which `parse` will name
        return cell
    if cells.kind(cell) == "missing":
        return ""
    number, own_unit = split(cell)
    # A spreadsheet shows "5%" in a column whose unit is "% v/v". Two other units are both kept.
    if unit.casefold().startswith(own_unit.casefold()):
        return f"{number} {unit}".strip()
    return f"{cell} {unit}".strip()


def split(text: str) -> tuple[str, str]:
    """The number and the unit. Text that starts with no number counts as a bad one."""
    match = _NUMBER.match(text)
    return (match[0], text[match.end() :].strip()) if match else (text, "")


def decimal_mark(texts: Iterable[str], may_be_a_comma: bool = False) -> str | None:
    """None if it is in doubt, as for "1,000"; or for "1.000" where commas may mark decimals."""
    marked = {number for text in texts if re.search("[.,]", number := split(text)[0])}
    if may_be_a_comma and all(map(_THOUSANDS.fullmatch, marked)):
        return None
    return cells.commonest_mark(marked, None)


def only_unit(texts: Iterable[str]) -> str:
    """People often write a unit in the first row only. It is empty if they wrote several."""
    stated = {split(text)[1] for text in texts} - {""}
    return stated.pop() if len(stated) == 1 else ""


def parse(text: str, mark: str | None) -> tuple[float, str]:
    """The value and the unit, which may be empty."""
    number, unit = split(text)
    values = {float(cells.numbers([number], each)[0][0]) for each in mark or ".,"}
    if cells.kind(number) != "number":
        raise EdgegasError(f"{text!r} is not an amount; write a number, such as 50 or 2.5.")
    if len(values) > 1:
        raise EdgegasError(
            f"{number!r} could have a mark for decimals or for thousands; "
            "write it with no mark, or with two or four decimals."
        )
    return values.pop(), unit
