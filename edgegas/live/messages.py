"""What the live loop tells its outputs, and the thread that keeps each from holding it up."""

import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from edgegas.events import Drift, Event, State, Verdict
from edgegas.samples.frames import Block

_BACKLOG = 10_000


@dataclass(frozen=True)
class Note:
    """Something for the person to know, such as why the board is absent."""

    text: str


@dataclass(frozen=True)
class Pulse:
    """Sent a few times a second, whatever else happens."""

    source: str
    reading: float | None
    baseline: float | None
    skipped: dict[str, int]


Message = Event | Block | Note | Pulse


@dataclass(frozen=True)
class Letter:
    message: Message
    source: str
    utc: datetime = field(default_factory=lambda: datetime.now(UTC))


class Output(Protocol):
    wants: tuple[type, ...]

    def take(self, letter: Letter) -> None: ...

    def close(self) -> None: ...


class Background:
    """Runs an output on a thread of its own. If it falls far behind, the oldest letters go."""

    def __init__(self, output: Output, note: Callable[[str], None]) -> None:
        self._output, self._note = output, note
        self._letters: deque[Letter] = deque(maxlen=_BACKLOG)
        self._wake = threading.Event()
        self._closing = self._overflowed = False
        self.failure: BaseException | None = None
        self._thread = threading.Thread(target=self._deliver, daemon=True)
        self._thread.start()

    def send(self, letter: Letter) -> None:
        if not isinstance(letter.message, self._output.wants):
            return
        full = len(self._letters) == _BACKLOG
        self._letters.append(letter)
        self._wake.set()
        was_full, self._overflowed = self._overflowed, full
        if full and not was_full:
            self._note(
                f"An output ({type(self._output).__name__}) is stalled, and is losing events."
            )

    def close(self) -> None:
        self._closing = True
        self._wake.set()

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _deliver(self) -> None:
        try:
            while True:
                self._wake.wait()
                self._wake.clear()
                closing = self._closing
                while self._letters:
                    self._output.take(self._letters.popleft())
                if closing:
                    break
        except Exception as error:
            self.failure = error
        finally:
            self._output.close()


@dataclass
class Summary:
    """The events so far, boiled down to what a display shows."""

    state: State = field(default_factory=lambda: State(0, "disconnected"))
    verdict: Verdict | None = None
    """For the present exposure only."""
    drift: Drift | None = None

    def take(self, event: Event) -> None:
        if isinstance(event, State):
            fresh = event.state == "exposed" and (self.state.state != "recovering" or event.reason)
            if fresh or event.state not in ("exposed", "recovering"):
                self.verdict = None
            self.state = event
        elif isinstance(event, Verdict):
            self.verdict = event if self.state.state in ("exposed", "recovering") else None
        else:
            self.drift = event if isinstance(event, Drift) else None
