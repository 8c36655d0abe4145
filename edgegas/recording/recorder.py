"""Guided recording: which sample to present when, and what is kept of it."""

import math
import random
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, TextIO

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.samples.frames import Block, typical_rate
from edgegas.samples.trace import Trace, csv_header, csv_rows
from edgegas.signal.health import ADC_FULL_SCALES

SET_ASIDE = ".set-aside"
"""Takes that were cut off, weak or clipped. Training ignores a hidden folder."""
_STRENGTHS = ("medium", "strong", "weak")
_DURATIONS = (1.0, 0.7, 1.0, 1.3)
_STEADY, _WEAK = 0.01, 0.03
_MOST_RETAKES = 3
_FEWEST_SAMPLES = 10

Step = Literal["wait", "ready", "present", "remove", "saved", "retake", "done"]


@dataclass(frozen=True)
class Timing:
    lead_s: float = 15
    exposure_s: float = 40
    recovery_s: float = 50


@dataclass(frozen=True)
class Take:
    label: str
    strength: str
    exposure_s: float


@dataclass(frozen=True)
class Cue:
    step: Step
    take: Take | None
    text: str


def remaining_takes(folder: Path, labels: list[str], repeats: int, timing: Timing) -> list[Take]:
    """Rounds of every gas, each in a new order, so that drift cannot stand in for the label."""
    done = {label: len(list((folder / label).glob("[!.]*.csv"))) for label in labels}
    return [
        Take(
            label,
            _STRENGTHS[n % len(_STRENGTHS)],
            timing.exposure_s * _DURATIONS[n % len(_DURATIONS)],
        )
        for n in range(repeats)
        for label in random.sample(labels, len(labels))
        if n >= done[label]
    ]


