"""`--port -`: lines from standard input, such as a script that reads a sensor on the I²C bus."""

import os
import threading
from queue import Empty, Queue

from edgegas.board.link import Connected, Outage

STANDARD_INPUT = "-"
_POLL_S = 0.1
_READ_BYTES = 4096
_WAITING_READS = 16
"""Beyond this the writer waits, so that a file that is piped in takes no more memory."""


class Pipe:
    """In the place of a `Link`. A thread reads, as Windows cannot poll a pipe."""

    port = STANDARD_INPUT
    baud = None
    may_begin_torn = False
    can_reconnect = False

    def __init__(self) -> None:
        self.connections = 0
        self._reads: Queue[bytes] = Queue(_WAITING_READS)

    def poll(self) -> bytes | Connected | Outage:
        if not self.connections:
            self.connections = 1
            threading.Thread(target=self._read, daemon=True).start()
            return Connected()
        try:
            return self._reads.get(timeout=_POLL_S) or Outage(
                "disconnected", "The input has ended."
            )
        except Empty:
            return b""

    def close(self) -> None:
        """Standard input is not ours to close."""

    def _read(self) -> None:
        try:
            while data := os.read(0, _READ_BYTES):
                self._reads.put(data)
            self._reads.put(b"\n")  # the last line may have no end
        finally:
            self._reads.put(b"")
