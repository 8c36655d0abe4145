"""Time stamps, as boards and loggers write them, to seconds that only go forwards."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.reading import cells

_DAY_S = 86_400
_LONGEST_GAP_S = 400 * _DAY_S
_WRAP = 2**32
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.")
_YEAR_FIRST = re.compile(r"\d{4}")
SLASHED_DATE = re.compile(r"(\d\d?)[-/](\d\d?)[-/]\d+")
NO_DATE = datetime(1900, 1, 1)


class Calendar:
    """Dates and times of day to seconds from the first.

    Only the step from one row to the next matters, so 01/02 need not be settled: of the two
    readings of a change of date, the nearer one is right.
    """

    def __init__(self) -> None:
        self._previous: tuple[str, datetime] | None = None
        self._seconds = 0.0
        self.first: datetime | None = None
        """The first moment that had a date."""
        self.first_date = ""
        """As written, if other files must show whether its day or its month comes first."""

    def seconds(self, texts: Sequence[str]) -> Floats:
        return np.array([self._next(text.strip()) for text in texts], np.float64)

    def _next(self, text: str) -> float:
        if cells.kind(text) != "moment":
            return math.nan
        text = cells.DOTTED_TIME.sub(r"\1:\2:\3", text)
        moment = parse_moment(text, day_first=False)
        if moment is None:
            return math.nan
        if self.first is None and moment.year != NO_DATE.year:
            self.first = moment
            self.first_date = found[0] if (found := SLASHED_DATE.match(text)) else ""
        earlier_text, earlier = self._previous or (text, moment)
        step = (moment - earlier).total_seconds()
        if moment.year == NO_DATE.year:
            step = (step + _DAY_S / 2) % _DAY_S - _DAY_S / 2
        elif moment.date() != earlier.date():
            now, then = (parse_moment(each, day_first=True) for each in (text, earlier_text))
            if now and then:
                step = min(step, (now - then).total_seconds(), key=abs)
        self._previous, self._seconds = (text, moment), round(self._seconds + step, 6)
        return self._seconds


def parse_moment(text: str, day_first: bool) -> datetime | None:
    """A time of day alone gets the date `NO_DATE`. Wherever dates have dots, the day is first."""
    day_first = bool(day_first or _DOTTED_DATE.match(text)) and not _YEAR_FIRST.match(text)
    with suppress(ValueError, OverflowError):
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            from dateutil.parser import parse  # slow to import, and most boards never need it

            moment = parse(text, default=NO_DATE, dayfirst=day_first)
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    return None


class Clock:
    """Carries on across a 32-bit counter's wrap, and notices a restart."""

    def __init__(self, unit_s: float) -> None:
        self._unit_s = unit_s
        self._last: float | None = None
        self._anchor = (0.0, 0.0)  # a stamp, and its time in seconds
        self._step = 0.0

    def seconds(self, stamps: Floats) -> tuple[Floats, Mask]:
        """Seconds from the first stamp, and which stamps follow a restart."""
        if self._last is None:
            self._last, self._anchor = float(stamps[0]), (float(stamps[0]), 0.0)
        steps = np.diff(stamps, prepend=self._last)
        # A leap of years is a clock being set, or a damaged line.
        jumps = (steps < 0) | (steps * self._unit_s > _LONGEST_GAP_S)
        wrapped = jumps & (steps + _WRAP >= 0) & ((steps + _WRAP) * self._unit_s < 60)
        if np.any(usual := ~jumps & (steps > 0)):
            self._step = float(steps[usual].min())
        times_s, first = np.empty(len(stamps)), 0
        for end in np.flatnonzero(jumps).tolist():
            times_s[first:end] = self._from_anchor(stamps[first:end])
            before = stamps[end - 1] if end else self._last
            step = steps[end] + _WRAP if wrapped[end] else self._step
            resumed_s = float(self._from_anchor(np.array(before)) + step * self._unit_s)
            self._anchor, first = (float(stamps[end]), resumed_s), end
        times_s[first:] = self._from_anchor(stamps[first:])
        self._last = float(stamps[-1])
        return np.round(times_s, 7), jumps & ~wrapped

    def _from_anchor(self, stamps: Floats) -> Floats:
        return (stamps - self._anchor[0]) * self._unit_s + self._anchor[1]


def spread_repeats(times_s: Floats) -> Floats:
    """Spaces out samples that share a stamp, where the clock is coarser than the sampling."""
    firsts = np.flatnonzero(np.diff(times_s, prepend=-math.inf) > 0)
    if not 2 < len(firsts) < 0.7 * len(times_s):
        return times_s
    counts = np.diff(firsts, append=len(times_s))
    tick_s, per_tick = np.median(np.diff(times_s[firsts])), np.median(counts)
    spans = np.minimum(np.diff(times_s[firsts], append=math.inf), tick_s)
    # The first and last ticks are usually caught in part.
    shares = counts.astype(float)
    shares[[0, -1]] = np.maximum(counts[[0, -1]], per_tick)
    places = np.arange(len(times_s)) - np.repeat(firsts, counts).astype(float)
    places[: counts[0]] += shares[0] - counts[0]
    spread: Floats = times_s + places * np.repeat(spans / shares, counts)
    return spread - float(spread[0])
