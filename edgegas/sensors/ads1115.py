"""One to four analog sensors on an ADS1115. A conversion is two transfers, and needs no library."""

import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import suppress

import numpy as np

from edgegas.errors import EdgegasError, UsageError
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.frames import Block
from edgegas.sensors.bus import Bus

INPUTS = ("A0", "A1", "A2", "A3")
_ADDRESSES = (0x48, 0x49, 0x4A, 0x4B)
_RESULT, _SETTINGS, _THRESHOLDS = 0, 1, (2, 3)
_ONE_CONVERSION = 0b1_100_001_1_000_00011
"""Start now; A0 against ground; up to 4.096 V; only once; at the first speed; with no alert."""
_IS_DONE = _LOWEST_THRESHOLD = 0x8000
_INPUT_SHIFT, _SPEED_SHIFT = 12, 5
_VOLTS_A_COUNT = 4.096 / 2**15
_SPEEDS = (8, 16, 32, 64, 128, 250, 475, 860)
"""Conversions a second. A slower one averages more of the noise away."""
_SLOW_CLOCK = 1.25
"""TI allows the chip's clock to be 10% slow, and that of a cheap board is up to 20% slow."""
_TRANSFERS_S = 0.003
_LOOK_EVERY_S = 0.001
_PATIENCE = 2
"""A conversion that takes this many times as long as it should has failed."""


class Ads1115:
    def __init__(self, inputs: Sequence[str], rate_hz: float, address: int | None) -> None:
        self._address = address or _ADDRESSES[0]
        self._inputs = [INPUTS.index(name) for name in inputs]
        self.channels = Channels(tuple(Channel(name, "V") for name in inputs))
        self.rate_hz = rate_hz
        self.longest_wait_s = 1 / rate_hz
        share_s = 1 / rate_hz / len(inputs) - _TRANSFERS_S
        if not (speeds := [speed for speed in _SPEEDS if _SLOW_CLOCK / speed < share_s]):
            raise UsageError(
                f"it cannot read that many inputs at {rate_hz:g} Hz; give a lower --rate."
            )
        self._speed = speeds[0]

    @staticmethod
    def on(bus: Bus) -> Iterator[tuple[int, str]]:
        """The address and the name of each that answers. It only reads."""
        for address in _ADDRESSES:
            with suppress(OSError):
                if _is_one(bus, address):
                    yield address, "ADS1115"

    def frames(self, bus: Bus) -> Generator[Block | None, None, None]:
        """For ever, and None while it waits. Times are those of the monotonic clock."""
        try:
            if not _is_one(bus, self._address):
                raise EdgegasError(f"the chip at {self._address:#x} is no ADS1115; see --address.")
            yield None
            due_s = time.monotonic()
            while True:
                volts = [_VOLTS_A_COUNT * self._convert(bus, number) for number in self._inputs]
                yield Block(np.array([volts]).round(6), np.array([due_s]), self.channels)
                # A sample that came too late is left out, so that the others keep their times.
                periods = max(round((time.monotonic() - due_s) * self.rate_hz), 1)
                due_s += periods / self.rate_hz
                time.sleep(max(due_s - time.monotonic(), 0))
        except OSError as error:
            raise EdgegasError(
                f"no ADS1115 answers at {self._address:#x}; check its wires, and its ADDR pin."
            ) from error

    def _convert(self, bus: Bus, number: int) -> int:
        choice = number << _INPUT_SHIFT | _SPEEDS.index(self._speed) << _SPEED_SHIFT
        settings = _ONE_CONVERSION | choice
        bus.write(self._address, bytes([_SETTINGS]) + settings.to_bytes(2))
        deadline_s = time.monotonic() + _PATIENCE / self._speed
        time.sleep(1 / self._speed)
        while True:
            is_last_look = time.monotonic() > deadline_s
            # After a reset the settings differ, and the result is not of this input.
            if _word(bus, self._address, _SETTINGS) == settings | _IS_DONE:
                return int.from_bytes(bus.read(self._address, _RESULT, 2), signed=True)
            if is_last_look:
                raise TimeoutError
            time.sleep(_LOOK_EVERY_S)


def _is_one(bus: Bus, address: int) -> bool:
    """It has no id. But a thermometer, which may have the same address, has no such threshold."""
    return _LOWEST_THRESHOLD in (_word(bus, address, place) for place in _THRESHOLDS)


def _word(bus: Bus, address: int, place: int) -> int:
    return int.from_bytes(bus.read(address, place, 2))
