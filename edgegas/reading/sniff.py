"""Works out a layout. The latest lines decide it, since chatter comes before the data."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from edgegas.board import protocol
from edgegas.errors import EdgegasError
from edgegas.reading import cells, header, layouts, limits, names, records
from edgegas.reading.layouts import Layout
from edgegas.reading.options import ReadOptions

_DELIMITERS = (",", "\t", ";", "|", " ")
_LOOKS = (48, 400, 5000)
"""How many of the latest lines are looked at, until enough of them agree."""
_ENOUGH_ROWS = 20
_HELLO_EVERY = 20


@dataclass(frozen=True)
class Guess:
    layout: Layout
    first_line: int
    """Where the data begin."""
    rows: int
    """How many of the latest lines bear the guess out."""
    rounds: int
    """How many records those lines make."""
    score: float
    problem: str | None = None

    def has(self, sought: Sequence[str]) -> bool:
        wanted = names.split_list(self.layout.names, sought)
        return all(names.matches(self.layout.names, name) for name in wanted)


def sniff(lines: Sequence[str], options: ReadOptions) -> Guess | None:
    """A layout that has the columns that are sought wins over any that has not."""
    if checked := _checked(lines):
        return checked
    fallback: Guess | None = None
    for look in _LOOKS:
        guesses = sorted(_guesses(lines, look, options), key=lambda guess: -guess.score)
        is_last_look = look >= min(len(lines), _LOOKS[-1])
        strong = [guess for guess in guesses if is_last_look or guess.rows >= _ENOUGH_ROWS]
        fallback = fallback or next(iter(strong), None)
        best = next((guess for guess in strong if guess.has(options.sought)), None)
        if best or is_last_look:
            break
    best = best or fallback
    if best and len(best.layout.names) > limits.COLUMNS:
        raise EdgegasError(f"it has more than {limits.COLUMNS:,} columns, which is the limit.")
    return best


def _guesses(lines: Sequence[str], look: int, options: ReadOptions) -> Iterator[Guess]:
    latest = lines[-look:]
    is_tabbed = sum("\t" in line.strip() for line in latest) > len(latest) / 2
    marks = [mark for mark in _DELIMITERS if not (is_tabbed and mark == " ")]
    guesses = [_delimited(lines, look, mark, options) for mark in marks]
    guesses.append(_named(lines, look, "JSON lines", records.json_cells, options))
    guesses.append(_named(lines, look, "labelled values", records.labelled_cells, options))
    # `MQ3 512 MQ4 300` is also a table, and whoever counts its columns means that.
    is_trained_unnamed = options.expected and not any(options.expected.origin.header or [True])
    if not is_trained_unnamed and not any(column[:1].isdecimal() for column in options.columns):
        guesses.append(_named(lines, look, "labelled values", records.spaced_cells, options))
    return filter(None, guesses)


def _checked(lines: Sequence[str]) -> Guess | None:
    framed = {
        i: words for i, line in enumerate(lines) if "*" in line and (words := protocol.fields(line))
    }
    if not framed:
        return None
    hello = next((words[1:] for words in framed.values() if words[0] == "EG1"), None)
    samples = sum(words[0] == "EG" for words in framed.values())
    # A hello names the channels and their units, so it is worth waiting for.
    rows = samples if hello or samples > 2 * _HELLO_EVERY else 0
    return Guess(
        layouts.Checked(protocol.Hello.parse(hello or [])), min(framed), rows, rows, len(framed)
    )


def _named(
    lines: Sequence[str], look: int, description: str, parse: records.Parser, options: ReadOptions
) -> Guess | None:
    latest = [parse(line) for line in lines[-look:]]
    counts = Counter(key for found in latest for key in found)
    most = max(counts.values(), default=0)
    is_json = parse is records.json_cells
    if most < (1 if is_json else 2):
        return None
    keys = list(counts)
    sought = {
        keys[i]
        for name in names.split_list(keys, options.sought)
        for i in names.matches(keys, name)
    }
    # A gas sensor may report less often than its neighbours. Any other rare name is chatter.
    common = sought | {
        key
        for key, count in counts.items()
        if count >= min(most, 2) and count > most / (4 if names.is_(names.GAS, key) else 2)
    }
    if parse is records.spaced_cells and not _take_turns(latest, common):
        return None

    everything = [*map(parse, lines[:-look]), *latest]
    keys = list(dict.fromkeys(key for found in everything for key in found if key in common))
    first = next(i for i, found in enumerate(everything) if not common.isdisjoint(found))
    titles = header.outer_names(lines[:first], keys) if is_json else keys
    layout = layouts.Named(
        description, parse, keys, titles, _opener(everything[first:], keys, counts)
    )
    rows = sum(not common.isdisjoint(found) for found in latest)
    # Where a line could be read both ways, JSON is the surer sign, and then a label.
    return Guess(layout, first, rows, most, rows + (0.75 if is_json else 0.5))


def _take_turns(found: Sequence[records.Cells], keys: set[str]) -> bool:
    """Names of quantities do. `air 512`, and later `coffee 700`, is a table with labels."""
    rounds = [tuple(cells) for cells in found if not keys.isdisjoint(cells)]
    repeats = sum(earlier == later for earlier, later in pairwise(rounds))
    return len(set(rounds)) == 1 or repeats < len(rounds) / 2


def _opener(found: Sequence[records.Cells], keys: list[str], counts: Counter[str]) -> str:
    """The key that a record begins with, even if the lines begin in the middle of one."""
    usual = [key for key in keys if counts[key] >= 0.8 * max(counts.values())] or keys
    after_a_break = Counter(
        next(iter(later)) for earlier, later in pairwise(found) if later and not earlier
    )
    for key, count in after_a_break.most_common(1):
        if key in usual and count > sum(key in cells for cells in found) / 2:
            return key
    return next((key for key in usual if names.is_(names.TIME, key)), usual[0])


def _delimited(
    lines: Sequence[str], look: int, delimiter: str, options: ReadOptions
) -> Guess | None:
    rows = [row[: limits.COLUMNS + 1] for row in layouts.split(lines[-look:], delimiter)]
    shapes = [header.shape_of(row) for row in rows]
    counts = Counter(filter(None, shapes))
    if not counts:
        return None
    shape, count = counts.most_common(1)[0]
    data = [row for row, its_shape in zip(rows, shapes, strict=True) if its_shape == shape]
    if all(row == data[0] for row in data) and "text" in map(cells.kind, data[0]):
        count = 1  # one message, as a board in a boot loop repeats it
    width = Counter(map(len, data)).most_common(1)[0][0]
    found = header.find(lines, delimiter, shape, data[0], options.sought)

    # A wrong delimiter leaves cells that are neither numbers nor moments.
    filled = sum(cells.kind(cell) != "missing" for cell in data[0])
    score = count * len(shape) / filled + 0.25 * bool(found.names)
    if width == 1 and _counts_up([row[0].partition(",")[0].strip() for row in data]):
        score -= 0.5  # "3,512" under a title is a time and a value, not 3.512
    width = max(width, len(found.names))
    layout = layouts.Delimited(delimiter, (found.names + [""] * width)[:width], shape[-1] + 1)
    return Guess(layout, found.first_line, count, count, score, found.problem)


def _counts_up(texts: Sequence[str]) -> bool:
    values = [int(text) if text.isdecimal() and len(text) < 20 else -1 for text in texts]
    return len(values) > 1 and all(0 <= a < b for a, b in pairwise(values))
