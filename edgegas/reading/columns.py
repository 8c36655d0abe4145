"""Decides what each column is for. An obvious choice is taken, and a doubtful one is asked."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.reading import bosch, cells, names, roles
from edgegas.reading.head import Head
from edgegas.reading.options import ALL_COLUMNS, ReadOptions
from edgegas.reading.questions import Questions
from edgegas.reading.roles_given import GivenRoles, Role
from edgegas.reading.time_columns import epoch_columns, time_columns
from edgegas.samples import units
from edgegas.samples.channels import MOST_GAS_CHANNELS
from edgegas.samples.origin import Expected

_MOST_SERIES = 64
"""A column of more distinct numbers than this holds readings, whatever it is called."""


@dataclass(frozen=True)
class Columns:
    gas: list[int]
    spare: list[int]
    """Other sensors, which a model does not read. A live recording keeps them all the same."""
    ambient: list[int]
    times: list[int]
    """One column, a date and a time of day, or none."""
    step: int | None
    sensor: int | None
    """Of a kit."""
    where: list[tuple[int, list[str]]]
    validity: list[bosch.Test]
    had_choice: bool
    label: int | None = None
    amount: int | None = None
    amount_unit: int | None = None
    series: Sequence[int] = ()
    """They tell which sensor a row belongs to, so each must hold only one value."""
    derived: Sequence[int] = ()
    """They were left out unasked, as worked out from another column."""
    counters: Sequence[int] = ()
    """They were left out unasked, only for how evenly they rise."""

    def role_of(self, column: int) -> Role:
        by_role: dict[Role, Sequence[int | None]] = {
            "gas": self.gas + self.spare,
            "ambient": self.ambient,
            "time": self.times,
            "step": [self.step],
        }
        return next((role for role, own in by_role.items() if column in own), "unused")

    @property
    def identifying(self) -> list[int]:
        """The columns that say when and of what a row's readings are."""
        optional = (self.step, self.sensor, self.label, self.amount, self.amount_unit)
        singles = [column for column in optional if column is not None]
        return [*self.times, *singles, *(column for column, _ in [*self.where, *self.validity])]


def choose_columns(head: Head, options: ReadOptions, questions: Questions) -> Columns:
    where = _filters(head, options)
    filtered = [column for column, _ in where]
    # Rows with one of several values may still be several sensors, steps or series.
    settled = [column for column, values in where if len(values) == 1]
    if given := options.roles_for(head.names):
        return _as_given(head, given, where, replace(options, columns=(ALL_COLUMNS,)), questions)
    times = time_columns(head, options)
    label = head.find(options.label_column) if options.label_column else None
    step = _step_column(head, options, settled)
    sensor = next((i for i in head.named(names.KIT_SENSOR) if i not in settled), None)
    amount = _amount_column(head, options)
    amount_unit = None if amount is None else next(iter(head.named(names.UNIT)), None)
    taken = {*times, *filtered, label, amount, amount_unit, step, sensor}

    marked = [head.find(name) for name in names.split_list(head.names, options.ambient_columns)]
    marked = marked or _trained_ambient(head, options.expected)
    ambient = [i for i in head.of_kind("number") if i in marked or roles.is_ambient(head, i)]
    mixed = {*filtered} - {*settled, label, step, sensor}
    series = [i for i in _series_columns(head) if i not in taken - mixed]
    candidates = reading_columns(head, {*taken, *ambient, *series}) or [
        i for i in series if head.kinds[i] == "number"
    ]
    derived = [] if ALL_COLUMNS in options.columns else roles.derived_among(head, candidates)
    candidates = [i for i in candidates if i not in derived]
    gas = _gas_columns(head, candidates, options, step is not None, questions)
    if len(gas) > MOST_GAS_CHANNELS:
        raise EdgegasError(
            f"it has {len(gas)} gas columns, and the limit is {MOST_GAS_CHANNELS}; "
            "choose some with --column."
        )
    is_kit = bool(head.named(names.KIT_SENSOR))  # its other ids go with the index
    is_chosen = options.columns or options.expected
    is_models_choice = options.expected and set(options.columns) <= {ALL_COLUMNS}
    has_spare = options.keeps_spare and is_models_choice and step is None and not head.is_unnamed
    return Columns(
        gas=gas,
        spare=[i for i in candidates if has_spare and i not in gas][: MOST_GAS_CHANNELS - len(gas)],
        ambient=[i for i in ambient if i not in {*taken, *gas}],
        times=times,
        step=step,
        sensor=sensor,
        label=label,
        amount=amount,
        amount_unit=amount_unit,
        series=[] if is_kit else [i for i in series if i not in gas],
        where=where,
        validity=bosch.validity_tests(head),
        had_choice=len(candidates) + len(derived) > 1,
        derived=[] if is_chosen else derived,
        counters=[] if is_chosen else _unexplained_counters(head, {*taken, *gas}),
    )


