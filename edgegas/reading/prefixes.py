"""Takes off what a terminal, a serial monitor or a logger has put around a board's own words."""

import re
import unicodedata
from collections.abc import Sequence

_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\x00\x1a\ufeff\u200b]")
_DATE_AND_TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d{3,6})?"
_LEVEL = r"(?:INFO|DEBUG|WARNING|WARN)\b"
"""The number in `ERROR: 3` is no reading, so an error keeps its level and stays chatter."""
_NAME = r"[^\W\d][\w.]{0,40}"
_BRACKETED = r"\[((?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:[.,]\d+)?)\] ?"
_MONITOR = re.compile(
    rf"(\d\d:\d\d:\d\d[.:]\d{{3}}) ?-?> ?|{_BRACKETED}|"
    # A date that begins a table's row is a column. Before labelled values it is a prefix.
    rf"({_DATE_AND_TIME})[,;\t -]{{1,3}}(?=\[?[^\W\d][^:=,;\t{{]{{0,40}}[:=] {{0,3}}-?\d)"
)
_PYTHON = re.compile(
    rf"(?:({_DATE_AND_TIME})[ |:-]{{1,3}})?(?:"
    # In `INFO:MQ3:309,MQ135:205`, the word after the level names a reading and not a logger.
    rf"{_LEVEL}:{_NAME}:(?=[^\s\d-]|-?\d[^:]*$)|"
    rf"(?:{_NAME} [|-] |\[{_NAME}\] |{_NAME} )?\[?{_LEVEL}[]: ]{{1,9}}(?:[|-] )?"
    rf"(?:{_NAME}(?::[\w<>]+:\d+)? [|-] )?)"
)
_ESPRESSIF = re.compile(
    # ESP-IDF's. Before a lone number, its tag is the only name that the reading has.
    r"[IDVW] \((\d{1,10}|\d\d:\d\d:\d\d\.\d{3})\) (?:[\w.-]{1,40}: (?!-?[\d.]+ ?[^\s\d,;]*$))?|"
    # The Arduino core's.
    r"\[ *(\d{1,10})\]\[[IDVW]\]\[[\w.]+:\d+\] \w+\(\): "
)
_LOGGER = re.compile(f"{_PYTHON.pattern}|{_ESPRESSIF.pattern}")
_LABELLED = re.compile(r"[^\W\d][\w)\]]* ?[:=]")
_LATEST_LINES = 48
"""Boot text comes first, so the latest lines show how the readings are printed."""
_USUAL_SHARE = 0.8
"""With a logger, at least this share of the lines have its prefix or name their values."""


def has_a_logger(lines: Sequence[str]) -> bool:
    """Whether the readings come through one. Among bare numbers, `DEBUG: 1023` is chatter."""
    latest = [line for line in tidy(lines[-_LATEST_LINES:], False)[0] if re.search(r"\d", line)]
    logged = list(map(_LOGGER.match, latest))
    others = [line for line, found in zip(latest, logged, strict=True) if not found]
    bare = [line for line in others if not _LABELLED.search(line)]
    return any(logged) and len(bare) <= (1 - _USUAL_SHARE) * len(latest)


def tidy(
    lines: Sequence[str], is_logged: bool | None = None
) -> tuple[Sequence[str], list[str] | None]:
    """The bare lines, and the time before each if any has a prefix. Digits alone are ms.

    Unless it is told, it looks at these lines to see whether they come through a logger.
    """
    text = "".join(lines)
    if not text.isascii():  # wide digits, and the several forms of Ω and µ
        lines = [unicodedata.normalize("NFKC", line) for line in lines]
    if any(code in text for code in "\x1b\x00\x1a\ufeff\u200b"):
        lines = [_TERMINAL_CODES.sub("", line) for line in lines]
    if has_a_logger(lines) if is_logged is None else is_logged:
        prefixes = [_MONITOR, _LOGGER]
    elif ":" in text and any(map(_MONITOR.match, (*lines[:50], *lines[-3:]))):
        prefixes = [_MONITOR]
    else:
        return lines, None
    parted = [_parted(line, prefixes) for line in lines]
    return [line for line, _ in parted], [stamp for _, stamp in parted]


def _parted(line: str, prefixes: Sequence[re.Pattern[str]]) -> tuple[str, str]:
    stamp = ""
    for prefix in prefixes:
        if found := prefix.match(line):
            line, stamp = line[found.end() :], stamp or "".join(found.groups(""))
    return line, re.sub(r"[:,](\d{3})$", r".\1", stamp)
