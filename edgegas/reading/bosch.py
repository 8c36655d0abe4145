"""What Bosch's example sketches print for a BME680, BME688 or BME690."""

import re
from collections.abc import Callable

from edgegas.reading.head import Head

_STATUS = re.compile(r"\s*(?:0x)?([89ab][0-9a-f])\s*", re.IGNORECASE)
_NEW_VALID_AND_STABLE = 0x80 | 0x20 | 0x10
_UP_TO_STATUS = [
    "Sample",
    "TimeStamp(ms)",
    "Temperature(deg C)",
    "Pressure(Pa)",
    "Humidity(%)",
    "Gas resistance(ohm)",
    "Status",
]
_AFTER_STATUS = ["Gas index", "Meas index"]
_DEV_KIT = [
    "TimeStamp(ms)",
    "Sensor Index",
    *_UP_TO_STATUS[2:6],
    *_AFTER_STATUS,
    "idac",
    "Status",
    "Gas Valid",
    "Heater Stable",
]

Test = tuple[int, Callable[[str], bool]]
"""A column, and what its cell must pass."""


def missed_header(head: Head) -> list[str] | None:
    """The header is printed only once, but a column of status bytes gives the layout away."""
    width = len(head.names)
    for column in range(width):
        if _holds_statuses(head.columns[column]):
            if width == len(_DEV_KIT) and column == _DEV_KIT.index("Status"):
                return list(_DEV_KIT)
            before = _UP_TO_STATUS[-(column + 1) :]
            if column in (5, 6) and width - column - 1 <= len(_AFTER_STATUS):
                return (before + _AFTER_STATUS)[:width]
    return None


def validity_tests(head: Head) -> list[Test]:
    """The drivers print readings that are not valid, and say so in another column."""
    if head.matches("resistance_gassensor"):
        return [(column, _is_zero) for column in head.matches("error_code")]
    if not head.matches("gas resistance"):
        return []
    if flags := head.matches("gas valid") + head.matches("heater stable"):
        return [(column, _is_set) for column in flags]
    statuses = [i for i in head.matches("status") if any(map(_STATUS.fullmatch, head.columns[i]))]
    return [(column, _is_good_status) for column in statuses]


def _holds_statuses(column: list[str]) -> bool:
    statuses = [match[1].lower() for cell in column if (match := _STATUS.fullmatch(cell))]
    return len(statuses) > len(column) / 2 and any(status[0] in "ab" for status in statuses)


def _is_good_status(cell: str) -> bool:
    match = _STATUS.fullmatch(cell)
    return match is not None and int(match[1], 16) & 0xF0 == _NEW_VALID_AND_STABLE


def _is_zero(cell: str) -> bool:
    return cell.strip() == "0"


def _is_set(cell: str) -> bool:
    return cell.strip().lower() not in ("", "0", "0x0", "0x00", "false")