class Recorder:
    """Goes by the board's time. Samples in, cues for the person out."""

    def __init__(self, folder: Path, takes: list[Take], timing: Timing, prompts: bool) -> None:
        self._folder, self.takes, self._timing, self._prompts = folder, takes, timing, prompts
        # Every take is as long as the longest, so a file's length says nothing.
        self._take_s = timing.exposure_s * max(_DURATIONS) + timing.recovery_s
        self.trace = Trace(timing.lead_s + self._take_s)
        self.step: Step = "wait"
        self._now_s = self._presented_s = 0.0
        self._draft: TextIO | None = None
        self._retakes = 0
        try:
            (folder / SET_ASIDE).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise EdgegasError(f"{folder}: cannot record there: {error.strerror}.") from error

    @property
    def seconds_left(self) -> float | None:
        ends = {"present": self.takes[0].exposure_s, "remove": self._take_s} if self.takes else {}
        return self._presented_s + ends[self.step] - self._now_s if self.step in ends else None

    def begin(self) -> list[Cue]:
        if not self.takes:
            return self._enter(
                "done", f"All recorded. Next: edgegas train {self._folder} -o nose.onnx"
            )
        return self._enter("wait", "Keep the sensor in clean air, until its reading is steady.")

    def feed(self, block: Block) -> list[Cue]:
        assert block.times_s is not None
        cues = self.interrupt("the board restarted") if block.restarted else []
        self.trace.add(block)
        self._now_s = float(block.times_s[-1])
        if self.step == "wait":
            self._allow_for_the_rate()
        if self._draft:
            self._write(block.times_s, block.values)
        if self.step == "wait" and self._is_steady():
            take = self.takes[0]
            cues += self._enter(
                "ready", f"Have a {take.strength} sample of {take.label} ready, and press Enter."
            )
            return cues if self._prompts else cues[:-1] + self.go()
        if (self.seconds_left or 0) < 0:
            removing = self.step == "present"
            return cues + (
                self._enter("remove", "Remove the sample now.") if removing else self._finish()
            )
        return cues

    def go(self) -> list[Cue]:
        """The person is ready."""
        if self.step != "ready":
            return []
        take, self._presented_s = self.takes[0], self._now_s
        path = self._folder / SET_ASIDE / f"{take.label}-{time.time_ns()}.csv"
        self._draft = path.open("x", encoding="utf-8", buffering=1)
        self._draft.write(csv_header(self.trace.unit))
        self._write(*self.trace.since(self._now_s - self._timing.lead_s))
        return self._enter(
            "present",
            f"Present the {take.strength} sample of {take.label} now, for {take.exposure_s:.0f} s.",
        )

    def interrupt(self, why: str) -> list[Cue]:
        self.trace.clear()
        if not self._draft:
            return self.begin() if self.step == "ready" else []
        self._close_draft()
        return (
            self._enter("retake", f"Remove the sample: {why}, so this take is set aside.")
            + self.begin()
        )

    def _enter(self, step: Step, text: str) -> list[Cue]:
        self.step = step
        return [Cue(step, self.takes[0] if self.takes else None, text)]

    def _write(self, times_s: Floats, values: Floats) -> None:
        assert self._draft
        self._draft.write(csv_rows(times_s - (self._presented_s - self._timing.lead_s), values))

    def _close_draft(self) -> Path:
        assert self._draft
        draft, self._draft = self._draft, None
        draft.close()
        return Path(draft.name)

    def _allow_for_the_rate(self) -> None:
        """A slow board needs a longer lead-in, and one that is too slow cannot record a take."""
        period_s = 1 / (typical_rate(self.trace.since()[0]) or math.inf)
        if period_s > self._take_s / _FEWEST_SAMPLES:
            raise EdgegasError(
                f"The board gives one sample every {period_s:g} s, which is too few for a take; "
                "if its clock counts milliseconds, give --time-unit ms."
            )
        self._timing = replace(self._timing, lead_s=max(self._timing.lead_s, 8 * period_s))
        self.trace.seconds = self._timing.lead_s + self._take_s

    def _is_steady(self) -> bool:
        times_s, values = self.trace.since(self._now_s - self._timing.lead_s)
        values = values[np.isfinite(values).all(axis=1), 0]
        if len(values) < 6 or times_s[-1] - times_s[0] < 0.8 * self._timing.lead_s:
            return False
        thirds = [np.median(third) for third in np.array_split(values, 3)]
        noise = np.std(np.diff(values)) / np.sqrt(len(values))
        return bool(np.ptp(thirds) <= max(_STEADY * abs(thirds[-1]) / 2, 3 * noise))

    def _finish(self) -> list[Cue]:
        draft, take = self._close_draft(), self.takes[0]
        times_s, values = self.trace.since(self._presented_s - self._timing.lead_s)
        is_before = times_s <= self._presented_s
        if flaw := _flaw(values[is_before, 0], values[~is_before, 0]):
            self._retakes += 1
            if self._retakes >= _MOST_RETAKES and not self._prompts:
                raise EdgegasError(f"{take.label} failed {_MOST_RETAKES} takes in a row: {flaw}.")
            return self._enter("retake", f"Once more, please: {flaw}.") + self.begin()
        self._retakes = 0
        (self._folder / take.label).mkdir(exist_ok=True)
        names = (self._folder / take.label / f"{n:03}.csv" for n in range(1, 10**6))
        path = draft.rename(next(name for name in names if not name.exists()))
        cues = self._enter("saved", f"Saved {path}.")
        del self.takes[0]
        return cues + self.begin()


def _flaw(lead_in: Floats, response: Floats) -> str | None:
    lead_in, response = lead_in[np.isfinite(lead_in)], response[np.isfinite(response)]
    if len(response) < _FEWEST_SAMPLES or len(lead_in) < 3:
        return "too many readings were missing"
    baseline = np.median(lead_in)
    departures = np.abs(response - baseline)
    extreme = response[departures.argmax()]
    if (
        np.quantile(departures, 0.9) < max(_WEAK * abs(baseline), 5 * lead_in.std())
        or not departures.any()
    ):
        return "the response was too weak, so use more of the sample, or hold it closer"
    at_extreme = np.mean(response == extreme)
    at_rail = (extreme in ADC_FULL_SCALES or extreme == 0) and np.sum(response == extreme) >= 3
    if at_rail or (at_extreme > 0.15 and at_extreme > 2 * np.mean(lead_in == baseline)):
        return "the response was clipped, so use less of the sample, or hold it further away"
    return None
