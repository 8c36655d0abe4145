"""Frames from a board, on one timeline however often it is unplugged, silent or babbling."""

import math
import time
from collections import Counter
from dataclasses import replace

import numpy as np

from edgegas.board.link import Connected, Link, Outage
from edgegas.board.pipe import Pipe
from edgegas.errors import EdgegasError
from edgegas.reading.options import ReadOptions
from edgegas.reading.roles_given import GivenRoles, ShownTable
from edgegas.reading.stream import StreamDecoder
from edgegas.samples.frames import Block, typical_rate
from edgegas.samples.origin import Expected

_PATIENCE_S = 5.0
"""The shortest wait for a reading. An Arduino takes about two seconds to boot."""
_PATIENCE_PERIODS = 4
_FIRST_PATIENCE_PERIODS = 12
"""Longer, because the first lines are held back until their layout is clear."""
_LONGEST_SLEEP_S = 600
"""Of a duty cycle that no model describes."""
_RATE_SAMPLES = 100
_TRIAL_S = 60
"""Samples that do not fit the options are an error until they have fitted for this long."""


class BoardReader:
    """A `Source`."""

    def __init__(
        self, link: Link | Pipe, options: ReadOptions, expected: Expected | None = None
    ) -> None:
        self.link = link
        self._given_options = options = replace(options, keeps_spare=True)
        self._options = options.expecting(expected) if expected else options
        self._decoder = StreamDecoder(self._options)
        self._timeline = _Timeline()
        self._earlier_skips: Counter[str] = Counter()
        self.shown: ShownTable | None = None
        self._outage: Outage | None = None
        self._heard_s = 0.0
        self._sampled_s = 0.0
        self._first_sampled_s = math.inf
        self._has_worked = False  # over a whole earlier connection

    @property
    def name(self) -> str:
        return self.link.port or ""

    @property
    def has_connected(self) -> bool:
        return self.link.connections > 0

    @property
    def can_reconnect(self) -> bool:
        return self.link.can_reconnect

    @property
    def rate_hz(self) -> float | None:
        return typical_rate(np.array(self._timeline.first_times_s))

    @property
    def sensor(self) -> int | None:
        return self._decoder.sensor

    @property
    def notes(self) -> list[str]:
        return self._decoder.notes

    @property
    def skipped(self) -> Counter[str]:
        return self._earlier_skips + self._decoder.skipped

    def poll(self) -> list[Block | Outage]:
        news = self.link.poll()
        now_s = time.monotonic()
        if isinstance(news, Outage):
            return self._report(news)
        if isinstance(news, Connected):
            self._has_worked = len(self._timeline.first_times_s) == _RATE_SAMPLES
            self._start_decoding()
            self._heard_s = self._sampled_s = now_s
            return []
        if news:
            if now_s - self._heard_s > _PATIENCE_S:
                self._sampled_s = now_s  # a silence is not held against the bytes that end it
            self._heard_s = now_s
        return self._decode(news, now_s)

    def expect(self, expected: Expected) -> bool:
        if expected == self._options.expected:
            return False
        self._options = self._given_options.expecting(expected)
        self._start_decoding()
        return True

    def use_roles(self, roles: GivenRoles) -> None:
        self._given_options = replace(self._given_options, roles=roles)
        self._options = replace(self._options, roles=roles)
        self._outage = None
        self._start_decoding()

    def require_readable_for(self, expected: Expected) -> None:
        self._decoder.require_readable_with(self._given_options.expecting(expected))

    def close(self) -> None:
        self.link.close()

    def _decode(self, data: bytes, now_s: float) -> list[Block | Outage]:
        rows_before = self._decoder.rows_read
        try:
            blocks = self._decoder.feed(data, now_s)
        except EdgegasError as error:
            if self._options.roles and not self._options.expected and self._decoder.shown:
                return self._ask_for_roles(self._decoder.shown, error)
            if now_s - self._first_sampled_s < _TRIAL_S and not self._has_worked:
                raise EdgegasError(f"{self.link.port}: {error}", error.options) from error
            # These options have worked, so it is the board that has changed.
            self._start_decoding()
            return self._report(Outage("garbled", f"{self.link.port}: {error}"))
        if self._decoder.rows_read > rows_before:
            self._sampled_s = now_s
        if not blocks:
            return self._check_silence(now_s)
        self._outage, self.shown = None, self._decoder.shown
        self._first_sampled_s = min(self._first_sampled_s, now_s)
        return [self._timeline.place(block, now_s) for block in blocks]

    def _ask_for_roles(self, shown: ShownTable, error: EdgegasError) -> list[Block | Outage]:
        """A project with no model stays up, since its page can settle what the options would."""
        self.shown, self._decoder.header = shown, [column.name for column in shown.columns]
        self._start_decoding()
        self._sampled_s = time.monotonic()
        cure = "Say what each column is on the page, under Columns, or use options."
        return self._report(Outage("garbled", f"{cure} {self.link.port}: {error}"))

    def _start_decoding(self) -> None:
        self._earlier_skips = self.skipped
        self._decoder = StreamDecoder(self._options, self._decoder.header, self.link.may_begin_torn)
        self._timeline.offset_s = None

    def _check_silence(self, now_s: float) -> list[Block | Outage]:
        expected = self._options.expected
        period_s = 1 / (self._options.rate_hz or (expected and expected.rate_hz) or 1)
        if expected and expected.longest_pause_s:
            period_s = max(period_s, expected.longest_pause_s / 2)
        elif self._decoder.has_steps and not expected:
            period_s = _LONGEST_SLEEP_S / _PATIENCE_PERIODS
        elif self._decoder.hello.is_slow:
            period_s = 1 / (self._decoder.hello.rate_hz or 1)
        if now_s - self._heard_s > max(_PATIENCE_S, _PATIENCE_PERIODS * period_s):
            return self._report(Outage("silent", f"{self.link.port}: the board sends nothing."))
        was_flowing = self._timeline.offset_s is not None
        periods = _PATIENCE_PERIODS if was_flowing else _FIRST_PATIENCE_PERIODS
        patience_s = 0 if self._decoder.lines.looks_garbled else periods * period_s
        if now_s - self._sampled_s <= max(_PATIENCE_S, patience_s):
            return []
        explanation = f"{self.link.port}: {self._why_no_readings()}"
        if was_flowing:
            self._start_decoding()  # the board may have come back speaking another layout
        return self._report(Outage("garbled", explanation))

    def _why_no_readings(self) -> str:
        if self._decoder.lines.looks_garbled and self.link.baud:
            return (
                "what the board sends is not text. The likely cause is a wrong baud rate: "
                f"give the sketch's with --baud (now {self.link.baud})."
            )
        if self._decoder.lines.lacks_line_endings:
            return "what the board sends has no line endings; print each reading with println."
        example = self._decoder.lines.last_line[:60]
        return f"the board sends text with no readings in it, such as {example!r}."

    def _report(self, outage: Outage) -> list[Block | Outage]:
        is_news = self._outage is None or self._outage.reason != outage.reason
        self._outage = outage
        return [outage] if is_news else []


class _Timeline:
    """Continues the times of earlier connections, counting the time away."""

    def __init__(self) -> None:
        self.offset_s: float | None = None
        """What to add to this connection's times. None until its first sample."""
        self.first_times_s: list[float] = []
        self._latest_time_s: float | None = None
        self._latest_arrival_s = 0.0

    def place(self, block: Block, now_s: float) -> Block:
        assert block.times_s is not None
        if self.offset_s is None:
            self.offset_s = self._resumed_s(now_s)
        times_s = block.times_s + self.offset_s
        self.first_times_s += times_s[: _RATE_SAMPLES - len(self.first_times_s)].tolist()
        self._latest_time_s = float(times_s[-1])
        self._latest_arrival_s = now_s
        every = block.every_channel and replace(block.every_channel, times_s=times_s)
        return replace(block, times_s=times_s, every_channel=every)

    def _resumed_s(self, now_s: float) -> float:
        if self._latest_time_s is None:
            return 0
        return math.ceil(self._latest_time_s + now_s - self._latest_arrival_s)
