"""A label and an amount, as a person typed them."""

from dataclasses import dataclass
from pathlib import Path

from edgegas.errors import EdgegasError
from edgegas.project.inventory import Inventory
from edgegas.project.plan import checked_name
from edgegas.reading import quantities
from edgegas.samples.labels import label_key
from edgegas.samples.quantity import Quantity, is_air, is_same_unit


@dataclass(frozen=True)
class Typed:
    label: str
    amount: str = ""
    unit: str = ""
    is_sure: bool = False
    """The person has been asked again, and means it."""

    def checked(self, known: Inventory, file: Path | None = None) -> tuple[str, Quantity | None]:
        """For this file, or for a new one."""
        label, unit = checked_label(self.label, known), self.unit.strip()
        text = quantities.with_unit(self.amount, unit)
        if not text:
            return label, None
        if unit and not is_same_unit(quantities.split(text)[1], unit):
            raise EdgegasError(f"{self.amount!r} is not a number; write one such as 50 or 2.5.")
        value, unit = quantities.parse(text, quantities.decimal_mark([text], may_be_a_comma=True))
        if value == 0 and label == known.clean_label:
            return label, None
        usual_unit = known.unit_of(label, but=file)
        quantity = Quantity.checked(value, unit or usual_unit or "")
        if usual_unit and not is_same_unit(quantity.unit, usual_unit):
            raise EdgegasError(f"The other amounts of {label} are in {usual_unit}; use that unit.")
        return label, Quantity(value, usual_unit or quantity.unit)


def checked_label(typed: str, known: Inventory) -> str:
    label = known.spelt(typed)
    is_nothing = is_air(label) or label_key(label) == "nothing"
    if is_nothing and known.choices.watch and known.clean_label and label not in known.labels:
        return known.clean_label
    if is_air(label) and known.stays is False and label not in known.model_labels:
        raise EdgegasError("Clean air is no gas to learn; leave this exposure without a label.")
    if label in known.labels:
        return label
    if is_air(label) and known.clean_label:
        raise EdgegasError(f"The name for clean air is “{known.clean_label}”; choose that.")
    return checked_name(label)
