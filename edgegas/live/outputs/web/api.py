"""What the page can ask for and do. Each of these may wait for the disk, so none runs on the
server's own thread.
"""

import secrets
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Any, Protocol

from msgspec import Meta, structs

from edgegas.errors import EdgegasError
from edgegas.events import Rezero
from edgegas.live.commands import AskRezero, Commands, answer_to
from edgegas.live.history.labeller import Guess
from edgegas.live.history.watched import Watched, is_usual
from edgegas.live.learner import News
from edgegas.live.outputs.web.lists import Lists
from edgegas.live.outputs.web.map import Map
from edgegas.live.outputs.web.now import Now
from edgegas.live.outputs.web.timeline import Timeline
from edgegas.live.teaching import Teaching
from edgegas.project import download
from edgegas.project.goals import Goal, tallies
from edgegas.project.inventory import Inventory
from edgegas.project.typed import Typed
from edgegas.recording.takes import Take
from edgegas.terminal.words import rezero_sentence

Offered = dict[str, tuple[type, Callable[..., object]]]
"""By name: what its JSON must hold, and what it does."""

_Count = Annotated[int, Meta(ge=0, le=2000)]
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
class Named:
    name: str


@dataclass(frozen=True)
class Shown:
    """How many of each list."""

    history: _Count = 20
    recordings: _Count = 20


@dataclass(frozen=True)
class Label:
    name: str
    typed: Typed


@dataclass(frozen=True)
class Answer:
    guess: Guess
    typed: Typed


@dataclass(frozen=True)
class Renaming:
    old: str
    new: str


@dataclass(frozen=True)
class Stretch:
    from_ago_s: _Ago
    to_ago_s: _Ago
    typed: Typed


@dataclass(frozen=True)
class Span:
    span_s: _Ago


@dataclass(frozen=True)
class Forcible:
    force: bool = False


@dataclass(frozen=True)
class Sure:
    is_sure: bool = False


