"""Where live frames come from: a serial port, a pipe, or a sensor on the I²C bus."""

from collections import Counter
from collections.abc import Sequence
from typing import Protocol

from edgegas.board.link import Outage
from edgegas.reading.roles_given import GivenRoles, ShownTable
from edgegas.samples.frames import Block
from edgegas.samples.origin import Expected


class Source(Protocol):
    @property
    def name(self) -> str:
        """Empty until there is one."""

    @property
    def has_connected(self) -> bool: ...

    @property
    def can_reconnect(self) -> bool: ...

    @property
    def rate_hz(self) -> float | None:
        """The fastest that it can give, once that is known."""

    @property
    def sensor(self) -> int | None:
        """Which sensor of a kit is being followed."""

    @property
    def notes(self) -> Sequence[str]:
        """What it gives that is not read."""

    @property
    def skipped(self) -> Counter[str]: ...

    @property
    def shown(self) -> ShownTable | None:
        """None unless it reads a table."""

    def use_roles(self, roles: GivenRoles) -> None: ...

    def poll(self) -> list[Block | Outage]:
        """Waits a moment, and returns what happened. Each outage is reported once."""

    def expect(self, expected: Expected) -> bool:
        """Reads for another model from now on. Says whether the samples may change."""

    def require_readable_for(self, expected: Expected) -> None:
        """Raises if it cannot give what another model needs."""

    def close(self) -> None: ...
