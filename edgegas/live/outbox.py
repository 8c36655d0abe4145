"""Hands each message to the outputs that want it, without ever waiting for one."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial

from edgegas.live.messages import Content, Message, Note, Output, Over, TellNote, Trouble
from edgegas.live.status import Status

BACKLOG = 10_000
"""Messages that may wait for one output: a quarter of an hour of frames, or days of events."""
_PARTING_S = 3.0
"""How long the outputs get to finish, well within what systemd allows a service to stop in."""
_LEAST_WAIT_S = 0.05


class Outbox:
    def __init__(self, status: Status) -> None:
        self.status = status
        self._workers: list[_Worker] = []
        self._early_notes: (
            list[Note | Over] | None
        ) = []  # for the outputs that are still to be added
        self._adding = threading.RLock()

    def add(self, output: Output) -> None:
        worker = _Worker(output, self.note)
        with self._adding:
            for note in self._early_notes or ():
                worker.send(Message(note, self.status))
            self._workers.append(worker)

    def send(self, content: Content, status: Status) -> None:
        self.status, self._early_notes = status, None
        self._deliver(Message(content, status))

    def note(self, text: str, cause: object = None) -> None:
        self.tell(Note(text, cause))

    def tell(self, news: Note | Over) -> None:
        """Any thread may call this."""
        with self._adding:
            if (early := self._early_notes) is not None:
                early.append(news)
            self._deliver(Message(news, self.status))

    def trouble(self) -> Trouble:
        return Trouble(self.tell)

    def stop_if_unread(self) -> None:
        """`| head` means stop. No other failure of an output does."""
        for worker in self._workers:
            if worker.broken_pipe:
                raise worker.broken_pipe

    def close(self) -> None:
        deadline_s = time.monotonic() + _PARTING_S
        # Those that only show notes go last, since the others may have a last loss to tell.
        for only_notes in (False, True):
            workers = [w for w in self._workers if (w.output.wants == (Note,)) == only_notes]
            for worker in workers:
                worker.stop()
            for worker in workers:
                worker.thread.join(max(deadline_s - time.monotonic(), _LEAST_WAIT_S))

    def _deliver(self, message: Message) -> None:
        for worker in self._workers:
            worker.send(message)


class _Worker:
    """Runs an output on a thread of its own. If it falls far behind, the oldest messages go."""

    def __init__(self, output: Output, note: TellNote) -> None:
        self.output = output
        self._note = note
        self._messages: deque[Message] = deque(maxlen=BACKLOG)
        self._wake = threading.Event()
        self._is_stopping = False
        self._is_full = False
        self._failure = ""
        self.broken_pipe: BrokenPipeError | None = None
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.thread.start()

    def send(self, message: Message) -> None:
        if not isinstance(message.content, self.output.wants):
            return
        was_full = self._is_full
        self._is_full = len(self._messages) == BACKLOG
        self._messages.append(message)
        self._wake.set()
        if self._is_full and not was_full:
            name = type(self.output).__name__
            self._note(f"An output ({name}) is stalled, and is losing its oldest events.")

    def stop(self) -> None:
        self._is_stopping = True
        self._wake.set()

    def _work(self) -> None:
        is_last_round = False
        while not is_last_round:
            self._wake.wait()
            self._wake.clear()
            is_last_round = self._is_stopping
            while self._messages:
                self._try(partial(self.output.take, self._messages.popleft()))
        self._try(self.output.close)

    def _try(self, work: Callable[[], None]) -> None:
        try:
            work()
        except BrokenPipeError as error:
            self.broken_pipe = error
        except Exception as error:
            failure, earlier = type(error).__name__, self._failure
            self._failure = failure
            if failure != earlier:
                name = type(self.output).__name__
                self._note(f"An output ({name}) failed with {failure}: {error}. Verdicts go on.")
