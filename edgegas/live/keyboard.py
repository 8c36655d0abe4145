"""The keys of the live view."""

import time
from concurrent.futures import Future

from edgegas.events import Rezero
from edgegas.live.commands import AskRezero, Commands, Stop

_ANSWER_WITHIN_S = 15


class Keyboard:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._answer: Future[Rezero] | None = None  # to the latest key, if that was z
        self._pressed_s = 0.0

    def press(self, key: str) -> None:
        was_asked, self._answer = self.is_asking, None
        self._pressed_s = time.monotonic()
        match key:
            case "q":
                self._commands.put(Stop())
            case "z":
                self._answer = Future()
                self._commands.put(AskRezero(answer=self._answer))
            case "y" if was_asked:
                self._commands.put(AskRezero(force=True))
            case "u":
                self._commands.put(AskRezero(undo=True))

    @property
    def is_asking(self) -> bool:
        if not (self._answer and self._answer.done()):
            return False
        is_fresh = time.monotonic() - self._pressed_s < _ANSWER_WITHIN_S
        return is_fresh and self._answer.result().reason == "gas_named"
