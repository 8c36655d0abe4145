"""Finds the line that names a table's columns, among titles, greetings and boot text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from edgegas.reading import cells, layouts, names
from edgegas.reading.layouts import Row
from edgegas.samples import units

Shape = tuple[int, ...]
"""Which cells of a row hold a number or a moment."""

_HAS_A_WORD = re.compile(r"[^\W\d_eE]")
_SETTING = re.compile(r"[:=]\s*\w|(\.\.\.|!)$")
_CHATTER = re.compile(r"[:=]\s*\w|[.!?:]$")
_RULE = re.compile(r"[\s|+:]*[-=][-=\s|+:,;]+")
_VOLTS = re.compile(r"\d[.,]\d+")
_DATA_FRAMES_BLANK = re.compile(r"(?i)\s*Unnamed: \d+\s*")
_UNIT_ROW_WORDS = units.ALL_SPELLINGS | {"c", "rh"}


@dataclass(frozen=True)
class Header:
    names: list[str]
    """Empty if the table has no header."""
    first_line: int
    """Where its data begin."""
    problem: str | None = None


def shape_of(row: Row) -> Shape:
    """Empty for a row with no number."""
    kinds = [cells.kind(cell) for cell in row]
    values = tuple(i for i, kind in enumerate(kinds) if kind in ("number", "moment"))
    return values if "number" in kinds else ()


def find(
    lines: Sequence[str], delimiter: str, shape: Shape, example: Row, sought: Sequence[str]
) -> Header:
    """For data rows like `example`."""

    def row_at(line: int) -> Row:
        row = layouts.split([lines[line]], delimiter)[0]
        return ["" if _DATA_FRAMES_BLANK.fullmatch(cell) else cell for cell in row]

    first = next(i for i in range(len(lines)) if shape_of(row_at(i)) == shape)
    if (titles := _numeric_titles(lines[first : first + 3], delimiter, shape)) is not None:
        return Header(titles, first + 1)
    # The first rows may have settings beside them, in cells that are blank further down.
    while first and len(row := row_at(first - 1)) == len(example) and {*shape_of(row)} > {*shape}:
        first -= 1
    worded = [
        i for i, line in enumerate(lines) if _HAS_A_WORD.search(line) or line.strip().isalpha()
    ]
    candidates = {
        i: row for i in worded if _names_the_columns(row := row_at(i), shape, example, delimiter)
    }

    def is_telling(line: int) -> bool:
        row = [cell.strip() for cell in candidates[line]]
        wanted = [name for name in names.split_list(row, sought) if not name.isdecimal()]
        if wanted:
            return all(names.matches(row, name) for name in wanted)
        return len(shape) > 1 and all(names.is_known(row[c]) for c in shape[:2] if c < len(row))

    above = [line for line in candidates if line < first]
    # A header may come late, after a list of settings or after a restart.
    telling = [
        line for line in [*above[::-1], *(i for i in candidates if i > first)] if is_telling(line)
    ]
    line = next(iter(telling or above[::-1]), None)
    if line is None:
        nearest = reversed([i for i in worded if i < first])
        line = next((i for i in nearest if _is_partly_named(row_at(i), shape)), None)
    if line is None:
        return Header([], first, _split_decimals(lines, first, delimiter, shape))
    is_joined_late = line > first and not above
    is_ruled_off = line + 1 < first and _RULE.fullmatch(lines[line + 1])
    return Header(
        _names(row_at(line - 1) if line else [], row_at(line)),
        first if is_joined_late else line + (2 if is_ruled_off else 1),
    )


def naming(lines: Sequence[str], delimiter: str, sought: Sequence[str]) -> int | None:
    """The first line that has several titles, and among them all that are sought by name."""
    wanted = [name for name in names.split_list([], sought) if not name.isdecimal()]
    word = "".join(units.words(wanted[0])[:1]) if wanted and delimiter != " " else ""
    for number, line in enumerate(lines if word else ()):
        if delimiter in line and word in line.casefold():
            row = [cell.strip() for cell in layouts.split([line], delimiter)[0]]
            if not shape_of(row) and all(names.matches(row, name) for name in wanted):
                return number
    return None


def outer_names(above: Sequence[str], keys: list[str]) -> list[str]:
    """For JSON in a cell of a CSV file, whose header names the cells before it."""
    row = layouts.split(above[-1:], ",")[0] if above else []
    is_header = len(row) > 1 and all(cell.strip() and not _CHATTER.search(cell) for cell in row)
    titles = {names.unnamed(i): cell.strip() for i, cell in enumerate(row) if is_header}
    return [titles.get(key, key) for key in keys]


def _names_the_columns(row: Row, shape: Shape, example: Row, delimiter: str) -> bool:
    """Some cells may be blank, as an index column's is, and notes may stand beside it."""
    if delimiter == " " and len(row) != len(example):
        return False  # a name or a date with a space in it would shift the names
    if not shape[-1] < len(row) <= 2 * len(example) + 1:
        return False
    titles = [title for column in shape if (title := row[column].strip())]
    if len(titles) < max(len(shape) / 2, min(len(shape), 2)):
        return False
    if not all(map(_is_a_name, titles)):
        return False
    if _SETTING.search(titles[0]):
        return False
    # "Heating, please wait" has a comma too.
    is_spaced_otherwise = any(cell[:1] == " " for cell in row[1:]) and example[-1][:1] != " "
    is_sentence = is_spaced_otherwise and any(" " in title for title in titles)
    is_doubtful = is_sentence or any(_CHATTER.search(title) for title in titles)
    return not is_doubtful or any(map(names.is_known, titles))


