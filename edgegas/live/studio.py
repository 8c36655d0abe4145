"""Records a project's takes with `record`'s own guides. It is an output of the live loop."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError, TooSlowError
from edgegas.live.messages import Heartbeat, Message, Note, TellNote
from edgegas.live.status import Status
from edgegas.project.goals import Goal, today
from edgegas.project.inventory import Inventory
from edgegas.project.plan import Plan
from edgegas.project.recordings import Recordings
from edgegas.reading.roles_given import GivenRoles, ShownTable
from edgegas.recording.cues import Cue, Guide
from edgegas.recording.draft import Draft
from edgegas.recording.jars import JarRecorder
from edgegas.recording.recorder import Recorder
from edgegas.recording.takes import Take, Timing, remaining_stays, remaining_takes
from edgegas.samples.about import About
from edgegas.samples.channels import Channels
from edgegas.samples.frames import Block
from edgegas.samples.quantity import is_air

_TOO_SLOW = "The sensor gives too few readings for puffs this short. Make them longer in the plan."


class Studio:
    wants: tuple[type, ...] = (Block, Note, Heartbeat)

    def __init__(self, recordings: Recordings, modulated: bool, note: TellNote) -> None:
        """`modulated` is `run`'s option, which the takes must be read with too."""
        self._recordings, self._folder = recordings, recordings.folder
        self._modulated = modulated
        self._lock = threading.Lock()
        self._guide: Guide | None = None
        self._cue: Cue | None = None
        self._is_in_a_jar = False  # since its take ended
        self._remark: dict[str, str] = {}  # on the last take, or on why the recording stopped
        self._remark_revision = 0
        self._status = Status()
        self._fed_s = self._began_utc_s = 0.0
        self.channels: Channels | None = None
        """None while no readings come."""
        self._under_way = self._folder.own / "take"
        """It holds the label while a take is being recorded, so that a restart can say so."""
        with suppress(OSError):
            label = self._under_way.read_text("utf-8", errors="replace")
            note(f"A restart cut off a take of {label}. Press Record to carry on.")
            self._under_way.unlink()

    @property
    def presented(self) -> Take | None:
        """What the person has been told to hold to the sensor."""
        cue = self._cue
        return cue.take if cue and cue.step == "present" else None

    def take(self, message: Message) -> None:
        content, self._status = message.content, message.status
        if isinstance(content, Block):
            self.channels, self._fed_s = content.whole.channels, time.monotonic()
            self._follow(lambda guide: guide.feed(content.whole))
        elif isinstance(content, Note) and content.is_of_an_outage:
            self.channels = None
            self._follow(lambda guide: guide.interrupt("the readings stopped"))

    def close(self) -> None:
        """A take that is under way is set aside, and the next start says so."""
        with self._lock:
            if self._guide:
                self._guide.interrupt("it was stopped")

    def set_plan(self, typed: Plan, known: Inventory) -> None:
        self.require_paused()
        earlier, plan = self._folder.plan, typed.checked()
        if (known.card or (earlier and known.items)) and plan.stays != known.stays:
            raise EdgegasError("Puffs and smells that stay cannot share a project; start another.")
        if plan.question == "watch" and known.clean_label:
            plan = replace(plan, labels=(known.clean_label,))
        # A label that has recordings keeps their spelling, so that new takes join them.
        in_use = {*known.model_labels, *(item.label for item in known.items)}
        labels = [spelt if (spelt := known.spelt(n)) in in_use else n for n in plan.labels]
        wishes = replace(plan, labels=tuple(dict.fromkeys(labels)))
        self._folder.keep_plan(
            wishes.for_the_sensor_of(earlier or Plan(plan.stays, (), plan.seconds))
        )
        self._recordings.revision += 1

    @property
    def table(self) -> ShownTable | None:
        """Until there is a model."""
        return None if self._status.model_card else self._status.table

    def keep_roles(self, roles: GivenRoles, known: Inventory) -> None:
        self.require_paused()
        if self.table is None or known.items or self.has_history:
            raise EdgegasError(
                "Its recordings have these columns; start another project for others."
            )
        if problem := self.table.problem_with(roles):
            raise EdgegasError(problem)
        self._folder.keep_roles(roles)

    def record(self, known: Inventory) -> None:
        """What is still wanted or, if nothing is, one more of each."""
        self.require_paused()
        plan, folder = self._folder.plan, self._folder.path
        if self.channels is None or plan is None:
            raise EdgegasError("Recording needs a plan, and readings from the sensor.")
        if known.items:
            plan.require_same_sensor(self.channels, has_a_model=bool(known.card))
        self._folder.keep_plan(plan.on(self.channels, self._modulated))
        goal = Goal.of(plan, known)
        labels, repeats = list(goal.has), max(goal.wants, 1 + min(goal.has.values()))
        timing = Timing(exposure_s=plan.seconds)
        with self._lock:
            if plan.stays:
                stays = remaining_stays(folder, today(), labels, repeats, plan.seconds, {})
                self._guide = JarRecorder(folder, today(), stays, prompts=True)
            else:
                takes = remaining_takes(folder, labels, repeats, timing)
                self._guide = Recorder(folder, takes, timing, prompts=True)
            self._remark, self._is_in_a_jar = {}, False
        self._follow(lambda guide: guide.begin())

    def go(self) -> None:
        self._follow(lambda guide: guide.go())

    def pause(self) -> None:
        """A take that is under way is set aside."""
        with self._lock:
            if self._guide:
                self._guide.interrupt("it was paused")
            self._stop("")

    def keep_faint(self) -> None:
        """The stay that was set aside for reading as clean air is one of its smell after all."""
        with self._lock:
            faint, label, guide = self._remark.get("faint"), self._remark.get("label"), self._guide
            if not (faint and label and isinstance(guide, JarRecorder)):
                raise EdgegasError("There is no such take.")
            self._recordings.label(self._folder.path / faint, label, None, today())
            self._say(f"Saved a take of {label}.")
        self._follow(lambda _: guide.skip())

    def require_paused(self) -> None:
        if self._guide:
            raise EdgegasError("A recording is under way; pause it first.")

    def forget_the_remark(self) -> None:
        self._remark = {}

    @property
    def has_history(self) -> bool:
        """Even with no model."""
        return bool(self._folder.plan and self._folder.plan.needs_the_history)

    def view(self) -> dict[str, Any]:
        with self._lock:
            guide, cue = self._guide, self._cue
            is_current = self._remark_revision == self._recordings.revision
            remark = self._remark if is_current and self._remark else None
            if not (guide and cue and cue.take):
                return {"cue": None, "remark": remark}
            # A heater scan comes only every few seconds, and a countdown must not wait for it.
            left_s = guide.seconds_left
            left_s = left_s and max(left_s - (time.monotonic() - self._fed_s), 0)
            step = "remove" if cue.step == "wait" and self._is_in_a_jar else cue.step
            about = {"step": step, "label": cue.take.label, "text": cue.text}
            progress = {"seconds_left": left_s, "to_go": len(guide.takes)}
            return {"cue": about | progress, "remark": remark}

    def _follow(self, act: Callable[[Guide], list[Cue]]) -> None:
        with self._lock:
            try:
                for cue in act(self._guide) if self._guide else ():
                    self._show(cue)
            except (EdgegasError, OSError) as error:
                why = _TOO_SLOW if isinstance(error, TooSlowError) else str(error)
                self._stop(f"Recording stopped. {why}")

    def _show(self, cue: Cue) -> None:
        self._cue, label = cue, cue.take.label if cue.take else ""
        if cue.draft:
            self._describe(cue.draft)
        match cue.step:
            case "present":
                self._began_utc_s, self._remark = time.time(), {}
                self._is_in_a_jar = isinstance(self._guide, JarRecorder) and not is_air(label)
                self._under_way.write_text(label, "utf-8")
            case "saved":
                self._recordings.changed()
                self._say(f"Saved a take of {label}.")
            case "retake":
                faint = {"faint": self._folder.name_of(cue.draft.path)} if cue.draft else {}
                self._say(cue.text, label=label, **faint)
            case "ready":
                self._is_in_a_jar = False
            case "done":
                out = " Take the sensor out." if self._is_in_a_jar else ""
                self._stop(self._remark.get("text", "") + out)
        if cue.step in ("saved", "retake"):
            self._under_way.unlink(missing_ok=True)

    def _describe(self, draft: Draft) -> None:
        """It then has its time and its clean air, as a recording from the history does."""
        zeroing, span = self._status.zeroing, (draft.from_s, draft.to_s)
        about = About(self._began_utc_s, time.time(), *span, draft.frames, run=self._status.run)
        about = replace(about, air=zeroing.air) if zeroing else about
        write_atomically(draft.path, about.as_line().encode() + draft.path.read_bytes())

    def _say(self, text: str, **more: str) -> None:
        self._remark = {"text": text, **more} if text else {}
        self._remark_revision = self._recordings.revision

    def _stop(self, remark: str) -> None:
        self._guide = self._cue = None
        self._say(remark)
        with suppress(OSError):
            self._under_way.unlink()
