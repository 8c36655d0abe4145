"""What can be asked of the live loop. Any thread or signal handler may put one in its queue."""

from dataclasses import dataclass
from queue import SimpleQueue

from edgegas.model.inference import Model


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class Rezero:
    pass


@dataclass(frozen=True)
class UseModel:
    model: Model


Command = Stop | Rezero | UseModel
Commands = SimpleQueue[Command]
