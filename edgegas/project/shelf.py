"""The last ten models that were in use, each with its score and report where it has them."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from edgegas.atomic import rename, write_atomically
from edgegas.errors import EdgegasError
from edgegas.model.file import ModelFile, digest_on_disk
from edgegas.model.worth import held_out_accuracy
from edgegas.project.folder import Folder
from edgegas.project.outcomes import Trained

MOST_MODELS = 10
_KEY_DIGITS = 16
"""Of a model's digest."""


@dataclass(frozen=True)
class Kept:
    digest: str
    made: str
    labels: tuple[str, ...]
    batches: int
    accuracy: float | None
    gives_no_names: bool


class Shelf:
    """A model's file is named for its turn and its digest. Any thread may use it."""

    def __init__(self, folder: Folder, note: Callable[[str], None]) -> None:
        self._folder = folder.models
        self._note = note
        self._lock = threading.RLock()
        self._summaries: dict[str, Kept] = {}
        self.renames_file = self._folder / "renames.json"

    def keep(self, file: ModelFile, like: Path) -> None:
        """As the one that was last in use. It gets the permissions of `like`."""
        with self._lock:
            paths, own = self._paths(), self.path_of(file.digest)
            if own is None or own.read_bytes() != file.data:
                own = own or self._folder / f"{0:06}-{_key(file.digest)}.onnx"
                write_atomically(own, file.data, like)
            if paths[-1:] != [own]:
                turn = int(paths[-1].name.partition("-")[0]) + 1 if paths else 1
                rename(own, own.with_name(f"{turn:06}-{_key(file.digest)}.onnx"))
            for oldest in self._paths()[:-MOST_MODELS]:
                self._drop(oldest)

    def models(self) -> list[Kept]:
        """The one that was last in use comes first."""
        with self._lock:
            return [kept for path in reversed(self._paths()) if (kept := self._summary(path))]

    def path_of(self, digest: str) -> Path | None:
        return next((p for p in self._paths() if p.stem.endswith(f"-{_key(digest)}")), None)

    def report_path(self, digest: str) -> Path:
        return self._folder / f"{_key(digest)}.html"

    def score_path(self, digest: str) -> Path:
        return self._folder / f"{_key(digest)}.json"

    def score(self, digest: str) -> Trained | None:
        with suppress(OSError, ValueError):  # the model has its headline figure too
            return msgspec.json.decode(self.score_path(digest).read_bytes(), type=Trained)
        return None

    def renames(self, digest: str) -> dict[str, str]:
        """What a person has made of its labels since it was learned."""
        return self._all_renames().get(_key(digest), {})

    def rename_label(self, old: str, new: str) -> None:
        """Each model goes on giving the old name, and one that is learned from it gives the new."""
        with self._lock:
            earlier, renames = self._all_renames(), {}
            for kept in self.models():
                own = earlier.get(_key(kept.digest), {})
                names = {label: own.get(label, label) for label in kept.labels}
                names = {label: new if name == old else name for label, name in names.items()}
                renames[_key(kept.digest)] = {k: name for k, name in names.items() if k != name}
            write_atomically(self.renames_file, msgspec.json.encode(renames))

    def _all_renames(self) -> dict[str, dict[str, str]]:
        try:
            data = self.renames_file.read_bytes()
            return msgspec.json.decode(data, type=dict[str, dict[str, str]])
        except (FileNotFoundError, NotADirectoryError):
            return {}
        except (OSError, ValueError):
            with suppress(OSError):
                self.renames_file.unlink()
                self._note("The list of renamed labels was damaged, so rename any of them again.")
            return {}

    def _paths(self) -> list[Path]:
        return sorted(self._folder.glob("[0-9][0-9][0-9][0-9][0-9][0-9]-*.onnx"))

    def _summary(self, path: Path) -> Kept | None:
        if known := self._summaries.get(digest_on_disk(path) or ""):
            return known
        try:
            file = ModelFile.read(path)
            card, _ = file.contents()
        except (EdgegasError, ValueError) as error:
            self._note(f"An earlier model is lost. {error}")
            with suppress(EdgegasError):
                rename(path, path.with_suffix(".damaged"))
            return None
        figures = (len(card.batches), held_out_accuracy(card), card.gives_no_names)
        self._summaries[file.digest] = Kept(file.digest, card.made, card.labels, *figures)
        return self._summaries[file.digest]

    def _drop(self, path: Path) -> None:
        key = path.stem.partition("-")[2]
        for file in (path, self.report_path(key), self.score_path(key)):
            file.unlink(missing_ok=True)


def _key(digest: str) -> str:
    return digest[:_KEY_DIGITS]
