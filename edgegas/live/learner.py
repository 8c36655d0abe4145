"""Changes the model for the page: by Learn, by an upload, or by a restore.

A new model is first only offered. It takes the file's place if nothing would be lost, or if a
person says so. The live loop then notices the changed file, as it would any other.
"""

import math
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import structs

from edgegas.atomic import rename, require_writable, write_atomically
from edgegas.errors import EdgegasError
from edgegas.extras import has_extra
from edgegas.live.commands import Commands, TryModel, answer_to
from edgegas.live.job import Job, Result
from edgegas.live.messages import PASSING, Heartbeat, Message
from edgegas.live.outbox import Outbox
from edgegas.model.card import Card
from edgegas.model.file import ModelFile, digest_on_disk
from edgegas.model.inference import Model
from edgegas.model.versions import previous_path, replace_model
from edgegas.project.inventory import Inventory
from edgegas.project.outcomes import Learned
from edgegas.project.recordings import Recordings
from edgegas.project.shelf import Shelf
from edgegas.project.trial import losses_of

Kind = Literal["none", "running", "failed", "nothing", "offered", "learned", "uploaded", "restored"]
_CHANGES: tuple[Kind, ...] = ("learned", "uploaded", "restored")
_RETRY_S = 10
_CUT_OFF = "A restart cut it off. The recordings are all kept, so press Learn again."


class News(msgspec.Struct, frozen=True):
    """What came of the latest change that a person asked for. It outlasts a restart."""

    kind: Kind = "none"
    digest: str | None = None
    """Of the model's file. The news holds only for as long as that is so."""
    text: str = ""
    losses: tuple[str, ...] = ()
    learned: Learned | None = None
    left_out: dict[str, str] = {}
    """By recording, why Learn did not take it. That still holds when the rest is old news."""


