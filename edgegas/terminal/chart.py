"""A curve drawn in text."""

import numpy as np

from edgegas.arrays import Floats

_MARGIN = 10


def chart(values: Floats, width: int, height: int, baseline: float | None = None) -> list[str]:
    """Each column spans the readings that fall in it, so a spike always shows."""
    finite = values[np.isfinite(values)]
    if not len(finite):
        return [""] * height
    reach = np.append(finite, [] if baseline is None else [baseline])
    low, high = float(reach.min()), float(reach.max())
    least = max(abs(high) / 20, 1e-9)  # so that noise in clean air is not drawn as a mountain range
    spare = max(least - (high - low), 0) / 2
    low, high = low - spare, high + spare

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
