"""The map of the smells for the model in use, and the present reading's place on it."""

from pathlib import Path
from typing import Any

from edgegas.errors import EdgegasError
from edgegas.live.status import Status
from edgegas.model.file import ModelFile
from edgegas.model.smell_map import Patch, SmellMap


class Map:
    """A model's windows are read only once a browser asks for them. Any thread may use it."""

    def __init__(self) -> None:
        self._drawn: tuple[str, SmellMap | None] = "", None  # with its model's digest

    def patches(self, model: Path | None, digest: str) -> list[Patch]:
        if model and digest != self._drawn[0]:
            try:
                file = ModelFile.read(model)
            except EdgegasError:  # it has been replaced, which the page is told of elsewhere
                return []
            self._drawn = file.digest, SmellMap.of(*file.contents(with_store=True))
        drawn = self._of(digest)
        return drawn.patches if drawn else []

    def reading(self, status: Status) -> dict[str, Any] | None:
        drawn, verdict = self._of(status.model_digest), status.verdict
        if not (drawn and status.window and status.readings):
            return None
        is_clean = status.state.state == "clean_air" and not status.card.signal.has_onsets
        near = [status.card.clean_label] if is_clean else verdict.candidates if verdict else ()
        place = near and drawn.place(status.window, near[0] or "")
        return {"place": place, "near": near} if place else None

    def _of(self, digest: str) -> SmellMap | None:
        drawn_for, drawn = self._drawn
        return drawn if drawn_for == digest else None
