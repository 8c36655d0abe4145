"""Lines of text to samples, for files and ports alike."""

import copy
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.errors import EdgegasError
from edgegas.reading.clock import Calendar
from edgegas.reading.columns import Head
from edgegas.reading.options import ReadOptions
from edgegas.reading.sniff import Guess
from edgegas.reading.table import Samples, Table
from edgegas.samples.frames import Block

_PREFIX = re.compile(
    r"(\d\d:\d\d:\d\d[.:]\d{3}) ?-?> ?|\[((?:\d{4}-\d\d-\d\d[ T])?\d\d:\d\d:\d\d(?:\.\d+)?)\] ?"
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;?]{0,20}[A-Za-z]|[\x00\x1a\ufeff\u200b]")
_BOOT = re.compile(r"(?i)\brst:|\b(re)?(boot|start)|\breset|\bsetup|\binit")


def tidy(lines: Sequence[str]) -> tuple[Sequence[str], list[str] | None]:
    """Lines without terminal codes or a monitor's time prefix; and those times, if any."""
    text = "".join(lines)
    if not text.isascii():  # wide digits, and the several forms of Ω and µ
        lines = [unicodedata.normalize("NFKC", line) for line in lines]
    if _TERMINAL_CODES.search(text):
        lines = [_TERMINAL_CODES.sub("", line) for line in lines]
    if not any(_PREFIX.match(line) for line in (*lines[:50], *lines[-3:])):
        return lines, None
    matches = [_PREFIX.match(line) for line in lines]
    stamps = [re.sub(r":(\d{3})$", r".\1", m[1] or m[2]) if m else "" for m in matches]
    return [line[m.end() :] if m else line for line, m in zip(lines, matches, strict=True)], stamps


def head_of(guess: Guess, lines: Sequence[str]) -> Head:
    if guess.problem:
        raise EdgegasError(guess.problem)
    rows = copy.deepcopy(guess.layout).rows(lines[guess.first_line :], None, Counter())
    return Head.of(
        guess.layout.names, [row for row in rows if row] or [[""] * len(guess.layout.names)]
    )


class LineReader:
    """Reads lines in the layout that `guess` found in `head`."""

    def __init__(self, guess: Guess, first_lines: Sequence[str], options: ReadOptions) -> None:
        head, prefixes = tidy(first_lines)
        self.layout = guess.layout
        self.table = Table(head_of(guess, head), options, guess.layout.usual_decimal)
        preamble = sum(map(bool, head[: guess.first_line]))
        self.skipped: Counter[str] = Counter(text=max(preamble - any(self.layout.names), 0))
        self._use_prefix = bool(prefixes) and not self.table.has_clock and not options.rate_hz
        self._calendar = Calendar()
        self._booted = False

    def read(self, lines: Sequence[str]) -> tuple[Samples, Mask]:
        """The samples in the lines, and which of them follow boot text."""
        lines, prefixes = tidy(lines)
        rows = self.layout.rows(lines, self.table.column, self.skipped)
        samples = self.table.samples_in(rows, self.skipped)
        if self._use_prefix:
            stamps = self._calendar.seconds([prefixes[i] if prefixes else "" for i in samples.rows])
            timed = np.isfinite(stamps)
            labels = [label for label, keep in zip(samples.labels, timed, strict=False) if keep]
            samples = replace(samples, rows=samples.rows[timed], values=samples.values[timed])
            samples = replace(samples, stamps=stamps[timed], labels=labels)
        booted = np.zeros(len(samples.rows) + 1, bool)
        booted[0] = self._booted
        if not self.table.has_clock and len(samples.rows) < len(lines):
            others = np.setdiff1d(np.arange(len(lines)), samples.rows)
            booted[np.searchsorted(samples.rows, [i for i in others if _BOOT.search(lines[i])])] = 1
        self._booted = bool(booted[-1])
        return samples, booted[:-1]


def to_blocks(
    values: Floats, times_s: Floats | None, restarts: Mask, unit: str | None
) -> list[Block]:
    starts = [0, *(np.flatnonzero(restarts[1:]) + 1).tolist()]
    return [
        Block(values[a:b, None], None if times_s is None else times_s[a:b], unit, bool(restarts[a]))
        for a, b in zip(starts, [*starts[1:], len(values)], strict=True)
    ]
