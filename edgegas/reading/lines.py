"""Lines of text to samples, for files and ports alike."""

import copy
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from edgegas.errors import EdgegasError
from edgegas.reading import bosch, cells, layouts, names
from edgegas.reading.columns import choose_columns
from edgegas.reading.head import Head
from edgegas.reading.options import ReadOptions
from edgegas.reading.prefixes import has_a_logger, tidy
from edgegas.reading.questions import Questions
from edgegas.reading.roles_given import Role, ShownColumn, ShownTable
from edgegas.reading.sniff import Guess
from edgegas.reading.table import Samples, Table
from edgegas.reading.time_columns import epoch_columns, time_unit
from edgegas.reading.unread import unread_notes
from edgegas.samples import units
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.origin import Origin
from edgegas.samples.writing import TIME_COLUMN, gas_titles

ONLY_SENSOR = -1
"""Stands for the sensor's index in a table that has none."""
_HEAD_ROWS = 120
_HEAD_LINES = 1000
_SHOWN_CHARACTERS = 30
_POSSIBLE_ROLES: dict[cells.Kind, tuple[Role, ...]] = {
    "number": ("gas", "ambient", "time", "step"),
    "moment": ("time",),
}
_BOOT = re.compile(r"(?i)\brst:|\b(re)?(boot|start)|\breset|\bsetup|\binit")
_DIGITS = re.compile(r"\d+")
_USUAL_SHARE = 0.8
"""A name that comes this often, against the readings, is part of every record."""


def head_of(guess: Guess, lines: Sequence[str], options: ReadOptions) -> Head:
    """A table whose header has passed gets the one that the project, the model or Bosch knows."""
    if guess.problem:
        raise EdgegasError(guess.problem)
    data = lines[guess.first_line :][:_HEAD_LINES]
    rows = copy.deepcopy(guess.layout).rows(data, Counter()).rows[:_HEAD_ROWS]
    head = Head.of(guess.layout.names, rows)
    if not head.is_unnamed:
        return head
    if options.roles and len(options.roles.header) == len(head.names):
        return replace(head, names=list(options.roles.header))
    trained = options.expected.origin.header if options.expected else ()
    known = list(trained) if len(trained) == len(head.names) else bosch.missed_header(head)
    return replace(head, names=known or head.names)


