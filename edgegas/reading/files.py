"""Reads the recordings in a file: one, or one for each sensor of a kit."""

import io
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain, islice
from pathlib import Path

import numpy as np

from edgegas.errors import EdgegasError, naming
from edgegas.reading import documents, header, kit, limits, scans
from edgegas.reading.clock import Clock, spread_repeats
from edgegas.reading.columns import reading_columns
from edgegas.reading.frame_maker import FrameMaker
from edgegas.reading.lines import ONLY_SENSOR, LineReader, head_of
from edgegas.reading.options import ALL_COLUMNS, ReadOptions
from edgegas.reading.prefixes import tidy
from edgegas.reading.series import require_uncycled
from edgegas.reading.sniff import DELIMITERS, Guess, sniff
from edgegas.reading.table import Samples
from edgegas.reading.time_columns import EPOCH_S, time_columns
from edgegas.samples.about import ABOUT_MARK, About
from edgegas.samples.frames import Recording, longest_pause_s
from edgegas.samples.heater import Heater
from edgegas.samples.writing import HEATER_MARK, gas_titles

SUFFIXES = {"", ".csv", ".tsv", ".txt", ".log", ".dat"}
SUFFIXES |= {*documents.JSON, kit.RAW_DATA, kit.SPECIMEN, *documents.WORKBOOKS}
_HEAD_LINES = 5_000
"""The data must have begun by then, unless a column is sought by name."""
_CHUNK_LINES = 500
"""So few rows at a time never wake the garbage collector, which saves a tenth of the time."""
_PIECE_CHARACTERS = 100_000
"""Splitting a long piece is several times as quick as reading its lines one by one."""
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_MOST_SENSORS = 64


def read_file(source: str | Path, options: ReadOptions | None = None) -> Recording:
    """For a file with one recording."""
    first, *others = read_recordings(source, options)
    if others:
        raise EdgegasError(f"{source}: it holds several sensors; choose one with --where.")
    return first


def read_recordings(source: str | Path, options: ReadOptions | None = None) -> list[Recording]:
    options, path = options or ReadOptions(), Path(source)
    with reading(source):
        kit_file = kit.open_if_bosch(path)
        lines = kit_file.lines() if kit_file else _lines(path, options)
        about_line, lines = _comment(ABOUT_MARK, lines)
        heater_line, lines = _comment(HEATER_MARK, lines)
        about = About.parse(about_line) if about_line else None
        heater = Heater.parse(heater_line) if heater_line else None
        head, guess = _find_data(lines, options)
        if about and not (options.columns or options.expected):
            options = replace(options, columns=gas_titles(guess.layout.names))
        reader = LineReader(guess, head, options)
        samples = Samples.joined(
            [*map(reader.read, chain([head[guess.first_line :]], _chunks(lines)))]
        )
        reader.require_answers()
        if not np.isfinite(samples.values).any():
            raise EdgegasError(f"it has no usable samples, because {_why_none(reader, options)}.")
        if isinstance(kit_file, kit.KitFile) and options.label_column == kit.TAG_COLUMN:
            names = kit_file.label_names()
            samples.labels[:] = [names.get(tag, f"tag {tag}") for tag in samples.labels]
        profiles = kit_file.profiles if kit_file else reader.profiles
        title = kit_file.label if isinstance(kit_file, kit.Specimen) else None
        notes = tuple(reader.notes)
        recordings = _by_sensor(str(source), samples, reader, profiles, options)
        if isinstance(kit_file, kit.KitFile):
            recordings = [own.on(kit_file.heater_of(own.sensor, own.profile)) for own in recordings]
        return [
            replace(own.on(heater), title=title, notes=notes, about=about) for own in recordings
        ]


def _why_none(reader: LineReader, options: ReadOptions) -> str:
    if reader.skipped["invalid status"]:
        return "the sensor marked every row as invalid, or its heater as unstable"
    if not reader.skipped["other series"]:
        return "its column holds no numbers"
    if options.where or not options.expected:
        return "no row passes --where"
    tests = " and ".join(options.expected.where)
    return f"no row has {tests}, with which the model was trained; give another --where"


