"""What a person can say of the history: that a recording, or a stretch of time, was some smell."""

import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np

from edgegas.atomic import write_atomically
from edgegas.errors import DoubtError, EdgegasError
from edgegas.live.history.clip import Clip
from edgegas.live.history.keeper import History, read_clip
from edgegas.live.history.watched import Watched
from edgegas.live.messages import TellNote
from edgegas.project.contents import Contents, about_of, contents_of
from edgegas.project.inventory import Inventory
from edgegas.project.recordings import Recordings
from edgegas.project.typed import Typed
from edgegas.samples.about import About
from edgegas.samples.quantity import Quantity
from edgegas.signal.settings import SignalSettings

_MOST_STRETCH_VALUES = 1_000_000
"""Twenty minutes of eight channels at 100 Hz, or a day of one at 10 Hz."""
_WHOLE = 0.95
"""Of a window. The times of a whole one's ends leave it a sample or two short."""
_LARGE_RISE = 2
"""Times the limit. To learn so large a rise as usual would leave the watch half blind."""


@dataclass(frozen=True)
class Begun:
    """A stretch that a person has started, and not yet stopped."""

    label: str
    amount: Quantity | None
    utc_s: float
    after_clip: int
    """It holds the clips that follow this one. Unlike a Pi's clock, their numbers never go back."""


@dataclass(frozen=True)
class Guess:
    """Which verdict with no name a person was looking at."""

    run: str
    time_s: float
    onset_s: float | None
    candidate: str
    """The first. It is empty for an alarm that is like nothing."""

    def is_from(self, about: About) -> bool:
        """Whether the device cut that recording in the same run, and had begun it by then."""
        is_alike = about.verdict and (about.run, about.onset_s) == (self.run, self.onset_s)
        return bool(is_alike) and round(about.from_s, 3) <= self.time_s