def _is_partly_named(row: Row, shape: Shape) -> bool:
    """Among names, a title may look like a cell of data, as `NA` and `2600` do."""
    titles = [cell.strip() for cell in row if cell.strip()]
    named = list(filter(_is_a_name, titles))
    others = [title for title in titles if title not in named]
    return (
        len(row) > shape[-1]
        and all(title.isdecimal() or cells.kind(title) == "missing" for title in others)
        and any(map(names.is_known, named))
        # `Pressure,1013` is a setting.
        and (len(named) > len(others) or names.is_(names.TIME, named[0]))
        and not any(" " in title or _CHATTER.search(title) for title in named[:1])
        and bool(others or not row[0].strip())
    )


def _numeric_titles(lines: Sequence[str], delimiter: str, shape: Shape) -> list[str] | None:
    """The columns' names, if the first row is a header of whole numbers. None if it is a sample.

    A header that only counts the columns, such as `0,1,2`, gives an empty list.
    """
    row, *below = layouts.split(lines, delimiter)
    titles = [row[column].strip() for column in shape]
    if not below or len(titles) < 2 or not all(t.isdecimal() and len(t) < 6 for t in titles):
        return None
    numbers = list(map(int, titles))
    is_ruled_off = bool(_RULE.fullmatch(lines[1]))
    if numbers[0] <= 1 and numbers == list(range(numbers[0], numbers[0] + len(numbers))):
        return [] if is_ruled_off or len(numbers) > 2 else None
    # Sensors go by numbers such as 2600, which are nothing like their volts.
    are_over_volts = min(numbers) > 100 and all(
        shape_of(each) == shape and all(_VOLTS.fullmatch(each[c].strip()) for c in shape)
        for each in below
    )
    return [cell.strip() for cell in row] if are_over_volts else None


def _is_a_name(title: str) -> bool:
    """A unit may have lost a character or two to decoding. Boot noise has lost many."""
    is_legible = title.isprintable() and title.count("\ufffd") <= min(2, len(title) / 3)
    return is_legible and (cells.kind(title) == "text" or title == "#")


def _names(above: Row, row: Row) -> list[str]:
    """A row of units belongs to the row of names above it."""
    titles = [cell.strip().lstrip("#").strip() for cell in row]
    is_units = all(set(units.words(title)) <= _UNIT_ROW_WORDS for title in titles)
    if is_units and len(above) == len(titles) > 1 and all(above):
        return [f"{name.strip()} ({unit})" for name, unit in zip(above, titles, strict=True)]
    return titles


def _split_decimals(lines: Sequence[str], first: int, delimiter: str, shape: Shape) -> str | None:
    above = lines[first - 1].split(",") if first and delimiter == "," else []
    is_header = (
        all(cells.kind(cell) == "text" for cell in above) and "time" in "".join(above).lower()
    )
    if is_header and 2 <= len(above) <= shape[-1]:
        return (
            f"line {first + 1} has more values than the header has names, as if a decimal comma "
            "split them; save it with semicolons between values, or with decimal points."
        )
    return None
