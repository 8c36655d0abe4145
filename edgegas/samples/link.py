"""A connection to a board that outlasts unplugging, silence and babble."""

import math
import time
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import serial

from edgegas.errors import EdgegasError
from edgegas.samples import ports
from edgegas.samples.block import Block, typical_rate
from edgegas.samples.options import Expected, ReadOptions
from edgegas.samples.stream import StreamDecoder

_POLL_S = 0.1
"""Waking for every line would cost more than all the rest of the work."""
_BUSY_BYTES = 1500
_PATIENCE_S = 5.0
_FIRST_SAMPLES = 100
_TRIAL_S = 60
"""Samples that do not fit the options are an error until they have fitted for this long."""


@dataclass(frozen=True)
class Outage:
    reason: str
    """`disconnected`, `silent` or `garbled`."""
    explanation: str


class Link:
    def __init__(
        self, port: str | None, baud: int, options: ReadOptions, expected: Expected | None = None
    ) -> None:
        """With no port, it takes the only board there is."""
        self.port, self._baud, self._given = port, baud, options
        self.options = options.expecting(expected) if expected else options
        self._stable_name = port
        self._serial: serial.Serial | None = None
        self._decoder = StreamDecoder(self.options)
        self._earlier_skips: Counter[str] = Counter()
        self._outage: Outage | None = None
        self._heard_s = self._sampled_s = self._next_read_s = 0.0
        self._offset_s: float | None = None
        self._latest_time_s: float | None = None
        self._latest_arrival_s = 0.0
        self._first_sample_s = math.inf
        self._first_times_s: list[float] = []
        self.connections = 0

    @property
    def rate_hz(self) -> float | None:
        return typical_rate(np.array(self._first_times_s))

    @property
    def skipped(self) -> Counter[str]:
        return self._earlier_skips + self._decoder.skipped

    def poll(self) -> list[Block | Outage]:
        """Waits a moment, and returns what happened. Each outage is reported once."""
        if self._serial is None:
            return self._connect()
        try:
            data = self._read(self._serial)
        except OSError:
            self.close()
            return self._report("disconnected", f"{self.port}: the board has gone.")
        now_s = time.monotonic()
        self._heard_s = now_s if data else self._heard_s
        try:
            blocks = self._decoder.feed(data, now_s)
        except EdgegasError as error:
            if time.monotonic() - self._first_sample_s < _TRIAL_S:
                raise EdgegasError(f"{self.port}: {error}") from error
            # These options have worked, so it is the board that has changed.
            self._start_decoding()
            return self._report("garbled", f"{self.port}: {error}")
        if blocks:
            self._outage, self._sampled_s = None, now_s
            self._first_sample_s = min(self._first_sample_s, now_s)
            return [self._on_timeline(block, now_s) for block in blocks]
        return self._check_silence(now_s)

    def expect(self, expected: Expected) -> bool:
        """Reads for another model from now on. Says whether the samples change."""
        if expected == self.options.expected:
            return False
        self.options = self._given.expecting(expected)
        self._start_decoding()
        return True

    def close(self) -> None:
        if self._serial:
            self._serial.close()
        self._serial = None

    def _read(self, port: serial.Serial) -> bytes:
        time.sleep(max(self._next_read_s - time.monotonic(), 0))
        # A read that waited for more would lose what it had gathered if the board then went.
        data = port.read(port.in_waiting or 1)
        if 1 < len(data) < _BUSY_BYTES:
            self._next_read_s = time.monotonic() + _POLL_S
        return data

    def _connect(self) -> list[Block | Outage]:
        try:
            stable = self._stable_name
            port = stable if stable and Path(stable).exists() else self.port or ports.only_board()
            self._serial = ports.open_port(port, self._baud, _POLL_S)
        except EdgegasError as error:
            if isinstance(error, ports.PortBusyError) and not self.connections:
                raise
            time.sleep(2 * _POLL_S)
            return self._report("disconnected", str(error))
        self.port, self._stable_name = self.port or port, ports.stable_name(port)
        self.connections += 1
        self._start_decoding()
        self._heard_s = self._sampled_s = time.monotonic()
        return []

    def _start_decoding(self) -> None:
        self._earlier_skips = self.skipped
        self._decoder, self._offset_s = StreamDecoder(self.options, self._decoder.names), None

    def _check_silence(self, now_s: float) -> list[Block | Outage]:
        expected = self.options.expected
        period_s = 1 / (self.options.rate_hz or (expected and expected.rate_hz) or 1)
        # The first lines are held back until their layout is clear.
        periods = 4 if self._offset_s is not None else 12
        if now_s - self._heard_s > max(_PATIENCE_S, 4 * period_s):
            return self._report("silent", f"{self.port}: the board sends nothing.")
        patience_s = _PATIENCE_S if self._decoder.looks_garbled else periods * period_s
        if now_s - self._sampled_s <= max(_PATIENCE_S, patience_s):
            return []
        if self._offset_s is not None:
            self._start_decoding()  # the board may have come back speaking another layout
        return self._report(
            "garbled",
            f"{self.port}: what the board sends holds no readings. The likely cause is a wrong "
            f"baud rate: give the sketch's with --baud (now {self._baud}).",
        )

    def _report(self, reason: str, explanation: str) -> list[Block | Outage]:
        previous, self._outage = self._outage, Outage(reason, explanation)
        return [] if previous and previous.reason == reason else [self._outage]

    def _on_timeline(self, block: Block, now_s: float) -> Block:
        """Continues the times of earlier connections, counting the time away."""
        assert block.times_s is not None
        if self._offset_s is None:
            away_s = now_s - self._latest_arrival_s
            self._offset_s = (
                0 if self._latest_time_s is None else round(self._latest_time_s + away_s + 0.5)
            )
        times_s = block.times_s + self._offset_s
        self._first_times_s += times_s[: _FIRST_SAMPLES - len(self._first_times_s)].tolist()
        self._latest_time_s, self._latest_arrival_s = float(times_s[-1]), now_s
        return replace(block, times_s=times_s)