class Labeller:
    def __init__(self, history: History, recordings: Recordings, note: TellNote) -> None:
        self.begun: Begun | None = None
        self._history, self._recordings = history, recordings
        self._begun_file = recordings.folder.own / "stretch.json"
        self._note = note

    def label(self, path: Path, typed: Typed, known: Inventory) -> None:
        label, amount = typed.checked(known, path)
        is_labelled = any(item.path == path for item in known.items)
        contents = contents_of(path, known.options)
        if not is_labelled and (problem := obstacle(contents, known)):
            raise EdgegasError(problem)
        if contents.about:
            self._require_sure(contents.about, label, typed.is_sure, known)
        began_utc_s = contents.about.began_utc_s if contents.about else contents.saved_utc_s
        self._file(path, label, amount, began_utc_s if known.stays else None)

    def recording_of(self, guess: Guess, known: Inventory) -> Path:
        """If a guess has only just begun a recording, the one before it may hold the same smell."""
        with self._history.lock:
            so_far = self._history.so_far
            is_open = bool(so_far and guess.is_from(so_far.about))
            if not (so_far and is_open and _is_too_short(so_far.about, known)):
                self._history.flush()
            numbered = self._history.numbered().values()
        abouts = ((path, about_of(path)) for path in numbered)
        found = ((path, about) for path, about in abouts if about and guess.is_from(about))
        for path, about in islice(found, 2):
            if not about.alarm and (about.candidates[:1] != (guess.candidate,) or about.gas):
                break
            if not _is_too_short(about, known):
                return path
        if is_open:
            raise EdgegasError("This smell has only just begun; tap again in a moment.")
        raise EdgegasError("The smell has changed; label it in the history.")

    def label_stretch(
        self, from_ago_s: float, to_ago_s: float, typed: Typed, known: Inventory
    ) -> None:
        """Times count back from now, since a Pi's clock may be far from the browser's."""
        if from_ago_s <= to_ago_s:
            raise EdgegasError("The stretch must lie in the past, and end after it begins.")
        label, amount = _checked(typed, known)
        first_s, last_s = time.time() - from_ago_s, time.time() - to_ago_s
        self._history.flush()
        found = self._newest_while(lambda _, about: about.ended_utc_s >= first_s)
        clips = (read_clip(path) for path, about in found if about.began_utc_s <= last_s)
        within = (clip.only((first_s <= clip.utc_s) & (clip.utc_s <= last_s)) for clip in clips)
        clip = _joined(within)
        self._require_sure(clip.about, label, typed.is_sure, known)
        self._keep_stretch(clip, label, amount, known)

    def watched(self, known: Inventory) -> Watched:
        folder, abouts = self._recordings.folder, self._history.abouts()
        if (so_far := self._history.so_far) and so_far.alarm:
            abouts = {folder.own: so_far.about, **abouts}  # an alarm that has no file yet
        return Watched.of(abouts, folder.recent, known)

    def vouch(self, known: Inventory) -> None:
        """Labels the watched time as usual air."""
        assert known.clean_label
        for paths in self.watched(known).runs:
            with self._history.lock:
                began_utc_s = read_clip(paths[0]).about.began_utc_s
                self._history.join(paths)
                self._file(paths[0], known.clean_label, None, began_utc_s)

    def start(self, typed: Typed, known: Inventory) -> None:
        if self.begun:
            raise EdgegasError(f"Stop the stretch of {self.begun.label} first.")
        label, amount = _checked(typed, known)
        self._history.flush()
        self._begin(Begun(label, amount, time.time(), self._history.files.last_number))

    def stop(self, known: Inventory, is_sure: bool) -> None:
        """If it cannot be kept, it goes on."""
        if self.begun:
            self._history.flush()
            self._keep_begun(self.begun, known, is_sure)
        self.cancel()

    def cancel(self) -> None:
        self.begun = None
        with suppress(OSError):
            self._begun_file.unlink()

    def rename(self, old: str, new: str) -> None:
        if self.begun and self.begun.label == old:
            self._begin(replace(self.begun, label=new))

    def end_earlier_stretch(self, known: Callable[[], Inventory]) -> None:
        """After a restart, nobody knows what the sensor has been in since."""
        if self.begun or not self._begun_file.exists():
            return
        try:
            begun = msgspec.json.decode(self._begun_file.read_bytes(), type=Begun)
            self._keep_begun(begun, known(), is_sure=False)
            self._note(f"A restart ended the stretch of {begun.label}, which is kept until then.")
        except (OSError, ValueError, EdgegasError) as error:
            self._note(
                f"A restart ended a stretch that was being labelled, and it is lost. {error}"
            )
        self.cancel()

    def _require_sure(self, about: About, label: str, is_sure: bool, known: Inventory) -> None:
        """Before a large or continuing rise is learned as nothing."""
        alarm, now, watch = about.alarm, self._history.alarm, known.card and known.card.watch
        if not (alarm and watch) or label != known.clean_label or is_sure:
            return
        if now and now.reference == alarm.reference:
            doubt = "This alarm is still going on, as it would for a leak."
        elif alarm.reason == "slow_rise":
            doubt = "This rise came slowly, as a leak does."
        elif alarm.peak > _LARGE_RISE * watch.sudden:
            doubt = f"This was a large rise, by a factor of {math.exp(alarm.peak):.1f}."
        else:
            return
        raise DoubtError(
            f"{doubt} Once it is learned as nothing, no rise so large raises an alarm."
        )

    def _begin(self, begun: Begun) -> None:
        self.begun = begun
        try:
            write_atomically(self._begun_file, msgspec.json.encode(begun))
        except EdgegasError as error:
            self._note(f"{error} A restart would lose the stretch of {begun.label}.")

    def _keep_begun(self, begun: Begun, known: Inventory, is_sure: bool) -> None:
        found = self._newest_while(lambda number, _: number > begun.after_clip)
        clip = _joined(read_clip(path) for path, _ in found)
        self._require_sure(clip.about, begun.label, is_sure, known)
        self._keep_stretch(clip, begun.label, begun.amount, known)

    def _keep_stretch(
        self, clip: Clip, label: str, amount: Quantity | None, known: Inventory
    ) -> None:
        if problem := _obstacle_in(clip.about, known):
            raise EdgegasError(problem)
        with self._history.lock:
            path = self._recordings.folder.recent / self._history.files.next_name(clip.ended)
        write_atomically(path, clip.as_file().encode())
        self._file(path, label, amount, clip.about.began_utc_s)

    def _file(self, path: Path, label: str, amount: Quantity | None, utc_s: float | None) -> None:
        """A smell that stays has a time, and goes in the folder of its day."""
        day = "" if utc_s is None else str(date.fromtimestamp(utc_s))
        with self._history.lock:
            try:
                self._recordings.label(path, label, amount, day)
            finally:
                if not path.exists():
                    self._history.files.release(path)

    def _newest_while(self, holds: Callable[[int, About], bool]) -> list[tuple[Path, About]]:
        """Of the clips that the device cut, and not those that a person did. Oldest first."""
        found = []
        for number, path in self._history.numbered().items():
            about = about_of(path)
            if about and about.verdict and not holds(number, about):
                break
            found += [(path, about)] if about and about.verdict else []
        return found[::-1]


