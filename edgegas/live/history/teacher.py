"""What a person can do to the history: label a clip or a stretch of time, or take a label back."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import msgspec
import numpy as np

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.events import Event
from edgegas.live.history.archive import Archive
from edgegas.live.history.batch import NextBatch
from edgegas.live.history.clip import Clip, Frames
from edgegas.live.history.keeper import Keeper
from edgegas.live.messages import Heartbeat, Message, TellNote
from edgegas.model.card import Card
from edgegas.samples.frames import Block
from edgegas.samples.labels import label_key
from edgegas.samples.quantity import Quantity

_MOST_STRETCH_VALUES = 1_000_000
"""Twenty minutes of eight channels at 100 Hz, or a day of one at 10 Hz."""
_CLIPS_AT_ONCE = 200
_LEARNED = "The model has learned this one. Restore the earlier model first."
_NOT_OPEN = {
    "learned": _LEARNED,
    "learned_otherwise": _LEARNED,
    "unused": "An update has tried this one, and could not learn from it.",
    "unfit": "It was recorded with other channels than this model reads.",
    "cut_off": "It was cut off before its end, so it cannot be learned from.",
}


@dataclass(frozen=True)
class Typed:
    label: str
    amount: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Begun:
    """A stretch that a person has started, and not yet stopped."""

    label: str
    amount: Quantity | None
    utc_s: float
    after_clip: int
    """It holds the clips that follow this one. Unlike a Pi's clock, their numbers never go back."""