class LineReader:
    """Reads lines in the layout that `guess` found in `first_lines`."""

    def __init__(
        self,
        guess: Guess,
        first_lines: Sequence[str],
        options: ReadOptions,
        arriving_hz: float | None = None,
    ) -> None:
        self._is_logged = has_a_logger(first_lines)
        lines, prefixes = tidy(first_lines, self._is_logged)
        self.layout = guess.layout
        head = self._head = head_of(guess, lines, options)
        if options.describes_board and _is_our_own(head, options):
            options = ReadOptions(
                modulated=options.modulated, circuit=options.circuit, expected=options.expected
            )
        if (given := options.roles_for(head.names)) and given.time_unit:
            options = replace(options, time_unit=given.time_unit)
        self.questions = Questions()
        columns = self.columns = choose_columns(head, options, self.questions)
        self.table = Table(head, columns, options, self.layout.usual_decimal, self.questions)
        self.time_unit: str | None = None
        """Of a clock that counts."""
        if columns.times and head.kinds[columns.times[-1]] != "moment":
            self.time_unit = time_unit(
                head, columns.times[-1], options, arriving_hz, self.questions
            )
        if isinstance(self.layout, layouts.Named):
            self._await_whole_records(self.layout, lines[guess.first_line :])
        preamble = sum(map(bool, lines[: guess.first_line]))
        self.skipped: Counter[str] = Counter(text=max(preamble - any(self.layout.names), 0))
        self._first_lines = lines[guess.first_line :][:_HEAD_LINES]
        self._fresh_layout = copy.deepcopy(self.layout)
        self._routine = _routine_lines(self._first_lines, len(head.columns[0]))
        self._has_booted = False
        self._record_stamp = ""
        self._uses_prefix = False
        if prefixes and not columns.times and not options.rate_hz:
            self._choose_prefix(prefixes[guess.first_line :][:_HEAD_LINES])

    @property
    def has_stamps(self) -> bool:
        return bool(self.columns.times) or self._uses_prefix

    @property
    def seconds_per_stamp(self) -> float:
        return units.SECONDS_IN[self.time_unit or "s"]

    @property
    def channels(self) -> Channels:
        """The table's own columns, before any scan is folded."""
        ambient = tuple(Channel(self._head.name(column)) for column in self.columns.ambient)
        heater = self.layout.hello.heater if isinstance(self.layout, layouts.Checked) else None
        return Channels(tuple(map(self._gas_channel, self.columns.gas)), ambient, heater)

    @property
    def spare(self) -> list[Channel]:
        """The sensors that the model does not read."""
        return list(map(self._gas_channel, self.columns.spare))

    @property
    def origin(self) -> Origin:
        columns = self.columns
        time = " + ".join(map(self._head.name, columns.times))
        return Origin(
            header=tuple(self._head.names),
            gas_columns=tuple(columns.gas),
            ambient_columns=tuple(columns.ambient),
            time_column=columns.times[-1] if columns.times else None,
            step_column=columns.step,
            had_choice=columns.had_choice,
            time="the monitor's time prefix" if self._uses_prefix else time or None,
            time_unit=self.time_unit,
            layout=self.layout.description,
        )

    @cached_property
    def shown(self) -> ShownTable:
        head = self._head
        columns = (
            ShownColumn(
                name,
                self.columns.role_of(column),
                self._possible_roles(column),
                tuple(cell.strip()[:_SHOWN_CHARACTERS] for cell in head.columns[column][-3:]),
                counts=head.kinds[column] == "number",
            )
            for column, name in enumerate(head.names)
        )
        return ShownTable(tuple(columns), self.time_unit)

    @property
    def notes(self) -> list[str]:
        """What the lines hold that is not used, and that a person might expect to be."""
        head, columns = self._head, self.columns
        notes = unread_notes(
            self._first_lines, copy.deepcopy(self._fresh_layout), head, columns.identifying
        )
        if columns.derived:
            titles = ", ".join(map(head.title, columns.derived))
            notes.append(f"Left out {titles}, as worked out from another column; see --column.")
        if columns.counters:
            titles = ", ".join(map(head.title, columns.counters))
            notes.append(f"Left out {titles}, as rising like a clock; see --column.")
        return notes

    @property
    def started_s(self) -> float | None:
        """Since 1970, where a column beside the clock gives that."""
        epoch = next(epoch_columns(self._head), None)
        return epoch and float(self._head.numbers(epoch[0])[0]) * units.SECONDS_IN[epoch[1]]

    @property
    def profiles(self) -> dict[int, str]:
        """By sensor, where a column names the heater profile."""
        head, columns = self._head, self.columns
        column = next(iter(head.named(names.PROFILE)), None)
        if column is None or columns.step is None:
            return {}
        if len(chosen := dict(columns.where).get(column, [])) == 1:
            return {ONLY_SENSOR: chosen[0]}
        if columns.sensor is None:
            return {ONLY_SENSOR: head.columns[column][-1].strip()}
        pairs = zip(head.row_values(columns.sensor), head.columns[column], strict=True)
        return {int(sensor): cell.strip() for sensor, cell in pairs if np.isfinite(sensor)}

    def read(self, lines: Sequence[str]) -> Samples:
        lines, prefixes = tidy(lines, self._is_logged)
        samples = self.table.samples_in(*self.layout.rows(lines, self.skipped), self.skipped)
        if self._uses_prefix:
            stamps = self._stamps_of(lines, prefixes or [""] * len(lines))
            texts = [stamps[line] for line in samples.lines]
            if self.time_unit:
                samples = replace(samples, stamps=cells.numbers(texts, ".")[0])
            else:
                samples = replace(samples, stamps=self.table.calendar.seconds(texts))
            samples = samples.only(np.isfinite(samples.stamps))
        return samples if self.columns.times else self._with_boots(samples, lines)

    def require_answers(self) -> None:
        """For the lines so far."""
        self.table.series.ask(self.questions)
        self.questions.require_none()

    def _possible_roles(self, column: int) -> tuple[Role, ...]:
        if isinstance(self.layout, layouts.Checked):
            return ("gas", "ambient", "unused") if column else ("time",)
        possible = _POSSIBLE_ROLES.get(self._head.kinds[column], ())
        return tuple(dict.fromkeys([*possible, self.columns.role_of(column), "unused"]))

    def _choose_prefix(self, prefixes: Sequence[str]) -> None:
        """It is the clock if most readings have one, and not only the chatter among them."""
        stamps = self._stamps_of(self._first_lines, prefixes)
        rows = copy.deepcopy(self.layout).rows(self._first_lines, Counter())
        own = [stamps[line] for line in rows.lines if stamps[line]]
        self._record_stamp = ""
        self._uses_prefix = min(len(own), sum(map(bool, prefixes))) > len(rows.lines) / 2
        if self._uses_prefix and own[-1].isdecimal():
            self.time_unit = "ms"

    def _stamps_of(self, lines: Sequence[str], prefixes: Sequence[str]) -> Sequence[str]:
        """A record of several lines may be stamped only on its first."""
        if not isinstance(self.layout, layouts.Named):
            return prefixes
        stamps = []
        for line, prefix in zip(lines, prefixes, strict=True):
            if prefix and (not line.strip() or self.layout.is_of_a_record(line)):
                self._record_stamp = prefix
            stamps.append(prefix or self._record_stamp)
        return stamps

    def _gas_channel(self, column: int) -> Channel:
        name, described = self._head.name(column), self._head.described(column)
        if isinstance(self.layout, layouts.Checked) and 0 < column <= len(self.layout.hello.units):
            hello = self.layout.hello
            return Channel(name, units.reading_unit(hello.units[column - 1]), hello.adc_bits)
        if column in self.columns.gas:
            units.require_readable(described)
        return Channel(name, units.reading_unit(described))

    def _await_whole_records(self, layout: layouts.Named, lines: Sequence[str]) -> None:
        """So that a reading belongs to the time and the step of its own block of lines."""
        counts = Counter(key for line in lines[-_HEAD_LINES:] for key in layout.parse(line))
        layout.gas = frozenset(layout.keys[column] for column in self.columns.gas)
        least = _USUAL_SHARE * max(counts[key] for key in layout.gas)
        columns = [*self.columns.gas, *self.columns.spare, *self.columns.identifying]
        keys = [layout.keys[column] for column in columns]
        layout.awaited = frozenset(key for key in keys if counts[key] >= least)

    def _with_boots(self, samples: Samples, lines: Sequence[str]) -> Samples:
        """With no clock to step back, boot text is the sign of a restart."""
        follows_boot = np.zeros(len(samples) + 1, bool)
        follows_boot[0] = self._has_booted
        if len(samples) < len(lines):
            for line in np.setdiff1d(np.arange(len(lines)), samples.lines).tolist():
                if _BOOT.search(lines[line]) and _DIGITS.sub("", lines[line]) not in self._routine:
                    follows_boot[np.searchsorted(samples.lines, line)] = True
        self._has_booted = bool(follows_boot[-1])
        return replace(samples, restarts=follows_boot[:-1])


def _routine_lines(lines: Sequence[str], row_count: int) -> set[str]:
    """Words of booting that come with most readings, as in "measurement started"."""
    counts = Counter(_DIGITS.sub("", line) for line in lines if _BOOT.search(line))
    return {line for line, count in counts.items() if count >= max(2, row_count / 12)}


def _is_our_own(head: Head, options: ReadOptions) -> bool:
    """Whether `record` or `--log` wrote it: the time, the model's channels, and ambient ones."""
    wanted = options.expected.channels.names if options.expected else ()
    gas = gas_titles(head.names)
    has_channels = all(map(head.matches, wanted)) if len(gas) > 1 else head.matches("gas") == [1]
    return head.names[0] == TIME_COLUMN and has_channels and len(gas) >= len(wanted)
