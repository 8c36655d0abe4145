"""A curve drawn in text."""

from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats

_MARGIN = 10
_LONGEST_NAME = 20
_BLOCKS = "▁▂▃▄▅▆▇█"


def chart(values: Floats, width: int, height: int, baseline: float | None = None) -> list[str]:
    """Each column spans the readings that fall in it, so a spike always shows."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return [""] * height
    low, high = _range(np.append(finite, [] if baseline is None else [baseline]))

    def row(value: float) -> int:
        return round((high - value) / (high - low) * (height - 1))

    columns = max(width - _MARGIN, 1)
    grid = np.full((height, columns), " ")
    if baseline is not None:
        grid[row(baseline)] = "·"
    edges = np.linspace(0, len(values), columns + 1).astype(int)
    for column in range(columns):
        part = values[edges[column] : edges[column + 1] + 1]
        if len(part := part[np.isfinite(part)]):
            top, bottom = row(part.max()), row(part.min())
            grid[top : bottom + 1, column] = "━" if top == bottom else "┃"
    marks = {0: f"{high:.4g}", height - 1: f"{low:.4g}"}
    return [f"{marks.get(r, ''):>{_MARGIN - 1}}│{''.join(grid[r])}" for r in range(height)]


def sparklines(names: Sequence[str], values: Floats, width: int) -> list[str]:
    """A line for each channel: its name, its curve and its latest reading."""
    name_width = min(max(map(len, names)), _LONGEST_NAME)
    columns = max(width - name_width - _MARGIN - 2, 1)
    lines = []
    for name, column in zip(names, values.T, strict=True):
        finite = column[np.isfinite(column)]
        curve, latest = (_spark(finite, columns), f"{finite[-1]:.5g}") if len(finite) else ("", "")
        lines.append(f"{name[-name_width:]:{name_width}} {curve:{columns}} {latest:>{_MARGIN}}")
    return lines


def _spark(values: Floats, columns: int) -> str:
    means = np.array([part.mean() for part in np.array_split(values, min(columns, len(values)))])
    low, high = _range(means)
    heights = np.rint((means - low) / (high - low) * (len(_BLOCKS) - 1)).astype(int)
    return "".join(_BLOCKS[height] for height in heights)


def _range(values: Floats) -> tuple[float, float]:
    """At least 5% wide, so that noise in clean air is not drawn as a mountain range."""
    low, high = float(values.min()), float(values.max())
    spare = max(max(abs(high) / 20, 1e-9) - (high - low), 0) / 2
    return low - spare, high + spare
