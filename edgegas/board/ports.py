"""Finding and opening serial ports."""

import errno
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import serial
from serial.tools import list_ports

from edgegas.errors import EdgegasError

DEFAULT_BAUD = 115_200
_STABLE_FOLDERS = (Path("/dev/serial/by-id"), Path("/dev/serial/by-path"))


class PortBusyError(EdgegasError):
    """Another program holds the port."""


@dataclass(frozen=True)
class Board:
    port: str
    description: str


def boards() -> list[Board]:
    """The USB serial devices, by names that survive a replug."""
    found = [info for info in list_ports.comports() if info.vid is not None]
    return sorted(
        (Board(stable_name(info.device), info.description) for info in found),
        key=lambda board: board.port,
    )


def only_board() -> str:
    found = boards()
    if not found:
        raise EdgegasError("No board was found; plug one in, or name its port with --port.")
    if len(found) > 1:
        names = ", ".join(board.port for board in found)
        raise EdgegasError(f"There are several boards ({names}); choose one with --port.")
    return found[0].port


def stable_name(port: str) -> str:
    for folder in _STABLE_FOLDERS:
        for link in sorted(folder.glob("*")):
            if link.resolve() == Path(port).resolve():
                return str(link)
    return port


def obstacle(port: str) -> str | None:
    """What would stop the port from opening. Opening it to find out would reset the board."""
    if os.name != "posix":
        return None
    if not Path(port).exists():
        return "there is no such port; plug the board in, or see `edgegas ports`"
    if not Path(port).is_char_device():
        return "it is not a serial port; use `edgegas predict` for a file"
    if not os.access(port, os.R_OK | os.W_OK):
        return "permission is denied; run `sudo usermod -aG dialout $USER` and log in again"
    return None


def holder(port: str) -> str | None:
    """The process that has the port open, where Linux tells."""
    device = str(Path(port).resolve())
    for descriptor in Path("/proc").glob("[0-9]*/fd/*"):
        process = descriptor.parents[1]
        with suppress(OSError):
            if str(descriptor.readlink()) == device and process.name != str(os.getpid()):
                words = (process / "cmdline").read_bytes().decode(errors="replace").split("\0")
                command = " ".join(Path(word).name for word in words[:4] if word[:1] != "-")
                return f"process {process.name} ({command.strip()})"
    return None


def open_port(port: str, baud: int, timeout_s: float) -> serial.Serial:
    if reason := obstacle(port):
        raise EdgegasError(f"{port}: {reason}.")
    try:
        # The lock is taken before any setting is touched, so a holder is left undisturbed.
        return serial.Serial(port, baud, timeout=timeout_s, exclusive=True)
    except Exception as error:  # pyserial lets OSError, ValueError and termios.error through
        if _is_in_use(error):
            who = holder(port) or "another program"
            raise PortBusyError(f"{port}: it is in use by {who}; stop that first.") from error
        raise EdgegasError(f"{port}: it cannot be opened ({error}).") from error


def _is_in_use(error: Exception) -> bool:
    """On Windows a port in use is denied, and pyserial quotes that error without its number."""
    is_locked = getattr(error, "errno", None) in (errno.EAGAIN, errno.EBUSY)
    return is_locked or "PermissionError(13" in str(error)
