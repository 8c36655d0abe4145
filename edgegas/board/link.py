"""A serial connection that outlasts unplugging. It deals in bytes alone."""

import time
from dataclasses import dataclass
from pathlib import Path

import serial

from edgegas.board import ports
from edgegas.errors import EdgegasError

_POLL_S = 0.1
"""Waking for every line would cost more than all the rest of the work."""
_BUSY_BYTES = 1500
"""A read this large means that the port's buffer is filling, so the next one must not wait."""


@dataclass(frozen=True)
class Connected:
    """The port has just been opened."""


@dataclass(frozen=True)
class Outage:
    reason: str
    """`disconnected`, `silent` or `garbled`."""
    explanation: str


class Link:
    may_begin_torn = True
    """A port can be opened in the middle of a line."""
    can_reconnect = True

    def __init__(self, port: str | None, baud: int) -> None:
        """With no port, it takes the only board there is."""
        self.port = port
        self.baud = baud
        self.connections = 0
        self._stable_name = port
        self._serial: serial.Serial | None = None
        self._next_read_s = 0.0

    def poll(self) -> bytes | Connected | Outage:
        """Waits a moment for bytes or, while there is no board, for the board."""
        if self._serial is None:
            return self._connect()
        try:
            return self._read(self._serial)
        except OSError:
            self.close()
            return Outage("disconnected", f"{self.port}: the board has gone.")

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

    def _connect(self) -> Connected | Outage:
        try:
            port = self._port_to_open()
            self._serial = ports.open_port(port, self.baud, _POLL_S)
        except EdgegasError as error:
            if isinstance(error, ports.PortBusyError) and not self.connections:
                raise
            time.sleep(2 * _POLL_S)
            return Outage("disconnected", str(error))
        self.port = self.port or port
        self._stable_name = ports.stable_name(port)
        self.connections += 1
        return Connected()

    def _port_to_open(self) -> str:
        """A replugged board may have a new device name, but keeps its stable one."""
        if self._stable_name and Path(self._stable_name).exists():
            return self._stable_name
        return self.port or ports.only_board()
