"""The live loop. Frames and commands come in; events and the status go out."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import date

from edgegas.board.link import Outage
from edgegas.errors import EdgegasError, TooSlowError
from edgegas.events import Event, ModelSwapped, Rezero
from edgegas.live import systemd
from edgegas.live.commands import AskRezero, Command, Commands, Stop, TryModel, UseModel
from edgegas.live.messages import MODEL, OUTAGE, PASSING, Heartbeat, Note, Over
from edgegas.live.outbox import Outbox
from edgegas.live.rate_gate import RateGate
from edgegas.live.status import Status
from edgegas.memory import release_freed_memory
from edgegas.model.card import Card
from edgegas.model.inference import Model
from edgegas.monitor import Monitor
from edgegas.reading.roles_given import GivenRoles
from edgegas.reading.source import Source
from edgegas.samples.frames import Block
from edgegas.signal.timeline import RateCheck
from edgegas.terminal.words import NO_NAMES, REZERO_ENDED, rezero_sentence

_HEARTBEAT_S = 0.5


class Loop:
    def __init__(self, source: Source, once: bool = False) -> None:
        """With `once`, it ends when the port closes."""
        self._source = source
        self._monitor: Monitor | None = None
        self._once = once
        self._status = Status()
        self._gate = RateGate()
        self._frames_taken = 0
        self._is_stopping = False
        self._was_rezeroed = False
        self._beaten_s = 0.0
        self._has_dropped_a_model = True  # loading the first has left as much behind
        self.commands = Commands()
        self.outbox = Outbox(self._status)
        self._too_slow = self.outbox.trouble()
        self.on_first_model: Callable[[Model], None] = lambda _: None

    def begin(self, monitor: Monitor) -> None:
        """Until this, frames only go to the outputs."""
        self._monitor = monitor
        self._source.expect(monitor.model.card.expected)
        self._status = self.outbox.status = replace(self._refreshed(), readings=None)
        self._was_rezeroed = monitor.zeroing is not None
        self.outbox.tell(Over(MODEL))
        self._say_if_nameless()

    def run(self) -> None:
        systemd.notify("READY=1")
        try:
            while not self._is_stopping:
                self._step()
        finally:
            systemd.notify("STOPPING=1")
            self._publish(self._monitor.finish() if self._monitor else [])
            self._send_heartbeat()
            self._source.close()
            self.outbox.close()

    def _step(self) -> None:
        for news in self._source.poll():
            if isinstance(news, Outage):
                self._take_outage(news)
            else:
                self._take_frames(news)
        while not self.commands.empty():
            self._obey(self.commands.get())
        # The monitor changes models when it is ready to, and the reader must follow.
        if self._monitor and self._source.expect(self._monitor.model.card.expected):
            self._publish(self._monitor.interrupt("restart"))
        if time.monotonic() - self._beaten_s >= _HEARTBEAT_S:
            systemd.notify("WATCHDOG=1")
            self.outbox.stop_if_unread()
            self._send_heartbeat()
            if self._has_dropped_a_model:
                release_freed_memory()
                self._has_dropped_a_model = False

    def _take_frames(self, block: Block) -> None:
        names = [channel.name for channel in block.channels.ambient]
        ambient = (
            {}
            if block.ambient is None
            else dict(zip(names, block.ambient[-1].tolist(), strict=True))
        )
        self._status = replace(
            self._status, readings=tuple(block.values[-1].tolist()), ambient=ambient
        )
        self.outbox.send(block, self._status)
        if not (self._monitor and self._gate.admits(block, self._monitor.model.card.signal)):
            return
        self._monitor.set_day(date.today())
        try:
            self._publish(self._monitor.feed_block(block))
            self._too_slow.end()
        except TooSlowError as error:
            problem = f"{self._source.name}: {error}"
            if self._frames_taken < RateCheck.SAMPLES:  # it never worked, so the options are wrong
                raise EdgegasError(problem) from error
            self._gate.shut()
            self._publish(self._monitor.interrupt("too_slow"))
            self._too_slow.say(problem)
        self._frames_taken += len(block.values)

    def _take_outage(self, outage: Outage) -> None:
        if (self._once or not self._source.can_reconnect) and outage.reason == "disconnected":
            if not self._source.has_connected:
                raise EdgegasError(outage.explanation)
            self._is_stopping = True
        self._status = replace(self._status, readings=None, ambient={})
        self._publish(self._monitor.interrupt(outage.reason) if self._monitor else [])
        self.outbox.send(Note(outage.explanation, OUTAGE), self._status)

    def _obey(self, command: Command) -> None:
        match command:
            case Stop():
                self._is_stopping = True
            case AskRezero() if self._monitor:
                self._rezero(command, self._monitor)
            case AskRezero(answer=answer) if answer and answer.set_running_or_notify_cancel():
                answer.set_exception(EdgegasError("There is no model to re-zero yet."))
            case GivenRoles():
                self._source.use_roles(command)
            case TryModel(card, answer) if answer.set_running_or_notify_cancel():
                answer.set_result(self._problem_with(card))
            case UseModel(model):
                if problem := self._problem_with(model.card):
                    self.outbox.note(f"The new model is not used, because {problem}.", MODEL)
                elif self._monitor:
                    self._publish(self._monitor.swap(model))
                else:
                    self.on_first_model(model)

    def _rezero(self, asked: AskRezero, monitor: Monitor) -> None:
        if asked.answer and not asked.answer.set_running_or_notify_cancel():
            return
        events = (
            monitor.undo_rezero() if asked.undo else monitor.rezero(asked.force, utc_s=time.time())
        )
        answer = next(event for event in events if isinstance(event, Rezero))
        self._publish(events)
        self.outbox.note(rezero_sentence(answer), PASSING)
        self._send_heartbeat()  # which has it saved at once
        if asked.answer:
            asked.answer.set_result(answer)

    def _problem_with(self, new: Card) -> str | None:
        """A model that cannot use this board's samples must not displace one that can."""
        old = self._status.model_card
        rate_hz = self._source.rate_hz or (old.signal.rate_hz if old else None)
        if rate_hz and new.signal.is_too_slow(rate_hz):
            return f"it needs {new.signal.rate_hz:g} Hz, and the board gives {rate_hz:g}"
        try:
            self._source.require_readable_for(new.expected)
        except EdgegasError as error:
            return str(error).removesuffix(".")
        return None

    def _publish(self, events: Iterable[Event]) -> None:
        for event in events:
            self._status = self._refreshed().after(event)
            self.outbox.send(event, self._status)
            if isinstance(event, ModelSwapped):
                self._has_dropped_a_model = True
                self._say_if_nameless()
            if self._was_rezeroed and not self._status.zeroing and not isinstance(event, Rezero):
                self.outbox.note(REZERO_ENDED, PASSING)
            self._was_rezeroed = self._status.zeroing is not None

    def _say_if_nameless(self) -> None:
        if self._status.card.gives_no_names:
            self.outbox.note(NO_NAMES, MODEL)

    def _send_heartbeat(self) -> None:
        self._beaten_s = time.monotonic()
        self._status = self._refreshed()
        self.outbox.send(Heartbeat(), self._status)

    def _refreshed(self) -> Status:
        source, monitor = self._source, self._monitor
        status = replace(
            self._status,
            source=source.name,
            sensor=source.sensor,
            skipped=source.skipped,
            table=source.shown,
        )
        if monitor is None:
            return status
        levels = monitor.settled_levels
        return replace(
            status,
            model_card=monitor.model.card,
            model_digest=monitor.model.digest,
            memory=monitor.memory,
            baseline=monitor.baseline,
            resting_s=monitor.resting_s,
            window=monitor.latest_window,
            settled_levels=None if levels is None else tuple(levels.tolist()),
        )
