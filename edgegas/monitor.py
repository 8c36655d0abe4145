"""Samples in, events out."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike, fspath
from statistics import median

import numpy as np
from numpy.typing import ArrayLike

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError, naming
from edgegas.events import Drift, Event, ModelSwapped, State, StateName
from edgegas.model.file import Model
from edgegas.model.judge import judge
from edgegas.samples.frames import Block, Recording, typical_rate
from edgegas.signal.framing import Window
from edgegas.signal.path import SignalPath, Step

_DRIFT_VERDICTS = (5, 11)
"""The fewest and the most recent verdicts that the drift indicator rests on."""
_DUE_STRANGENESS = 0.75
_RATE_CHECK_SAMPLES = 30


@dataclass(frozen=True)
class Memory:
    """What a monitor has learned that is worth keeping across a restart."""

    clean_ceiling: float | None
    strangeness: tuple[float, ...]


class Monitor:
    """Identifies gases in a stream. The events do not depend on how the samples are chunked."""

    def __init__(self, model: str | PathLike[str] | Model, memory: Memory | None = None) -> None:
        self.model = _loaded(model)
        self._path = SignalPath(self.model.card.signal)
        self._strangeness = deque(memory.strangeness if memory else (), _DRIFT_VERDICTS[1])
        if memory:
            self._path.remember(memory.clean_ceiling)
        self._waiting: Model | None = None
        self._window_state: State | None = None  # in continuous framing, what the last window said
        self._origin_s: float | None = None
        self._latest_s: float | None = None
        self._first_times_s: list[float] = []
        self._rate_hz: float | None = None

    def feed(self, values: ArrayLike, times: ArrayLike | None = None) -> list[Event]:
        """Takes readings, with their times in seconds unless they come at the model's rate."""
        readings = np.atleast_1d(np.asarray(values, np.float64))
        stamps = None if times is None else np.atleast_1d(np.asarray(times, np.float64))
        if readings.ndim != 1 or (stamps is not None and stamps.shape != readings.shape):
            raise ValueError("values must be one series, with one time for each if times are given")
        if stamps is not None:
            readings, stamps = readings[np.isfinite(stamps)], stamps[np.isfinite(stamps)]
        events: list[Event] = []
        done = 0
        while done < len(readings):
            # A waiting model takes over at the very sample that ends the open window.
            part = slice(done, done + 1 if self._waiting else len(readings))
            times_s = self._times_s(len(readings[part]), None if stamps is None else stamps[part])
            events += self._events(self._path.feed(times_s, readings[part]))
            done = part.stop
        return events

    def feed_block(self, block: Block) -> list[Event]:
        events = self.interrupt("restart") if block.restarted else []
        return events + self.feed(block.values, block.times_s)

    def interrupt(self, reason: str) -> list[Event]:
        """Reports a break in the samples, such as "disconnected". No window spans it."""
        self._first_times_s.clear()
        state: StateName = "disconnected" if reason == "disconnected" else "fault"
        return self._events(self._path.interrupt(state, reason))

    def rezero(self) -> list[Event]:
        """Takes the air of this moment as clean."""
        return self._events(self._path.rezero())

    def swap(self, model: str | PathLike[str] | Model) -> list[Event]:
        """Changes to another model: at once, or as soon as the open window has its verdict."""
        self._waiting = _loaded(model)
        return self._events([])

    def finish(self) -> list[Event]:
        """Ends the stream. An open exposure gets its final verdict."""
        steps = self._path.framer.close(self._path.time_s)
        self._path.remember(self._path.framer.ceiling)
        return self._events(steps)

    @property
    def baseline(self) -> float | None:
        """The reading in clean air, once it is known."""
        level = self._path.framer.baseline
        return None if math.isnan(level) else float(self._path.settings.reading(np.array(level)))

    @property
    def memory(self) -> Memory:
        return Memory(self._path.framer.ceiling, tuple(self._strangeness))

    def _times_s(self, count: int, stamps: Floats | None) -> Floats:
        signal = self.model.card.signal
        period_s = 1 / signal.samples_per_s
        following_s = 0.0 if self._latest_s is None else self._latest_s + period_s
        if stamps is None or signal.rate_hz is None:
            times_s: Floats = (round(following_s / period_s, 3) + np.arange(count)) * period_s
        else:
            if self._origin_s is None:
                self._origin_s = float(stamps[0]) - following_s
            times_s = stamps - self._origin_s
            self._check_rate(times_s)
        self._latest_s = float(times_s[-1])
        return times_s

    def _check_rate(self, times_s: Floats) -> None:
        """Goes by the first samples after each start."""
        if missing := _RATE_CHECK_SAMPLES - len(self._first_times_s):
            self._first_times_s += times_s[:missing].tolist()
            whole = missing <= len(times_s)
            self._rate_hz = typical_rate(np.array(self._first_times_s)) if whole else None
        signal = self.model.card.signal
        if self._rate_hz and signal.is_too_slow(self._rate_hz):
            raise EdgegasError(
                f"the samples come at {self._rate_hz:g} Hz, "
                f"and the model needs {signal.rate_hz:g} Hz; "
                "sample faster, train at this rate, or correct --rate or --time-unit."
            )

    def _events(self, steps: Iterable[Step]) -> list[Event]:
        events: list[Event] = []
        for step in steps:
            events += self._judged(step) if isinstance(step, Window) else [step]
            self._window_state = None if isinstance(step, State) else self._window_state
        if self._waiting and not self._path.framer.is_open:
            events.append(self._take_over(self._waiting))
        return events

    def _entered(self, state: State) -> list[Event]:
        previous, self._window_state = self._window_state, state
        return [] if previous and replace(previous, time_s=state.time_s) == state else [state]

    def _judged(self, window: Window) -> list[Event]:
        judgement = judge(self.model, window)
        verdict = judgement.verdict
        events: list[Event] = [verdict]
        if window.onset_s is None:
            clean = verdict.gas is not None and verdict.gas == self.model.card.clean_label
            state = State(verdict.time_s, "clean_air" if clean else "exposed", verdict.reason)
            events = self._entered(state) + ([] if clean else events)
        if window.final and judgement.strangeness is not None:
            self._strangeness.append(judgement.strangeness)
            if len(self._strangeness) >= _DRIFT_VERDICTS[0]:
                drift = max(median(self._strangeness) / _DUE_STRANGENESS, 0)
                events.append(Drift(verdict.time_s, round(drift, 2), batch_due=drift >= 1))
        return events

    def _take_over(self, model: Model) -> Event:
        time_s = self._path.time_s
        if not self._path.adopt(model.card.signal):
            self._path = self._path.successor(model.card.signal)
        self.model, self._waiting = model, None
        self._strangeness.clear()
        return ModelSwapped(round(time_s, 3), model.card.labels, len(model.card.batches))


def predict(model: Model, recording: Recording) -> list[Event]:
    """A recording's events, from a fresh start."""
    if model.card.signal.rate_hz and recording.times_s is None:
        raise EdgegasError(f"{recording.source}: it has no times; give its rate with --rate.")
    monitor = Monitor(model)
    with naming(recording.source):
        events = [event for block in recording.blocks for event in monitor.feed_block(block)]
    return events + monitor.finish()


def _loaded(model: str | PathLike[str] | Model) -> Model:
    return model if isinstance(model, Model) else Model.load(fspath(model))
