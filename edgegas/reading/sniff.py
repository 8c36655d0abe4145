"""Works out a layout from the first lines, among boot text, titles and notes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from edgegas.board import protocol
from edgegas.errors import EdgegasError
from edgegas.reading import cells, layouts, limits
from edgegas.reading.layouts import Layout, Row
from edgegas.samples import units

_DELIMITERS = (",", "\t", ";", "|", " ")
_VALUES = ("number", "moment")


@dataclass(frozen=True)
class Guess:
    layout: Layout
    first_line: int
    """Where the data begin."""
    rows: int
    """How many lines bear the guess out."""
    score: float
    problem: str | None = None


def sniff(lines: Sequence[str]) -> Guess | None:
    if checked := _checked(lines):
        return checked
    guesses = [_named(lines, is_json=True), _named(lines, is_json=False)]
    tabbed = sum("\t" in line.strip() for line in lines) > len(lines) / 2
    guesses += [_delimited(lines, mark) for mark in _DELIMITERS if not (tabbed and mark == " ")]
    best = max(filter(None, guesses), key=lambda guess: guess.score, default=None)
    if best and len(best.layout.names) > limits.COLUMNS:
        raise EdgegasError(f"it has more than {limits.COLUMNS:,} columns, which is the limit.")
    return best


def _checked(lines: Sequence[str]) -> Guess | None:
    framed = [words for line in lines if (words := protocol.fields(line))]
    if not framed:
        return None
    hello = next((words[1:] for words in framed if words[0] == "EG1"), None)
    layout = layouts.Checked(dict(word.partition("=")[::2] for word in hello or []))
    # The board says hello at least every 20 samples, and that names the unit.
    samples = sum(words[0] == "EG" for words in framed)
    first = next(i for i, line in enumerate(lines) if protocol.fields(line))
    return Guess(layout, first, samples if hello or samples > 40 else 0, len(framed))


def _named(lines: Sequence[str], is_json: bool) -> Guess | None:
    found = [(layouts.json_cells if is_json else layouts.labelled_cells)(line) for line in lines]
    counts = Counter(name for row in found for name in row)
    most = max(counts.values(), default=0)
    names = [
        name for name, count in counts.items() if count > most / 4 and (count > 1 or most == 1)
    ]
    if not names:
        return None
    score = sum(any(name in row for name in names) for row in found) + 0.5
    return Guess(layouts.Named(is_json, names), 0, most, score if most > 1 or is_json else 0.1)


def _delimited(lines: Sequence[str], delimiter: str) -> Guess | None:
    rows = [row[: limits.COLUMNS + 1] for row in layouts.split(lines, delimiter)]
    kinds = [[cells.kind(cell) for cell in row] for row in rows]
    shapes = [tuple(i for i, kind in enumerate(row) if kind in _VALUES) for row in kinds]
    counts = Counter(shape for shape, row in zip(shapes, kinds, strict=True) if "number" in row)
    if not counts:
        return None
    shape, count = counts.most_common(1)[0]
    data = [i for i, its_shape in enumerate(shapes) if its_shape == shape]
    width = Counter(len(rows[i]) for i in data).most_common(1)[0][0]
    filled = sum(kind != "missing" for kind in kinds[data[0]])
    above = _header_line(rows[: data[0]], kinds, shape)
    if above is not None and delimiter == " " and len(rows[above]) != width:
        above = None  # a name or a date with a space in it would shift the names
    names = [] if above is None else _header(rows, above)
    problem = None
    if above is None and data[0] and len(rows[data[0] - 1]) in range(2, shape[-1] + 1):
        header = kinds[data[0] - 1]
        if delimiter == "," and set(header) == {"text"} and "time" in lines[data[0] - 1].lower():
            problem = (
                f"line {data[0] + 1} has more values than the header has names, as if a decimal "
                "comma split them; save it with semicolons between values, or with decimal points."
            )
    # A wrong delimiter leaves cells that are neither numbers nor moments.
    score = count * len(shape) / filled + 0.25 * bool(names)
    if width == 1 and _counts_up(row[0].partition(",")[0] for row in map(rows.__getitem__, data)):
        score -= 0.5  # "3,512" under a title is a time and a value, not 3.512
    width = max(width, len(names))
    layout = layouts.Delimited(delimiter, (names + [""] * width)[:width], shape[-1] + 1)
    return Guess(layout, data[0] if above is None else above + 1, count, score, problem)


def _header_line(
    above: list[Row], kinds: list[list[cells.Kind]], shape: tuple[int, ...]
) -> int | None:
    """The nearest line above the data that names its columns. An index column may go unnamed."""
    needed = shape[1:] if len(shape) > 2 else shape
    for i in reversed(range(len(above))):
        if len(above[i]) <= shape[-1] or above[i][0].rstrip().endswith(("...", "!")):
            continue
        named = [kinds[i][column] == "text" or above[i][column].strip() == "#" for column in needed]
        if all(named) and len(above[i]) <= max(len(row) for row in kinds[len(above) :]) + 1:
            return i
    return None


def _header(rows: list[Row], line: int) -> list[str]:
    names = [cell.strip().lstrip("#").strip() for cell in rows[line]]
    only_units = all(set(units.words(name)) <= units.ALL_SPELLINGS | {"c", "rh"} for name in names)
    if only_units and line and len(rows[line - 1]) == len(names) > 1 and all(rows[line - 1]):
        return [f"{top.strip()} ({unit})" for top, unit in zip(rows[line - 1], names, strict=True)]
    return names


def _counts_up(texts: Iterable[str]) -> bool:
    values = [int(text) if text.strip().isdecimal() and len(text) < 20 else -1 for text in texts]
    return len(values) > 1 and all(0 <= a < b for a, b in pairwise(values))