class Api:
    def __init__(
        self, now: Now, teaching: Teaching, commands: Commands, simulator: Simulator | None
    ) -> None:
        self._now, self._teaching = now, teaching
        self._commands = commands
        self._simulator = simulator
        self._batches_when_aged = 0
        self._map = Map()
        timeline = Timeline(teaching.history)
        self.ticket = secrets.token_urlsafe()
        """A link cannot carry the page's secret, so the report's address holds this."""
        labeller, learner, known = teaching.labeller, teaching.learner, teaching.learner.inventory
        self.upload = learner.upload
        self.calls: Offered = {
            "contents": (Shown, self._contents),
            "timeline": (Span, lambda it: timeline.view(it.span_s, known())),
            "label": (Label, lambda it: teaching.label(it.name, it.typed)),
            "label-guess": (Answer, lambda it: teaching.label_guess(it.guess, it.typed)),
            "discard": (Named, lambda it: teaching.discard(it.name)),
            "rename": (Renaming, lambda it: teaching.rename(it.old, it.new)),
            "discard-label": (Named, lambda it: teaching.discard_label(it.name)),
            "stretch": (
                Stretch,
                lambda it: labeller.label_stretch(it.from_ago_s, it.to_ago_s, it.typed, known()),
            ),
            "start": (Typed, lambda typed: labeller.start(typed, known())),
            "stop": (Sure, lambda it: labeller.stop(known(), it.is_sure)),
            "cancel": (Nothing, lambda _: labeller.cancel()),
            "learn": (Nothing, lambda _: teaching.learn()),
            "vouch": (Nothing, lambda _: teaching.vouch()),
            "accept": (Nothing, lambda _: learner.accept()),
            "decline": (Nothing, lambda _: learner.decline()),
            "restore": (Named, lambda it: learner.restore(it.name)),
            "rezero": (Forcible, lambda it: self._rezero(force=it.force)),
            "undo-rezero": (Nothing, lambda _: self._rezero(undo=True)),
            "dismiss": (Named, lambda it: now.dismiss(it.name)),
        }
        self.downloads: Offered = {
            "recording": (Named, lambda it, file: _copy(teaching.file_called(it.name), file)),
            "recordings": (Nothing, lambda _, file: self._write_zip(file)),
            "model": (Nothing, lambda _, file: _copy(learner.model_in_use, file)),
        }
        if simulator:
            self.calls["present"] = (Named, lambda it: simulator.present(it.name))
            self.calls["age"] = (Nothing, lambda _: self._age(simulator))

    def view(self) -> dict[str, Any]:
        """What is sent to each browser as it changes. It never waits for the recordings."""
        teaching = self._teaching
        return {
            # When this changes, a browser asks for the contents again.
            "revision": f"{teaching.revision} {teaching.learner.digest_in_use}",
            "begun": teaching.labeller.begun,
            "on_the_map": self._map.reading(self._now.status),
            "learner": teaching.learner.view(),
            "simulator": self._simulator and self._simulator_view(self._simulator),
        }

    def report(self) -> bytes:
        return self._teaching.shelf.report_path(self._teaching.learner.digest_in_use).read_bytes()

    def _contents(self, shown: Shown) -> dict[str, Any]:
        teaching, digest = self._teaching, self._teaching.learner.digest_in_use
        known, news = teaching.learner.inventory(), teaching.learner.news
        lists, plan = Lists(teaching.folder, known, news.left_out), teaching.folder.plan
        history, card = self._worth_listing(known), known.card
        watched = teaching.labeller.watched(known) if known.choices.watch else None
        score = teaching.shelf.score(digest)
        has_report = teaching.shelf.report_path(digest).exists()
        if score:
            said = {key: getattr(score, key) for key in ("advice", "warnings", "notes", "asides")}
            score = structs.replace(
                score, **{key: tuple(map(lists.in_the_pages_terms, said[key])) for key in said}
            )
        return {
            "stays": known.stays,
            "clean_label": known.clean_label,
            "tallies": tallies(known),
            "plan": plan,
            "goal": Goal.of(plan, known) if plan and not watched else None,
            "watched": watched and _watched_view(watched),
            "watch": card.watch.sentences() if card and card.watch else [],
            "grades": list(map(known.called_now, card.grades if card else ())),
            "has_news": lists.has_news,
            "news": _news_view(news, lists),
            "history": [lists.card(path) for path in history[: shown.history]],
            "history_size": len(history),
            "recordings": lists.labelled(shown.recordings),
            "recordings_size": len(known.items),
            "models": teaching.shelf.models(),
            "in_use": digest,
            "choices": known.choices,
            "map": self._map.patches(teaching.learner.model_in_use, digest),
            "score": score,
            "report": f"report/{self.ticket}" if has_report else None,
            "command": download.COMMAND,
        }

    def _worth_listing(self, known: Inventory) -> list[Path]:
        """For a watch, hundreds of clips of usual air would bury each alarm."""
        history = self._teaching.history
        abouts = history.abouts() if known.choices.watch else {}
        usual = {path for path, about in abouts.items() if is_usual(about, known)}
        return [path for path in history.numbered().values() if path not in usual]

    def _write_zip(self, file: IO[bytes]) -> None:
        teaching, learner = self._teaching, self._teaching.learner
        known = learner.inventory()
        download.write_zip(file, teaching.folder, known, teaching.shelf, learner.model_in_use)

    def _age(self, simulator: Simulator) -> None:
        simulator.grow_older()
        self._batches_when_aged = self._batch_count

    def _simulator_view(self, simulator: Simulator) -> dict[str, Any]:
        is_behind = 0 < self._batch_count <= self._batches_when_aged
        return {**simulator.view(), "needs_an_update": is_behind}

    @property
    def _batch_count(self) -> int:
        card = self._now.status.model_card
        return len(card.batches) if card else 0

    def _rezero(self, force: bool = False, undo: bool = False) -> dict[str, Any]:
        """Waits for the live loop, so that the page says only what was done."""
        waiting: Future[Rezero] = Future()
        self._commands.put(AskRezero(force, undo, waiting))
        answer = answer_to(waiting)
        return {"done": answer.done, "reason": answer.reason, "text": rezero_sentence(answer)}


def _watched_view(watched: Watched) -> dict[str, Any]:
    told = ("seconds", "unanswered", "obstacle", "is_due", "words")
    return {name: getattr(watched, name) for name in told}


def _news_view(news: News, lists: Lists) -> dict[str, Any] | None:
    if news.kind in ("none", "running"):
        return None
    learned, said = news.learned, lists.in_the_pages_terms
    # A score has a card of its own, with the same notes.
    notes = learned.notes if learned and not (learned.score and news.kind == "learned") else ()
    return {
        "kind": news.kind,
        "way": learned and learned.way,
        "text": news.text and said(news.text),
        "losses": list(map(said, news.losses)),
        "doubts": list(map(said, learned.doubts if learned else ())),
        "left_out": len(news.left_out),
        "notes": list(map(said, notes)),
        "before": learned and learned.before,
        "after": learned and learned.after,
    }


def _copy(path: Path | None, file: IO[bytes]) -> None:
    if path is None:
        raise EdgegasError("There is no model yet.")
    file.write(path.read_bytes())
