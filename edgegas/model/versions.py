"""Replacing a model file, and bringing back the one before it."""

from pathlib import Path

from edgegas.atomic import require_writable, write_atomically
from edgegas.errors import EdgegasError
from edgegas.model.file import is_whole, read_bytes
from edgegas.model.inference import Model


def previous_path(path: Path) -> Path:
    return path.with_name(path.name + ".previous")


def require_replaceable(path: Path) -> None:
    """A slip of the hand, such as `-o data.csv`, must not destroy a recording."""
    require_writable(path)
    other_kind = path.suffix != ".onnx" and path.exists() and path.stat().st_size
    if other_kind and not is_whole(read_bytes(path)):
        raise EdgegasError(f"{path} exists and is not a model; choose another name.")


def replace_model(path: Path, data: bytes) -> None:
    """Keeps the model that was there. At every moment, `path` is the old model or the new."""
    if path.exists() and is_whole(old := read_bytes(path)):
        write_atomically(previous_path(path), old)
    write_atomically(path, data)


def restore(path: Path) -> Model:
    """Swaps the model with its predecessor, so that a second restore undoes the first."""
    if not previous_path(path).exists():
        raise EdgegasError(f"{path}: no earlier model is kept beside it.")
    earlier = read_bytes(previous_path(path))
    model = Model.from_bytes(earlier, str(previous_path(path)))
    current = read_bytes(path) if path.exists() else b""
    write_atomically(path, earlier)  # first, so that a crash cannot lose the model that is wanted
    if is_whole(current):
        write_atomically(previous_path(path), current)
    return model
