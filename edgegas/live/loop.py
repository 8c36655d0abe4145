"""The live loop: from the reader, through the monitor, to outputs that it never waits for."""

import math
import threading
import time
from collections.abc import Iterable

from edgegas.board.link import Outage
from edgegas.errors import EdgegasError, naming
from edgegas.events import ModelSwapped
from edgegas.live import systemd
from edgegas.live.chores import Upkeep
from edgegas.live.messages import Background, Letter, Message, Note, Output, Pulse
from edgegas.model.file import Model
from edgegas.monitor import Monitor
from edgegas.reading.live import BoardReader
from edgegas.samples import units
from edgegas.samples.frames import Block

_PULSE_S = 0.5
_PARTING_S = 3.0


class Outbox:
    """Hands each message to every output that wants it."""

    def __init__(self, reader: BoardReader) -> None:
        self._reader = reader
        self._outputs: list[Background] = []

    def add(self, output: Output) -> None:
        self._outputs.append(Background(output, self.note))

    def send(self, messages: Iterable[Message]) -> None:
        for message in messages:
            letter = Letter(message, self._reader.link.port or "")
            for output in self._outputs:
                output.send(letter)

    def note(self, text: str) -> None:
        self.send([Note(text)])

    def raise_any_failure(self) -> None:
        for output in self._outputs:
            if output.failure:
                raise output.failure

    def close(self) -> None:
        deadline_s = time.monotonic() + _PARTING_S
        for output in self._outputs:
            output.close()
        for output in self._outputs:
            output.wait(max(deadline_s - time.monotonic(), 0.01))


class Loop:
    def __init__(
        self,
        reader: BoardReader,
        monitor: Monitor,
        outbox: Outbox,
        upkeep: Upkeep,
        once: bool = False,
    ) -> None:
        """With `once`, it ends when the port closes."""
        self._reader, self._monitor, self._outbox, self._upkeep = reader, monitor, outbox, upkeep
        self._once = once
        self._reading: float | None = None
        self._pulsed_s = 0.0
        self.stopping, self.rezeroing = threading.Event(), threading.Event()

    def run(self) -> None:
        self._upkeep.start()
        systemd.notify("READY=1")
        try:
            while not self.stopping.is_set():
                for item in self._reader.poll():
                    if isinstance(item, Outage):
                        self._interrupted(item)
                    else:
                        self._sampled(item)
                if self.rezeroing.is_set():
                    self.rezeroing.clear()
                    self._tell(
                        [Note("Re-zeroed: this air counts as clean."), *self._monitor.rezero()]
                    )
                if not self._upkeep.new_models.empty():
                    self._offer(self._upkeep.new_models.get())
                if time.monotonic() - self._pulsed_s >= _PULSE_S:
                    self._pulse()
        finally:
            systemd.notify("STOPPING=1")
            self._outbox.send(self._monitor.finish())
            self._upkeep.latest = (self._monitor.model.digest, self._monitor.memory)
            self._reader.close()
            self._upkeep.close()
            self._outbox.close()

    def _sampled(self, block: Block) -> None:
        self._outbox.send([block])
        self._reading = float(block.values[-1]) if math.isfinite(block.values[-1]) else None
        with naming(self._reader.link.port):
            self._tell(self._monitor.feed_block(block))

    def _interrupted(self, outage: Outage) -> None:
        if self._once and outage.reason == "disconnected":
            if not self._reader.link.connections:
                raise EdgegasError(outage.explanation)
            self.stopping.set()
        self._reading = None
        self._tell([*self._monitor.interrupt(outage.reason), Note(outage.explanation)])

    def _tell(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._outbox.send([message])
            if isinstance(message, ModelSwapped) and self._reader.expect(
                self._monitor.model.card.expected
            ):
                self._outbox.send(self._monitor.interrupt("restart"))

    def _offer(self, model: Model) -> None:
        """A model that cannot use this board's samples must not displace one that can."""
        old, new = self._monitor.model.card, model.card
        rate_hz = self._reader.rate_hz or old.signal.rate_hz
        dimensions = {units.dimension(old.expected.unit), units.dimension(new.expected.unit)} - {
            None
        }
        if rate_hz and new.signal.is_too_slow(rate_hz):
            problem = f"it needs {new.signal.rate_hz:g} Hz, and the board gives {rate_hz:g}"
        elif len(dimensions) > 1 and not new.expected.circuit:
            problem = f"it reads {new.expected.unit}, and the board gives {old.expected.unit}"
        else:
            self._tell(self._monitor.swap(model))
            return
        self._outbox.note(f"The new model is not used, because {problem}.")

    def _pulse(self) -> None:
        self._pulsed_s = time.monotonic()
        systemd.notify("WATCHDOG=1")
        self._outbox.raise_any_failure()
        self._upkeep.latest = (self._monitor.model.digest, self._monitor.memory)
        source, skipped = self._reader.link.port or "no board yet", dict(self._reader.skipped)
        self._outbox.send([Pulse(source, self._reading, self._monitor.baseline, skipped)])