def _as_given(
    head: Head,
    given: GivenRoles,
    where: list[tuple[int, list[str]]],
    options: ReadOptions,
    questions: Questions,
) -> Columns:
    sensors, step = given.columns("gas"), next(iter(given.columns("step")), None)
    as_recorded = replace(head, names=list(map(head.name, range(len(head.names)))))
    gas = _gas_columns(as_recorded, sensors, options, step is not None, questions)
    return Columns(
        gas=gas,
        spare=[column for column in sensors if column not in gas],
        ambient=given.columns("ambient"),
        times=given.columns("time"),
        step=step,
        sensor=next((i for i in head.named(names.KIT_SENSOR) if i not in dict(where)), None),
        where=where,
        validity=bosch.validity_tests(head),
        had_choice=True,
    )


def reading_columns(head: Head, taken: set[int | None]) -> list[int]:
    """The columns that could hold a gas sensor's readings."""
    numeric = [i for i in head.of_kind("number") if i not in taken]
    others = {*head.named(names.BOOKKEEPING), *head.named(names.STEP)}
    others |= set(head.named(names.TIME)) - set(head.named(names.PERHAPS_TIME))
    others |= {column for column, _ in epoch_columns(head)}
    rest = [i for i in numeric if i not in others and not roles.is_ambient(head, i)]
    # Beside named columns, one with no name is somebody's sums.
    named = [i for i in rest if head.names[i]]
    rest = named or rest
    # A lone counter can be looked at, though training refuses it.
    return [i for i in rest if not roles.is_counter(head, i, i == numeric[0])] or rest


def _unexplained_counters(head: Head, taken: set[int | None]) -> list[int]:
    """A sensor that warms up can rise as evenly as a clock, though not by one in each row."""
    named = [i for i in head.of_kind("number") if head.names[i] and i not in taken]
    unknown = [i for i in named if not names.is_known(head.names[i])]
    return [i for i in unknown if roles.is_counter(head, i) and head.step(i) != 1]


def _filters(head: Head, options: ReadOptions) -> list[tuple[int, list[str]]]:
    """The person's or else, where this table has their columns, the model's."""
    tests = [text.partition("=")[::2] for text in options.where]
    if not tests and options.expected:
        remembered = (text.partition("=")[::2] for text in options.expected.where)
        tests = [(name, value) for name, value in remembered if head.matches(name)]
    found = [(head.find(name), text.strip()) for name, text in tests]
    return [(column, _values_in(text, head.columns[column])) for column, text in found]


def _values_in(text: str, column: Sequence[str]) -> list[str]:
    """Commas part the values, unless a cell is the whole text. One may be, beyond the head."""
    if "," not in text or any(cells.is_same(text, cell) for cell in set(column)):
        return [text]
    return [text, *filter(str.strip, text.split(","))]


def _amount_column(head: Head, options: ReadOptions) -> int | None:
    if options.amount_column:
        return head.find(options.amount_column)
    return next(iter(head.named(names.AMOUNT)), None) if options.label_column else None


def _step_column(head: Head, options: ReadOptions, filtered: list[int]) -> int | None:
    trained = options.expected.origin if options.expected else None
    if options.step_column:
        found = [head.find(options.step_column)]
    elif options.modulated:  # the steps are then samples of one signal
        found = []
    elif trained and trained.step_column is not None and tuple(head.names) == trained.header:
        found = [trained.step_column]
    else:
        found = [i for i in head.named(names.STEP) if _holds_few_whole_numbers(head, i)]
    return next((column for column in found if column not in filtered), None)