def _comment(mark: str, lines: Iterator[str]) -> tuple[str | None, Iterator[str]]:
    """The next line if it is this comment of ours, and the lines that are left."""
    first = list(islice(lines, 1))
    if first and first[0].lstrip('"').startswith(mark):
        return first[0], lines
    return None, chain(first, lines)


def reading_column_names(source: Path, options: ReadOptions) -> dict[str, str]:
    """The name of each column that could hold readings, by its number."""
    with reading(source):
        lines, guess = _find_data(_lines(source, options), options)
        head = head_of(guess, tidy(lines)[0], options)
        taken = set(time_columns(head, options))
        return {str(column + 1): head.names[column] for column in reading_columns(head, {*taken})}


@contextmanager
def reading(source: str | Path) -> Iterator[None]:
    try:
        with naming(source):
            _require_file(Path(source))
            yield
    except OSError as error:
        raise EdgegasError(f"{source}: cannot read it: {error.strerror}.") from error


def _require_file(path: Path) -> None:
    size = path.stat().st_size
    if not path.is_file():
        raise EdgegasError("it is a folder or a device, and a file is needed.")
    if size == 0:
        raise EdgegasError("it is empty.")
    if size > limits.TEXT_FILE_BYTES:
        raise EdgegasError(
            f"it is over the limit of {limits.TEXT_FILE_BYTES // 10**6} MB; split it."
        )


def _lines(path: Path, options: ReadOptions) -> Iterator[str]:
    if path.suffix.lower() in documents.WORKBOOKS:
        return iter(documents.workbook_lines(path, options.sheet))
    if path.suffix.lower() in documents.JSON and (table := documents.json_lines(path)):
        return iter(table)
    return text_lines(path)


def text_lines(path: Path) -> Iterator[str]:
    import chardet  # a device that only runs has no use for it

    data = path.read_bytes()
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)[
        "encoding"
    ]
    text = io.TextIOWrapper(io.BytesIO(data), encoding or "utf-8", errors="replace")
    pieces = iter(lambda: text.read(_PIECE_CHARACTERS) + text.readline(), "")
    return chain.from_iterable(piece.removesuffix("\n").split("\n") for piece in pieces)


def _chunks(lines: Iterator[str], size: int = _CHUNK_LINES) -> Iterator[list[str]]:
    while chunk := list(islice(lines, size)):
        if max(map(len, chunk)) > limits.LINE_CHARACTERS:
            raise EdgegasError(
                f"a line is over the limit of {limits.LINE_CHARACTERS:,} characters; "
                "save it with one sample on each line."
            )
        yield chunk


def _find_data(lines: Iterator[str], options: ReadOptions) -> tuple[list[str], Guess]:
    """The lines that show the layout, and the layout."""
    head = next(_chunks(lines, _HEAD_LINES), [])
    guess = sniff(tidy(head)[0], options)
    # Only where the file would otherwise be refused, since this uses up its lines.
    if guess is None or not guess.has([name for name in options.columns if name != ALL_COLUMNS]):
        head, guess = _buried_table(head, lines, options) or (head, guess)
    if guess is None:
        cure = "; if a table begins further on, give --column" * (len(head) == _HEAD_LINES)
        raise EdgegasError(f"it has no usable samples, because no line holds a reading{cure}.")
    return head, guess


def _buried_table(
    chunk: list[str], lines: Iterator[str], options: ReadOptions
) -> tuple[list[str], Guess] | None:
    """Reads on until a header has the columns that are sought."""
    while chunk:
        tidied = tidy(chunk)[0]
        found = (header.naming(tidied, mark, options.sought) for mark in DELIMITERS)
        if (first := next((line for line in found if line is not None), None)) is not None:
            head = chunk[first:] + next(_chunks(lines, _HEAD_LINES), [])
            guess = sniff(tidy(head)[0], options)
            return (head, guess) if guess else None
        chunk = next(_chunks(lines, _HEAD_LINES), [])
    return None


