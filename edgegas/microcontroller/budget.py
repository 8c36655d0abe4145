"""What an exported model takes of a board's flash and RAM, and the network that a budget allows."""

from typing import Any, NamedTuple

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.microcontroller.network import Network, Table
from edgegas.microcontroller.small import model_fields
from edgegas.microcontroller.teacher import Teacher
from edgegas.native import Fields, ffi, lib, new

_CODE_BYTES = 15_500
_FIXED_RAM_BYTES = 2000
"""The steps with the C library's `logf` and `expf`, and then their structs and the stack. Both are
rounded up from a Cortex-M4F, and tests/microcontroller holds them to that."""
_WORD_BYTES = 4
_FEWEST_UNITS = 8
_UNITS = 32
_UNITS_OF_A_LABEL = 2
_MOST_UNITS = 128
"""A network has the former two added up, to at most this. Its teacher is smooth, so few do."""


class Size(NamedTuple):
    """In bytes."""

    flash: float
    ram: float

    @property
    def avr_ram(self) -> float:
        """It keeps the tables there too."""
        return self.ram + self.flash - _CODE_BYTES


def size_of(fields: Fields) -> Size:
    """Takes those of an `eg_model`."""
    numbers = lib.eg_nose_memory(new("eg_model", fields)) + len(fields["channel_names"])
    flash = _CODE_BYTES + _stored_bytes(ffi.typeof("eg_model *"), [fields])
    return Size(flash, _FIXED_RAM_BYTES + _WORD_BYTES * numbers)


def units_within(budget: Size, teacher: Teacher) -> int:
    labels = len(teacher.model.card.labels)
    wanted = min(_UNITS + _UNITS_OF_A_LABEL * labels, _MOST_UNITS)
    least, next_larger = (_size_with(n, teacher) for n in (_FEWEST_UNITS, _FEWEST_UNITS + 1))
    if least.ram > budget.ram:
        raise EdgegasError(
            f"It needs {least.ram / 1000:.1f} kB of RAM, to hold a window or a minute of readings; "
            "allow that with --ram, or train on fewer readings a second or a shorter --window."
        )
    if least.flash > budget.flash:
        raise EdgegasError(
            f"It needs at least {least.flash / 1000:.1f} kB of flash; "
            "allow that with --flash, or train on fewer labels or channels."
        )
    more = (budget.flash - least.flash) // (next_larger.flash - least.flash)
    return min(wanted, _FEWEST_UNITS + int(more))


def _size_with(units: int, teacher: Teacher) -> Size:
    card, densities = teacher.model.card, teacher.likelihood.density.labels
    labels, width = densities.means.shape
    to_units, to_labels = (Table.of(np.zeros((units, count))) for count in (width, labels))
    blank = Network(np.zeros(width), to_units, np.zeros(units), to_labels, np.zeros(labels))
    return size_of(model_fields(card, blank, teacher.likelihood, teacher.regressions))


def _stored_bytes(kind: Any, value: Any) -> int:
    """Of what a value points to, on a 32-bit core."""
    if not value:
        return 0
    if isinstance(value, str):
        return len(value.encode()) + 1
    if kind.kind == "struct":
        return sum(_stored_bytes(field.type, value.get(name)) for name, field in kind.fields)
    if kind.kind == "pointer":
        return sum(_own_bytes(kind.item) + _stored_bytes(kind.item, each) for each in value)
    return 0


def _own_bytes(kind: Any) -> int:
    if kind.kind == "struct":
        return sum(max(_own_bytes(field.type), _WORD_BYTES) for _, field in kind.fields)
    if kind.kind == "array":
        return int(kind.length * _own_bytes(kind.item))
    return min(int(ffi.sizeof(kind)), _WORD_BYTES)
