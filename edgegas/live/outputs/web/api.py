"""What the page can ask for and do. Each of these may wait for the disk, so none runs on the
server's own thread.
"""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import IO, Annotated, Any, Protocol

from msgspec import Meta

from edgegas.errors import EdgegasError
from edgegas.events import Rezero
from edgegas.live.commands import AskRezero, Commands, answer_to
from edgegas.live.history.batch import NextBatch
from edgegas.live.history.clip import Clip
from edgegas.live.history.teacher import Teacher, Typed
from edgegas.live.outputs.web.now import Now
from edgegas.live.outputs.web.updater import Updater
from edgegas.live.outputs.web.words import clip_headline, sentence
from edgegas.model.card import Card
from edgegas.recording.takes import Take
from edgegas.terminal.words import rezero_sentence

_CLIPS_ON_A_PAGE = 20
_BATCHES_SHOWN = 50
Offered = dict[str, tuple[type, Callable[..., object]]]
"""By name: what its JSON must hold, and what it does."""

_Number = Annotated[int, Meta(ge=0, le=2**62)]
_Ago = Annotated[float, Meta(ge=-60, le=1e9)]


class Simulator(Protocol):
    """The demo's board."""

    taught: list[str]

    def follow(self, presented: Callable[[], Take | None]) -> None: ...

    def present(self, gas: str) -> None: ...

    def grow_older(self) -> None: ...

    def view(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Nothing:
    pass


@dataclass(frozen=True)
class Which:
    number: _Number


@dataclass(frozen=True)
class Page:
    before: _Number = 2**62
    only_labelled: bool = False


@dataclass(frozen=True)
class Label:
    number: _Number
    typed: Typed


@dataclass(frozen=True)
class Stretch:
    from_ago_s: _Ago
    to_ago_s: _Ago
    typed: Typed


@dataclass(frozen=True)
class Forcible:
    force: bool = False


@dataclass(frozen=True)
class Gas:
    gas: str


class Api:
    def __init__(
        self,
        now: Now,
        teacher: Teacher,
        updater: Updater,
        commands: Commands,
        simulator: Simulator | None,
    ) -> None:
        self._now = now
        self._teacher = teacher
        self._archive = teacher.archive
        self._updater = updater
        self._commands = commands
        self._simulator = simulator
        self._batches_when_aged = 0
        self.calls: Offered = {
            "history": (Page, self._history),
            "model": (Nothing, lambda _: self._model()),
            "label": (
                Label,
                lambda it: teacher.label(self._changeable(it.number), it.typed, self._card),
            ),
            "withdraw": (Which, lambda it: teacher.withdraw(self._changeable(it.number))),
            "stretch": (Stretch, self._label_stretch),
            "start": (Typed, lambda typed: teacher.start(typed, self._card)),
            "stop": (Nothing, lambda _: teacher.stop(self._card)),
            "discard": (Nothing, lambda _: teacher.discard()),
            "update": (
                Forcible,
                lambda it: updater.start(teacher.whole_batch(self._card), it.force),
            ),
            "restore": (Nothing, lambda _: updater.restore()),
            "rezero": (Forcible, lambda it: self._rezero(force=it.force)),
            "undo-rezero": (Nothing, lambda _: self._rezero(undo=True)),
        }
        self.downloads: Offered = {
            "recording": (Which, self._write_recording),
            "batch": (Nothing, lambda _, file: teacher.whole_batch(self._card).write_zip(file)),
        }
        if simulator:
            self.calls["present"] = (Gas, lambda it: simulator.present(it.gas))
            self.calls["age"] = (Nothing, lambda _: self._age(simulator))

    def view(self) -> dict[str, Any]:
        """What is sent to each browser as it changes. It never waits for the history."""
        return {
            # When either of these changes, a browser asks for the history and the model again.
            "revision": f"{self._archive.revision} {self._now.status.model_digest}",
            "begun": self._teacher.begun,
            "trouble": self._archive.trouble,
            "updater": self._updater.view(self._now.status.model_digest),
            "simulator": self._simulator and self._simulator_view(self._simulator),
        }

    def close(self) -> None:
        self._updater.close()

    def _age(self, simulator: Simulator) -> None:
        simulator.grow_older()
        self._batches_when_aged = len(self._card.batches)

    def _simulator_view(self, simulator: Simulator) -> dict[str, Any]:
        is_behind = len(self._card.batches) <= self._batches_when_aged
        return {**simulator.view(), "needs_an_update": is_behind}

    def _rezero(self, force: bool = False, undo: bool = False) -> dict[str, Any]:
        """Waits for the live loop, so that the page says only what was done."""
        waiting: Future[Rezero] = Future()
        self._commands.put(AskRezero(force, undo, waiting))
        answer = answer_to(waiting)
        return {"done": answer.done, "reason": answer.reason, "text": rezero_sentence(answer)}

    @property
    def _card(self) -> Card:
        return self._now.status.card

    def _batch(self) -> NextBatch:
        return NextBatch(self._archive, self._card)

    def _changeable(self, number: int) -> int:
        is_busy = self._updater.is_running or self._updater.is_waiting(
            self._now.status.model_digest
        )
        if is_busy and self._archive.clip(number).label is not None:
            raise EdgegasError("An update is using this label; wait until the new model is live.")
        if not is_busy:
            self._updater.forget()
        return number

    def _history(self, page: Page) -> dict[str, Any]:
        clips = self._archive.newest(_CLIPS_ON_A_PAGE + 1, page.before, page.only_labelled)
        batch = self._batch()
        shown = [self._clip_view(clip, batch) for clip in clips[:_CLIPS_ON_A_PAGE]]
        return {"clips": shown, "has_more": len(clips) > _CLIPS_ON_A_PAGE}

    def _clip_view(self, clip: Clip, batch: NextBatch) -> dict[str, Any]:
        summary, verdict = clip.summary, clip.summary.verdict or {}
        return {
            "number": clip.number,
            "headline": clip_headline(summary, self._card),
            "gas": verdict.get("gas"),
            "onset_s": verdict.get("onset_s"),
            "ended_utc_s": summary.ended_utc_s,
            "began_utc_s": summary.began_utc_s,
            "curves": summary.curves,
            "label": clip.label,
            "amount": clip.amount,
            "standing": batch.standing(clip),
            "learned_as": batch.other_lesson(clip),
            "obstacle": self._teacher.obstacle(clip, batch),
        }

    def _model(self) -> dict[str, Any]:
        card, batch = self._card, self._batch()
        return {
            "is_continuous": card.signal.framing == "continuous",
            "tallies": batch.tallies(),
            "batch_size": len(batch.clips),
            "newest": next((self._clip_view(c, batch) for c in self._archive.newest(1)), None),
            "batches": [
                {
                    "name": each.name,
                    "added": each.added,
                    "counts": each.counts,
                    "gain": each.gain and sentence(each.gain),
                    "is_first": each is card.batches[0],
                }
                for each in reversed(card.batches[-_BATCHES_SHOWN:])
            ],
        }

    def _label_stretch(self, stretch: Stretch) -> None:
        self._teacher.label_stretch(stretch.from_ago_s, stretch.to_ago_s, stretch.typed, self._card)

    def _write_recording(self, which: Which, file: IO[bytes]) -> None:
        file.write(self._archive.frames(which.number).as_csv().encode())