class Learner:
    """It is an output of the live loop, so that it sees each model go live, wherever it is from."""

    wants: tuple[type, ...] = (Heartbeat,)

    def __init__(
        self, model: Path, recordings: Recordings, shelf: Shelf, outbox: Outbox, commands: Commands
    ) -> None:
        self._model, self._recordings, self._shelf = model, recordings, shelf
        self._outbox, self._commands = outbox, commands
        self._folder = recordings.folder
        self._offered = self._folder.models / "offered.onnx"
        self._offered_report = self._offered.with_suffix(".html")
        self._news_file = self._folder.own / "learning.json"
        self._lock = threading.RLock()
        self._job: Job | None = None
        self._followed = ""  # the digest of the model that the folder was last brought in step with
        self._retry_s = math.inf
        self._trouble = outbox.trouble()
        self.can_learn = has_extra("train")
        self.revision = 0
        self._news = self._earlier_news()
        recordings.on_change = self._forget

    @property
    def is_running(self) -> bool:
        return self._news.kind == "running"

    @property
    def news(self) -> News:
        news = self._news
        return news if self.is_running or news.digest == digest_on_disk(self._model) else News()

    @property
    def is_waiting(self) -> bool:
        """It has changed the file, and the live loop has yet to follow."""
        news = self.news
        return news.kind in _CHANGES and news.digest != self.digest_in_use

    @property
    def digest_in_use(self) -> str:
        """It is empty while there is no model."""
        return self._outbox.status.model_digest

    @property
    def model_in_use(self) -> Path | None:
        """Someone may have put another in its file, which the live loop did not take."""
        digest = self.digest_in_use
        return (self._shelf.path_of(digest) or self._model) if digest else None

    def inventory(self) -> Inventory:
        status = self._outbox.status
        renames = self._shelf.renames(status.model_digest)
        return Inventory(self._recordings, status.model_card, renames)

    def take(self, message: Message) -> None:
        digest = self.digest_in_use
        if digest == self._followed and time.monotonic() < self._retry_s:
            return
        self._followed, self._retry_s = digest, math.inf
        try:
            self._shelve(digest)
            items = self.inventory().items
            self._recordings.note_batches({i.path: i.batch for i in items if i.batch is not None})
            self._trouble.end()
        except (EdgegasError, OSError) as error:
            self._retry_s = time.monotonic() + _RETRY_S
            self._trouble.say(f"{error} The list of models and batches lacks this one for now.")
        self.revision += 1

    def close(self) -> None:
        if self._job:
            self._job.cancel()

    def view(self) -> dict[str, Any]:
        job = self._job
        return {
            "can_learn": self.can_learn,
            "step": job.step if job and self.is_running else None,
            "news": self.news,
            "is_waiting": self.is_waiting,
        }

    def learn(self) -> None:
        with self._lock:
            self.require_free()
            if not self.can_learn:
                raise EdgegasError(
                    "This device lacks the [train] extra; learn on a laptop instead."
                )
            require_writable(self._model)
            self._folder.create()
            self._recordings.mend_tables()
            self._withdraw_the_offer()
            self._tell(News("running"))
            options = ["--force", f"--output={self._offered}", f"--report={self._offered_report}"]
            paths = [self.model_in_use or self._offered, self._folder.path]
            # A service can write nowhere else, and matplotlib does not start without a folder.
            environment = {"MPLCONFIGDIR": str(self._folder.own / "matplotlib")}
            self._job = Job("learn", options, paths, self._finish, environment)

    def upload(self, data: bytes) -> None:
        with self._lock:
            self.require_free()
            new, plan = Model.from_bytes(data, "that file"), self._folder.plan
            self._require_servable(new.card)
            if plan and plan.stays == new.card.signal.has_onsets:
                kinds = ("puffs", "smells that stay")[:: 1 if plan.stays else -1]
                raise EdgegasError("That model is for {}, and this project for {}.".format(*kinds))
            old = self.model_in_use
            losses = losses_of(new, Model.load(old), self.inventory()) if old else []
            self._folder.create()
            self._withdraw_the_offer()
            write_atomically(self._offered, data, like=self._model)
            self._offer(News(losses=tuple(losses)))

    def accept(self) -> None:
        with self._lock:
            news = self.news
            if news.kind != "offered":
                raise EdgegasError("The recordings or the model have changed since; try again.")
            self._use_the_offer(news)

    def decline(self) -> None:
        self._forget()

    def restore(self, digest: str) -> None:
        with self._lock:
            self.require_free()
            if not (path := self._shelf.path_of(digest)):
                raise EdgegasError("That model is no longer kept.")
            self._use(ModelFile.read(path))
            self._withdraw_the_offer()
            self._tell(News("restored"))

    def require_free(self) -> None:
        if self.is_running:
            raise EdgegasError("It is learning from the recordings; wait until it has finished.")
        if self.is_waiting:
            raise EdgegasError("A new model is about to go live; wait a moment.")

    def _finish(self, result: Result) -> None:
        with self._lock:
            try:
                if not isinstance(result, Learned):
                    raise EdgegasError(result.message)
                if self._news.digest != digest_on_disk(self._model):
                    raise EdgegasError("The model was replaced meanwhile, so press Learn again.")
                news = News(losses=result.losses, learned=result, left_out=result.left_out)
                if result.digest:
                    self._offer(news)
                else:
                    self._tell(structs.replace(news, kind="nothing"))
            except (EdgegasError, OSError) as error:
                self._tell(News("failed", text=str(error)))

    def _offer(self, news: News) -> None:
        if news.losses:
            self._tell(structs.replace(news, kind="offered"))
        else:
            self._use_the_offer(news)

    def _use_the_offer(self, news: News) -> None:
        file = ModelFile.read(self._offered)
        self._use(file)
        with suppress(EdgegasError):  # the model has its headline figure too
            if news.learned and (score := news.learned.score):
                write_atomically(self._shelf.score_path(file.digest), msgspec.json.encode(score))
                rename(self._offered_report, self._shelf.report_path(file.digest))
        self._withdraw_the_offer()
        self._tell(structs.replace(news, kind="learned" if news.learned else "uploaded"))

    def _use(self, file: ModelFile) -> None:
        self._require_servable(file.contents()[0])
        self._shelve(self.digest_in_use)
        replace_model(self._model, file.data)

    def _shelve(self, digest: str) -> None:
        """Keeps the model in use. At first it also keeps the one from before the page saw any."""
        if digest != digest_on_disk(self._model):
            return
        self._folder.create()
        if not self._shelf.models():
            with suppress(EdgegasError):
                self._shelf.keep(ModelFile.read(previous_path(self._model)), self._model)
        self._shelf.keep(ModelFile.read(self._model), self._model)

    def _require_servable(self, card: Card) -> None:
        problem: Future[str | None] = Future()
        self._commands.put(TryModel(card, problem))
        if why := answer_to(problem):
            raise EdgegasError(f"That model is not used, because {why}.")

    def _withdraw_the_offer(self) -> None:
        for path in (self._offered, self._offered_report):
            with suppress(OSError):
                path.unlink()

    def _forget(self) -> None:
        """News of recordings that have changed since would mislead, and so would their model."""
        news = self.news
        if news.kind not in ("none", "running") and not self.is_waiting:
            self._tell(News(left_out=news.left_out))

    def _tell(self, news: News) -> None:
        self._news = structs.replace(news, digest=digest_on_disk(self._model))
        self.revision += 1
        with suppress(EdgegasError):  # the page shows it all the same
            write_atomically(self._news_file, msgspec.json.encode(self._news))

    def _earlier_news(self) -> News:
        try:
            news = msgspec.json.decode(self._news_file.read_bytes(), type=News)
        except (OSError, ValueError):
            return News()
        if news.kind != "running":
            return news
        if news.digest != digest_on_disk(self._model):  # it had just finished
            return News()
        self._outbox.note(f"Learning did not finish. {_CUT_OFF}", PASSING)
        self._tell(News("failed", text=_CUT_OFF))
        return self._news
