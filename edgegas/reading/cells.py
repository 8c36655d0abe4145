"""What one cell of a table holds: a number, a moment, nothing, or text."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.samples import units

Kind = Literal["number", "moment", "missing", "text"]

_SPELLINGS = "|".join(sorted(units.ALL_SPELLINGS, key=lambda spelling: (-len(spelling), spelling)))
UNIT = rf"(?:{units.DAMAGED}|R|(?i:{_SPELLINGS}|Â?[°*]?[cf]|%(?:rh)?|[hk]?pa|m))"
_GROUP_MARKS = " '\u2019"
_DIGITS = {
    point: rf"(?:[1-9]\d{{0,2}}(?:[{other}{_GROUP_MARKS}]\d{{3}})+|\d+)"  # 1,234 or 1234
    rf"(?:[{point}]\d*)?|[{point}]\d+"
    for point, other in (".,", ",.")
}
_NUMBER = {
    point: re.compile(rf"'?([-+−]?(?:{digits})(?:[eE][-+]?\d+)?)\s*({UNIT})?")
    for point, digits in _DIGITS.items()
}
_DATE = r"\d{1,4}[-./]\w{1,3}[-./]\d{1,4}|(?:[a-z]{3,9}\.?,? |\d\d?\.?,? ){2,3}\d{4}"
DOTTED_TIME = re.compile(r"(?<![\d./:-])(\d\d?)\.([0-5]\d)\.([0-5]\d)$")
_TIME_OF_DAY = (
    r"\d\d?(?::\d\d(?::\d\d)?|\.\d\d\.\d\d)(?:[.,]\d+)?\s?(?:[ap]m)?\s?(?:z|utc|[-+]\d\d:?\d\d)?"
)
_MOMENT = re.compile(rf"(?i)(?:(?:{_DATE}),?[ T]*)?(?:{_TIME_OF_DAY})?")
_SMALL_FRACTION = re.compile(r"[-+]?\d\d?[.,]\d+")
_SURELY_DECIMAL = re.compile(r"-?\d+,(\d\d?|\d{4,})")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
EITHER_MARK = ".,"
"""For numbers far too small to have thousands, so that a point and a comma are both decimal."""
_MISSING = re.compile(
    r"(?i)|[-+]?(?:nan|inf|infinity)|ovf|n/?a|null|none|err(?:or)?|unknown|unavailable|-+|[–—?]|#.{2,7}"
)


def kind(cell: str) -> Kind:
    cell = cell.strip()
    if cell.isascii() and cell.replace(".", "", 1).isdigit():  # by far the commonest
        return "number"
    if _MISSING.fullmatch(cell):
        return "missing"
    if any(pattern.fullmatch(cell) for pattern in _NUMBER.values()):
        return "number"
    return "moment" if _MOMENT.fullmatch(cell) else "text"


def unit_of(cell: str) -> str:
    match = _NUMBER["."].fullmatch(cell.strip()) or _NUMBER[","].fullmatch(cell.strip())
    unit = (match and match[2]) or ""
    return "ohm" if unit == "R" else unit


def decimal_mark(cells: Iterable[str], usual: str | None) -> str | None:
    """For a sensor's readings, which are all of about one size."""
    cells = [cell.strip() for cell in cells]
    small = list(filter(_SMALL_FRACTION.fullmatch, cells))
    other = "." if usual == "," else ","
    if len(small) > len(cells) / 2 and not all(cell[-4:-3] == other for cell in small):
        return EITHER_MARK
    return commonest_mark(cells, usual)


def commonest_mark(cells: Collection[str], usual: str | None) -> str | None:
    """The mark that reads most cells. "1,234" is settled by `usual`, the file's style, if any."""
    if not any("," in cell or cell.count(".") > 1 for cell in cells):
        return "."
    point, comma = (sum(bool(_NUMBER[mark].fullmatch(cell)) for cell in cells) for mark in ".,")
    if point != comma:
        return "." if point > comma else ","
    doubtful = next((cell for cell in cells if "," in cell and kind(cell) == "number"), None)
    if doubtful is None:
        return "."
    if any(cell.isdigit() and len(cell) == 3 for cell in cells) and usual is None:
        return "."  # 998, 999, "1,000"
    return usual


def shows_a_decimal_comma(cells: Sequence[str]) -> bool:
    return any("," in cell and _SURELY_DECIMAL.fullmatch(cell.strip()) for cell in cells)


def may_have_grouping_points(cells: Sequence[str]) -> bool:
    """As 1.300 may, in a file that has decimal commas elsewhere."""
    marked = [cell.strip() for cell in cells if "." in cell or "," in cell]
    return bool(marked) and all(map(_GROUPED.fullmatch, marked))


def numbers(cells: Sequence[str], mark: str, unit: str | None = None) -> tuple[Floats, Mask]:
    """The cells' values, NaN where there is none, and which of them hold other text."""
    is_text = np.zeros(len(cells), bool)
    if mark != ",":
        with suppress(ValueError):
            return np.array(cells, np.float64), is_text
    if mark == EITHER_MARK:
        pointed = [cell if "." in cell else cell.replace(",", ".") for cell in cells]
        return numbers(pointed, ".", unit)
    values = np.full(len(cells), math.nan)
    plain = str.maketrans({"−": "-", **dict.fromkeys(_GROUP_MARKS + ".,"), mark: "."})
    other = _NUMBER["," if mark == "." else "."]
    for i, cell in enumerate(map(str.strip, cells)):
        # A cell in the other style counts when it can only be read that way.
        if match := _NUMBER[mark].fullmatch(cell):
            values[i] = float(match[1].translate(plain))
        elif match := other.fullmatch(cell):
            values[i] = numbers([match[1]], "," if mark == "." else ".")[0][0]
        else:
            is_text[i] = not _MISSING.fullmatch(cell)
        if match and match[2] and (cell_unit := units.reading_unit(match[2])):
            same = units.dimension(cell_unit) == units.dimension(unit)
            values[i] *= units.factor(cell_unit, unit) if same else 1
    return values, is_text


def is_same(value: str, cell: str) -> bool:
    if cell.strip().casefold() == value.strip().casefold():
        return True
    try:
        return float(cell) == float(value)
    except ValueError:
        return False


def is_among(values: Sequence[str], cell: str) -> bool:
    return any(is_same(value, cell) for value in values)
