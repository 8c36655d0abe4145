"""What a person can do to the history: label a clip or a stretch of time, or take a label back."""

import time
from dataclasses import dataclass

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.live.history.archive import Archive
from edgegas.live.history.batch import NextBatch, lineage_of
from edgegas.live.history.clip import Clip, Frames, Summary
from edgegas.live.history.keeper import Keeper
from edgegas.model.card import Card
from edgegas.samples.quantity import Quantity

_MOST_STRETCH_VALUES = 1_000_000
"""Twenty minutes of eight channels at 100 Hz, or a day of one at 10 Hz."""
_CLIPS_AT_ONCE = 200
_NOT_OPEN = {
    "learned": "The model has learned this one. Restore the earlier model first.",
    "unused": "An update has tried this one, and could not learn from it.",
    "unfit": "It was recorded with other channels than this model reads.",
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


class Teacher:
    def __init__(self, archive: Archive, keeper: Keeper) -> None:
        self.archive = archive
        self.begun: Begun | None = None
        self._keeper = keeper

    def label(self, number: int, typed: Typed, card: Card) -> None:
        batch, clip = NextBatch(self.archive, card), self.archive.clip(number)
        if problem := _NOT_OPEN.get(batch.standing(clip)):
            raise EdgegasError(problem)
        label, amount = batch.checked(typed.label, typed.amount, typed.unit, number)
        frames, onset_s = self.archive.frames(number), (clip.summary.verdict or {}).get("onset_s")
        if onset_s is None:
            self._require_teachable(frames, card, but=number)
        elif onset_s - frames.times_s[0] < card.signal.settle_s:
            raise EdgegasError(
                "This came too soon after the last exposure to be learned from; "
                "wait for clean air, and present it again."
            )
        self.archive.set_label(number, label, amount, lineage_of(card))

    def withdraw(self, number: int) -> None:
        self.archive.set_label(number, None)

    def label_stretch(self, from_ago_s: float, to_ago_s: float, typed: Typed, card: Card) -> None:
        """Times count back from now, since a Pi's clock may be far from the browser's."""
        if from_ago_s <= to_ago_s:
            raise EdgegasError("The stretch must lie in the past, and end after it begins.")
        now_s = time.time()
        begun = Begun(*self._checked(typed, card), now_s - from_ago_s)
        self._keep_stretch(begun, now_s - to_ago_s, card)

    def start(self, typed: Typed, card: Card) -> None:
        if self.begun:
            raise EdgegasError(f"Stop the stretch of {self.begun.label} first.")
        self.begun = Begun(*self._checked(typed, card), time.time())

    def stop(self, card: Card) -> None:
        """If it cannot be kept, it goes on."""
        if self.begun:
            self._keep_stretch(self.begun, time.time(), card)
        self.discard()

    def discard(self) -> None:
        self.begun = None

    def whole_batch(self, card: Card) -> NextBatch:
        """To be written. The clean air that goes with it may be what the device reads now."""
        self._keeper.flush()
        return NextBatch(self.archive, card)

    def _checked(self, typed: Typed, card: Card) -> tuple[str, Quantity | None]:
        if card.signal.framing != "continuous":
            raise EdgegasError("This model learns from exposures; label one in the history.")
        return NextBatch(self.archive, card).checked(typed.label, typed.amount, typed.unit)

    def _keep_stretch(self, begun: Begun, end_utc_s: float, card: Card) -> None:
        self._keeper.flush()
        frames = self._frames_between(begun.utc_s, end_utc_s, card)
        self._require_teachable(frames, card)
        with self.archive.changing():
            self.archive.set_label(
                self.archive.add(frames, None), begun.label, begun.amount, lineage_of(card)
            )

    def _frames_between(self, first_utc_s: float, last_utc_s: float, card: Card) -> Frames:
        parts: list[Frames] = []
        fits = NextBatch(self.archive, card).fits
        for clip in self._clips_since(first_utc_s):
            summary = clip.summary
            if summary.verdict and summary.began_utc_s <= last_utc_s and fits(summary):
                frames = self.archive.frames(clip.number)
                parts.append(
                    frames.only((first_utc_s <= frames.utc_s) & (frames.utc_s <= last_utc_s))
                )
            if sum(part.values.size for part in parts) > _MOST_STRETCH_VALUES:
                raise EdgegasError("That stretch is too long to keep; label a shorter one.")
        parts = [part for part in reversed(parts) if len(part)]
        if not parts:
            raise EdgegasError("The history has no readings from that time.")
        is_one_run = len({part.channels for part in parts}) == 1
        if not is_one_run or np.any(np.diff(np.hstack([part.times_s for part in parts])) < 0):
            raise EdgegasError("The device restarted within that stretch; label one side of it.")
        return Frames.joined(parts)

    def _clips_since(self, utc_s: float) -> list[Clip]:
        """Newest first."""
        clips = page = self.archive.newest(_CLIPS_AT_ONCE)
        while page and page[-1].summary.ended_utc_s >= utc_s:
            page = self.archive.newest(_CLIPS_AT_ONCE, before=page[-1].number)
            clips = clips + page
        return [clip for clip in clips if clip.summary.ended_utc_s >= utc_s]

    def _require_teachable(self, frames: Frames, card: Card, but: int | None = None) -> None:
        signal = card.signal
        is_timed = signal.rate_hz and not signal.longest_pause_s
        if frames.duration_s < signal.window_s if is_timed else len(frames) < signal.window:
            needed = f"{signal.window_s:.0f} s" if signal.rate_hz else f"{signal.window} readings"
            raise EdgegasError(f"That is too short to learn from; the model needs {needed}.")
        for clip in self.archive.labelled():
            if clip.number != but and _overlap(frames, clip.summary):
                raise EdgegasError(
                    f"Part of that time is already labelled {clip.label}; withdraw that first."
                )


def _overlap(frames: Frames, other: Summary) -> bool:
    return bool(frames.utc_s[0] < other.ended_utc_s and other.began_utc_s < frames.utc_s[-1])