class Teacher:
    """It is an output of the live loop, whose messages it hands to the keeper."""

    wants: tuple[type, ...] = (Event, Block, Heartbeat)

    def __init__(self, archive: Archive, folder: Path, note: TellNote) -> None:
        self.archive = archive
        self.begun: Begun | None = None
        self._keeper = Keeper(archive, folder / "spool", note)
        self._begun_file = folder / "stretch.json"
        self._note = note
        self._has_recovered = False

    def take(self, message: Message) -> None:
        if not self._has_recovered:
            self._has_recovered = True
            self.archive.newest(1)  # which checks it
            self._keeper.recover()
            self._end_earlier_stretch(message.status.card)
        self._keeper.take(message)

    def close(self) -> None:
        """A stretch that is running is kept at the next start, as after a power cut."""
        self._keeper.flush()

    def obstacle(self, clip: Clip, batch: NextBatch) -> str | None:
        """Why it cannot be given a label."""
        if problem := _NOT_OPEN.get(batch.standing(clip)):
            return problem
        frames = self.archive.frames(clip.number)
        onset_s = (clip.summary.verdict or {}).get("onset_s")
        if onset_s is None:
            others = [other for other in batch.labelled if other.number != clip.number]
            return self._obstacle_in(frames, batch.card, others)
        if onset_s - frames.times_s[0] < batch.card.signal.settle_s:
            return (
                "It came too soon after the last exposure to be learned from; "
                "wait for clean air, and present it again."
            )
        return None

    def label(self, number: int, typed: Typed, card: Card) -> None:
        batch = NextBatch(self.archive, card)
        if problem := self.obstacle(self.archive.clip(number), batch):
            raise EdgegasError(problem)
        label, amount = batch.checked(typed.label, typed.amount, typed.unit, number)
        self._set_label(number, label, amount, batch)

    def withdraw(self, number: int) -> None:
        self.archive.set_label(number, None)

    def label_stretch(self, from_ago_s: float, to_ago_s: float, typed: Typed, card: Card) -> None:
        """Times count back from now, since a Pi's clock may be far from the browser's."""
        if from_ago_s <= to_ago_s:
            raise EdgegasError("The stretch must lie in the past, and end after it begins.")
        label, amount = self._checked(typed, card)
        first_s, last_s = time.time() - from_ago_s, time.time() - to_ago_s
        self._keeper.flush()
        clips = self._newest_while(lambda clip: clip.summary.ended_utc_s >= first_s)
        clips = [clip for clip in clips if clip.summary.began_utc_s <= last_s]
        self._keep_stretch(self._joined(clips, card, first_s, last_s), label, amount, card)

    def start(self, typed: Typed, card: Card) -> None:
        if self.begun:
            raise EdgegasError(f"Stop the stretch of {self.begun.label} first.")
        label, amount = self._checked(typed, card)
        self._keeper.flush()
        newest = max((clip.number for clip in self.archive.newest(1)), default=0)
        self.begun = Begun(label, amount, time.time(), newest)
        try:
            write_atomically(self._begun_file, msgspec.json.encode(self.begun))
        except EdgegasError as error:
            self._note(f"{error} A restart would lose the stretch of {label}.")

    def stop(self, card: Card) -> None:
        """If it cannot be kept, it goes on."""
        if self.begun:
            self._keeper.flush()
            self._keep_begun(self.begun, card)
        self.discard()

    def discard(self) -> None:
        self.begun = None
        with suppress(OSError):
            self._begun_file.unlink()

    def whole_batch(self, card: Card) -> NextBatch:
        """To be written. The clean air that goes with it may be what the device reads now."""
        self._keeper.flush()
        return NextBatch(self.archive, card)

    def _end_earlier_stretch(self, card: Card) -> None:
        """Nobody knows what the sensor has been in since."""
        if self.begun or not self._begun_file.exists():
            return
        try:
            begun = msgspec.json.decode(self._begun_file.read_bytes(), type=Begun)
            self._keep_begun(begun, card)
            self._note(f"A restart ended the stretch of {begun.label}, which is kept until then.")
        except (OSError, ValueError, EdgegasError) as error:
            self._note(
                f"A restart ended a stretch that was being labelled, and it is lost. {error}"
            )
        self.discard()

    def _checked(self, typed: Typed, card: Card) -> tuple[str, Quantity | None]:
        if card.signal.has_onsets:
            raise EdgegasError("This model learns from exposures; label one in the history.")
        return NextBatch(self.archive, card).checked(typed.label, typed.amount, typed.unit)

    def _set_label(
        self, number: int, label: str, amount: Quantity | None, batch: NextBatch
    ) -> None:
        """The latest spelling of a new name holds for all that have it."""
        self.archive.set_label(number, label, amount, batch.card.lineage)
        for clip in batch.clips:
            is_respelt = clip.label != label and label_key(clip.label or "") == label_key(label)
            if is_respelt and clip.number != number:
                self.archive.set_label(clip.number, label, clip.amount, clip.lineage)

    def _keep_begun(self, begun: Begun, card: Card) -> None:
        clips = self._newest_while(lambda clip: clip.number > begun.after_clip)
        self._keep_stretch(self._joined(clips, card), begun.label, begun.amount, card)

    def _keep_stretch(
        self, frames: Frames, label: str, amount: Quantity | None, card: Card
    ) -> None:
        batch = NextBatch(self.archive, card)
        if problem := self._obstacle_in(frames, card, batch.labelled):
            raise EdgegasError(problem)
        self.archive.add(frames, None, lambda number: self._set_label(number, label, amount, batch))

    def _newest_while(self, holds: Callable[[Clip], bool]) -> list[Clip]:
        """Of the clips that the device cut, and not those that a person did."""
        clips: list[Clip] = []
        page = self.archive.newest(_CLIPS_AT_ONCE)
        while page:
            own = [clip for clip in page if clip.summary.verdict]
            holding = list(takewhile(holds, own))
            clips += holding
            if len(holding) < len(own):
                break
            page = self.archive.newest(_CLIPS_AT_ONCE, before=page[-1].number)
        return clips

    def _joined(
        self, clips: list[Clip], card: Card, first_s: float = -np.inf, last_s: float = np.inf
    ) -> Frames:
        """Takes them newest first, and keeps what lies between two UTC times."""
        parts: list[Frames] = []
        for clip in reversed(clips):
            if clip.summary.fits(card):
                frames = self.archive.frames(clip.number)
                parts.append(frames.only((first_s <= frames.utc_s) & (frames.utc_s <= last_s)))
            if sum(part.values.size for part in parts) > _MOST_STRETCH_VALUES:
                raise EdgegasError("That stretch is too long to keep; label a shorter one.")
        parts = [part for part in parts if len(part)]
        if not parts:
            raise EdgegasError("The history has no readings from that time.")
        is_one_run = len({part.channels for part in parts}) == 1
        if not is_one_run or np.any(np.diff(np.hstack([part.times_s for part in parts])) < 0):
            raise EdgegasError("The device restarted within that stretch; label one side of it.")
        return Frames.joined(parts)

    def _obstacle_in(self, frames: Frames, card: Card, labelled: Sequence[Clip]) -> str | None:
        signal = card.signal
        is_timed = signal.rate_hz and not signal.longest_pause_s
        if frames.duration_s < signal.window_s if is_timed else len(frames) < signal.window:
            needed = f"{signal.window_s:.0f} s" if signal.rate_hz else f"{signal.window} readings"
            return f"That is too short to learn from; the model needs {needed}."
        first_s, last_s = frames.utc_s.min(), frames.utc_s.max()
        for clip in labelled:
            began_s, ended_s = sorted([clip.summary.began_utc_s, clip.summary.ended_utc_s])
            may_overlap = first_s <= ended_s and began_s <= last_s
            if may_overlap and frames.shares_any_with(self.archive.frames(clip.number)):
                return f"Part of that time is already labelled {clip.label}; withdraw that first."
        return None
