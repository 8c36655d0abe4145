"""Guided recording of smells that stay: some minutes in each jar, with air between."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.recording.cues import Cue, Step, training_command
from edgegas.recording.doses import note_amount
from edgegas.recording.draft import Draft, prepare
from edgegas.recording.quality import MOST_RETAKES, differ, is_railed
from edgegas.recording.takes import Take
from edgegas.samples.frames import Block
from edgegas.samples.quantity import is_air
from edgegas.samples.trace import Trace

_MOVING_IN = 1 / 4
"""Of a stay. The sensor gets this long to take on a smell before it is recorded."""
_AIRING = 1 / 2
"""Of a stay, between two jars."""
_RAILED = "the readings were at the end of their range, from a loose wire or too strong a smell"
_LIKE_AIR = "it read just as clean air does, as if the sensor was not with the smell"


class JarRecorder:
    def __init__(self, folder: Path, day: str, takes: list[Take], prompts: bool) -> None:
        prepare(folder)
        self.takes = takes
        self.trace = Trace(2 * max((take.exposure_s for take in takes), default=0))
        self.step: Step = "wait"
        self._folder = folder
        self._day = day
        self._prompts = prompts
        self._now_s = 0.0
        self._step_began_s: float | None = None
        self._draft: Draft | None = None
        self._retakes = 0
        self._air: Floats = np.zeros((0, 0))
        self._has_recorded_air = False  # until then, clean air is what the last airing ended in

    @property
    def seconds_left(self) -> float | None:
        shares = {"wait": _AIRING, "present": _MOVING_IN + 1}
        if self.step not in shares:
            return None
        passed_s = 0 if self._step_began_s is None else self._now_s - self._step_began_s
        return shares[self.step] * self.takes[0].exposure_s - passed_s

    def begin(self) -> list[Cue]:
        if self.takes:
            return self._enter("wait", "Take the sensor out, and leave it in clean air.")
        return self._enter(
            "done",
            "Today's sitting is recorded. Run the same command on another day, and then: "
            f"{training_command(self._folder)}",
        )

    def feed(self, block: Block) -> list[Cue]:
        assert block.times_s is not None
        cues = self.interrupt("the board restarted") if block.restarted else []
        self.trace.add(block)
        self._now_s = float(block.times_s[-1])
        if self._step_began_s is None:
            self._step_began_s = self._now_s
        left_s, take = self.seconds_left, self.takes[0]
        if left_s is None:
            return cues
        if self.step == "present" and left_s <= take.exposure_s:
            first_s = float(block.times_s[0])
            self._draft = self._draft or Draft(self._folder, take.label, block.channels, first_s)
            self._draft.add(block.times_s, block.with_ambient)
        if left_s > 0:
            return cues
        return cues + (self._finish() if self._draft else self._get_ready())

    def go(self) -> list[Cue]:
        if self.step != "ready":
            return []
        take = self.takes[0]
        if is_air(take.label):
            return self._enter("present", "Recording clean air. Leave the sensor where it is.")
        return self._enter("present", f"Put the sensor with the {take.sample} now, and leave it.")

    def skip(self) -> list[Cue]:
        """Goes on to the next take, since the person has kept the one that was set aside."""
        del self.takes[0]
        return self.begin()

    def interrupt(self, why: str) -> list[Cue]:
        self.trace.clear()
        if self._draft:
            self._draft.set_aside()
            self._draft = None
        if self.step != "present":
            return []
        return (
            self._enter("retake", f"Take the sensor out: {why}, so this take is set aside.")
            + self.begin()
        )

    def _enter(self, step: Step, text: str, draft: Draft | None = None) -> list[Cue]:
        self.step = step
        self._step_began_s = None
        return [Cue(step, self.takes[0] if self.takes else None, text, draft)]

    def _get_ready(self) -> list[Cue]:
        take = self.takes[0]
        # With nobody to press Go, the sensor may have been with the smell all along.
        if self._prompts and not self._has_recorded_air:
            self._air = self._gas_since(self._now_s - _MOVING_IN * take.exposure_s)
        text = f"Have the {take.sample} ready."
        if is_air(take.label):
            text = "Clean air is next, in an empty jar or in the open."
        cues = self._enter("ready", text)
        return cues if self._prompts else self.go()

    def _finish(self) -> list[Cue]:
        assert self._draft
        draft, take = self._draft, self.takes[0]
        frames = self._gas_since(self._now_s - take.exposure_s)
        if is_railed(frames, self.trace.channels):
            self._count_a_failure(_RAILED)
            return self.interrupt(_RAILED)
        if not is_air(take.label) and len(self._air) and not differ(self._air, frames):
            self._count_a_failure(f"{_LIKE_AIR}. If it is only faint, move {draft.path} into place")
            retake, *others = self.interrupt(_LIKE_AIR)
            return [replace(retake, draft=draft), *others]
        if is_air(take.label):
            self._air, self._has_recorded_air = frames, True
        self._retakes = 0
        path = draft.keep(self._folder / take.label / self._day)
        note_amount(self._folder, path, take.amount)
        self._draft = None
        cues = self._enter("remove", "Take the sensor out now.")
        cues += self._enter("saved", f"Saved {path}.", draft)
        del self.takes[0]
        return cues + self.begin()

    def _gas_since(self, start_s: float) -> Floats:
        return self.trace.since(start_s)[1][:, : len(self.trace.channels.gas)]

    def _count_a_failure(self, why: str) -> None:
        self._retakes += 1
        if self._retakes >= MOST_RETAKES and not self._prompts:
            raise EdgegasError(f"{MOST_RETAKES} takes failed in a row: {why}.")
