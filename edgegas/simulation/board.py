"""A board on a pseudo-terminal, speaking the reference firmware's protocol."""

import os
import select
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np

from edgegas.arrays import Floats
from edgegas.board import protocol
from edgegas.errors import EdgegasError
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Recording

_HELLO_EVERY = 20
_RATE_WITHOUT_TIMES_HZ = 10.0
_RESET_S = 0.3
"""Opening a port empties its buffer, so like an Arduino the board speaks a moment later."""


class VirtualBoard:
    def __init__(self, link: Path | None = None) -> None:
        if sys.platform == "win32":
            raise EdgegasError("A simulated board needs a pseudo-terminal, which Windows lacks.")
        import tty

        if link and link.exists() and not link.is_symlink():
            raise EdgegasError(f"{link} exists and is not a link; choose another --link.")
        self._master, slave = os.openpty()
        tty.setraw(slave)
        self._device, self._link = os.ttyname(slave), link
        os.close(slave)
        os.set_blocking(self._master, False)
        if link:
            link.unlink(missing_ok=True)
            link.symlink_to(self._device)
        self._has_waited = False  # a reader that is there at once may have only just come
        self.port = str(link or self._device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()

    def unplug(self) -> None:
        if self._link:
            self._link.unlink(missing_ok=True)
        if self._master >= 0:
            os.close(self._master)
        self._master = -1

    def wait_for_reader(self) -> None:
        while not self.has_reader():
            time.sleep(0.02)
        time.sleep(_RESET_S)
        self._has_waited = True

    def write(self, data: bytes) -> None:
        """Waits for a slow reader, or for the next one, so that nothing is lost."""
        left = memoryview(data)
        while left:
            if not (self._has_waited and self.has_reader()):
                self.wait_for_reader()
            if select.select([], [self._master], [], 0.1)[1]:
                with suppress(BlockingIOError):
                    left = left[os.write(self._master, left) :]

    def drain(self) -> None:
        """Waits until the reader has everything. Unplugging discards the rest."""
        import fcntl
        import termios

        quiet = 0
        while quiet < 3 and self.has_reader():
            time.sleep(0.05)
            slave = os.open(self._device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
            (waiting,) = struct.unpack("i", fcntl.ioctl(slave, termios.FIONREAD, bytes(4)))
            os.close(slave)
            quiet = 0 if waiting else quiet + 1

    def play(self, recording: Recording, speed: float = 1) -> None:
        """The board restarts before each of the recording's blocks."""
        rate_hz = recording.rate_hz or _RATE_WITHOUT_TIMES_HZ
        for block in recording.blocks:
            times_s = (
                np.arange(len(block.values)) / rate_hz if block.times_s is None else block.times_s
            )
            started, pending = time.monotonic(), bytearray()
            for time_s, line in lines(
                times_s - times_s[0], block.with_ambient, rate_hz, block.channels
            ):
                wait_s = started + time_s / speed - time.monotonic()
                if wait_s > 0.002 or len(pending) > 2048:
                    self.write(bytes(pending))
                    pending.clear()
                    time.sleep(max(wait_s, 0))
                pending += line
            self.write(bytes(pending))

    def has_reader(self) -> bool:
        """With the other end closed, a read fails on Linux and finds the end on macOS."""
        try:
            return bool(os.read(self._master, 1024))
        except OSError as error:
            return isinstance(error, BlockingIOError)


def lines(
    times_s: Floats, frames: Floats, rate_hz: float, channels: Channels, first: int = 0
) -> Iterator[tuple[float, bytes]]:
    """What the board prints for each frame, numbered from `first`, with the frame's time."""
    hello = protocol.hello_line("replay", rate_hz, channels)
    rows = zip(times_s.tolist(), frames.reshape(len(times_s), -1).tolist(), strict=True)
    for sequence, (time_s, frame) in enumerate(rows, first):
        line = protocol.sample_line(sequence, 1000 * time_s, frame)
        yield time_s, line if sequence % _HELLO_EVERY else hello + line
