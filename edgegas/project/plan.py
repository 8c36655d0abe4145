"""What a project means to record, and with which sensor."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Literal

from edgegas.errors import EdgegasError
from edgegas.samples.channels import Channels
from edgegas.samples.heater import Heater
from edgegas.samples.labels import MOST_LABELS, folder_name_fault, label_key
from edgegas.samples.quantity import is_air
from edgegas.samples.units import without_brackets

MODEL_NAME = "model.onnx"
_CLEAN_LABEL = "air"
_SHORTEST_S, _LONGEST_S = 5, 7200


@dataclass(frozen=True)
class Plan:
    stays: bool
    """Otherwise the smells come in puffs."""
    labels: tuple[str, ...]
    seconds: float
    """Of each puff, or in each jar."""
    heater: Heater | None = None
    channels: tuple[str, ...] = ()
    modulated: bool = False
    """These three are of the sensor that made the recordings."""
    only_taught: bool | None = None
    """No other smell can reach the sensor. None if the person has not been asked."""
    question: Literal["name", "watch", "grade"] | None = None
    """Which smell, is anything unusual, or how far gone? None leaves it as the model has it."""

    @property
    def clean_label(self) -> str | None:
        return next(filter(is_air, self.labels), None)

    @property
    def grades(self) -> tuple[str, ...]:
        gases = tuple(label for label in self.labels if not is_air(label))
        return gases if self.question == "grade" else ()

    @property
    def needs_the_history(self) -> bool:
        """Whether its first model learns from time that has passed, and not only from takes."""
        return self.question in ("watch", "grade")

    def checked(self) -> "Plan":
        """From what a person typed. Clean air is a label of smells that stay, and not of puffs."""
        if not _SHORTEST_S <= self.seconds <= _LONGEST_S:
            raise EdgegasError("A take lasts for between 5 seconds and 2 hours.")
        labels = [checked_name(label) for label in self.labels if label.strip()]
        if len(set(map(label_key, labels))) < len(labels):
            raise EdgegasError("Name each smell once.")
        gases = [label for label in labels if not is_air(label)]
        if self.stays:
            gases.insert(0, next(filter(is_air, labels), _CLEAN_LABEL))
        if self.needs_the_history and not self.stays:
            raise EdgegasError("A watch and grades are for smells that stay.")
        if self.question == "grade" and len(self.grades) < 2:
            raise EdgegasError("Name at least two grades, from the first to the last.")
        if len(gases) < 2 and self.question != "watch":
            wanted = "one smell" if self.stays else "two gases"
            raise EdgegasError(f"Name at least {wanted}, besides clean air.")
        if len(gases) > MOST_LABELS:
            raise EdgegasError(f"A model can have up to {MOST_LABELS} names.")
        return replace(self, labels=tuple(gases))

    def on(self, sensor: Channels, modulated: bool) -> "Plan":
        names = tuple(map(without_brackets, sensor.names))
        return replace(
            self, heater=sensor.heater or self.heater, channels=names, modulated=modulated
        )

    def for_the_sensor_of(self, other: "Plan") -> "Plan":
        return replace(
            self, heater=other.heater, channels=other.channels, modulated=other.modulated
        )

    def with_renamed(self, old: str, new: str) -> "Plan":
        labels = (new if label_key(label) == label_key(old) else label for label in self.labels)
        return replace(self, labels=tuple(dict.fromkeys(labels)))

    def require_same_sensor(self, now: Channels, has_a_model: bool) -> None:
        """Takes of other channels or another heater could not be learned together."""
        if self.heater and now.heater and now.heater != self.heater:
            raise EdgegasError(
                f"The recordings were made with the heater on {self.heater}; set the sensor so "
                "again, or start another project."
            )
        names = tuple(map(without_brackets, now.names))
        # A model that is in use has all of the channels that later ones will read.
        if self.channels not in ((), names) and not has_a_model:
            raise EdgegasError(
                f"The recordings have {', '.join(self.channels)}, and the sensor now gives "
                f"{', '.join(names)}; start it as before, or start another project."
            )


def checked_name(typed: str) -> str:
    """A new label, which becomes the name of a folder."""
    name = unicodedata.normalize("NFC", typed).strip()
    if fault := folder_name_fault(name):
        raise EdgegasError(fault)
    if "," in name:
        raise EdgegasError("A name cannot hold a comma.")
    if label_key(name).startswith(MODEL_NAME):
        raise EdgegasError(f"The name “{name}” is the model's; choose another.")
    return name
