"""Guided recording of exposures: which sample to present when, and what is kept of it."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError, TooSlowError
from edgegas.recording.cues import Cue, Step, training_command
from edgegas.recording.doses import note_amount
from edgegas.recording.draft import Draft, prepare
from edgegas.recording.quality import FEWEST_SAMPLES, MOST_RETAKES, are_steady, differ, flaw_of_take
from edgegas.recording.takes import Take, Timing
from edgegas.samples.frames import Block, typical_rate
from edgegas.samples.trace import Trace

_LEAD_SAMPLES = 8
_LATEST_SAMPLES = 3
"""Their median is the reading of the moment, whatever one wrong sample says."""


class Recorder:
    def __init__(self, folder: Path, takes: list[Take], timing: Timing, prompts: bool) -> None:
        prepare(folder)
        self.takes = takes
        self.trace = Trace(timing.lead_s + timing.take_s)
        self.step: Step = "wait"
        self._folder = folder
        self._timing = timing
        self._prompts = prompts
        self._now_s = 0.0
        self._presented_s = 0.0
        self._draft: Draft | None = None
        self._retakes = 0
        self._air: Floats = np.zeros((0, 0))  # as it was when it had become steady

    @property
    def seconds_left(self) -> float | None:
        if self.step not in ("present", "remove"):
            return None
        lasts_s = self.takes[0].exposure_s if self.step == "present" else self._timing.take_s
        return self._presented_s + lasts_s - self._now_s

    def begin(self) -> list[Cue]:
        if not self.takes:
            choice = "Add them to a model with `edgegas update`, or make a new model"
            return self._enter("done", f"All recorded. {choice}: {training_command(self._folder)}")
        return self._enter("wait", "Keep the sensor in clean air, until its reading is steady.")

    def feed(self, block: Block) -> list[Cue]:
        assert block.times_s is not None
        cues = self.interrupt("the board restarted") if block.restarted else []
        self.trace.add(block)
        self._now_s = float(block.times_s[-1])
        if self._draft:
            self._draft.add(block.times_s, block.with_ambient)
        if self.step == "wait":
            self._allow_for_the_rate()
            return cues + (self._get_ready() if self._is_steady() else [])
        if (self.seconds_left or 0) >= 0:
            return cues
        return cues + (
            self._enter("remove", "Remove the sample now.")
            if self.step == "present"
            else self._finish()
        )

    def go(self) -> list[Cue]:
        if self.step != "ready":
            return []
        latest = self._gas_since(self._now_s - self._timing.lead_s)[-_LATEST_SAMPLES:]
        if self._prompts and differ(self._air, latest):
            text = "The reading moved before the cue. Keep the sample away until then."
            return self._enter("retake", text) + self.begin()
        take, self._presented_s = self.takes[0], self._now_s
        start_s = self._now_s - self._timing.lead_s
        self._draft = Draft(self._folder, take.label, self.trace.channels, start_s)
        self._draft.add(*self.trace.since(start_s))
        text = (
            f"Present the {take.strength} sample of {take.label} now, for {take.exposure_s:.0f} s."
        )
        return self._enter("present", text)

    def interrupt(self, why: str) -> list[Cue]:
        self.trace.clear()
        if not self._draft:
            return self.begin() if self.step == "ready" else []
        return self._retake(f"Remove the sample: {why}, so this take is set aside.")

    def _enter(self, step: Step, text: str, draft: Draft | None = None) -> list[Cue]:
        self.step = step
        return [Cue(step, self.takes[0] if self.takes else None, text, draft)]

    def _gas_since(self, start_s: float) -> Floats:
        return self.trace.since(start_s)[1][:, : len(self.trace.channels.gas)]

    def _get_ready(self) -> list[Cue]:
        take, self._air = self.takes[0], self._gas_since(self._now_s - self._timing.lead_s)
        cues = self._enter("ready", f"Have a {take.strength} sample of {take.label} ready.")
        return cues if self._prompts else self.go()

    def _allow_for_the_rate(self) -> None:
        """A slow board needs a longer lead-in, and one that is too slow cannot record a take."""
        period_s = 1 / (typical_rate(self.trace.since()[0]) or math.inf)
        if period_s > self._timing.take_s / FEWEST_SAMPLES:
            raise TooSlowError(
                f"The board gives one frame every {period_s:g} s, which is too few for a take; "
                "give a longer --exposure, or --steady for smells that stay."
            )
        self._timing = replace(
            self._timing, lead_s=max(self._timing.lead_s, _LEAD_SAMPLES * period_s)
        )
        self.trace.seconds = self._timing.lead_s + self._timing.take_s

    def _is_steady(self) -> bool:
        times_s, frames = self.trace.since(self._now_s - self._timing.lead_s)
        is_long_enough = times_s[-1] - times_s[0] >= 0.8 * self._timing.lead_s
        return is_long_enough and are_steady(frames[:, : len(self.trace.channels.gas)])

    def _retake(self, text: str) -> list[Cue]:
        assert self._draft
        self._draft.set_aside()
        self._draft = None
        return self._enter("retake", text) + self.begin()

    def _finish(self) -> list[Cue]:
        assert self._draft
        take = self.takes[0]
        times_s, frames = self.trace.since(self._presented_s - self._timing.lead_s)
        is_before = times_s <= self._presented_s
        presented = int(np.sum(times_s[~is_before] <= self._presented_s + take.exposure_s))
        lead_in, response = frames[is_before], frames[~is_before]
        if flaw := flaw_of_take(lead_in, response, presented, self.trace.channels):
            cues = self._retake(f"Once more, please: {flaw}.")
            self._retakes += 1
            if self._retakes >= MOST_RETAKES and not self._prompts:
                raise EdgegasError(f"{take.label} failed {MOST_RETAKES} takes in a row: {flaw}.")
            return cues
        path = self._draft.keep(self._folder / take.label)
        note_amount(self._folder, path, take.amount)
        cues = self._enter("saved", f"Saved {path}.", self._draft)
        self._draft = None
        self._retakes = 0
        del self.takes[0]
        return cues + self.begin()
