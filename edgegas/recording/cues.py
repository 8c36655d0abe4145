"""What a recorder tells the person, and what the command needs of a recorder."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from edgegas.recording.draft import Draft
from edgegas.recording.takes import Take
from edgegas.samples.frames import Block
from edgegas.samples.quantity import is_air
from edgegas.samples.trace import Trace

Step = Literal["wait", "ready", "present", "remove", "saved", "retake", "done"]


@dataclass(frozen=True)
class Cue:
    step: Step
    take: Take | None
    text: str
    draft: Draft | None = None
    """The take that was saved, or a whole one that was set aside for being faint."""


class Guide(Protocol):
    """Frames in, cues out. It goes by the board's time."""

    takes: list[Take]
    trace: Trace
    step: Step

    @property
    def seconds_left(self) -> float | None: ...

    def begin(self) -> list[Cue]: ...

    def feed(self, block: Block) -> list[Cue]: ...

    def go(self) -> list[Cue]:
        """The person is ready."""

    def interrupt(self, why: str) -> list[Cue]: ...


def training_command(folder: Path) -> str:
    """The next step, for a folder whose takes are all recorded."""
    clean = [
        f"--clean-label={label.name}" for label in sorted(folder.iterdir()) if is_air(label.name)
    ]
    return shlex.join(
        ["edgegas", "train", str(folder), "-o", f"{folder.resolve().name}.onnx", *clean[:1]]
    )
