"""A Linux I²C bus. Each failure names its cure."""

import errno
from pathlib import Path

from edgegas.errors import EdgegasError

USUAL_BUS = 1
"""A Pi's pins 3 and 5."""


class BusyError(EdgegasError):
    """Another edgegas has the sensor."""


def bus_path(number: int) -> Path:
    return Path(f"/dev/i2c-{number}")


class Bus:
    """Its transfers raise `OSError` when nothing answers."""

    def __init__(self, number: int) -> None:
        from smbus2 import SMBus  # it is an extra

        self.path = bus_path(number)
        try:
            self._bus = SMBus(number)
        except OSError as error:
            cures = {
                errno.ENOENT: "the I²C bus is off; run `sudo raspi-config nonint do_i2c 0`",
                errno.EACCES: "permission is denied; run `sudo usermod -aG i2c $USER` and log in "
                "again",
            }
            cure = cures.get(error.errno or 0, f"it cannot be opened ({error.strerror})")
            raise EdgegasError(f"{self.path}: {cure}.") from error

    def claim(self) -> None:
        """Two programs that drove one sensor would spoil each other's readings."""
        import fcntl

        try:
            fcntl.flock(self._bus.fd or 0, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise BusyError(f"{self.path}: another edgegas has it; stop that first.") from error

    def read(self, address: int, first: int, count: int) -> bytes:
        from smbus2 import i2c_msg

        answer = i2c_msg.read(address, count)
        self._bus.i2c_rdwr(i2c_msg.write(address, [first]), answer)
        return bytes(answer)

    def write(self, address: int, data: bytes) -> None:
        from smbus2 import i2c_msg

        self._bus.i2c_rdwr(i2c_msg.write(address, data))

    def close(self) -> None:
        self._bus.close()
