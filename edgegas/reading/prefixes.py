"""Takes off what a terminal, a serial monitor or a logger has put around a board's own words."""

import re
import unicodedata
from collections.abc import Sequence

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\x00\x1a\ufeff\u200b]")
_DATE_AND_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d{3,6})?"
_LEVEL = r"(?:INFO|DEBUG|WARNING|WARN)\b"
"""The number in `ERROR: 3` is no reading, so an error keeps its level and stays chatter."""
_NAME = r"[^\W\d][\w.]{0,40}"
_STAMP = re.compile(
    r"(\d\d:\d\d:\d\d[.:]\d{3}) ?-?> ?|"
    r"\[((?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.,]\d+)?)\] ?|"
    # A date that begins a table's row is a column. Before labelled values it is a prefix.
    rf"({_DATE_AND_TIME})(?:[ |:-]{{1,3}}(?=\[?(?:{_NAME}\]?[ |:-]{{1,3}}\[?)?{_LEVEL})|"
    r"[,;\t -]{1,3}(?=\[?[^\W\d][^:=,;\t{]{0,40}[:=] {0,3}-?\d))"
)
_PYTHON = re.compile(
    # In `INFO:MQ3:309,MQ135:205`, the word after the level names a reading and not a logger.
    rf"{_LEVEL}:{_NAME}:(?=[^\s\d]|\d[^:]*$)|"
    rf"(?:{_NAME} [|-] |\[{_NAME}\] |{_NAME} (?={_LEVEL} ))?\[?{_LEVEL}[] |:-]{{1,10}}"
    rf"(?:{_NAME}(?::[\w<>]+:\d+)? [|-] )?"
)
_ESPRESSIF = re.compile(
    # ESP-IDF's. Before a lone number, its tag is the only name that the reading has.
    r"[IDVW] \((\d{1,10}|\d\d:\d\d:\d\d\.\d{3})\) (?:[\w.-]{1,40}: (?!-?[\d.]+ ?[^\s\d,;]*$))?|"
    # The Arduino core's.
    r"\[ *(\d{1,10})\]\[[IDVW]\]\[[\w.]+:\d+\] \w+\(\): "
)
_PREFIXES = (_STAMP, _PYTHON, _ESPRESSIF)
_ANY_PREFIX = re.compile("|".join(prefix.pattern for prefix in _PREFIXES))


def tidy(lines: Sequence[str]) -> tuple[Sequence[str], list[str] | None]:
    """The bare lines, and the time before each if any has a prefix. Digits alone are ms."""
    text = "".join(lines)
    if not text.isascii():  # wide digits, and the several forms of Ω and µ
        lines = [unicodedata.normalize("NFKC", line) for line in lines]
    if any(code in text for code in "\x1b\x00\x1a\ufeff\u200b"):
        lines = [_TERMINAL_CODES.sub("", line) for line in lines]
    if not any(map(_ANY_PREFIX.match, (*lines[:50], *lines[-3:]))):
        return lines, None
    bare, stamps = zip(*map(_parted, lines), strict=True)
    return list(bare), list(stamps)


def _parted(line: str) -> tuple[str, str]:
    stamp = ""
    for prefix in _PREFIXES:
        if found := prefix.match(line):
            line, stamp = line[found.end() :], stamp or "".join(found.groups(""))
    return line, re.sub(r"[:,](\d{3})$", r".\1", stamp)
