"""Frames in, events out."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from os import PathLike, fspath
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError, naming
from edgegas.events import Event, ModelSwapped, NoRezero, Rezero, Verdict
from edgegas.model.card import Card
from edgegas.model.drift import DriftIndicator
from edgegas.model.inference import Model
from edgegas.model.puffs import Puffs
from edgegas.model.steady import LastDay, SteadySmell
from edgegas.model.zeroing import Zeroing, air_of
from edgegas.native import lib, reason_name
from edgegas.samples.about import Alarm
from edgegas.samples.frames import Block, Recording
from edgegas.signal.clean_air import CleanAir
from edgegas.signal.continuous import SteadyPath
from edgegas.signal.path import PuffPath
from edgegas.signal.rules import Rules
from edgegas.signal.settings import SignalSettings
from edgegas.signal.timeline import RateCheck, Timeline
from edgegas.signal.window import Step, Window

T = TypeVar("T")
_WINDOWS_AT_ONCE = 1000
"""Enough to be judged quickly together, and few enough that a long log takes no more memory."""


@dataclass(frozen=True)
class Memory:
    """What a monitor has learned that is worth keeping across a restart."""

    clean_air: tuple[CleanAir, ...] = ()
    anomalies: tuple[float, ...] = ()
    last_day: LastDay | None = None
    """A continuous model's counterpart of `clean_air`."""
    zeroing: Zeroing | None = None
    before_zeroing: "Memory | None" = None
    """What an undo goes back to."""

    def zeroing_for(self, card: Card) -> Zeroing | None:
        """The re-zero, if it is in force. For puffs, the limits of clean air know that."""
        if card.signal.has_onsets:
            is_kept = any(air.rezeroed_at is not None for air in self.clean_air)
            return self.zeroing if is_kept else None
        return self.zeroing if self.zeroing and self.zeroing.holds_for(card) else None

    @property
    def alarm(self) -> Alarm | None:
        return self.last_day.alarm if self.last_day else None

    def after_absence(self, away_s: float, rules: Rules) -> "Memory":
        day = self.last_day
        return replace(
            self,
            clean_air=tuple(air.after_absence(away_s, rules) for air in self.clean_air),
            last_day=day and replace(day, slow_rise=day.slow_rise.after_absence(away_s)),
        )


