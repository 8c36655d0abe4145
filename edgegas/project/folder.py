"""Where a device keeps things: an ordinary data set, with all that is no part of it out of sight.

A project's folder is laid out so, and so is the folder in which `run MODEL --web` keeps its own.
"""

from pathlib import Path

import msgspec

from edgegas.atomic import make_folder, write_atomically
from edgegas.errors import EdgegasError
from edgegas.project.plan import MODEL_NAME, Plan
from edgegas.reading.roles_given import GivenRoles
from edgegas.recording.draft import SET_ASIDE

OWN = ".edgegas"
"""Training ignores a hidden folder."""


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_NAME
        """Of a project."""
        self.set_aside = path / SET_ASIDE
        self.own = path / OWN
        self.recent = self.own / "recent"
        self.models = self.own / "models"
        self.plan_file = self.own / "project.json"
        self.plan: Plan | None = None
        self._roles_file = self.own / "columns.json"

    def create(self) -> None:
        make_folder(self.set_aside)
        make_folder(self.own, mode=0o700)
        make_folder(self.models)

    def read_plan(self) -> None:
        try:
            self.plan = msgspec.json.decode(self.plan_file.read_bytes(), type=Plan)
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError) as error:
            raise EdgegasError(
                f"{self.plan_file} cannot be read, so the plan is lost. The recordings are not."
            ) from error

    def keep_plan(self, plan: Plan) -> None:
        write_atomically(self.plan_file, msgspec.json.encode(plan))
        self.plan = plan

    def read_roles(self) -> GivenRoles:
        """They are of no table until a person has given some."""
        try:
            return msgspec.json.decode(self._roles_file.read_bytes(), type=GivenRoles)
        except (OSError, ValueError):
            return GivenRoles()

    def keep_roles(self, roles: GivenRoles) -> None:
        write_atomically(self._roles_file, msgspec.json.encode(roles))

    def name_of(self, file: Path) -> str:
        return file.relative_to(self.path).as_posix()
