"""What `inspect` says of a recording."""

from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.cli.output import listed
from edgegas.samples.channels import Channel
from edgegas.samples.flaws import flaw_of
from edgegas.samples.frames import Recording
from edgegas.terminal.chart import chart, sparklines

_WIDTH = 80
_CHART_HEIGHT = 10


def facts(recording: Recording) -> dict[str, Any]:
    """The top-level readings are the first gas channel's."""
    values, times_s, origin = recording.values, recording.times_s, recording.origin
    channels = [
        _channel_facts(c, column)
        for c, column in zip(recording.channels.gas, values.T, strict=True)
    ]
    samples = int(np.sum(np.isfinite(values).any(axis=1)))
    first_column = origin.gas_columns[0]
    return {
        **({} if recording.sensor is None else {"sensor": recording.sensor}),
        "samples": samples,
        "rate_hz": recording.rate_hz,
        "duration_s": None if times_s is None else round(float(times_s[-1] - times_s[0]), 6),
        **{key: value for key, value in channels[0].items() if key not in ("name", "flaw")},
        "missing": len(values) - samples,
        "restarts": len(recording.blocks) - 1,
        "column": origin.header[first_column] or first_column + 1,
        "time_column": origin.time,
        "channels": channels,
        "ambient": [channel.name for channel in recording.channels.ambient],
        "skipped": dict(recording.skipped),
        "notes": recording.notes,
    }


def _channel_facts(channel: Channel, column: Floats) -> dict[str, Any]:
    finite = column[np.isfinite(column)]
    numbers = (
        [finite[0], finite[-1], finite.min(), finite.max(), finite.mean()] if len(finite) else []
    )
    keys = ("first", "last", "lowest", "highest", "mean")
    return {
        "name": channel.name,
        "unit": channel.unit,
        **dict.fromkeys(keys),
        **dict(zip(keys, map(float, numbers), strict=False)),
        "flaw": flaw_of([column], channel),
    }


def lines(recording: Recording) -> list[str]:
    about, origin = facts(recording), recording.origin
    timing = (
        f" at {about['rate_hz']:g} Hz, over {about['duration_s']:g} s" if about["rate_hz"] else ""
    )
    clock = origin.time or ("counted" if timing else "none; give --rate")
    flaws = [f"{c['name']} {c['flaw']}" for c in about["channels"] if c["flaw"]]
    skipped = ", ".join(f"{count:,} ({why})" for why, count in recording.skipped.items())
    rows = {
        "sensor": "" if recording.sensor is None else str(recording.sensor),
        "profile": recording.profile,
        "layout": origin.layout,
        "readings": listed(recording.channels.gas),
        "flawed": "; ".join(flaws),
        "ambient": ", ".join(about["ambient"]),
        "times": f"{clock}, in {origin.time_unit}" if origin.time_unit else clock,
        "samples": f"{about['samples']:,}{timing}",
        "breaks": f"{about['missing']:,} missing readings, {about['restarts']} restarts",
        "skipped": skipped or "nothing",
    }
    values, names = recording.values, recording.channels.names
    curves = (
        sparklines(names, values, _WIDTH)
        if len(names) > 1
        else chart(values[:, 0], _WIDTH, _CHART_HEIGHT)
    )
    table = [f"  {key:9} {text}" for key, text in rows.items() if text]
    return [*table, *curves, *recording.notes]
