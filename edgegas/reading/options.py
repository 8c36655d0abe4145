"""What a person can say about how to read their samples."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgegas.reading.roles_given import GivenRoles
from edgegas.samples.origin import Circuit, Expected

ALL_COLUMNS = "all"


@dataclass(frozen=True)
class ReadOptions:
    columns: tuple[str, ...] = ()
    """As typed: each is a name, a number, several of them with commas between, or `all`."""
    ambient_columns: tuple[str, ...] = ()
    time_column: str | None = None
    time_unit: str | None = None
    step_column: str | None = None
    where: tuple[str, ...] = ()
    """Each is COLUMN=VALUE."""
    rate_hz: float | None = None
    decimal: str | None = None
    sheet: str | None = None
    modulated: bool = False
    """The readings are meant to cycle, because the heater does."""
    circuit: Circuit | None = None
    label_column: str | None = None
    amount_column: str | None = None
    roles: GivenRoles | None = None
    """From a project's page. For their own table, they replace the options that name columns."""
    expected: Expected | None = None
    keeps_spare: bool = False
    """Blocks also carry the channels that the model does not read."""
    describes_board: bool = False
    """They are for a board's own lines, and not for the recordings that edgegas wrote of them."""

    def expecting(self, expected: Expected) -> "ReadOptions":
        """These options, completed by how a model's training recordings were read."""
        return replace(
            self,
            modulated=self.modulated or expected.modulated,
            circuit=self.circuit or expected.circuit,
            expected=expected,
        )

    def roles_for(self, header: Sequence[str]) -> GivenRoles | None:
        return self.roles if self.roles and self.roles.header == tuple(header) else None

    @property
    def sought(self) -> tuple[str, ...]:
        """The gas columns that the data should have, as the person or else the model names them."""
        if given := tuple(column for column in self.columns if column != ALL_COLUMNS):
            return given
        origin = self.expected.origin if self.expected else None
        return tuple(filter(None, (origin.header[c] for c in origin.gas_columns))) if origin else ()
