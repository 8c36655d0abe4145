"""A stream's times: the board's own, or else a count over the rate, or else the arrival."""

from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.reading.clock import Clock
from edgegas.reading.lines import LineReader
from edgegas.reading.options import ReadOptions
from edgegas.reading.table import Samples

_STOPPED_SAMPLES = 50
"""With one stamp. A coarse clock would have shown itself at the start."""
_COARSE_SHARE = 0.3
"""Of the first samples, that share a stamp with the one before."""
_RATE_CHECK_S = 5
_RATE_CHECK_SAMPLES = 10
_SAME_RATE = 0.75


class StreamClock:
    def __init__(
        self, reader: LineReader, is_exact: bool, options: ReadOptions, first_arrival_s: float
    ) -> None:
        self._clock = Clock(reader.seconds_per_stamp) if reader.has_stamps else None
        self._is_exact = is_exact
        # A rate counts frames, and the rows of a scan are not frames.
        is_scan = reader.columns.step is not None
        self._given_hz = None if is_scan else options.rate_hz
        self._trained_hz = options.expected.counted_hz if options.expected and not is_scan else None
        self._first_arrival_s = first_arrival_s
        self._fed_s = first_arrival_s
        self._count = 0
        self._latest_stamps: Floats = np.zeros(0)
        self._is_rate_checked = False

    def idle(self, now_s: float) -> None:
        self._fed_s = now_s

    def place(self, samples: Samples, now_s: float) -> Samples:
        """With seconds for stamps."""
        repeats = np.sum(np.diff(samples.stamps) == 0)
        if not self._count and not self._is_exact and repeats > _COARSE_SHARE * len(samples):
            self._clock = None  # it ticks more slowly than the samples come
        if self._clock:
            self._require_running(samples.stamps)
            times_s, restarted = self._clock.seconds(samples.stamps)
            samples = replace(samples, stamps=times_s, restarts=samples.restarts | restarted)
        else:
            samples = replace(samples, stamps=self._unstamped(len(samples), now_s))
        self._count += len(samples)
        self._fed_s = now_s
        return samples

    def _require_running(self, stamps: Floats) -> None:
        self._latest_stamps = np.concatenate([self._latest_stamps, stamps])[-_STOPPED_SAMPLES:]
        if len(self._latest_stamps) == _STOPPED_SAMPLES and not np.ptp(self._latest_stamps):
            raise EdgegasError("the board's clock has stopped; check its sketch.")

    def _unstamped(self, count: int, now_s: float) -> Floats:
        if rate_hz := self._given_hz or self._trained_hz:
            if not self._given_hz:
                self._require_trained_rate(rate_hz, self._count + count, now_s)
            return (self._count + np.arange(count)) / rate_hz
        if not self._count:
            return np.linspace(0, now_s - self._first_arrival_s, count)
        # Lines that were read together arrived one by one since the read before.
        return np.linspace(self._fed_s, now_s, count + 1)[1:] - self._first_arrival_s

    def _require_trained_rate(self, rate_hz: float, count: int, now_s: float) -> None:
        elapsed_s = now_s - self._first_arrival_s
        if self._is_rate_checked or elapsed_s <= max(_RATE_CHECK_S, _RATE_CHECK_SAMPLES / rate_hz):
            return
        self._is_rate_checked = True
        arriving_hz = (count - 1) / elapsed_s
        if not _SAME_RATE < arriving_hz / rate_hz < 1 / _SAME_RATE:
            raise EdgegasError(
                f"lines arrive at about {arriving_hz:.2g} Hz, and the model's recordings had "
                f"{rate_hz:g} Hz; give the board's rate with --rate.",
                ["--rate", f"{arriving_hz:.2g}"],
            )
