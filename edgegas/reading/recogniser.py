"""Holds a board's lines back until they show its layout, and not that of its chatter."""

from collections.abc import Sequence
from copy import copy

from edgegas.errors import EdgegasError
from edgegas.reading import header, layouts, names
from edgegas.reading.lines import LineReader
from edgegas.reading.options import ReadOptions
from edgegas.reading.prefixes import tidy
from edgegas.reading.sniff import DELIMITERS, Guess, sniff

_AGREEING_LINES = 6
_ROUNDS = 4
"""Of a block of several lines, so that all of its names have been seen again."""
_SURE_ROUNDS = 20
"""Even a board in a boot loop does not list its settings so often within seconds."""
_HELD_LINES = 400
_LASTING_S = 3.0
"""Boot text and lists of settings come in a burst. Readings keep coming."""


class Recogniser:
    def __init__(self, options: ReadOptions, known_header: Sequence[str]) -> None:
        """`known_header` is the board's, if an earlier connection saw it."""
        self._options = options
        self._known_header = list(known_header)
        self._lines: list[str] = []
        self._arrivals_s: list[float] = []
        self._problem: EdgegasError | None = None
        self.latest: LineReader | None = None
        """The last that was tried, even if it has questions."""
        self.first_arrival_s = 0.0
        """Of the data, once they are recognised."""

    def add(self, lines: Sequence[str], now_s: float) -> tuple[LineReader, list[str]] | None:
        """A reader, with the lines for it to begin on, as soon as it is clear how to read them."""
        if not lines:
            if self._problem and now_s - self._arrivals_s[-1] > _LASTING_S:
                raise self._problem  # a table, and then nothing more
            return None
        kept = self._worth_holding()
        self._lines = [*(self._lines[i] for i in kept), *lines]
        self._arrivals_s = [*(self._arrivals_s[i] for i in kept), *[now_s] * len(lines)]
        self._problem = None
        guess = self._guess()
        if guess is None:
            return None
        self.first_arrival_s = self._arrivals_s[min(guess.first_line, len(self._lines) - 1)]
        lasted_s = now_s - self.first_arrival_s
        has_lasted = lasted_s >= _LASTING_S or len(self._lines) - guess.first_line > _HELD_LINES
        try:
            reader = self._reader(guess, lasted_s)
        except EdgegasError as error:
            if has_lasted:
                raise
            self._problem = None if isinstance(guess.layout, layouts.Named) else error
            return None
        if has_lasted or self._is_plainly_data(guess, reader):
            return reader, self._lines[guess.first_line :]
        return None

    def again(self, options: ReadOptions) -> LineReader:
        """A reader of the same lines, with other options."""
        other = copy(self)
        other._options = options
        guess = other._guess() or self._guess()
        assert guess
        return other._reader(guess, lasted_s=0)

    def _worth_holding(self) -> Sequence[int]:
        """The latest lines. But chatter must not push out a table whose header is sought."""
        places: Sequence[int] = range(len(self._lines))
        for mark in DELIMITERS if len(places) > _HELD_LINES else ():
            if (first := header.naming(self._lines, mark, self._options.sought)) is not None:
                places = [i for i in places[first:] if mark in self._lines[i]]
                break
        return places[-_HELD_LINES:]

    def _guess(self) -> Guess | None:
        try:
            guess = sniff(tidy(self._lines)[0], self._options)
        except EdgegasError:
            return None  # babble, which must not stop the stream
        if guess and isinstance(guess.layout, layouts.Checked) and guess.layout.hello.is_slow:
            return guess  # its checksum vouches for it, and the next lines are minutes away
        if guess is None or guess.rows < _AGREEING_LINES or guess.rounds < _ROUNDS:
            return None
        if not any(guess.layout.names) and len(guess.layout.names) == len(self._known_header):
            guess.layout.names = self._known_header
        # Among babble, a few lines agree by chance.
        lines_since = len(self._lines) - guess.first_line
        is_likely = guess.rows >= min(lines_since, _HELD_LINES) / 20
        return guess if is_likely or self._is_sought(guess) else None

    def _is_sought(self, guess: Guess) -> bool:
        sought = self._options.sought
        return bool(sought) and any(guess.layout.names) and guess.has(sought)

    def _reader(self, guess: Guess, lasted_s: float) -> LineReader:
        is_timed = lasted_s > 0 and not isinstance(guess.layout, layouts.Named)
        arriving_hz = (len(self._lines) - guess.first_line - 1) / lasted_s if is_timed else None
        reader = self.latest = LineReader(guess, self._lines, self._options, arriving_hz)
        reader.questions.require_none()
        return reader

    def _is_plainly_data(self, guess: Guess, reader: LineReader) -> bool:
        """A list of settings has names and numbers too, but none that a sensor would have."""
        layout = guess.layout
        if not isinstance(layout, layouts.Named):
            return not guess.is_constant
        titles = [layout.names[column] for column in reader.columns.gas]
        return (
            self._is_sought(guess)
            or len(layout.keys) == 1
            or guess.rounds >= _SURE_ROUNDS
            or any(channel.unit for channel in reader.channels.gas)
            or any(names.is_(names.GAS, title) for title in titles)
        )
