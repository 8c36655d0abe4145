"""What the live loop tells its outputs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from edgegas.events import Event
from edgegas.live.status import Status
from edgegas.samples.frames import Block

OUTAGE = "outage"
"""This cause is over when readings come again."""
MODEL = "model"
"""And this one when another model is in use."""
PASSING = "passing"
"""Such a note is for the terminal and the log. The page shows the same in its own way."""


@dataclass(frozen=True)
class Note:
    """Something for the person to know, such as why the board is absent."""

    text: str
    cause: object = None
    """The page shows only the latest note of one cause, and none once that is `Over`."""

    @property
    def is_of_an_outage(self) -> bool:
        return self.cause == OUTAGE


@dataclass(frozen=True)
class Over:
    cause: object


@dataclass(frozen=True)
class Heartbeat:
    """Sent twice a second, so that the status goes out even when nothing happens."""


Content = Event | Block | Note | Over | Heartbeat
TellNote = Callable[[str], None]
TellNews = Callable[[Note | Over], None]


@dataclass(frozen=True)
class Message:
    content: Content
    status: Status
    """As it was just after `content`."""
    utc: datetime = field(default_factory=lambda: datetime.now(UTC))


class Trouble:
    """A failure that is said once, and taken back when the same work succeeds."""

    def __init__(self, tell: TellNews) -> None:
        self._tell = tell
        self.is_standing = False

    def say(self, text: str) -> None:
        if not self.is_standing:
            self._tell(Note(text, self))
        self.is_standing = True

    def end(self) -> None:
        if self.is_standing:
            self._tell(Over(self))
        self.is_standing = False


class Output(Protocol):
    """Each runs on a thread of its own, so it may be slow."""

    wants: tuple[type, ...]
    """The kinds of content that it is sent."""

    def take(self, message: Message) -> None: ...

    def close(self) -> None: ...
