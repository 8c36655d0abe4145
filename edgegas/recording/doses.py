"""The amounts that `record` is told to ask for, and the table that it keeps of them."""

from collections.abc import Sequence
from pathlib import Path

from edgegas.errors import EdgegasError, UsageError
from edgegas.reading import quantities
from edgegas.samples.quantity import AMOUNTS_FILE, Quantity, is_air, is_same_unit
from edgegas.samples.writing import AMOUNTS_HEADER, amounts_row


def wanted_amounts(texts: Sequence[str], labels: Sequence[str]) -> dict[str, list[Quantity]]:
    """Each text is like `ethanol=10,50,100ppm`. One that names no gas is for every gas."""
    wanted: dict[str, list[Quantity]] = {}
    for text in texts:
        gas, _, listed = (part.strip() for part in text.rpartition("="))
        if gas not in ("", *labels):
            raise UsageError(
                f"--amounts {text} must be like {labels[-1]}=10,50,100ppm, for one of --labels."
            )
        try:
            parsed = [quantities.parse(part.strip(), ".") for part in listed.split(",")]
            doses = [Quantity.checked(value, unit or parsed[-1][1]) for value, unit in parsed]
            if not all(is_same_unit(each.unit, doses[0].unit) for each in doses):
                raise EdgegasError("give them all in one unit.")
        except EdgegasError as error:
            raise UsageError(f"--amounts {text}: {error}") from None
        wanted |= dict.fromkeys([gas] if gas else [g for g in labels if not is_air(g)], doses)
    return wanted


def require_own_table(folder: Path) -> None:
    """A table that a spreadsheet has saved in its own way would be spoilt by our rows."""
    path = folder / AMOUNTS_FILE
    if path.exists():
        first_line = path.read_text("utf-8-sig", errors="replace").partition("\n")[0]
        if first_line.strip() != AMOUNTS_HEADER.strip():
            raise EdgegasError(
                f"{path}: `record` can add to it only if it is UTF-8, and its first line is "
                f"{AMOUNTS_HEADER.strip()}; save it so, or record into another folder."
            )


def note_amount(folder: Path, recording: Path, amount: Quantity | None) -> None:
    if amount is None:
        return
    path = folder / AMOUNTS_FILE
    earlier = path.read_bytes() if path.exists() else b""
    start = AMOUNTS_HEADER if not earlier else "" if earlier.endswith(b"\n") else "\n"
    with path.open("a", encoding="utf-8") as file:
        file.write(start + amounts_row(recording.relative_to(folder).as_posix(), amount))
