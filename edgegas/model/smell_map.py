"""A model's stored windows in two dimensions, for people to look at. No verdict depends on it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgegas.arrays import Floats, Texts
from edgegas.features.views import VIEWS, ViewName, Windows
from edgegas.model.card import Card
from edgegas.model.store import Example, Store
from edgegas.signal.window import Window

_SHRINKAGE = 0.2
"""Of the labels' scatter, towards a sphere. With less, a few windows look further apart than the
next day's will."""
_TIE_BREAK = 0.01
"""The weight of all scatter beside that of the labels' centres. Two labels give only one axis."""
_MARGIN = 0.14
"""Of the map, on each side, so that there is room for a reading that is unlike them all."""
_EDGE = 0.04
"""A reading that lies beyond the map is held this far within it."""
_MOST_DOTS = 400


@dataclass(frozen=True)
class Patch:
    """One label in one sitting."""

    label: str
    sitting: str
    dots: list[list[float]]
    """In the order of a walk around their middle, so that they outline it."""


class SmellMap:
    """Its axes are those along which the labels differ most. Both run from 0 to 1."""

    def __init__(self, card: Card, examples: Sequence[Example]) -> None:
        self._card = card
        responses = np.array([e.response[: card.signal.window] for e in examples], np.float64)
        statistics = self._statistics(responses, [_at_the_models_air(e, card) for e in examples])
        labels = np.array([example.label for example in examples])
        self._whitener = _whitener(statistics, labels)
        points = statistics @ self._whitener
        self._centres = {str(own): points[labels == own].mean(axis=0) for own in np.unique(labels)}
        self._axes = _axes(np.array(list(self._centres.values())), points)
        offsets = points - [self._centres[label] for label in labels]
        self._usual_depth = float(np.quantile(self._depths(offsets), 0.95))
        flat = points @ self._axes
        self._middle = (flat.min(axis=0) + flat.max(axis=0)) / 2
        self._span = np.maximum(np.ptp(flat, axis=0), 1) / (1 - 2 * _MARGIN)
        self.patches = _patches(examples, self._on_the_map(flat))

    @classmethod
    def of(cls, card: Card, store: Store) -> "SmellMap | None":
        """A model that `export` wrote has no windows to draw, and a bare watch has no smells."""
        whole = [example for example in store if len(example.response) >= card.signal.window]
        return cls(card, whole) if len(whole) > 1 and not card.only_watches else None

    def place(self, window: Window, likeliest: str) -> list[float] | None:
        """Where a reading lies.

        One that differs in a way that the axes do not show would seem to lie within its label. So
        that difference is added to its distance from the label's centre.
        """
        if (centre := self._centres.get(likeliest)) is None:
            return None
        response = window.response[None, : self._card.signal.window]
        offset = self._statistics(response, [window.reference]) @ self._whitener - centre
        (flat,), (depth,) = offset @ self._axes, self._depths(offset)
        unseen = max(depth**2 - self._usual_depth**2, 0)
        stretch = np.sqrt(1 + unseen / max(flat @ flat, 1e-12))
        place = self._on_the_map(centre @ self._axes + stretch * flat)
        return list(np.clip(np.nan_to_num(place), _EDGE, 1 - _EDGE).tolist())

    def _statistics(self, responses: Floats, references: Sequence[Floats]) -> Floats:
        signal = self._card.signal
        view: ViewName = "moments" if signal.window > 1 else "levels"
        windows = Windows(responses, np.array(references), signal)
        return VIEWS["pattern" if signal.has_onsets else view](windows)

    def _depths(self, offsets: Floats) -> Floats:
        """How far each lies out of the map's plane."""
        return np.asarray(np.linalg.norm(offsets - offsets @ self._axes @ self._axes.T, axis=1))

    def _on_the_map(self, flat: Floats) -> Floats:
        return np.asarray((0.5 + (flat - self._middle) / self._span).round(3))


def _at_the_models_air(example: Example, card: Card) -> Floats:
    """A live reading is shifted in the same way."""
    air = card.clean_levels
    return np.add(example.reference, 0 if air is None or not example.air else air - example.air)


def _whitener(statistics: Floats, labels: Texts) -> Floats:
    """It makes a direction in which a label varies anyway count for little."""
    scale = 1 / np.maximum(statistics.std(axis=0), 1e-6)
    owns = [statistics[labels == label] * scale for label in np.unique(labels)]
    scatter = np.mean([np.atleast_2d(np.cov(own.T, bias=True)) for own in owns], axis=0)
    variances, directions = np.linalg.eigh(scatter)
    shrunk = (1 - _SHRINKAGE) * variances + _SHRINKAGE * max(variances.mean(), 1e-6)
    return np.asarray(scale[:, None] * directions / np.sqrt(shrunk))


def _axes(centres: Floats, points: Floats) -> Floats:
    """Statistic by axis. With only one statistic, the second axis is all zeros."""
    between, overall = (np.atleast_2d(np.cov(each.T, bias=True)) for each in (centres, points))
    directions = np.linalg.eigh(between + _TIE_BREAK * overall)[1][:, ::-1]
    return np.pad(directions, [(0, 0), (0, 1)])[:, :2]


def _patches(examples: Sequence[Example], places: Floats) -> list[Patch]:
    rows: dict[tuple[str, str], list[int]] = defaultdict(list)
    for row, example in enumerate(examples):
        rows[example.label, example.sitting or f"batch {example.batch + 1}"].append(row)
    patches, stride = [], len(examples) // _MOST_DOTS + 1
    for (label, sitting), own in sorted(rows.items()):
        dots = places[own[::stride]]
        angles = np.arctan2(*(dots - dots.mean(axis=0)).T)
        patches.append(Patch(label, sitting, dots[angles.argsort()].tolist()))
    return patches
