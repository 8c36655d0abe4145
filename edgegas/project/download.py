"""All that `edgegas learn` needs, for a laptop."""

import zipfile
from pathlib import Path
from typing import IO

from edgegas.datasets.listed import table_in
from edgegas.project.folder import Folder
from edgegas.project.inventory import Inventory
from edgegas.project.plan import MODEL_NAME
from edgegas.project.shelf import Shelf

_FOLDER = "recordings"
COMMAND = ("edgegas", "learn", MODEL_NAME, _FOLDER)


def write_zip(
    file: IO[bytes], folder: Folder, known: Inventory, shelf: Shelf, model: Path | None
) -> None:
    tables = [table_in(folder.path, name) for name in ("recordings", "amounts")]
    own = [folder.plan_file, shelf.renames_file]
    paths = [*(item.path for item in known.items), *known.discarded, *tables, *own]
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            if path and path.exists():
                archive.write(path, f"{_FOLDER}/{folder.name_of(path)}")
        if model:
            archive.write(model, MODEL_NAME)