def obstacle(contents: Contents, known: Inventory) -> str | None:
    """Why a recording that has no label cannot be given one."""
    problem = known.problem_with(contents)
    return problem or (_obstacle_in(contents.about, known) if contents.about else None)


def is_cut_off(about: About, signal: SignalSettings) -> bool:
    """Whether it is an exposure that ended before its window did."""
    if about.onset_s is None or about.verdict is None:
        return False
    samples = (about.verdict["time_s"] - about.onset_s) * signal.samples_per_s + signal.lead
    return bool(samples < _WHOLE * signal.window)


def _obstacle_in(about: About, known: Inventory) -> str | None:
    # The lead-in of one exposure may be the end of another.
    own = about
    if about.onset_s is not None:
        own = replace(about, from_s=about.onset_s, to_s=about.onset_s)
    for item in known.items:
        if item.contents.about and own.overlaps(item.contents.about):
            return f"That time is already in a recording of {item.label}."
    if known.card is None:
        return None
    signal = known.card.signal
    if is_cut_off(about, signal):
        return "It was cut off before its end, so it cannot be learned from."
    if about.onset_s is not None and about.onset_s - about.from_s < signal.settle_s:
        return (
            "It came too soon after the last exposure to be learned from; "
            "wait for clean air, and present it again."
        )
    if _is_too_short(about, known):
        needed = f"{signal.window_s:.0f} s" if signal.rate_hz else f"{signal.window} readings"
        return f"That is too short to learn from; the model needs {needed}."
    return None


def _is_too_short(about: About, known: Inventory) -> bool:
    """Whether it is a stretch that does not hold one window."""
    if not (known.card and known.stays):
        return False
    signal = known.card.signal
    if signal.rate_hz and not signal.longest_pause_s:
        return about.to_s - about.from_s < signal.window_s
    return about.frames < signal.window


def _checked(typed: Typed, known: Inventory) -> tuple[str, Quantity | None]:
    if not known.stays:
        raise EdgegasError("Only a model of smells that stay learns from a stretch of time.")
    return typed.checked(known)


def _joined(clips: Iterable[Clip]) -> Clip:
    parts: list[Clip] = []
    for clip in filter(len, clips):
        parts.append(clip)
        if sum(part.values.size for part in parts) > _MOST_STRETCH_VALUES:
            raise EdgegasError("That stretch is too long to keep; label a shorter one.")
    if not parts:
        raise EdgegasError("The history has no readings from that time.")
    is_one_run = len({(part.run, part.header) for part in parts}) == 1
    if not is_one_run or np.any(np.diff(np.hstack([part.times_s for part in parts])) < 0):
        raise EdgegasError("The device restarted within that stretch; label one side of it.")
    return replace(Clip.joined(parts), verdict=None)
