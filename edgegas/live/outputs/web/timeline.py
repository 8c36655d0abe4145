"""The history as one picture: the curve, the grade, and a band for each state, name and label."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.live.history.clip import Clip
from edgegas.live.history.keeper import History, read_clip
from edgegas.live.outputs.web.words import Tone, clip_headline
from edgegas.project.inventory import Inventory
from edgegas.samples.about import About

_POINTS = 360
"""Across the picture: about one for each pixel of a phone."""
_POINTS_OF_A_CLIP = 30
_POINT_EVERY_S = 120
"""A clip gives the former, or more if it is long."""
_HOLE = 5
"""Times the usual step between readings, and times a point's width."""


@dataclass(frozen=True)
class Band:
    """Its times count back from now, since a Pi's clock may be far from the browser's."""

    from_ago_s: float
    to_ago_s: float
    title: str
    tone: Tone


class Timeline:
    def __init__(self, history: History) -> None:
        self._history = history
        self._outlines: dict[Path, Floats] = {}  # a Pi would take long to read them each time

    def view(self, span_s: float, known: Inventory) -> dict[str, Any]:
        """Of so long ago, or from the first reading if that came later."""
        abouts, so_far, now_s = self._history.abouts(), self._history.so_far, time.time()
        self._outlines = {path: own for path, own in self._outlines.items() if path in abouts}
        shown = {
            path: about
            for path, about in reversed(abouts.items())
            if about.verdict and now_s - span_s < about.ended_utc_s <= now_s
        }
        told = [*shown.values(), *([so_far.about] if so_far else [])]
        if not told:
            return {"span_s": 0}
        span_s = min(span_s, now_s - min(about.began_utc_s for about in told))
        outlines = [self._outline(path, about) for path, about in shown.items()]
        points = np.vstack([*outlines, *([_outline_of(so_far)] if so_far else [])])

        def band(about: About, title: str, tone: Tone) -> Band:
            return Band(now_s - about.began_utc_s, now_s - about.ended_utc_s, title, tone)

        headlines = [(about, clip_headline(about, known)) for about in told]
        states = [band(about, each.title, each.tone) for about, each in headlines if each]
        labels = [
            band(about, item.label, "clean" if item.label == known.clean_label else "named")
            for item in known.items
            if (about := item.contents.about) and about.ended_utc_s > now_s - span_s
        ]
        holes_s = _holes_s(told, span_s)
        return {
            "span_s": span_s,
            "curve": _curve(now_s - points[:, 0], points[:, 1], now_s - holes_s, span_s),
            "states": _merged(states, now_s - holes_s),
            "labels": labels,
            "grades": [(now_s - a.ended_utc_s, a.grade) for a in told if a.grade is not None],
        }

    def _outline(self, path: Path, about: About) -> Floats:
        if path not in self._outlines:
            count = max(_POINTS_OF_A_CLIP, (about.to_s - about.from_s) / _POINT_EVERY_S)
            with suppress(EdgegasError):  # the list says that it is damaged
                self._outlines[path] = _outline_of(read_clip(path, count))
        return self._outlines.get(path, np.zeros((0, 2)))


def _outline_of(clip: Clip) -> Floats:
    """Times, and one level for all channels. The scale is logarithmic, but allows any sign."""
    points = np.column_stack([clip.utc_s, np.arcsinh(clip.gas_values).mean(axis=1)])
    return points[np.isfinite(points[:, 1])]


def _holes_s(told: list[About], span_s: float) -> Floats:
    """The middle of each time with no readings that is long enough to be seen."""
    steps_s = [(about.ended_utc_s - about.began_utc_s) / about.frames for about in told]
    shortest_s = _HOLE * max(span_s / _POINTS, float(np.median(steps_s)))
    between = ((a.ended_utc_s, b.began_utc_s) for a, b in pairwise(told))
    return np.array([(end + start) / 2 for end, start in between if start - end > shortest_s])


def _curve(
    ago_s: Floats, levels: Floats, holes_ago_s: Floats, span_s: float
) -> list[tuple[float, float | None]]:
    """The mean of each slot of time, oldest first. A hole has no level."""
    is_shown, slot_s = ago_s <= span_s, (span_s or 1) / _POINTS
    slots, owners = np.unique(ago_s[is_shown] // slot_s, return_inverse=True)
    means = np.bincount(owners, levels[is_shown]) / np.bincount(owners)
    points = [*zip((slots * slot_s).tolist(), means.tolist(), strict=True)]
    points += [(hole_ago_s, None) for hole_ago_s in holes_ago_s.tolist()]
    return sorted(points, key=lambda point: -point[0])


def _merged(bands: list[Band], holes_ago_s: Floats) -> list[Band]:
    """Neighbours that say the same are one band, unless a hole lies between them."""

    def gist(band: Band) -> tuple[str, Tone, int]:
        return band.title, band.tone, int(np.sum(holes_ago_s > band.from_ago_s))

    runs = (list(alike) for _, alike in groupby(bands, gist))
    return [replace(run[0], to_ago_s=run[-1].to_ago_s) for run in runs]
