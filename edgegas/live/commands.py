"""What can be asked of the live loop. Any thread or signal handler may put one in its queue."""

from concurrent.futures import Future, wait
from dataclasses import dataclass
from queue import SimpleQueue
from typing import TypeVar

from edgegas.errors import EdgegasError
from edgegas.events import Rezero
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.reading.roles_given import GivenRoles

T = TypeVar("T")
_PATIENCE_S = 10
"""The live loop takes commands at least once a second."""


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class AskRezero:
    force: bool = False
    """Only for a person who has been asked a second time."""
    undo: bool = False
    answer: "Future[Rezero] | None" = None
    """If whoever waits for it has cancelled it, nothing is done."""


@dataclass(frozen=True)
class UseModel:
    model: Model


@dataclass(frozen=True)
class TryModel:
    card: Card
    answer: "Future[str | None]"
    """Why the source cannot serve it, if it cannot."""


Command = Stop | AskRezero | UseModel | TryModel | GivenRoles
Commands = SimpleQueue[Command]


def answer_to(waiting: "Future[T]") -> T:
    if wait([waiting], _PATIENCE_S).not_done and waiting.cancel():
        raise EdgegasError("The device did not answer, and nothing was changed; try again.")
    return waiting.result()
