"""Frames from a sensor on the I²C bus, however often its wires come loose."""

import math
import threading
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from queue import Empty, SimpleQueue

from edgegas.board.link import Outage
from edgegas.errors import EdgegasError, naming
from edgegas.reading.frame_maker import FrameMaker
from edgegas.reading.options import ReadOptions
from edgegas.reading.roles_given import GivenRoles
from edgegas.samples.frames import Block
from edgegas.samples.origin import Expected
from edgegas.sensors.bus import Bus, BusyError
from edgegas.sensors.choice import Sensor, SensorChoice

_POLL_S = 0.1
_RETRY_S = 0.5
_PATIENCE = 4
"""Times the longest wait for a frame. A scan or two may be lost."""
_LEAST_PATIENCE_S = 5


class SensorReader:
    """A `Source`. It has a thread, since a BME68x keeps its results for less than half a second."""

    can_reconnect = True
    sensor = None
    notes = ()
    shown = None

    def __init__(
        self, choice: SensorChoice, options: ReadOptions, expected: Expected | None
    ) -> None:
        self.name = str(choice)
        self.has_connected = False
        self.skipped: Counter[str] = Counter()
        self._choice = choice
        self._options = replace(options, keeps_spare=True)
        self._expected = expected
        self._sensor, self._maker = self._set_up_for(expected)
        self._news: SimpleQueue[Block | Outage | BusyError] = SimpleQueue()
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None
        self._outage: Outage | None = None
        self._origin_s: float | None = None

    @property
    def rate_hz(self) -> float:
        """An ADS1115 takes the rate that a model needs, and scans count as they come."""
        return self._options.rate_hz or math.inf

    def poll(self) -> list[Block | Outage]:
        if self._thread is None:
            self._thread = threading.Thread(target=self._work, args=[self._sensor], daemon=True)
            self._thread.start()
        try:
            news = self._news.get(timeout=_POLL_S)
        except Empty:
            return []
        if isinstance(news, BusyError):
            raise news
        earlier, self._outage = self._outage, news if isinstance(news, Outage) else None
        if isinstance(news, Outage):
            return [] if news == earlier else [news]
        assert news.times_s is not None
        self._origin_s = float(news.times_s[0]) if self._origin_s is None else self._origin_s
        return [self._maker.converted(replace(news, times_s=news.times_s - self._origin_s))]

    def expect(self, expected: Expected) -> bool:
        if expected == self._expected:
            return False
        sensor, self._maker = self._set_up_for(expected)
        self._expected = expected
        # A heater that goes on as it was need not warm up again.
        if (sensor.channels, sensor.rate_hz) != (self._sensor.channels, self._sensor.rate_hz):
            self.close()
            self._sensor, self._news = sensor, SimpleQueue()
        return True

    def use_roles(self, roles: GivenRoles) -> None:
        """A chip has no columns."""

    def require_readable_for(self, expected: Expected) -> None:
        self._set_up_for(expected)

    def close(self) -> None:
        """It turns the heater off."""
        if self._thread:
            self._stopping.set()
            self._thread.join()
            self._stopping.clear()
        self._thread = None

    def _set_up_for(self, expected: Expected | None) -> tuple[Sensor, FrameMaker]:
        options = self._options.expecting(expected) if expected else self._options
        with naming(self.name):
            sensor = self._choice.sensor_for(options)
            return sensor, FrameMaker(sensor.channels, (), options)

    def _work(self, sensor: Sensor) -> None:
        while not self._stopping.is_set():
            try:
                with closing(Bus(self._choice.bus)) as bus:
                    bus.claim()
                    self._follow(sensor, bus)
            except EdgegasError as error:
                if isinstance(error, BusyError) and not self.has_connected:
                    self._news.put(error)
                else:
                    self._news.put(Outage("disconnected", str(error)))
            self._stopping.wait(_RETRY_S)

    def _follow(self, sensor: Sensor, bus: Bus) -> None:
        patience_s = max(_PATIENCE * sensor.longest_wait_s, _LEAST_PATIENCE_S)
        heard_s = time.monotonic()
        with naming(bus.path), closing(sensor.frames(bus)) as frames:
            for block in frames:
                self.has_connected = True
                if block:
                    self._news.put(block)
                    heard_s = time.monotonic()
                elif time.monotonic() - heard_s > patience_s:
                    why = "its heater never gives a whole scan; check its 3.3 V supply."
                    self._news.put(Outage("silent", f"{self.name}: {why}"))
                    return
                if self._stopping.is_set():
                    return
