"""Finds the numbers that come with most readings and keep changing, yet are in no column."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from edgegas.reading import layouts
from edgegas.reading.head import Head

_NUMBER = re.compile(r"\d+(?:\.\d+)?(?:[eE][-+]?\d{1,2}\b)?")
_LINES = 200
_FEWEST_VALUES = 4
"""With fewer it is a flag or a setting."""
_MOST_NOTES = 3
_QUOTED = 70


def unread_notes(
    lines: Sequence[str], layout: layouts.Layout, head: Head, identifying: Collection[int]
) -> list[str]:
    if isinstance(layout, layouts.Checked):
        return []
    echoes = layout.echoes if isinstance(layout, layouts.Named) else ()
    lines = [line for line in lines[:_LINES] if not line.startswith(echoes)]
    rows = layout.rows(lines, Counter()).rows
    columns = [c for c, kind in enumerate(head.kinds) if kind != "text" or c in identifying]
    read = set(map(float, _NUMBER.findall(" ".join(row[c] for row in rows for c in columns))))

    alike: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        alike[_NUMBER.sub("0", line).replace("-", "")].append(line)
    notes = []
    for own in alike.values():
        if len(own) > len(rows) / 2 and (number := _first_unread(own, read)):
            line = textwrap.shorten(own[0], _QUOTED, placeholder=" …")
            notes.append(f"The {number} in {line!r} changes from line to line, and is not read.")
    return notes[:_MOST_NOTES]


def _first_unread(alike: list[str], read: set[float]) -> str | None:
    for texts in zip(*map(_NUMBER.findall, alike), strict=False):
        values = set(map(float, texts))
        if len(values) >= _FEWEST_VALUES and len(values - read) > len(values) / 2:
            return str(texts[0])
    return None
