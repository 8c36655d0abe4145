"""What `run` keeps across a restart: where clean air was, the drift so far, and the schedule."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from glob import glob
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import msgspec
import numpy as np

from edgegas.arrays import Floats
from edgegas.atomic import write_atomically
from edgegas.errors import EdgegasError
from edgegas.live import systemd
from edgegas.live.messages import TellNote
from edgegas.model.inference import Model
from edgegas.model.zeroing import Zeroing, air_of, levels_of
from edgegas.monitor import Memory
from edgegas.project.folder import OWN
from edgegas.signal.clean_air import CleanAir

_VERSION = 4


@dataclass
class Saved:
    version: int = _VERSION
    model_digest: str = ""
    model_path: str = ""
    """As a URI, since a path need not be Unicode, which JSON must."""
    lineage: str = ""
    port: str | None = None
    """As it was given, or empty if it was not. None in an earlier version."""
    memory: Memory | None = None
    saved_utc_s: float = 0.0
    checked_utc_s: float | None = None
    """When the batch folder was last gone through."""
    tried_batches: dict[str, str] = field(default_factory=dict)
    """For each batch folder, a digest of the files that it held."""

    @property
    def model(self) -> Path | None:
        path = urlsplit(self.model_path).path
        return Path(os.fsdecode(unquote_to_bytes(path))) if path else None

    def memory_for(self, model: Model, now_utc_s: float) -> Memory:
        """Clean air and a re-zero belong to the sensor, and outlive a model. The drift does not."""
        away_s = now_utc_s - self.saved_utc_s
        memory = (self.memory or Memory()).after_absence(away_s, model.card.signal.rules)
        return memory if model.digest == self.model_digest else replace(memory, anomalies=())


def state_folder() -> Path:
    home = Path(os.environ.get("XDG_STATE_HOME") or Path("~/.local/state").expanduser())
    return Path(os.environ.get("STATE_DIRECTORY") or home / "edgegas")


def path_as_text(model: Path) -> str:
    return model.resolve().as_uri()


def state_path(model: Path, port: str | None) -> Path:
    key = hashlib.sha256(os.fsencode(f"{model.absolute()}\n{port or ''}")).hexdigest()[:16]
    return state_folder() / f"{key}.json"


def load(path: Path, model: Model, note: TellNote = lambda _: None) -> Saved:
    """Nothing in it is worth refusing to start for."""
    try:
        plain = msgspec.json.decode(path.read_bytes(), type=dict[str, Any])
        if plain.get("version", _VERSION) < _VERSION and plain.get("memory"):
            plain["memory"] = _upgraded(plain, model)
        return replace(msgspec.convert(plain, Saved), version=_VERSION)
    except (FileNotFoundError, NotADirectoryError):
        return Saved()
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        note(f"{path} cannot be read, so any re-zero and the last day's clean air are lost.")
        return Saved()


def save(path: Path, saved: Saved) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EdgegasError(f"{path}: cannot write it: {error.strerror}.") from error
    write_atomically(path, msgspec.json.encode(saved))


def zeroings_for(path: Path, model: Model) -> list[Zeroing]:
    """The re-zeros that are in force where `run` has used this file or a copy of it."""
    places = (systemd.STATE_FOLDER, state_folder(), path.parent / OWN)
    folders = set(map(os.path.realpath, places))
    # Unlike a path's, this `glob` passes over a folder that belongs to another account.
    files = [Path(folder, name) for folder in folders for name in glob("*.json", root_dir=folder)]  # noqa: PTH207
    memories = [
        state.memory
        for state in (load(file, model) for file in files)
        if state.model_path == path_as_text(path) or state.model_digest == model.digest
    ]
    zeroings = (memory.zeroing_for(model.card) for memory in memories if memory)
    return list(filter(None, zeroings))


def _upgraded(plain: dict[str, Any], model: Model) -> dict[str, Any]:
    """A re-zero knew the clean air of the model in use, and not when that was recorded."""
    memory = plain["memory"] if plain["version"] == 3 else _as_version_3(plain, model)
    trained = model.card.clean_levels
    earlier = memory.get("before_zeroing") or {}
    for zeroing in filter(None, (memory.get("zeroing"), earlier.get("zeroing"))):
        then = levels_of(model.card, zeroing["trained_air"])
        if then is not None and trained is not None and np.allclose(then, trained):
            zeroing["after_utc_s"] = model.card.latest_air_utc_s
    return dict(memory)


def _as_version_3(plain: dict[str, Any], model: Model) -> dict[str, Any]:
    """The memory of version 1 or 2. Some of it has a meaning only for the model that it names."""
    memory, card = plain["memory"], model.card
    memory["anomalies"] = memory.pop("strangeness", ())
    is_same_model = plain["model_digest"] == model.digest
    if plain["version"] == 1 and is_same_model:  # it knew only the ceiling of clean air
        as_trained = CleanAir.as_trained(card.signal.channels[0], card.signal.rules)
        air = msgspec.to_builtins(as_trained)
        memory["clean_air"] = [air | {"ceiling": memory.get("clean_ceiling")}]
    for air in memory["clean_air"] if plain["version"] == 2 else ():
        air["slow_rise"] = {
            "hourly": air["hourly_lows"],
            "into_hour_ms": round(1000 * air["into_hour_s"]),
            "has_crept": air["has_crept"],
        }
    if is_same_model and (trained := card.clean_levels) is not None:
        today = _rezeroed_levels(memory, trained)
        if today is not None:
            memory["zeroing"] = {"air": air_of(card, today), "trained_air": air_of(card, trained)}
    return dict(memory)


def _rezeroed_levels(memory: dict[str, Any], trained: Floats) -> Floats | None:
    """Version 2 kept a continuous model's shift. For puffs, only a re-zero raised the floor."""
    if memory.get("shift"):
        return np.asarray(trained - memory["shift"])
    airs = [air for air in memory.get("clean_air", ()) if air["floor"] is not None]
    if not any(air["floor"] > air["trained"]["clean_floor"] for air in airs):
        return None
    for air in airs:
        air["rezeroed_at"] = air["floor"]
    return np.array([air["floor"] for air in airs])
