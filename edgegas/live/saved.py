"""What `run` keeps across a restart: where clean air was, the drift so far, and the schedule."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec

from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.model.inference import Model
from edgegas.monitor import Memory
from edgegas.signal.clean_air import CleanAir

_VERSION = 2


@dataclass
class Saved:
    version: int = _VERSION
    model_digest: str = ""
    memory: Memory | None = None
    saved_utc_s: float = 0.0
    checked_utc_s: float | None = None
    """When the batch folder was last gone through."""
    tried_batches: dict[str, str] = field(default_factory=dict)
    """For each batch folder, a digest of the files that it held."""

    def memory_for(self, model: Model, now_utc_s: float) -> Memory:
        """Clean air belongs to the sensor, and outlives a model. The drift does not."""
        if self.memory is None:
            return Memory()
        away_s = now_utc_s - self.saved_utc_s
        clean_air = tuple(air.after_absence(away_s) for air in self.memory.clean_air)
        is_same_model = model.digest == self.model_digest
        return replace(self.memory, clean_air=clean_air) if is_same_model else Memory(clean_air)


def state_folder() -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser())
    return Path(os.environ.get("STATE_DIRECTORY") or home / "edgegas")


def state_path(model: Path, port: str | None) -> Path:
    key = hashlib.sha256(os.fsencode(f"{model.absolute()}\n{port or ''}")).hexdigest()[:16]
    return state_folder() / f"{key}.json"


def load(path: Path, model: Model) -> Saved:
    """Nothing in it is worth refusing to start for."""
    try:
        plain = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        saved = msgspec.convert(plain, Saved)
        return _upgraded(saved, plain, model) if saved.version == 1 else saved
    except (OSError, ValueError):
        return Saved()


def save(path: Path, saved: Saved) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{path}: cannot write it: {error.strerror}.") from error
    write_atomically(path, msgspec.json.encode(saved))


def _upgraded(saved: Saved, plain: dict[str, Any], model: Model) -> Saved:
    """Version 1 knew only the ceiling of clean air, and only for the model that it names."""
    memory = saved.memory
    if memory and saved.model_digest == model.digest:
        clean_air = CleanAir.as_trained(model.card.signal.channels[0])
        clean_air.ceiling = msgspec.convert(plain["memory"].get("clean_ceiling"), float | None)
        memory = replace(memory, clean_air=(clean_air,))
    return replace(saved, version=_VERSION, memory=memory)
