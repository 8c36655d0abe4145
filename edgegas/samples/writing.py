"""Frames as the CSV that `record`, `--log` and the page write."""

import csv
import io
import re
from collections.abc import Sequence

from edgegas.arrays import Floats
from edgegas.samples import units
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.quantity import Quantity

TIME_COLUMN = "time_s"
AMBIENT_MARK = "ambient "
HEATER_MARK = "# heater "
AMOUNTS_HEADER = "recording,amount,unit\n"
_RUN_BY_A_SPREADSHEET = "=+-@"
_ADC_INPUT = re.compile(r"A\d\b")
"""A model must remember which input its sensor is on."""


def csv_header(channels: Channels) -> str:
    names = [_title(channel) for channel in channels.gas]
    # A lone channel names no sensor, so that any model of one sensor reads it.
    if len(names) == 1 and not _ADC_INPUT.match(names[0]):
        names = ["_".join(filter(None, ["gas", channels.gas[0].unit]))]
    names += [
        AMBIENT_MARK + channel.name.removeprefix(AMBIENT_MARK) for channel in channels.ambient
    ]
    heater = f"{HEATER_MARK}{channels.heater}\n" if channels.heater else ""
    return heater + _line([TIME_COLUMN, *names])


def gas_titles(header: Sequence[str]) -> tuple[str, ...]:
    """Of such a file. They were gas to the device that wrote it, whatever they are called."""
    return tuple(title for title in header[1:] if not title.startswith(AMBIENT_MARK))


def csv_rows(times_s: Floats, values: Floats) -> str:
    rows = zip(times_s.tolist(), values.tolist(), strict=True)
    return "".join(f"{time_s:.5f},{','.join(map(repr, frame))}\n" for time_s, frame in rows)


def amounts_row(recording: str, amount: Quantity) -> str:
    return _line([path_cell(recording), f"{amount.value:.12g}", amount.unit])


def path_cell(recording: str) -> str:
    return f"./{recording}" if recording[0] in _RUN_BY_A_SPREADSHEET else recording


def _line(cells: list[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue()


def _title(channel: Channel) -> str:
    title = channel.name
    if channel.unit and units.reading_unit(title) != channel.unit:
        title = f"{units.without_brackets(title)} ({channel.unit})"
    return "'" + title if title[:1] in _RUN_BY_A_SPREADSHEET else title
