"""What a person can say about how to read their samples."""

from dataclasses import dataclass, replace

from edgegas.samples.origin import Circuit, Expected


@dataclass(frozen=True)
class ReadOptions:
    column: str | None = None
    time_column: str | None = None
    time_unit: str | None = None
    where: tuple[str, ...] = ()
    """Each is COLUMN=VALUE."""
    rate_hz: float | None = None
    decimal: str | None = None
    sheet: str | None = None
    modulated: bool = False
    """The readings are meant to cycle, because the heater does."""
    circuit: Circuit | None = None
    label_column: str | None = None
    expected: Expected | None = None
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
