"""A board's bytes to blocks of samples. It is given the time, and does no I/O."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from edgegas.arrays import Floats
from edgegas.board import protocol
from edgegas.errors import EdgegasError
from edgegas.reading import cells, layouts, limits
from edgegas.reading.clock import Clock
from edgegas.reading.lines import LineReader, tidy, to_blocks
from edgegas.reading.options import ReadOptions
from edgegas.reading.sniff import sniff
from edgegas.reading.table import require_plain_series
from edgegas.samples.frames import Block

_AGREEING_LINES = 6
_HELD_LINES = 200
_STOPPED_CLOCK_SAMPLES = 50
_SERIES_CHECK_SAMPLES = 48
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]")


class StreamDecoder:
    """For one connection. Lines are held back until enough of them agree on a layout."""

    def __init__(self, options: ReadOptions, names: Sequence[str] = ()) -> None:
        """`names` are from the board's header, if an earlier connection saw one."""
        self._options, self.names = options, list(names)
        self._partial = b""
        self._overlong = False
        self._first_line = True
        self._held: list[str] = []
        self._held_since_s: float | None = None
        self._reader: LineReader | None = None
        self._clock: Clock | None = None
        self._count = 0
        self._first_values: list[float] = []
        self._first_arrival_s = self._fed_s = 0.0
        self._rate_checked = self._coarse = False
        self._stamps: Floats = np.zeros(0)
        self.last_line = ""
        self.looks_garbled = False
        """The latest bytes were not text, as at a wrong baud rate."""

    @property
    def skipped(self) -> Counter[str]:
        return self._reader.skipped if self._reader else Counter()

    @property
    def lacks_line_endings(self) -> bool:
        return self._overlong or len(self._partial) > 2 * len(self.last_line)

    def feed(self, data: bytes, now_s: float) -> list[Block]:
        if data:
            text = data[-512:].decode(errors="replace")
            self.looks_garbled = len(_UNPRINTABLE.findall(text)) > len(text) / 10
        since_s, self._fed_s = self._fed_s, now_s
        lines = self._whole_lines(data)
        if lines and not self._reader:
            lines = self._recognise(lines, now_s)
        if not lines or not self._reader:
            return []
        samples, restarts = self._reader.read(lines)
        if not len(samples.values):
            return []
        self._check_series(samples.values)
        if samples.stamps is None or not self._clock_is_usable(samples.stamps):
            times_s = self._unstamped_times(len(samples.values), since_s, now_s)
        else:
            self._clock = self._clock or Clock(
                self._time_unit_s(self._reader, len(restarts), now_s)
            )
            times_s, restarted = self._clock.seconds(samples.stamps)
            restarts |= restarted
        restarts[0] &= self._count > 0
        self._count += len(samples.values)
        return to_blocks(samples.values, times_s, restarts, self._reader.table.unit)

    def _whole_lines(self, data: bytes) -> list[str]:
        *whole, self._partial = (self._partial + data).replace(b"\r", b"\n").split(b"\n")
        if whole and self._overlong:
            whole[0], self._overlong = b"", False
        if len(self._partial) > limits.LINE_CHARACTERS:
            self._partial, self._overlong = b"", True
        lines = [
            line.decode(errors="replace") for line in whole if len(line) <= limits.LINE_CHARACTERS
        ]
        self.last_line = next(filter(None, reversed(lines)), self.last_line)
        if lines and self._first_line:
            self._first_line = False
            # The port may have opened in mid-line. A header or a checksum is safe to keep.
            if _holds_a_number(lines[0]) and not protocol.fields(lines[0]):
                del lines[0]
        return [line for line in lines if line]

    def _recognise(self, lines: list[str], now_s: float) -> list[str]:
        self._held_since_s = now_s if self._held_since_s is None else self._held_since_s
        self._held = self._held[-_HELD_LINES:] + lines
        head = tidy(self._held[: 2 * _HELD_LINES])[0]
        try:
            guess = sniff(head)
        except EdgegasError:
            guess = None  # babble, which must not stop the stream
        if guess is None or guess.rows < max(_AGREEING_LINES, len(head) / 20):
            return []
        if not any(guess.layout.names) and len(guess.layout.names) == len(self.names):
            guess.layout.names = self.names
        self._reader = LineReader(guess, self._held[: len(head)], self._options)
        self.names = guess.layout.names
        return self._held[guess.first_line :]

    def _check_series(self, values: Floats) -> None:
        if len(self._first_values) < _SERIES_CHECK_SAMPLES:
            self._first_values += values[:5000].tolist()
            require_plain_series(np.array(self._first_values), self._options)

    def _clock_is_usable(self, stamps: Floats) -> bool:
        """A clock that ticks more slowly than the samples come cannot time them."""
        if (
            not self._count
            and self._reader
            and not isinstance(self._reader.layout, layouts.Checked)
        ):
            self._coarse = bool(np.sum(np.diff(stamps) == 0) > 0.3 * len(stamps))
        self._stamps = np.concatenate([self._stamps, stamps])[-_STOPPED_CLOCK_SAMPLES:]
        if (
            not self._coarse
            and len(self._stamps) == _STOPPED_CLOCK_SAMPLES
            and not np.ptp(self._stamps)
        ):
            raise EdgegasError("the board's clock has stopped; check its sketch.")
        return not self._coarse

    def _time_unit_s(self, reader: LineReader, count: int, now_s: float) -> float:
        if not reader.table.has_clock:
            return 1.0
        expected, waited_s = self._options.expected, now_s - (self._held_since_s or 0)
        arriving_hz = count / waited_s if waited_s > 0 else None
        return reader.table.time_unit_s((expected and expected.rate_hz) or arriving_hz)

    def _unstamped_times(self, count: int, since_s: float, now_s: float) -> Floats:
        # Lines that were read together arrived one by one since the read before.
        arrivals_s = np.linspace(since_s, now_s, count + 1)[1:]
        if not self._count:
            self._first_arrival_s = self._held_since_s or 0
            arrivals_s = np.linspace(self._first_arrival_s, now_s, count)
        given_hz, expected = self._options.rate_hz, self._options.expected
        rate_hz = given_hz or (expected and expected.counted_hz)
        if not rate_hz:
            return arrivals_s - self._first_arrival_s
        elapsed_s = now_s - self._first_arrival_s
        if not given_hz and not self._rate_checked and elapsed_s > max(5, 10 / rate_hz):
            self._rate_checked, arriving_hz = True, (self._count + count - 1) / elapsed_s
            if not 0.75 < arriving_hz / rate_hz < 1.33:
                raise EdgegasError(
                    f"lines arrive at about {arriving_hz:.2g} Hz, and the model's recordings had "
                    f"{rate_hz:g} Hz; give the board's rate with --rate."
                )
        return (self._count + np.arange(count)) / rate_hz


def _holds_a_number(line: str) -> bool:
    words = re.split(r"[\s,;|{}]+", line)
    return bool(layouts.labelled_cells(line)) or any(cells.kind(word) == "number" for word in words)
