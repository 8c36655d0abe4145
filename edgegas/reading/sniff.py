"""Works out a layout. The latest lines decide it, since chatter comes before the data."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from edgegas.board import protocol
from edgegas.errors import EdgegasError
from edgegas.reading import cells, header, layouts, limits, names, records
from edgegas.reading.layouts import Layout
from edgegas.reading.options import ReadOptions
from edgegas.samples import units

DELIMITERS = (",", "\t", ";", "|", " ")
_LOOKS = (48, 400, 5000)
"""How many of the latest lines are looked at, until enough of them agree."""
_ENOUGH_ROWS = 20
_HELLO_EVERY = 20
_WORDS_OF_A_MESSAGE = 3
_GROUPS = re.compile(r"\d{1,3}(?:(?:,\d{3}){2,}|(?: \d{3})+)")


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
    is_constant: bool = False
    """Bare numbers that never change are the readings only if nothing else is."""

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
        strong = [
            g for g in guesses if is_last_look or (g.rows >= _ENOUGH_ROWS and not g.is_constant)
        ]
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
    marks = [mark for mark in DELIMITERS if not (is_tabbed and mark == " ")]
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
    echoes = _echoes(lines[-look:]) if parse is records.labelled_cells else ()
    opener = _opener(everything[first:], keys, counts)
    # The lines may begin in the middle of a record, which must not change the columns' order.
    whole = next(i for i, found in enumerate(everything) if opener in found)
    keys = list(dict.fromkeys([*(k for f in everything[whole:] for k in f if k in common), *keys]))
    titles = header.outer_names(lines[:first], keys) if is_json else keys
    layout = layouts.Named(description, parse, keys, titles, opener, echoes)
    rows = sum(not common.isdisjoint(found) for found in latest)
    # Where a line could be read both ways, JSON is the surer sign, and then a label.
    return Guess(layout, first, rows, most, rows + (0.75 if is_json else 0.5))


def _echoes(lines: Sequence[str]) -> tuple[str, ...]:
    """ESPHome says each reading twice, in two wordings. One of them is enough."""
    wordings = list(filter(None, map(records.wording, lines)))
    counts = Counter(wordings)
    of_a_name = Counter(name for name, _ in wordings)
    usual = [each for each, count in counts.items() if count >= max(2, of_a_name[each[0]] / 4)]
    # A line that says what was received is from before the filters.
    kept = dict(sorted(usual, key=lambda wording: "Received" not in wording[1]))
    return tuple(beginning for name, beginning in usual if kept[name] != beginning)


def _take_turns(found: Sequence[records.Cells], keys: set[str]) -> bool:
    """Names of quantities do. `air 512`, and later `coffee 700`, is a table with labels."""
    rounds = [tuple(cells) for cells in found if not keys.isdisjoint(cells)]
    repeats = sum(earlier == later for earlier, later in pairwise(rounds))
    return len(set(rounds)) == 1 or repeats < len(rounds) / 2


def _opener(found: Sequence[records.Cells], keys: list[str], counts: Counter[str]) -> str:
    """The key that a record begins with, even if the lines begin in the middle of one."""
    usual = [key for key in keys if counts[key] >= 0.8 * max(counts.values())] or keys
    said = [key for cells in found for key in cells if key in usual]
    has_steps = any(names.is_(names.STEP, key) for key in keys)
    ends_with_a_time = names.is_(names.TIME, said[-1]) and not names.is_(names.TIME, said[0])
    if ends_with_a_time and not has_steps and said.count(said[0]) == said.count(said[-1]):
        return said[0]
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
    # Under the header that a person has named, a row is what has that header's width.
    named = header.naming(lines, delimiter, options.sought)
    least_width = 0 if named is None else len(layouts.split([lines[named]], delimiter)[0])
    if any(len(row) == least_width and header.shape_of(row) for row in rows):
        rows = [row for row in rows if len(row) >= least_width]
    shapes = [header.shape_of(row) for row in rows]
    counts = Counter(filter(None, shapes))
    if not counts:
        return None
    shape, count = counts.most_common(1)[0]
    data = [row for row, its_shape in zip(rows, shapes, strict=True) if its_shape == shape]
    if delimiter == " " and _are_messages(data, shape):
        return None
    never_changes = all(row == data[0] for row in data)
    if never_changes and "text" in map(cells.kind, data[0]):
        count = 1  # one message, as a board in a boot loop repeats it
    width = Counter(map(len, data)).most_common(1)[0][0]
    if width > limits.COLUMNS:
        return Guess(layouts.Delimited(delimiter, [""] * width, width), 0, count, count, count)
    example = next(row for row in data if len(row) == width)  # and not one with a note beside it
    found = header.find(lines, delimiter, shape, example, options.sought)

    # A wrong delimiter leaves cells that are neither numbers nor moments.
    filled = sum(cells.kind(cell) != "missing" for cell in example)
    is_constant = never_changes and not found.names
    score = (1 if is_constant else count) * len(shape) / filled + 0.25 * bool(found.names)
    if width == 1 and _counts_up([row[0].partition(",")[0].strip() for row in data]):
        score -= 0.5  # "3,512" under a title is a time and a value, not 3.512
    elif width == 1 and _GROUPS.fullmatch(example[0].strip()) and not _is_a_title(found.names):
        score -= 0.5  # "309,205,442" under a greeting is three readings
    width = max(width, len(found.names))
    layout = layouts.Delimited(delimiter, (found.names + [""] * width)[:width], shape[-1] + 1)
    return Guess(layout, found.first_line, count, count, score, found.problem, is_constant)


def _are_messages(rows: Sequence[layouts.Row], shape: header.Shape) -> bool:
    """One digit among several words, as in "fan 2 is now on", is no reading."""
    is_wordy = len(rows[0]) - len(shape) >= _WORDS_OF_A_MESSAGE
    return is_wordy and all(len(row[column]) == 1 for row in rows for column in shape)


def _is_a_title(lines: Sequence[str]) -> bool:
    """Whether the line above a lone column names a sensor's reading."""
    return any(
        units.reading_unit(line) or (names.is_(names.GAS, line) and len(line.split()) <= 2)
        for line in lines
    )


def _counts_up(texts: Sequence[str]) -> bool:
    values = [int(text) if text.isdecimal() and len(text) < 20 else -1 for text in texts]
    return len(values) > 1 and all(0 <= a < b for a, b in pairwise(values))
