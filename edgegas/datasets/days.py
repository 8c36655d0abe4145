"""Puts a data set's dates in order. Alone, 03/02/2026 does not show which is the day."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import datetime, timedelta

from edgegas.datasets.labelled import Labelled
from edgegas.reading import cells
from edgegas.reading.clock import NO_DATE, SLASHED_DATE, parse_moment
from edgegas.reading.time_columns import SPREADSHEET_DAYS

_MONTHS = 12
_SERIAL = re.compile(r"\d{5}([.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)


def moments_of(texts: Collection[str], notes: list[str]) -> dict[str, datetime]:
    """Of those that are dates. There are none if their order is in doubt."""
    pairs = [found for found in map(SLASHED_DATE.match, sorted(texts)) if found]
    readings = [
        _read(texts, day_first)
        for day_first, month in ((True, 2), (False, 1))
        if all(int(pair[month]) <= _MONTHS for pair in pairs)
    ]
    if len({tuple(sorted(each, key=each.__getitem__)) for each in readings}) != 1:
        notes.append(
            f"The dates, such as {pairs[0].string}, could have the day or the month first, so "
            "the sittings are not put in order; write them as 2026-02-28."
        )
        return {}
    # Days that follow one another are likelier than the same day of several months.
    return min(readings, key=_span_s)


def with_days_settled(items: list[Labelled], notes: list[str]) -> list[Labelled]:
    """The dates within the recordings are all read the same way round."""
    written = {item.recording.first_date for item in items} - {""}
    moments = moments_of(written, notes)

    def settled(item: Labelled) -> Labelled:
        text, started = item.recording.first_date, item.recording.started
        assumed = parse_moment(text, day_first=False) if text else None
        if not (started and assumed):
            return item
        meant = started + (moments[text] - assumed) if text in moments else None
        renamed = {str(started.date()): str(meant.date()) if meant else text}
        return replace(
            item,
            recording=replace(item.recording, started=meant),
            sitting=item.sitting and renamed.get(item.sitting, item.sitting),
        )

    return list(map(settled, items))


def _read(texts: Collection[str], day_first: bool) -> dict[str, datetime]:
    dated = (text for text in sorted(texts) if cells.kind(text) == "moment")
    moments = {text: parse_moment(text, day_first) for text in dated}
    moments |= {text: _serial_date(text) for text in sorted(texts) if _SERIAL.fullmatch(text)}
    return {text: when for text, when in moments.items() if when and when.year != NO_DATE.year}


def _serial_date(text: str) -> datetime | None:
    """A spreadsheet's count of days, which is what it saves of a date that has lost its format."""
    days = float(text.replace(",", "."))
    is_date = SPREADSHEET_DAYS[0] < days < SPREADSHEET_DAYS[1]
    return _SERIAL_ZERO + timedelta(minutes=round(days * 24 * 60)) if is_date else None


def _span_s(moments: dict[str, datetime]) -> float:
    times = moments.values() or [NO_DATE]
    return (max(times) - min(times)).total_seconds()
