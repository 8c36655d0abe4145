"""A board's bytes to blocks of frames. It is given the time, and does no I/O."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.board import protocol
from edgegas.reading import cells, layouts, limits, records, scans
from edgegas.reading.frame_maker import FrameMaker
from edgegas.reading.lines import LineReader
from edgegas.reading.options import ReadOptions
from edgegas.reading.recogniser import Recogniser
from edgegas.reading.roles_given import ShownTable
from edgegas.reading.series import require_uncycled
from edgegas.reading.stream_clock import StreamClock
from edgegas.reading.table import Samples
from edgegas.samples.frames import Block

_CYCLE_CHECK_SAMPLES = 48
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\ufffd]")
_NAME = re.compile(r"[^\W\d][\w -]*")
_MOST_WAITING_ROWS = 5000
_NAMES_OF_A_HEADER = 3


class LineCutter:
    """Bytes to whole lines."""

    def __init__(self, may_begin_torn: bool) -> None:
        self._partial = b""
        self._is_overlong = False
        self._may_be_torn = may_begin_torn
        self.last_line = ""
        self.looks_garbled = False
        """The latest bytes were not text, as at a wrong baud rate."""

    @property
    def lacks_line_endings(self) -> bool:
        return self._is_overlong or len(self._partial) > 2 * len(self.last_line)

    def cut(self, data: bytes) -> list[str]:
        if data:
            text = data[-512:].decode(errors="replace")
            self.looks_garbled = len(_UNPRINTABLE.findall(text)) > len(text) / 10
        *whole, self._partial = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        if whole and self._is_overlong:
            whole[0], self._is_overlong = b"", False
        if len(self._partial) > limits.LINE_CHARACTERS:
            self._partial, self._is_overlong = b"", True
        lines = [
            line.decode(errors="replace") for line in whole if len(line) <= limits.LINE_CHARACTERS
        ]
        if lines and self._may_be_torn:
            self._may_be_torn = False
            # The port may have opened in mid-line. A header or a checksum is safe to keep.
            if _could_be_a_row(lines[0]) and not protocol.fields(lines[0]):
                del lines[0]
        lines = [line for line in lines if line]
        self.last_line = lines[-1] if lines else self.last_line
        return lines


class StreamDecoder:
    """For one connection. Of a kit's sensors, it follows the first."""

    def __init__(
        self, options: ReadOptions, header: Sequence[str] = (), may_begin_torn: bool = True
    ) -> None:
        """`header` is the board's, if an earlier connection saw it."""
        self._options = options
        self.header = list(header)
        self.lines = LineCutter(may_begin_torn)
        self._recogniser = Recogniser(options, header)
        self._reader: LineReader | None = None
        self._clock: StreamClock | None = None
        self._maker: FrameMaker | None = None
        self._waiting: list[Samples] = []  # until the steps of the scan are known
        self._first_values: Floats = np.zeros(0)
        self._origin_s: float | None = None  # the time of the first frame
        self.sensor: int | None = None
        self.rows_read = 0
        self.hello = protocol.Hello()
        """The latest, which may come long before the first reading."""

    @property
    def skipped(self) -> Counter[str]:
        return self._reader.skipped if self._reader else Counter()

    @property
    def notes(self) -> list[str]:
        return self._reader.notes if self._reader else []

    @property
    def shown(self) -> ShownTable | None:
        """As it reads the lines or, before they are clear, as it would."""
        return self._recogniser.latest.shown if self._recogniser.latest else None

    @property
    def has_steps(self) -> bool:
        """Its rows are heater steps, which come unevenly and may be followed by a sleep."""
        return self._reader is not None and self._reader.columns.step is not None

    def feed(self, data: bytes, now_s: float) -> list[Block]:
        lines = self.lines.cut(data)
        for words in map(protocol.fields, () if self._reader else lines):
            if words and words[0] == "EG1":
                self.hello = protocol.Hello.parse(words[1:])
        if not self._reader and (recognised := self._recogniser.add(lines, now_s)):
            self._reader, lines = recognised
            self.header = self._reader.layout.names
            is_checked = isinstance(self._reader.layout, layouts.Checked)
            self._clock = StreamClock(
                self._reader, is_checked, self._options, self._recogniser.first_arrival_s
            )
        if not self._reader or not self._clock:
            return []
        samples = self._of_one_sensor(self._reader.read(lines)) if lines else None
        self._reader.require_answers()
        if samples and not self.rows_read and np.isnan(samples.values[0]).any():
            samples, self.rows_read = (
                samples.only(slice(1, None)),
                1,
            )  # a record that was joined late
        if not samples:
            self._clock.idle(now_s)
            return []
        self.rows_read += len(samples)
        self._check_for_cycles(samples, self._reader)
        return self._blocks(self._clock.place(samples, now_s), self._reader)

    def require_readable_with(self, options: ReadOptions) -> None:
        """Tries other options on the lines that showed the layout, if any have."""
        if self._reader and self._maker:
            reader = self._recogniser.again(options)
            FrameMaker(reader.channels, self._maker.steps, options)

    def _of_one_sensor(self, samples: Samples) -> Samples:
        known = samples.sensors[np.isfinite(samples.sensors)]
        if self.sensor is None and len(known):
            self.sensor = int(known.min())
        return samples if self.sensor is None else samples.only(samples.sensors == self.sensor)

    def _check_for_cycles(self, samples: Samples, reader: LineReader) -> None:
        expected = self._options.expected
        is_one_series = len(reader.columns.gas) > 1 or reader.columns.where or self.has_steps
        may_cycle = self._options.modulated or (expected and expected.longest_pause_s)
        if len(self._first_values) < _CYCLE_CHECK_SAMPLES and not (is_one_series or may_cycle):
            self._first_values = np.append(self._first_values, samples.values)
            require_uncycled(self._first_values)

    def _blocks(self, samples: Samples, reader: LineReader) -> list[Block]:
        if self._maker is None:
            self._waiting.append(samples)
            samples = Samples.joined(self._waiting)
            is_known = not self.has_steps or scans.shows_its_steps(samples.steps)
            if not is_known and len(samples) < _MOST_WAITING_ROWS:
                return []
            self._waiting.clear()
            steps, places = scans.steps_in(samples.steps), reader.columns.gas + reader.columns.spare
            self._maker = FrameMaker(reader.channels, steps, self._options, reader.spare, places)
        frames = self._maker.fold(samples, reader.skipped)
        if not frames:
            return []
        if self._origin_s is None:
            self._origin_s = float(frames.stamps[0])
            frames.restarts[0] = False
        return self._maker.blocks(replace(frames, stamps=frames.stamps - self._origin_s))


def _could_be_a_row(line: str) -> bool:
    """A header has names first, though a note beside it may hold a number."""
    words = re.split(r"[\s,;|{}]+", line)
    is_header = (
        all(word.isidentifier() for word in words[:_NAMES_OF_A_HEADER])
        and len(words) > _NAMES_OF_A_HEADER
    )
    # `MQ 135` beside a plain name is a name too, and no labelled value.
    titles = [title.strip() for title in re.split(r"[,;\t]", line.replace("Unnamed:", "_"))]
    is_header |= all(map(_NAME.fullmatch, titles)) and any(map(str.isidentifier, titles[1:]))
    has_number = records.labelled_cells(line) or "number" in map(cells.kind, words)
    return bool(has_number) and not is_header
