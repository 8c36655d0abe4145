"""Frames as the CSV that `record` and `--log` write."""

import csv
import io

from edgegas.arrays import Floats
from edgegas.samples import units
from edgegas.samples.channels import Channel, Channels

TIME_COLUMN = "time_s"
AMBIENT_MARK = "ambient "


def csv_header(channels: Channels) -> str:
    names = [_title(channel) for channel in channels.gas]
    if len(names) == 1:  # it names no sensor, so that any model of one sensor reads it
        names = ["_".join(filter(None, ["gas", channels.gas[0].unit]))]
    names += [
        AMBIENT_MARK + channel.name.removeprefix(AMBIENT_MARK) for channel in channels.ambient
    ]
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow([TIME_COLUMN, *names])
    return line.getvalue()


def csv_rows(times_s: Floats, values: Floats) -> str:
    rows = zip(times_s.tolist(), values.tolist(), strict=True)
    return "".join(f"{time_s:.5f},{','.join(map(repr, frame))}\n" for time_s, frame in rows)


def _title(channel: Channel) -> str:
    title = channel.name
    if channel.unit and units.reading_unit(title) != channel.unit:
        title = f"{units.without_brackets(title)} ({channel.unit})"
    return "'" + title if title[:1] in "=+-@" else title  # or a spreadsheet would run it
