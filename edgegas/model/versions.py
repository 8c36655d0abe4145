"""Replacing a model file without ever losing a model that cannot be made again."""

from pathlib import Path

from edgegas.atomic import rename, require_writable, write_atomically
from edgegas.errors import EdgegasError
from edgegas.model.file import ModelFile, is_whole, read_bytes
from edgegas.model.inference import Model


def previous_path(path: Path) -> Path:
    return path.with_name(path.name + ".previous")


def require_replaceable(path: Path) -> None:
    """A slip of the hand, such as `-o data.csv`, must not destroy a recording."""
    require_writable(path)
    is_other_kind = path.suffix != ".onnx" and path.exists() and path.stat().st_size
    if is_other_kind and not is_whole(read_bytes(path)):
        raise EdgegasError(f"{path} exists and is not a model; choose another name.")


def replace_model(path: Path, data: bytes, like: Path | None = None) -> list[str]:
    """The model that was there becomes the previous one. Returns notes for the person.

    It waits under a third name until the new one is in place. So at every moment `path` is the
    old model or the new, and a failure leaves the previous one as it was. A new file
    gets the permissions of `like`.
    """
    notes = _finish_replacing(path)
    if old := _whole_model(path):
        write_atomically(_outgoing_path(path), old, like=path)
    try:
        write_atomically(path, data, None if old else like)
    finally:
        notes += _finish_replacing(path)
    return notes


def restore(path: Path) -> Model:
    """Swaps the model with its predecessor, so that a second restore undoes the first."""
    _finish_replacing(path)
    if not previous_path(path).exists():
        raise EdgegasError(f"{path}: no earlier model is kept beside it.")
    earlier = ModelFile.read(previous_path(path))
    model = Model(earlier)
    replace_model(path, earlier.data)
    return model


def _outgoing_path(path: Path) -> Path:
    return path.with_name(path.name + ".outgoing")


def _finish_replacing(path: Path) -> list[str]:
    """Also after a crash, which may have come before or after the new model was in place."""
    outgoing, current = _whole_model(_outgoing_path(path)), _whole_model(path)
    if not outgoing:
        return []
    if outgoing == current:
        _outgoing_path(path).unlink()
        return []
    notes = []
    displaced = _whole_model(previous_path(path))
    if displaced and _is_irreplaceable(displaced, survivors=(outgoing, current)):
        kept = path.with_name(f"{path.name}.kept-{displaced[-8:].decode()}")
        rename(previous_path(path), kept)
        notes.append(f"An earlier model has updates that these lack, so it is kept as {kept}.")
    rename(_outgoing_path(path), previous_path(path))
    return notes


def _is_irreplaceable(data: bytes, survivors: tuple[bytes, ...]) -> bool:
    """Whether it has updates that no surviving model carries on."""
    if data in survivors:
        return False
    history = _history(data)
    if history is None:
        return True  # from a later edgegas, so there is no telling
    is_carried_on = any((_history(other) or ())[: len(history)] == history for other in survivors)
    return len(history) > 1 and not is_carried_on


def _history(data: bytes) -> tuple[tuple[str, str], ...] | None:
    try:
        batches = ModelFile(data, "the model").plain_card()["batches"]
        return tuple((batch["name"], batch["added"]) for batch in batches)
    except (EdgegasError, ValueError, KeyError, TypeError):
        return None


def _whole_model(path: Path) -> bytes:
    """Empty if there is none."""
    data = read_bytes(path) if path.exists() else b""
    return data if is_whole(data) else b""