def _holds_few_whole_numbers(head: Head, column: int) -> bool:
    values = head.numbers(column)
    return bool(len(values) and np.all((values % 1 == 0) & (values >= 0) & (values < _MOST_SERIES)))


def _series_columns(head: Head) -> list[int]:
    def identifies(column: int) -> bool:
        if head.kinds[column] == "text":
            return True
        values = {cell.strip() for cell in head.columns[column]}
        is_counter = head.step(column) and len(values) == len(head.columns[column])
        is_small = all(value.isdecimal() for value in values) and len(values) <= _MOST_SERIES / 2
        has_readings_after = any(i > column for i in head.of_kind("number"))
        return is_small and has_readings_after and not is_counter

    return [i for i in head.named(names.SERIES) if identifies(i)]


def _trained_ambient(head: Head, expected: Expected | None) -> list[int]:
    is_same_table = expected and tuple(head.names) == expected.origin.header
    return list(expected.origin.ambient_columns) if expected and is_same_table else []


def _gas_columns(
    head: Head, candidates: list[int], options: ReadOptions, is_scan: bool, questions: Questions
) -> list[int]:
    given = names.split_list(head.names, options.columns)
    wants_all = given == [ALL_COLUMNS] and ALL_COLUMNS not in head.names
    if given and not wants_all:
        return list(dict.fromkeys(map(head.find, given)))
    if options.expected and (
        trained := _trained_columns(head, candidates, options.expected, is_scan)
    ):
        return trained
    if not candidates:
        raise EdgegasError("no column holds a gas sensor's readings; name one with --column.")
    gas_named = [i for i in head.named(names.GAS) if i in candidates]
    if is_scan or _is_one_sensor_wanted(options):
        resistances = [i for i in gas_named if "resist" in head.names[i].lower()]
        candidates = next(filter(None, [resistances, gas_named, candidates]))
    elif wants_all or not head.is_unnamed:
        return candidates
    if len(candidates) > 1:
        titles = " or ".join(map(head.title, candidates[:12]))
        several = not is_scan and not options.expected
        is_plain = several and not any(roles.could_be_ambient(head, i) for i in candidates)
        questions.ask(
            f"the readings could be in column {titles}; "
            f"choose {'some' if several else 'one'} with --column",
            "--column",
            ",".join(map(head.as_option, candidates)) if is_plain else None,
        )
    return candidates[-1:]


def _is_one_sensor_wanted(options: ReadOptions) -> bool:
    return options.expected is not None and len(options.expected.channels.gas) == 1


def _trained_columns(
    head: Head, candidates: list[int], expected: Expected, is_scan: bool
) -> list[int]:
    """The model's channels, in its order. Empty if the table must show which is the sensor."""
    origin = expected.origin
    if tuple(head.names) == origin.header and origin.gas_columns:
        return list(origin.gas_columns)
    wanted = (
        [origin.header[c] for c in origin.gas_columns] if is_scan else list(expected.channels.names)
    )
    found = [head.matches(name) if name and not name.isdecimal() else [] for name in wanted]
    if found and all(len(columns) == 1 for columns in found):
        return [columns[0] for columns in found]
    titles = ", ".join(map(head.title, candidates))
    if is_scan:
        return []
    if len(wanted) > 1:
        is_nameless = head.is_unnamed or not any(origin.header)
        if is_nameless and len(candidates) == len(wanted):
            return candidates
        missing = [
            repr(name) for name, columns in zip(wanted, found, strict=True) if len(columns) != 1
        ]
        raise EdgegasError(
            f"the model needs the channel {', '.join(missing)}, but this has {titles or 'none'}; "
            f"if they go by other names here, give all {len(wanted)} with --column, in the order "
            f"{', '.join(wanted)}."
        )
    # One sensor of several must not stand in for another. Our own files name no sensor.
    is_anonymous = {units.bare(head.names[i]) for i in candidates} <= {"", "gas", "reading"}
    if any(origin.header) and origin.had_choice and not is_anonymous:
        raise EdgegasError(
            f"the model was trained on the column {wanted[0]!r}, but this has {titles}; "
            "choose one with --column."
        )
    return []
