"""A known amount of a gas, as a person states it."""

import re
import unicodedata
from dataclasses import dataclass

from edgegas.errors import EdgegasError

AMOUNTS_FILE = "amounts.csv"

_UNIT = re.compile(r"(?:[^\W\d_]|[%‰°])[^,;]{0,23}")
"""So it is neither the rest of a mistyped number, nor anything that a spreadsheet would run."""
_RANGE = (1e-15, 1e15)
"""It holds any amount in any sensible unit, and keeps every square far from overflowing."""
_AIR = re.compile(r"(?i)((clean|room|fresh|ambient|zero)[ _-]?)?air|background|baseline|blank|none")


@dataclass(frozen=True)
class Quantity:
    value: float
    unit: str

    @classmethod
    def checked(cls, value: float, unit: str) -> "Quantity":
        """From what a person typed."""
        unit = " ".join(unit.split())
        if value <= 0:
            raise EdgegasError(
                f"the amount of a gas must be above zero, and this is {value:g}; "
                "leave it blank if it is not known."
            )
        if not _RANGE[0] < value < _RANGE[1]:
            raise EdgegasError(f"the amount {value:g} is out of range; choose another unit.")
        if not unit:
            raise EdgegasError(f"the amount {value:g} has no unit; give one, such as ppm.")
        if not (_UNIT.fullmatch(unit) and unit.isprintable()):
            raise EdgegasError(f"{unit[:40]!r} cannot be a unit; write one such as ppm or % v/v.")
        return cls(value, unit)

    def __str__(self) -> str:
        return f"{self.value:g} {self.unit}"


def is_same_unit(first: str, second: str) -> bool:
    """ "PPM" is ppm, and "%v/v" is % v/v."""

    def key(unit: str) -> str:
        return "".join(unicodedata.normalize("NFKC", unit).casefold().split())

    return key(first) == key(second)


def is_air(label: str) -> bool:
    """Whether a label's own name says that it is no gas."""
    return bool(_AIR.fullmatch(label.strip()))
