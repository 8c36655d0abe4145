"""What can be asked of the live loop. Any thread or signal handler may put one in its queue."""

from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue

from edgegas.events import Rezero
from edgegas.model.inference import Model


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


Command = Stop | AskRezero | UseModel
Commands = SimpleQueue[Command]
