"""What a device knew of a recording as it made it. It is a comment on the file's first line."""

import csv
import re
from dataclasses import dataclass
from datetime import date, datetime, time
from typing import Any, Literal
from urllib.parse import quote, unquote

import msgspec

ABOUT_MARK = "# edgegas "
_LEFT_AS_THEY_ARE = ' :{}[]"'
"""Commas are escaped, so that a spreadsheet keeps the line in one cell and runs none of it."""

Air = dict[str, float]
"""Clean air's readings, by channel. Unlike levels, they mean the same to every model."""


def end_of(day: date) -> float:
    """In seconds since 1970, for a recording that tells only its day."""
    return datetime.combine(day, time.max).timestamp()


@dataclass(frozen=True)
class Alarm:
    """Of a model that watches. Its numbers are in level, as `eg_watch` in csrc/steps.h has them."""

    reason: Literal["unusual", "slow_rise"]
    reference: float
    """It is the same for as long as one alarm lasts."""
    peak: float


@dataclass(frozen=True)
class About:
    began_utc_s: float
    ended_utc_s: float
    from_s: float
    to_s: float
    """These two are on the clock of that run's events."""
    frames: int
    """How many there were, so that damage shows."""
    verdict: dict[str, Any] | None = None
    """As an event, or as much of one as a stretch has. None if a person chose the time."""
    air: Air | None = None
    """Of the re-zero that was in force."""
    run: str = ""
    """It tells one run of the device from another. The history of release 0.3 did not."""
    alarm: Alarm | None = None
    """The one that stood during it."""
    is_undone: bool = False
    """Its verdict counted from a re-zero that was later undone."""

    @classmethod
    def parse(cls, line: str) -> "About | None":
        """None if the line is damaged. A spreadsheet may have quoted it, and added empty cells."""
        try:
            cell, *_ = next(csv.reader([re.sub(r"[,;\s]+$", "", line)]))
            return msgspec.json.decode(unquote(cell.removeprefix(ABOUT_MARK)), type=cls)
        except (ValueError, csv.Error):
            return None

    def as_line(self) -> str:
        return f"{ABOUT_MARK}{quote(msgspec.json.encode(self), _LEFT_AS_THEY_ARE)}\n"

    @property
    def onset_s(self) -> float | None:
        """Of an exposure."""
        return (self.verdict or {}).get("onset_s")

    @property
    def gas(self) -> str | None:
        return (self.verdict or {}).get("gas")

    @property
    def grade(self) -> float | None:
        return (self.verdict or {}).get("grade")

    @property
    def candidates(self) -> tuple[str, ...]:
        return tuple((self.verdict or {}).get("candidates", ()))

    def overlaps(self, other: "About") -> bool:
        """Each run counts its time from 0. Where the runs are not known, the date must tell."""
        is_same_date = (
            self.began_utc_s <= other.ended_utc_s and other.began_utc_s <= self.ended_utc_s
        )
        is_same_run = self.run == other.run and (is_same_date or bool(self.run))
        return is_same_run and self.from_s <= other.to_s and other.from_s <= self.to_s
