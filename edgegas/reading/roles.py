"""What a column of numbers is, by its unit and its behaviour as well as its name."""

import re
from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.reading import names
from edgegas.reading.head import Head
from edgegas.samples import units
from edgegas.samples.channels import MOST_GAS_CHANNELS
from edgegas.samples.flaws import counts

_AMBIENT_UNIT = re.compile(r"(?i)Â?[°*]?[cf]|%rh|[hk]pa|(?-i:[Pp]a|PA)")  # pA is a current
_AMBIENT_IN_A_NAME = re.compile(r"(?i)°[cf]\b|\bdeg ?[cf]\b|% ?rh\b|\b[hk]pa\b")
_SETTING = re.compile(r"(?i)(?<![^\W_])\d{2,3}[ _]?(°|deg ?)[cf]")
"""As in "Rs 300°C", which says how hot the heater is."""
_PLAUSIBLE = {
    "t": ((-40, 125),),
    "h": ((0, 100),),
    "p": ((60, 110), (600, 1100), (60_000, 110_000)),  # kPa, hPa and Pa
}
_STILL_PRESSURE = 0.02
"""Of its value. Weather moves it less than this in days."""
_FEWEST_TO_COUNT = 20
"""A few readings can rise evenly by chance."""
_LONGEST_AVERAGE = 32
_AVERAGE_MISFIT = 0.1
"""Of how far it lies from the raw column. That leaves room for its rounding."""


def is_ambient(head: Head, column: int) -> bool:
    name = _SETTING.sub("", head.names[column])
    if _AMBIENT_UNIT.fullmatch(head.cell_unit(column)) or _AMBIENT_IN_A_NAME.search(name):
        return True
    if not names.is_(names.LETTER, name):
        return names.is_(names.AMBIENT, name)
    letter = units.bare(name.rpartition(".")[2])
    if letter == "h2" and not (head.matches("h1") or "%" in head.described(column)):
        return False
    if units.reading_unit(head.described(column)):
        return False
    is_of_a_trio = letter in _PLAUSIBLE and all(map(head.matches, _PLAUSIBLE))  # in any units
    return is_of_a_trio or _could_be(letter[:1], head, column)


def could_be_ambient(head: Head, column: int) -> bool:
    """For a column with no name. A gas sensor's counts have no decimals, and its volts are few."""
    values = head.numbers(column)
    is_mild = bool(np.any(values % 1)) and np.median(values) > 10 and _could_be("h", head, column)
    return bool(is_mild or (np.any(values > 900) and _could_be("p", head, column)))


def is_counter(head: Head, column: int, is_first: bool = False) -> bool:
    """Or a clock."""
    if names.is_(names.GAS, head.names[column]) or units.reading_unit(head.described(column)):
        return False
    if is_first and not head.names[column]:
        return head.step(column) is not None
    values = head.numbers(column)
    return len(values) > _FEWEST_TO_COUNT and counts(values)


def derived_among(head: Head, columns: Sequence[int]) -> list[int]:
    """Those that were worked out from another. If all were, they are the best that there is."""
    found = set(head.named(names.DERIVED)) - set(head.named(names.RAW))
    dimensions = {units.dimension(units.reading_unit(head.described(c))) for c in columns}
    if found and ("ohm" in dimensions or head.matches("gas resistance")):
        found |= set(head.named(names.DERIVED_BESIDE_IAQ))
    found |= {column for column in columns if _is_named_as_an_average(head, column, columns)}
    found |= _moving_averages(head, columns)
    derived = [column for column in columns if column in found]
    return derived if len(derived) < len(columns) else []


def _could_be(letter: str, head: Head, column: int) -> bool:
    values = head.numbers(column)
    if not len(values):
        return True
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    is_plausible = any(least <= middle <= most for least, most in _PLAUSIBLE.get(letter, ()))
    return is_plausible and (letter != "p" or high - low < _STILL_PRESSURE * middle)


def _is_named_as_an_average(head: Head, column: int, columns: Sequence[int]) -> bool:
    def words(of: int) -> set[str]:
        return set(units.words(units.without_brackets(head.names[of]))) - {"raw", "value"}

    if words(column).isdisjoint(names.AVERAGE):
        return False
    sources = [other for other in columns if words(other) == words(column) - names.AVERAGE]
    return any(_overlap(head.numbers(column), head.numbers(other)) for other in sources)


def _overlap(one: Floats, other: Floats) -> bool:
    return bool(len(one) and len(other) and one.min() <= other.max() and other.min() <= one.max())


def _moving_averages(head: Head, columns: Sequence[int]) -> set[int]:
    count = len(head.columns[0])
    if not 2 <= len(columns) <= MOST_GAS_CHANNELS or count < 2 * _FEWEST_TO_COUNT:
        return set()
    table = np.array([head.row_values(column) for column in columns])
    roughness = np.diff(table, 2).std(axis=1)
    longest = min(_LONGEST_AVERAGE, count // 3)
    sums, later = table.cumsum(axis=1), table[:, longest:]
    found = set()
    for length in range(2, longest + 1):
        means = (sums[:, longest:] - sums[:, longest - length : -length]) / length
        misfits = np.abs(later[:, None] - means).mean(axis=2)  # average by raw
        fits = misfits < _AVERAGE_MISFIT * np.abs(later - means).mean(axis=1)
        is_average = (fits & (roughness[:, None] < 0.8 * roughness)).any(axis=1)
        found |= {columns[place] for place in np.flatnonzero(is_average).tolist()}
    return found
