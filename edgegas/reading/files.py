"""Reads a recording from a file."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import numpy as np

from edgegas.arrays import Floats, Mask
from edgegas.errors import EdgegasError, naming
from edgegas.reading import columns, documents, limits
from edgegas.reading.clock import Clock, spread_repeats
from edgegas.reading.lines import LineReader, head_of, tidy, to_blocks
from edgegas.reading.options import ReadOptions
from edgegas.reading.sniff import Guess, sniff
from edgegas.reading.table import require_plain_series
from edgegas.samples.frames import Recording

_HEAD_LINES = 120
_LONGEST_PREAMBLE = 5_000
_CHUNK_LINES = 2_000


def read_file(source: str | Path, options: ReadOptions | None = None) -> Recording:
    options = options or ReadOptions()
    with _reading(source):
        lines = _lines(Path(source), options)
        head, guess = _find_data(lines)
        reader = LineReader(guess, head, options)
        parts, boots = [], []
        for chunk in chain([head[guess.first_line :]], _chunks(lines)):
            samples, booted = reader.read(chunk)
            parts.append(replace(samples, rows=samples.rows[:0]))
            boots.append(booted)
        values, restarts = np.hstack([p.values for p in parts]), np.hstack(boots)
        if not np.isfinite(values).any():
            why = "no row passes --where" if options.where else "its column holds no numbers"
            raise EdgegasError(f"it has no usable samples, because {why}.")
        require_plain_series(values, options)
        labels = [label for p in parts for label in p.labels]
        origin = reader.table.origin(reader.layout.description)
        stamps = np.hstack([[], *(p.stamps for p in parts if p.stamps is not None)])
        times_s: Floats | None = None
        if len(stamps) == len(values):
            steps = np.diff(stamps)
            if np.sum(steps < 0) > np.sum(steps > 0):  # newest row first
                stamps, values, labels = stamps[::-1], values[::-1], labels[::-1]
            likely_hz = options.expected.rate_hz if options.expected else None
            unit_s = reader.table.time_unit_s(likely_hz) if reader.table.has_clock else 1.0
            times_s, restarted = _timeline(stamps, unit_s)
            restarts |= restarted
            origin = replace(origin, time=origin.time or "the monitor's time prefix")
        elif rate_hz := options.rate_hz or (options.expected and options.expected.counted_hz):
            times_s = np.arange(len(values)) / rate_hz
        restarts[0] = False
        blocks = to_blocks(values, times_s, restarts, reader.table.unit)
        return Recording(str(source), tuple(blocks), origin, +reader.skipped, tuple(labels) or None)


def reading_column_names(source: Path, options: ReadOptions) -> dict[str, str]:
    """The name of each column that could hold readings, by its number."""
    with _reading(source):
        lines, guess = _find_data(_lines(source, options))
        head = head_of(guess, tidy(lines)[0])
        found = columns.reading_columns(head, columns.time_columns(head, options))
        return {str(column + 1): head.names[column] for column in found}


@contextmanager
def _reading(source: str | Path) -> Iterator[None]:
    try:
        with naming(source):
            yield
    except OSError as error:
        raise EdgegasError(f"{source}: cannot read it: {error.strerror}.") from error


def _lines(path: Path, options: ReadOptions) -> Iterator[str]:
    size = path.stat().st_size
    if not path.is_file():
        raise EdgegasError("it is a folder or a device, and a file is needed.")
    if size == 0:
        raise EdgegasError("it is empty.")
    if size > limits.TEXT_FILE_BYTES:
        raise EdgegasError(
            f"it is over the limit of {limits.TEXT_FILE_BYTES // 10**6} MB; split it."
        )
    if path.suffix.lower() in documents.WORKBOOKS:
        return iter(documents.workbook_lines(path, options.sheet))
    if path.suffix.lower() == documents.BOSCH:
        return iter(documents.bosch_lines(path))
    from bs4 import UnicodeDammit

    data = path.read_bytes()
    encoding = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).original_encoding
    text = io.TextIOWrapper(io.BytesIO(data), encoding)
    return (line.rstrip("\n") for line in text)


def _chunks(lines: Iterator[str], size: int = _CHUNK_LINES) -> Iterator[list[str]]:
    while chunk := list(islice(lines, size)):
        if max(map(len, chunk)) > limits.LINE_CHARACTERS:
            raise EdgegasError(
                f"a line is over the limit of {limits.LINE_CHARACTERS:,} characters; "
                "save it with one sample on each line."
            )
        yield chunk


def _find_data(lines: Iterator[str]) -> tuple[list[str], Guess]:
    """Reads past any preamble, until enough lines agree on a layout."""
    head: list[str] = []
    guess = None
    while len(head) < _LONGEST_PREAMBLE and (
        more := next(_chunks(lines, len(head) or _HEAD_LINES), [])
    ):
        head += more
        guess = sniff(tidy(head)[0])
        if guess and guess.rows >= _HEAD_LINES / 4:
            break
    if guess is None:
        raise EdgegasError("it has no usable samples, because no line holds a number.")
    return head, guess


def _timeline(stamps: Floats, unit_s: float) -> tuple[Floats, Mask]:
    times_s, restarted = Clock(unit_s).seconds(stamps)
    if restarted.sum() > max(3, len(stamps) / 10):
        raise EdgegasError(
            "its times keep running backwards; sort its rows by time, or name the right column "
            "with --time-column."
        )
    if len(stamps) > 1 and times_s[-1] == 0:
        raise EdgegasError("its time never changes; name the right column with --time-column.")
    return spread_repeats(times_s), restarted
