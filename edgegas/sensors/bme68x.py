"""Heater scans on a BME680, BME688 or BME690, through the driver in C."""

import time
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.native import ffi, lib
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.frames import Block
from edgegas.samples.heater import TICK_S, Heater
from edgegas.sensors.bus import Bus

_ADDRESSES = (0x76, 0x77)
_CHIPS = {lib.EG_BME680: "BME680", lib.EG_BME688: "BME688", lib.EG_BME690: "BME690"}
_OTHER_CHIPS = {0x58: "a BMP280", 0x60: "a BME280"}
"""By their id. They are sold on boards that look the same."""
_AMBIENT = (Channel("temperature"), Channel("humidity"), Channel("pressure_hPa"))
_POLL_S = TICK_S / 4
"""A BME680's heater is off until each result is seen."""
_WRAP_MS = 2**32


class Bme68x:
    def __init__(self, heater: Heater, address: int | None) -> None:
        self._address = address
        self._heater = heater
        steps = tuple(Channel(f"step {step}", "ohm") for step in range(len(heater.ticks)))
        self.channels = Channels(steps, _AMBIENT, heater)
        self.rate_hz = 1 / heater.scan_s
        self.longest_wait_s = heater.scan_s * (1 + heater.sleeps)

    @staticmethod
    def on(bus: Bus) -> Iterator[tuple[int, str]]:
        """The address and the name of each that answers. It only reads."""
        handle = ffi.new_handle(bus)
        for address in _ADDRESSES:
            driver = driver_on(handle, address)
            if lib.eg_bme68x_find(driver) == lib.EG_BME68X_BUSY:
                yield address, _CHIPS[driver.chip]

    def frames(self, bus: Bus) -> Generator[Block | None, None, None]:
        """For ever, and None while it waits. Times are those of the monotonic clock."""
        handle = ffi.new_handle(bus)
        driver, was_reset = driver_on(handle, self._address), False
        driver.heater = self._heater.fields
        try:
            while True:
                now_ms = int(1000 * time.monotonic())
                news = lib.eg_bme68x_poll(driver, now_ms % _WRAP_MS)
                if news in (lib.EG_BME68X_ABSENT, lib.EG_BME68X_WRONG_CHIP):
                    raise EdgegasError(self._problem(news, driver))
                was_reset |= news == lib.EG_BME68X_WAS_RESET
                if news == lib.EG_BME68X_SCAN:
                    age_ms = (now_ms - driver.scan.time_ms) % _WRAP_MS
                    yield self._block(driver.scan, (now_ms - age_ms) / 1000, was_reset)
                    was_reset = False
                yield None
                time.sleep(_POLL_S)
        finally:
            lib.eg_bme68x_stop(driver)

    def _block(self, scan: Any, time_s: float, was_reset: bool) -> Block:
        ticks = self._heater.ticks
        ohms = np.array([list(scan.ohms)[: len(ticks)]]).round(2)
        ambient = np.array([[scan.celsius, scan.percent_humidity, scan.pascals / 100]]).round(2)
        steps_s = TICK_S * np.array([ticks[1:]])
        return Block(ohms, np.array([time_s]), self.channels, ambient, was_reset, steps_s)

    def _problem(self, news: int, driver: Any) -> str:
        if news == lib.EG_BME68X_WRONG_CHIP:
            chip = _OTHER_CHIPS.get(
                driver.chip_id, f"another kind, with the id {driver.chip_id:#x}"
            )
            return f"the chip there is {chip}, which smells nothing; use a BME688 or BME690."
        where = f"{self._address:#x}" if self._address else "0x76 or 0x77"
        return f"no BME68x answers at {where}; check its four wires."


def driver_on(handle: Any, address: int | None) -> Any:
    bus = [lib.read_from_bus, lib.write_to_bus, handle]
    return ffi.new("eg_bme68x *", {"bus": bus, "wanted_address": address or 0})


@ffi.def_extern()  # type: ignore[untyped-decorator]
def read_from_bus(handle: Any, address: int, first: int, values: Any, count: int) -> bool:
    try:
        ffi.memmove(values, ffi.from_handle(handle).read(address, first, count), count)
    except OSError:
        return False
    return True


@ffi.def_extern()  # type: ignore[untyped-decorator]
def write_to_bus(handle: Any, address: int, place: int, value: int) -> bool:
    try:
        ffi.from_handle(handle).write(address, bytes([place, value]))
    except OSError:
        return False
    return True
