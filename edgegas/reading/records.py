"""Lines that name their values. Each function gives a line's cells by name, or nothing."""

import csv
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from edgegas.reading import cells, names

Cells = dict[str, str]
Parser = Callable[[str], Cells]

_VALUE = r"\d\d?:\d\d:\d\d(?:\.\d+)?|[-+]?\d+(?:\.\d*|,\d+)?(?:[eE][-+]?\d+)?|(?i:-?nan|-?inf|ovf)"
_UNIT = rf"(?! R) ?({cells.UNIT})"
"""R stands for ohms only where it touches its number. After a space it begins a name."""
_LABELLED = re.compile(
    r"(?:^|(?<=[\s,;|>\"]))((?:\[(?=[^]:]{1,40}\]\s?[:=]))?[^\W\d][^:=,;\t|]{0,40}?)"
    r"(?:\s{0,20}(?:[-=]>|[:=])|\sis\s)\s{0,20}"
    rf"({_VALUE})(?:{_UNIT}(?!\s*[:=]))?(?=[\s,;|]|$)"
)
_SENTENCE = re.compile(
    rf"['\"]([^'\"]{{1,80}})['\"]\W{{0,6}}(?:[A-Za-z]+ ){{0,4}}"
    rf"({_VALUE})(?:{_UNIT})?(?=\s|$)"
)
_SPACED = re.compile(
    rf"[\s,;|]{{0,20}}([^\W\d][\w.-]{{0,30}}(?: [^\W\d][\w.-]{{0,30}}){{0,3}})[ \t]{{1,20}}"
    rf"({_VALUE})(?:{_UNIT})?(?=[\s,;|]|$)"
)
_PREAMBLE = re.compile(r"(?i)\b(?:the )?\w+ of (?=\S+ is )")
"""As in "The level of NH3 is 0.52 ppm"."""
_PYTHON_WORDS = {"'": '"', "True": "true", "False": "false", "None": "null", "nan": "NaN"}
_PYTHON_WORD = re.compile(r"'|\b(?:True|False|None|nan)\b")
_JSON = json.JSONDecoder()


def labelled_cells(line: str) -> Cells:
    """`gas:88.03,temp:23.4`, `Gas = 88.03 KOhms`, or ESPHome's `'Gas': Sending state 88 Ω`."""
    if '{"' in line or "{'" in line:  # damaged JSON
        return {}
    pairs = _SENTENCE.findall(line) or _LABELLED.findall(_PREAMBLE.sub("", line))
    return {name.strip(): f"{value} {unit}".strip() for name, value, unit in pairs}


def wording(line: str) -> tuple[str, str] | None:
    """Of a sentence: the name in it, and everything before its value."""
    found = _SENTENCE.search(line)
    return found and (found[1].strip(), line[: found.start(2)])


def spaced_cells(line: str) -> Cells:
    """`VOC 13 ppb  CO2 413 ppm`. With no colon to go by, the line must hold nothing else."""
    found: Cells = {}
    end = 0
    while pair := _SPACED.match(line, end):
        found[pair[1]] = f"{pair[2]} {pair[3] or ''}".strip()
        end = pair.end()
    return {} if line[end:].strip(" \t,;|") else found


def json_cells(line: str) -> Cells:
    """A JSON object or a printed dict. It may follow a logger's prefix, or fill a CSV cell."""
    start = line.find("{")
    if start < 0:
        return {}
    if line[start - 1 : start] == '"':
        before_quote = line[max(start - 2, 0)]
        outer = next(csv.reader([line], delimiter=before_quote if before_quote in ";\t" else ","))
        text = next((cell for cell in outer if cell.startswith("{")), "")
        outer = outer[: outer.index(text)] if text else []
    else:
        outer, text = re.split(r"[,;\t]| (?=\D)", line[:start]), line[start:]
    if text.startswith("{'"):
        text = _PYTHON_WORD.sub(lambda word: _PYTHON_WORDS[word[0]], text)
    try:
        inner = dict(_flattened("", _JSON.raw_decode(text)[0]))
    except (ValueError, RecursionError):
        return {}
    before = {names.unnamed(i): cell for i, cell in enumerate(outer) if cell.strip(" =:")}
    return before | inner


def _flattened(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, str) and value.startswith(('{"', "[")):
        with suppress(ValueError):  # a logger has wrapped the board's own line
            value = json.loads(value)
    if isinstance(value, list):
        value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(f"{path}.{key}" if path else key, inner)
    else:
        yield path, "" if value is None else str(value)
