"""What the page can ask of a project, beyond what every device offers."""

from collections.abc import Callable
from typing import Any

from edgegas.live.commands import Commands
from edgegas.live.outputs.web.api import Nothing, Offered
from edgegas.live.studio import Studio
from edgegas.project.inventory import Inventory
from edgegas.project.plan import Plan
from edgegas.reading.roles_given import GivenRoles
from edgegas.recording.takes import USUAL_STAY_S, Timing

_FRAMES_IN_A_STAY = 20
"""The fewest that are worth a trip to the jar."""


class ProjectApi:
    def __init__(
        self,
        studio: Studio,
        known: Callable[[], Inventory],
        commands: Commands,
        simulated: list[str],
    ) -> None:
        """`simulated` are the gases of the demo's sensor."""
        self._studio = studio
        self._known, self._commands, self._simulated = known, commands, simulated
        self.calls: Offered = {
            "plan": (Plan, lambda plan: studio.set_plan(plan, known())),
            "roles": (GivenRoles, self._use_roles),
            "record": (Nothing, lambda _: studio.record(known())),
            "go": (Nothing, lambda _: studio.go()),
            "keep-faint": (Nothing, lambda _: studio.keep_faint()),
            "pause": (Nothing, lambda _: studio.pause()),
        }

    def view(self) -> dict[str, Any]:
        return {
            "project": {
                **self._studio.view(),
                "table": self._studio.table,
                "has_history": self._studio.has_history,
                "scans": bool((channels := self._studio.channels) and channels.is_scan),
                "usual": {"puff_s": Timing().exposure_s, "stay_s": USUAL_STAY_S},
                "frames_in_a_stay": _FRAMES_IN_A_STAY,
                "simulated": self._simulated,
            }
        }

    def _use_roles(self, roles: GivenRoles) -> None:
        self._studio.keep_roles(roles, self._known())
        self._commands.put(roles)
