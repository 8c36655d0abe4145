"""Records a project's takes with `record`'s own guides. It is an output of the live loop."""

import threading
import time
from collections.abc import Callable
from typing import Any

from edgegas.errors import EdgegasError, TooSlowError
from edgegas.live.messages import Message, Note
from edgegas.live.project.folder import Plan, ProjectFolder
from edgegas.recording.cues import Cue, Guide
from edgegas.recording.takes import Take
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Block

_TOO_SLOW = "The sensor gives too few readings for puffs this short. Make them longer in the plan."


class Studio:
    wants: tuple[type, ...] = (Block, Note)

    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._guide: Guide | None = None
        self._cue: Cue | None = None
        self._remark = ""  # on the last take, or on why the recording stopped
        self._fed_s = 0.0
        self.channels: Channels | None = None
        """None while no readings come."""
        self.revision = 0
        """It rises whenever the folder may have changed."""

    @property
    def presented(self) -> Take | None:
        """What the person has been told to hold to the sensor."""
        cue = self._cue
        return cue.take if cue and cue.step == "present" else None

    def take(self, message: Message) -> None:
        content = message.content
        if isinstance(content, Block):
            self.channels, self._fed_s = content.channels, time.monotonic()
            self._follow(lambda guide: guide.feed(content))
        elif isinstance(content, Note) and content.is_of_an_outage:
            self.channels = None
            self._follow(lambda guide: guide.interrupt("the readings stopped"))

    def close(self) -> None:
        self.pause()

    def set_plan(self, plan: Plan) -> None:
        self._require_paused()
        self._folder.set_plan(plan)
        self.revision += 1

    def record(self) -> None:
        self._require_paused()
        if self.channels is None or self._folder.plan is None:
            raise EdgegasError("Recording needs a plan, and readings from the sensor.")
        self._folder.set_sensor(self.channels)
        with self._lock:
            self._guide, self._remark = self._folder.guide(), ""
        self._follow(lambda guide: guide.begin())

    def go(self) -> None:
        self._follow(lambda guide: guide.go())

    def pause(self) -> None:
        """A take that is under way is set aside."""
        with self._lock:
            if self._guide:
                self._guide.interrupt("it was paused")
            self._guide, self._cue, self._remark = None, None, ""

    def discard(self, name: str) -> None:
        """While recording, it is asked for again only after a pause."""
        self._folder.discard(name)
        self.revision += 1

    def view(self) -> dict[str, Any]:
        with self._lock:
            guide, cue = self._guide, self._cue
            if not (guide and cue and cue.take):
                return {"cue": None, "remark": self._remark}
            # A heater scan comes only every few seconds, and a countdown must not wait for it.
            left_s = guide.seconds_left
            left_s = left_s and max(left_s - (time.monotonic() - self._fed_s), 0)
            about = {"step": cue.step, "label": cue.take.label, "text": cue.text}
            progress = {"seconds_left": left_s, "to_go": len(guide.takes)}
            return {"cue": about | progress, "remark": self._remark}

    def _follow(self, act: Callable[[Guide], list[Cue]]) -> None:
        with self._lock:
            try:
                for cue in act(self._guide) if self._guide else ():
                    self._show(cue)
            except (EdgegasError, OSError) as error:
                why = _TOO_SLOW if isinstance(error, TooSlowError) else str(error)
                self._guide, self._cue, self._remark = None, None, f"Recording stopped. {why}"

    def _show(self, cue: Cue) -> None:
        self._cue = cue
        if cue.step == "saved" and cue.take:
            self._remark = f"Saved a take of {cue.take.label}."
            self.revision += 1
        elif cue.step in ("retake", "present"):
            self._remark = cue.text if cue.step == "retake" else ""
        elif cue.step == "done":
            self._guide = None

    def _require_paused(self) -> None:
        if self._guide:
            raise EdgegasError("A recording is under way; pause it first.")
