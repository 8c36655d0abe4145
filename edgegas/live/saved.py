"""What `run` keeps across a restart: where clean air was, the drift so far, and the schedule."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.monitor import Memory

_MEMORY_LASTS_S = 6 * 3600
"""After longer than this, drift alone could look like gas."""


@dataclass
class Saved:
    version: int = 1
    model_digest: str = ""
    memory: Memory | None = None
    saved_utc_s: float = 0.0
    checked_utc_s: float | None = None
    """When the batch folder was last gone through."""
    tried_batches: dict[str, str] = field(default_factory=dict)
    """For each batch folder, a digest of the files that it held."""

    def memory_for(
        self, model_digest: str, now_utc_s: float, ceiling: float | None
    ) -> Memory | None:
        if self.memory is None or model_digest != self.model_digest:
            return None
        stale = now_utc_s - self.saved_utc_s > _MEMORY_LASTS_S
        return Memory(ceiling, self.memory.strangeness) if stale else self.memory


def state_path(model: Path, port: str | None) -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser())
    key = hashlib.sha256(os.fsencode(f"{model.absolute()}\n{port or ''}")).hexdigest()[:16]
    return Path(os.environ.get("STATE_DIRECTORY") or home / "edgegas") / f"{key}.json"


def load(path: Path) -> Saved:
    """Nothing in it is worth refusing to start for."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=Saved)
    except (OSError, ValueError):
        return Saved()


def save(path: Path, saved: Saved) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{path}: cannot write it: {error.strerror}.") from error
    write_atomically(path, msgspec.json.encode(saved))