def _by_sensor(
    source: str,
    samples: Samples,
    reader: LineReader,
    profiles: dict[int, str],
    options: ReadOptions,
) -> list[Recording]:
    """With a model, a kit's sensors that are on another heater profile are left out."""
    wanted = options.expected.profile if options.expected else None
    if reader.columns.sensor is None:
        chosen = [
            values[0]
            for c, values in reader.columns.where
            if "sensor" in reader.origin.header[c].lower()
        ]
        profile = profiles.get(int(chosen[0])) if chosen and chosen[0].isdecimal() else None
        profile = profile or profiles.get(ONLY_SENSOR)
        if wanted and profile not in (None, wanted):
            raise EdgegasError(f"it is on the heater profile {profile}, and the model on {wanted}.")
        return [replace(_recording(source, samples, reader, options), profile=profile)]
    sensors = [sensor for sensor in range(_MOST_SENSORS) if np.any(samples.sensors == sensor)]
    fitting = [sensor for sensor in sensors if not wanted or profiles.get(sensor, wanted) == wanted]
    if not fitting:
        raise EdgegasError(f"none of its sensors is on the model's heater profile, {wanted}.")
    recordings, problems = [], []
    for sensor in fitting:
        try:
            recording = _recording(source, samples.only(samples.sensors == sensor), reader, options)
        except EdgegasError as error:  # one dead sensor does not spoil the other seven
            problems.append(error)
        else:
            recordings.append(replace(recording, sensor=sensor, profile=profiles.get(sensor)))
    if not recordings:
        raise problems[0]
    for recording in recordings:
        recording.skipped.update(+Counter({"sensors of no use": len(sensors) - len(recordings)}))
    return recordings


def _recording(
    source: str, samples: Samples, reader: LineReader, options: ReadOptions
) -> Recording:
    steps = np.diff(samples.stamps)
    if np.sum(steps < 0) > np.sum(steps > 0):  # newest row first
        samples = samples.only(slice(None, None, -1))
    clock_s = float(samples.stamps[0] * reader.seconds_per_stamp)
    started = reader.table.calendar.first or _epoch_date(clock_s)
    started = started or _epoch_date(reader.started_s or 0)
    if reader.has_stamps:
        samples = _on_a_timeline(samples, reader.seconds_per_stamp)

    skipped = +reader.skipped
    maker = FrameMaker(reader.channels, scans.steps_in(samples.steps), options)
    frames = maker.fold(samples, skipped)
    if not len(frames):
        rarest = min(maker.steps, key=lambda step: np.sum(samples.steps == step))
        raise EdgegasError(
            f"it has no whole heater scan: each lacks a step, and step {rarest} most often. "
            "Have the board read the sensor more often."
        )
    rate_hz = options.rate_hz or (options.expected and options.expected.counted_hz)
    if rate_hz and not reader.has_stamps:
        frames = replace(frames, stamps=np.arange(len(frames)) / rate_hz)
    frames = replace(frames, stamps=frames.stamps - frames.stamps[0])
    frames.restarts[0] = False
    # One step of a duty-cycled scan cycles too, and its sleeps tell it from a mix of sensors.
    is_one_series = (
        frames.values.shape[1] > 1 or reader.columns.where or reader.columns.step is not None
    )
    if not (options.modulated or is_one_series or longest_pause_s(frames.stamps)):
        require_uncycled(frames.values[:, 0])
    labels = None if reader.columns.label is None else tuple(frames.labels)
    amounts = None if reader.columns.amount is None else tuple(frames.amounts[:, 0])
    blocks = tuple(maker.blocks(frames))
    return Recording(
        source,
        blocks,
        reader.origin,
        +skipped,
        labels,
        started=started,
        clock_s=clock_s if reader.has_stamps else 0,
        first_date=reader.table.calendar.first_date,
        amounts=amounts,
    )


def _epoch_date(seconds: float) -> datetime | None:
    is_date = EPOCH_S[0] < seconds < EPOCH_S[1]
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None) if is_date else None


def _on_a_timeline(samples: Samples, seconds_per_stamp: float) -> Samples:
    times_s, restarted = Clock(seconds_per_stamp).seconds(samples.stamps)
    if restarted.sum() > max(3, len(samples) / 10):
        raise EdgegasError(
            "its times keep running backwards; sort its rows by time, or name the right column "
            "with --time-column."
        )
    if len(samples) > 1 and times_s[-1] == 0:
        raise EdgegasError("its time never changes; name the right column with --time-column.")
    return replace(samples, stamps=spread_repeats(times_s), restarts=samples.restarts | restarted)