class Monitor:
    """Identifies gases in a stream. The events do not depend on how the samples are chunked."""

    def __init__(
        self,
        model: str | PathLike[str] | Model,
        memory: Memory | None = None,
        *,
        clean_verdicts: bool = False,
        origin_s: float | None = None,
    ) -> None:
        """With `clean_verdicts`, a window of the clean label gets a verdict too, to be scored.

        A monitor that joins a stream late counts its times from `origin_s`, as the stream does.
        """
        self.model = _loaded(model)
        memory = memory or Memory()
        self._path = path_for(self.model.card.signal, Timeline(origin_s), memory.clean_air)
        self._drift = DriftIndicator(self.model.card.signal, memory.anomalies)
        self._rate_check = RateCheck()
        self._clean_verdicts = clean_verdicts
        self._next_model: Model | None = None
        self._day: date | None = None
        self._zeroing, self._before_zeroing = memory.zeroing, memory.before_zeroing
        self._namer = self._new_namer(memory.last_day)

    def feed(self, values: ArrayLike, times: ArrayLike | None = None) -> list[Event]:
        """Takes readings, with their times in seconds unless they come at the model's rate."""
        frames = np.atleast_1d(np.asarray(values, np.float64))
        if frames.ndim == 1:
            frames = frames[:, None]
        width = len(self.model.card.signal.channels)
        if frames.shape[1:] != (width,):
            raise ValueError(f"values must have the shape (T, {width}), not {np.shape(values)}")
        if times is None:
            return self.feed_block(Block(frames))
        times_s = np.atleast_1d(np.asarray(times, np.float64))
        if times_s.shape != (len(frames),):
            raise ValueError("give one time for each frame of values")
        is_timed = np.isfinite(times_s)
        return self.feed_block(Block(frames[is_timed], times_s[is_timed]))

    def feed_block(self, block: Block) -> list[Event]:
        if block.restarted:
            self._rate_check = RateCheck()
        if block.times_s is not None:  # first, so that a refusal loses no event
            self._rate_check.require_fast_enough(block.times_s, self.model.card.signal)
        events = self._events(self._path.interrupt("restart")) if block.restarted else []
        done = 0
        while done < len(block.values):
            # A waiting model takes over at the very frame that ends the open window.
            end = done + 1 if self._next_model else len(block.values)
            events += self._events(self._path.feed_block(block.cut(done, end)))
            done = end
        return events

    def interrupt(self, reason: str) -> list[Event]:
        """Reports a break in the samples, such as "disconnected". No window spans it."""
        self._rate_check = RateCheck()
        return self._events(self._path.interrupt(reason))

    def set_day(self, day: date) -> None:
        """Takes the date of the readings that follow. A model of one sitting needs it."""
        if day != self._day:
            self._day = day
            self._namer.begin_day(day)

    def rezero(self, force: bool = False, *, utc_s: float | None = None) -> list[Event]:
        """Takes the air of this moment as clean, or says why not. `force` overrides a gas's name.

        A monitor reads no clock, so it keeps a re-zero's time only if it is given `utc_s`.
        """
        card = self.model.card
        if card.clean_levels is None:
            return [self._answer("no_clean_label")]
        levels, (_, is_in_gas) = self.settled_levels, self._namer.present_air()
        refusal = reason_name(lib.eg_rezero_refusal(levels is not None, is_in_gas, force))
        if refusal or levels is None:
            return [self._answer(refusal)]

        self._before_zeroing = replace(self.memory, before_zeroing=None)
        self._zeroing = Zeroing(air_of(card, levels), utc_s, card.latest_air_utc_s)
        self._namer.rezero(self._zeroing)
        self._drift = DriftIndicator(card.signal)  # what it saw was measured from the old zero
        return [self._answer(None), *self._events(self._path.rezero())]

    def undo_rezero(self) -> list[Event]:
        """Goes back to what was known of clean air before the latest re-zero."""
        if self.zeroing is None:
            return [self._answer("none_in_force", undo=True)]
        before, self._before_zeroing = self._before_zeroing or Memory(), None
        self._zeroing = before.zeroing
        self._drift = DriftIndicator(self.model.card.signal, before.anomalies)
        if not self.model.card.signal.has_onsets:
            self._namer = self._new_namer(before.last_day)
        return [
            self._answer(None, undo=True),
            *self._events(self._path.return_to(before.clean_air)),
        ]

    def swap(self, model: str | PathLike[str] | Model) -> list[Event]:
        """Changes to another model: at once, or as soon as the open window has its verdict."""
        self._next_model = _loaded(model)
        return self._events([])

    def finish(self) -> list[Event]:
        """Ends the stream. An open exposure gets its final verdict."""
        return self._events(self._path.finish())

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the gas channels, in the order that `feed` takes them."""
        return self.model.card.expected.channels.names

    @property
    def baseline(self) -> tuple[float, ...] | None:
        """Each channel's reading in clean air, while that is known."""
        return self._path.baseline

    @property
    def resting_s(self) -> float:
        """How long a smell that stays has been level, and most like clean air."""
        return self._namer.resting_s

    @property
    def latest_window(self) -> Window | None:
        """For the map of the smells."""
        return self._namer.latest

    @property
    def zeroing(self) -> Zeroing | None:
        """The re-zero that is in force."""
        return Memory(tuple(self._path.clean_air), zeroing=self._zeroing).zeroing_for(
            self.model.card
        )

    @property
    def settled_levels(self) -> Floats | None:
        """What a re-zero would take for clean air."""
        return self._namer.present_air()[0] if self._path.is_settled else None

    @property
    def memory(self) -> Memory:
        return Memory(
            tuple(self._path.clean_air),
            self._drift.anomalies,
            self._namer.last_day,
            self._zeroing,
            self._before_zeroing,
        )

    def _answer(self, refusal: NoRezero | None, undo: bool = False) -> Rezero:
        return Rezero(round(self._path.timeline.now_s, 3), refusal is None, refusal, undo)

    def _new_namer(self, last_day: LastDay | None) -> Puffs | SteadySmell:
        if isinstance(self._path, PuffPath):
            return Puffs(self.model, self._path)
        namer = SteadySmell(self.model, self.zeroing, last_day)
        if self._day:
            namer.begin_day(self._day)
        return namer

    def _events(self, steps: Sequence[Step]) -> list[Event]:
        events: list[Event] = []
        windows = [step for step in steps if isinstance(step, Window)]
        inferences = self._namer.infer(windows) if windows else iter(())
        for step in steps:
            if isinstance(step, Window):
                events += self._namer.take(step, next(inferences), self._drift)
            elif self._namer.admits(step):
                events.append(step)
        if (clean := self.model.card.clean_label) and not self._clean_verdicts:
            events = [e for e in events if not (isinstance(e, Verdict) and e.gas == clean)]
        if self._next_model and not self._path.has_open_window:
            events.append(self._take_over(self._next_model))
        return events

    def _take_over(self, model: Model) -> Event:
        self.model = model
        self._next_model = None
        if model.card.signal.framing == self._path.settings.framing:
            self._path.change_settings(model.card.signal)
        else:
            self._path = path_for(model.card.signal, self._path.timeline)
        self._drift = DriftIndicator(model.card.signal)
        earlier, self._namer = self._namer, self._new_namer(self._namer.last_day)
        self._namer.take_over_from(earlier)
        time_s = round(self._path.timeline.now_s, 3)
        return ModelSwapped(time_s, model.card.labels, len(model.card.batches))


def path_for(
    signal: SignalSettings, timeline: Timeline | None = None, clean_air: Sequence[CleanAir] = ()
) -> PuffPath | SteadyPath:
    timeline = timeline or Timeline()
    return (
        PuffPath(signal, timeline, clean_air) if signal.has_onsets else SteadyPath(signal, timeline)
    )


class Follower(Protocol[T]):
    """A monitor or, while there is no model yet, its signal path alone."""

    def feed_block(self, block: Block) -> list[T]: ...

    def finish(self) -> list[T]: ...


def play(recording: Recording, follower: Follower[T], piece: int = sys.maxsize) -> Iterator[T]:
    """The one driver for recordings: `predict`, training and scoring all come through here.

    It feeds up to `piece` frames at a time.
    """
    with naming(recording.source):
        for block in recording.blocks:
            for first in range(0, len(block.values), piece):
                is_restart = block.restarted and not first
                part = replace(block.cut(first, first + piece), restarted=is_restart)
                yield from follower.feed_block(part)
    yield from follower.finish()


def predict(
    model: Model, recording: Recording, clean_verdicts: bool = False, day: date | None = None
) -> Iterator[Event]:
    """A recording's events, from a fresh start. They come as they are made."""
    signal = model.card.signal
    if signal.rate_hz and recording.times_s is None:
        raise EdgegasError(f"{recording.source}: it has no times; give its rate with --rate.")
    monitor = Monitor(model, clean_verdicts=clean_verdicts)
    if day:
        monitor.set_day(day)
    return play(recording, monitor, _WINDOWS_AT_ONCE * signal.window)


def _loaded(model: str | PathLike[str] | Model) -> Model:
    return model if isinstance(model, Model) else Model.load(fspath(model))
