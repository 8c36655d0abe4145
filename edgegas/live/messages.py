"""What the live loop tells its outputs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Protocol

from edgegas.events import Event
from edgegas.live.status import Status
from edgegas.samples.frames import Block


@dataclass(frozen=True)
class Note:
    """Something for the person to know, such as why the board is absent."""

    text: str
    is_of_an_outage: bool = False
    """It is no longer so once readings come again."""


@dataclass(frozen=True)
class Heartbeat:
    """Sent twice a second, so that the status goes out even when nothing happens."""


Content = Event | Block | Note | Heartbeat
TellNote = Callable[[str], None]


@dataclass(frozen=True)
class Message:
    content: Content
    status: Status
    """As it was just after `content`."""
    utc: datetime = field(default_factory=lambda: datetime.now(UTC))


class Output(Protocol):
    """Each runs on a thread of its own, so it may be slow."""

    wants: tuple[type, ...]
    """The kinds of content that it is sent."""

    def take(self, message: Message) -> None: ...

    def close(self) -> None: ...
