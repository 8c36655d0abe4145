"""Units of readings and of time, as people write them in column names."""

import re
from functools import lru_cache

from edgegas.errors import EdgegasError

_READINGS = {
    "ohm": ("ohm", 1.0),
    "kohm": ("ohm", 1e3),
    "Mohm": ("ohm", 1e6),
    "V": ("V", 1.0),
    "mV": ("V", 1e-3),
    "adc": ("adc", 1.0),
    "ppm": ("ppm", 1.0),
    "ppb": ("ppm", 1e-3),
}
_SYMBOLS = {"ohm": "Ω", "kohm": "kΩ", "Mohm": "MΩ", "adc": "counts"}
"""Of the units that are not shown as they are typed."""
_SPELLINGS = {
    "ohm": "ohm ohms ω",
    "kohm": "kohm kohms kω kiloohm kiloohms",
    "Mohm": "mohm mohms mω megaohm megaohms",
    "V": "v volt volts",
    "mV": "mv millivolt millivolts",
    "adc": "adc count counts",
    "ppm": "ppm",
    "ppb": "ppb",
}
_BY_SPELLING = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60.0, "h": 3600.0, "d": 86_400.0}
_TIME_SPELLINGS = {
    "s": "s sec secs second seconds",
    "ms": "ms msec millis millisecond milliseconds",
    "us": "us μs usec micros microsecond microseconds",
    "ns": "ns nanos nanoseconds",
    "min": "min mins minute minutes",
    "h": "h hr hour hours",
}
_TIME_BY_SPELLING = {word: u for u, words in _TIME_SPELLINGS.items() for word in words.split()}
DAMAGED = r"[kKM]?(?:[Îâ][^\s\w)\]]{1,2}|\ufffd+)|[kM]\?"
"""What is left of Ω or kΩ after a wrong decoding."""
_DAMAGED = re.compile(rf"(?<![^\W_])(?:{DAMAGED})")
ALL_SPELLINGS = frozenset(_BY_SPELLING | _TIME_BY_SPELLING)


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name).casefold())


def without_brackets(name: str) -> str:
    return re.sub(r"[(\[].*", "", name).strip()


@lru_cache(maxsize=4096)
def bare(name: str) -> str:
    """A column's name without its unit, letter case or punctuation."""
    parts = words(without_brackets(name)) or words(name)
    if len(parts) > 1 and parts[-1] in ALL_SPELLINGS:
        parts.pop()
    return "".join(parts)


def reading_unit(name: str) -> str | None:
    found = [_BY_SPELLING[word] for word in words(name) if word in _BY_SPELLING]
    return found[-1] if found else ("V" if "voltage" in words(name) else None)


def any_unit(name: str) -> str:
    """Of a column of amounts, which may be in any unit: `amount (mg/m³)` or `ethanol_ppm`."""
    if bracketed := re.search(r"[(\[](.+)[)\]]", name):
        return bracketed[1].strip()
    return "%" if name.strip().endswith("%") else reading_unit(name) or ""


def require_readable(name: str) -> None:
    """Taking a damaged "kΩ" for no unit would make the readings a thousand times too small."""
    if damaged := _DAMAGED.search(name):
        raise EdgegasError(
            f"the unit {damaged[0]!r} of {name.strip()!r} cannot be read, probably because a stray "
            "byte spoilt the file's encoding; remove the lines before the data, or write kohm."
        )


def time_unit(name: str) -> str | None:
    found = [_TIME_BY_SPELLING[word] for word in words(name) if word in _TIME_BY_SPELLING]
    return found[-1] if found else None


def symbol(unit: str | None) -> str | None:
    return _SYMBOLS.get(unit or "", unit)


def dimension(unit: str | None) -> str | None:
    return _READINGS[unit][0] if unit in _READINGS else None


def factor(unit: str | None, wanted: str | None) -> float:
    """What to multiply readings by. An unstated unit is taken to be the wanted one."""
    if unit is None or wanted is None or unit == wanted:
        return 1.0
    if dimension(unit) != dimension(wanted):
        cure = "describe the circuit with --load-ohms" if dimension(wanted) == "ohm" else None
        raise EdgegasError(
            f"the readings are in {unit}, which cannot be turned into the {wanted} of the "
            f"training recordings; {cure or 'choose another --column, or train on these'}."
        )
    return _READINGS[unit][1] / _READINGS[wanted][1]
