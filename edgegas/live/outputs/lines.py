"""Events as lines of text, for people and for programs."""

import json
import os
from typing import Any

from edgegas.events import Event
from edgegas.live.messages import Message, Note
from edgegas.model.card import Card
from edgegas.terminal.words import describe, printable


def as_dict(event: Event, source: str, sensor: int | None = None) -> dict[str, Any]:
    of_a_kit = {} if sensor is None else {"sensor": sensor}
    return {"event": event.event, "source": source, **of_a_kit, **event.to_dict()}


def json_line(event: Event, source: str, sensor: int | None) -> str:
    return json.dumps(as_dict(event, source, sensor))


def plain_line(event: Event, card: Card) -> str:
    counts_samples = card.signal.rate_hz is None
    when = f"sample {event.time_s + 1:.0f}" if counts_samples else f"{event.time_s:.1f} s"
    return f"{when:>11}  {describe(event, card.recipe.watch)}"


def _write(descriptor: int, line: str) -> None:
    # Past Python's buffers, whose lock a stalled pipe would hold at exit.
    data = (line + "\n").encode(errors="replace")
    try:
        while data:
            data = data[os.write(descriptor, data) :]
    except OSError as error:  # a full disk is outlasted, but `| head` means stop
        if isinstance(error, BrokenPipeError) and descriptor == 1:
            raise


class Lines:
    """Events on standard output."""

    wants: tuple[type, ...] = (Event,)

    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json

    def take(self, message: Message) -> None:
        event = message.content
        assert isinstance(event, Event)
        _write(
            1,
            json_line(event, message.status.source, message.status.sensor)
            if self._as_json
            else plain_line(event, message.status.card),
        )

    def close(self) -> None:
        """Every line is already out."""


class Notes:
    """Notes on standard error."""

    wants: tuple[type, ...] = (Note,)

    def take(self, message: Message) -> None:
        assert isinstance(message.content, Note)
        _write(2, printable(message.content.text))

    def close(self) -> None:
        """Every line is already out."""
