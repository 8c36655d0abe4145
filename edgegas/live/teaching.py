"""All that a device with a page keeps and is taught, and the changes that touch several parts.

It is an output of the live loop, whose messages it hands to the history.
"""

from dataclasses import replace
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.events import Event
from edgegas.live.history.keeper import History
from edgegas.live.history.labeller import Guess, Labeller
from edgegas.live.history.upgrade import bring_over
from edgegas.live.learner import Learner
from edgegas.live.loop import Loop
from edgegas.live.messages import Heartbeat, Message
from edgegas.live.studio import Studio
from edgegas.project.folder import Folder
from edgegas.project.goals import Goal
from edgegas.project.inventory import Inventory
from edgegas.project.plan import checked_name
from edgegas.project.recordings import Recordings
from edgegas.project.shelf import Shelf
from edgegas.project.typed import Typed, checked_label
from edgegas.samples.frames import Block
from edgegas.samples.labels import label_key
from edgegas.samples.numbering import number_in
from edgegas.samples.quantity import is_same_unit


class Teaching:
    wants: tuple[type, ...] = (Event, Block, Heartbeat)

    def __init__(
        self, loop: Loop, folder: Folder, model: Path, history_bytes: int, earlier: Path
    ) -> None:
        """`earlier` is where a release before 0.4 kept the history."""
        outbox = loop.outbox
        self.folder = folder
        self.recordings = Recordings(folder, outbox.note)
        self.shelf = Shelf(folder, outbox.note)
        self.history = History(self.recordings, history_bytes, outbox)
        self.labeller = Labeller(self.history, self.recordings, outbox.note)
        self.learner = Learner(model, self.recordings, self.shelf, outbox, loop.commands)
        self.studio: Studio | None = None
        """Only a project has one."""
        self._note, self._earlier = outbox.note, earlier
        self._has_recovered = False

    @property
    def revision(self) -> int:
        """It rises whenever a list may have changed."""
        return self.history.revision + self.recordings.revision + self.learner.revision

    def take(self, message: Message) -> None:
        if not self._has_recovered:
            self._has_recovered = True
            bring_over(self._earlier, self.history, self.recordings, self.shelf, self._note)
            self.history.recover()
            self.labeller.end_earlier_stretch(self.learner.inventory)
            self.history.revision += 1
        if message.status.model_card or (self.studio and self.studio.has_history):
            self.history.take(message)

    def close(self) -> None:
        """A stretch that is running is kept at the next start, as after a power cut."""
        self.history.flush()

    def file_called(self, name: str) -> Path:
        """A recording from the history is found by its number, wherever a label has moved it."""
        if number := number_in(name.rpartition("/")[2]):
            found = self.history.numbered().get(number)
        else:
            files = [*self.recordings.files(), *self.recordings.set_aside()]
            found = next((file for file in files if self.folder.name_of(file) == name), None)
        if found is None:
            raise EdgegasError("That recording is no longer there.")
        return found

    def label(self, name: str, typed: Typed) -> None:
        path, known = self.file_called(name), self.learner.inventory()
        if any(item.path == path for item in known.items):
            self._require_not_learning()
        self.labeller.label(path, typed, known)

    def label_guess(self, guess: Guess, typed: Typed) -> dict[str, str]:
        """Labels the recording of a verdict that the page showed. Says which, for an undo."""
        known = self.learner.inventory()
        path = self.labeller.recording_of(guess, known)
        typed = replace(typed, label=known.called_now(typed.label))
        self.labeller.label(path, typed, known)
        return {"name": path.name, "label": typed.label}

    def discard(self, name: str) -> None:
        self._require_not_learning()
        path = self.file_called(name)
        if path not in self.recordings.files():
            raise EdgegasError("That recording has no label.")
        self.recordings.discard([path])

    def discard_label(self, label: str) -> None:
        self._require_not_learning()
        items = self.learner.inventory().items
        self.recordings.discard([item.path for item in items if item.label == label])

    def rename(self, old: str, typed: str) -> None:
        """A name that another label has merges the two."""
        self.learner.require_free()
        if self.studio:
            self.studio.require_paused()
        known = self.learner.inventory()
        new = _new_name(old, typed, known)
        if new == old:
            return
        self.folder.create()
        self.shelf.rename_label(old, new)
        if plan := self.folder.plan:
            self.folder.keep_plan(plan.with_renamed(old, new))
        self.labeller.rename(old, new)
        self.recordings.relabel([item.path for item in known.items if item.label == old], new)

    def learn(self) -> None:
        plan, known = self.folder.plan, self.learner.inventory()
        if known.choices.watch:
            self.vouch()
        elif plan and (obstacle := Goal.of(plan, known).obstacle):
            raise EdgegasError(obstacle)
        self.learner.learn()
        if self.studio:
            self.studio.forget_the_remark()

    def vouch(self) -> None:
        """The watched time is usual air."""
        self.learner.require_free()
        known = self.learner.inventory()
        if not known.choices.watch:
            raise EdgegasError("Only a device that watches learns from watched time.")
        if obstacle := self.labeller.watched(known).obstacle:
            raise EdgegasError(obstacle)
        self.labeller.vouch(known)

    def _require_not_learning(self) -> None:
        if self.learner.is_running:
            raise EdgegasError("It is learning from this label; wait until it has finished.")


def _new_name(old: str, typed: str, known: Inventory) -> str:
    if old not in known.labels:
        raise EdgegasError(f"There is no label {old}.")
    if old == known.clean_label:
        raise EdgegasError("Clean air keeps its name.")
    is_respelt = label_key(typed) == label_key(old)
    new = checked_name(typed) if is_respelt else checked_label(typed, known)
    units = known.unit_of(old), known.unit_of(new)
    if units[0] and units[1] and not is_same_unit(units[0], units[1]):
        raise EdgegasError(f"The amounts of {old} are in {units[0]}, and those of {new} are not.")
    return new
