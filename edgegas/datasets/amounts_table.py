"""The known amounts of a data set: `amounts.csv`, and one unit for each gas."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from edgegas.datasets.labelled import Labelled
from edgegas.datasets.listed import RECORDING_COLUMN, FileNames
from edgegas.datasets.places import files_in
from edgegas.errors import EdgegasError, naming
from edgegas.reading import quantities
from edgegas.reading.documents import WORKBOOKS
from edgegas.reading.side_table import read_side_table
from edgegas.samples import units
from edgegas.samples.labels import label_key
from edgegas.samples.quantity import Quantity, is_air, is_same_unit

COLUMNS = {**RECORDING_COLUMN, "amount": ("concentration", "value"), "unit": ("units",)}


def stated_amount(
    text: str, mark: str | None, label: str, clean_label: str | None, usual_unit: str = ""
) -> Quantity | None:
    """None for a blank, and for clean air."""
    if not text:
        return None
    value, unit = quantities.parse(text, mark)
    is_clean = label_key(label) == label_key(clean_label or "")
    if value >= 0 and (is_clean or (value == 0 and is_air(label))):
        return None
    return Quantity.checked(value, unit or usual_unit)


class ListedAmounts:
    def __init__(self, table_path: Path) -> None:
        table = read_side_table(table_path, COLUMNS, optional=("unit",))
        named_unit = units.any_unit(table.titles["amount"])
        texts = [
            quantities.with_unit(row["amount"], row["unit"] or named_unit) for _, row in table.rows
        ]
        self._path = table_path
        self._mark = quantities.decimal_mark(texts, table.delimiter == ";")
        self._usual_unit = quantities.only_unit(texts)
        if table_path.suffix.lower() in WORKBOOKS:
            _require_no_fractions(texts, table_path)

        # The files are listed after the table was read, since a page may be adding to both.
        names = FileNames(files_in(table_path.parent, []), table_path.parent)
        self._listed: dict[Path, tuple[str, int]] = {}
        for (line, row), text in zip(table.rows, texts, strict=True):
            with naming(f"{table_path}, line {line}"):
                file = names.file_called(row["recording"])
                earlier_text, earlier_line = self._listed.setdefault(file, (text, line))
                if earlier_text != text:
                    raise EdgegasError(
                        f"line {earlier_line} gives {row['recording']} another amount."
                    )

    def amount_of(self, file: Path, label: str, clean_label: str | None) -> Quantity | None:
        if file not in self._listed:
            return None
        with naming(self._place_of(file)):
            text, _ = self._listed[file]
            return stated_amount(text, self._mark, label, clean_label, self._usual_unit)

    def applied_to(self, item: Labelled, clean_label: str | None) -> Labelled:
        file = Path(item.recording.source)
        if item.amount or file not in self._listed:
            return item
        amount = self.amount_of(file, item.label, clean_label)
        return replace(item, amount=amount, amount_place=self._place_of(file))

    def _place_of(self, file: Path) -> str:
        return f"{self._path}, line {self._listed[file][1]}"


def in_one_unit_each(items: Sequence[Labelled], known: Mapping[str, str]) -> list[Labelled]:
    """A gas's unit is the one that a model already has for it, or else its commonest."""
    counts = Counter((item.label, item.amount.unit) for item in items if item.amount)
    unit_of = {**{label: unit for (label, unit), _ in reversed(counts.most_common())}, **known}

    def respelt(item: Labelled) -> Labelled:
        if not item.amount:
            return item
        unit = unit_of[item.label]
        if not is_same_unit(item.amount.unit, unit):
            whose = "the model's" if item.label in known else "the other"
            raise EdgegasError(
                f"{item.amount_place}: this amount is in {item.amount.unit}, and {whose} amounts "
                f"of {item.label} are in {unit}; give them all in one unit."
            )
        return replace(item, amount=Quantity(item.amount.value, unit))

    return list(map(respelt, items))


def _require_no_fractions(texts: Sequence[str], workbook: Path) -> None:
    """A workbook keeps a cell that shows 5% as 0.05."""
    percentages = [number for number, unit in map(quantities.split, texts) if unit.startswith("%")]
    if percentages and all(re.fullmatch(r"0(\.\d+)?|1(\.0)?", each) for each in percentages):
        raise EdgegasError(
            f"{workbook}: its {percentages[0]} could be a percentage or a fraction of one; "
            "save the table as CSV, which keeps what the cells show."
        )
