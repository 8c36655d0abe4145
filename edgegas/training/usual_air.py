"""The limits of a watch, from recordings of usual air."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, groupby

import numpy as np

from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError
from edgegas.model.card import Card
from edgegas.model.watch import DAY_S, UsualAir, Watch
from edgegas.monitor import path_for, play
from edgegas.native import ffi, in_ms, lib, new
from edgegas.samples import units
from edgegas.samples.frames import Recording
from edgegas.signal.settings import SignalSettings
from edgegas.signal.window import Window

_HOUR_S = 3600
_DAYS_TO_A_HIGH_RISE = 4
"""The highest rise of so many days sets the limit. So one day of cooking among many cannot make
the watch blind, and a false alarm comes at most about that often."""
_SUDDEN_MARGIN = 1.15
_FURTHEST_MARGIN = 1.3
"""Over what training showed, since a new day often goes a little further."""
_LEAST_SUDDEN = math.log(1.5)
_LEAST_FURTHEST = math.log(3)
"""A lived-in room moves by these factors, within half an hour and within a day."""
_QUIET_BY_LUCK = 3
"""So many days in a row may be quiet by luck. After them, those least limits shrink quickly."""
_LONGEST_PAUSE_S = _HOUR_S
"""Between two windows. Anything longer is a hole in the log, in which nothing was watched."""
_REMEMBERED_DAYS = 60
"""Older air is of another season."""

Day = list[UsualAir]


def with_watch(card: Card, items: Sequence[Labelled], earlier: Sequence[UsualAir] = ()) -> Card:
    """For the usual air among `items`, with that which an earlier model had learned."""
    if not card.recipe.watch:
        return replace(card, watch=None)
    # Gas lowers a resistance. Volts and counts may go either way, by how the sensor is wired.
    either_way = any(units.dimension(c.unit) != "ohm" for c in card.expected.channels.gas)
    usual = [item for item in items if item.label == card.clean_label]
    air = [
        *earlier,
        *(each for item in usual for each in _usual_air(item, card.signal, either_way)),
    ]
    if not air:
        raise EdgegasError(
            "A watch needs a recording of usual air in which the sensor has settled."
        )
    days = _by_day(air)[-_REMEMBERED_DAYS:]
    alarms = sum(
        _alarms(day, _limits([other for other in days if other is not day], either_way))
        for day in days
        if len(days) > 1
    )
    watch = replace(_limits(days, either_way), air=tuple(chain(*days)))
    return replace(card, watch=replace(watch, held_out_alarms=alarms if len(days) > 1 else None))


def _limits(days: Sequence[Day], either_way: bool) -> Watch:
    air = list(chain(*days))
    rises = sorted((max(max(each.rises) for each in day) for day in days), reverse=True)
    high_rise = rises[max((len(days) + 1) // _DAYS_TO_A_HIGH_RISE - 1, 0)]
    usual = float(np.average([a.middle for a in air], weights=[a.seconds for a in air]))
    met = max(_distance(each, usual, either_way) for each in air)
    sudden = _SUDDEN_MARGIN * max(high_rise, *(each.excused for each in air))
    doubt = min(_QUIET_BY_LUCK / len(days), 1) ** 2
    return Watch(
        either_way,
        usual,
        met,
        furthest=max(_FURTHEST_MARGIN * met, doubt * _LEAST_FURTHEST),
        sudden=max(sudden, doubt * _LEAST_SUDDEN),
    )


def _distance(air: UsualAir, usual: float, either_way: bool) -> float:
    return max(air.highest - usual, usual - air.lowest if either_way else 0)


def _alarms(day: Day, watch: Watch) -> int:
    """Hours in a row that rise too far are one alarm."""

    def alarms_in(air: UsualAir) -> int:
        sudden = sum(is_high for is_high, _ in groupby(rise > watch.sudden for rise in air.rises))
        return sudden or int(_distance(air, watch.usual, watch.either_way) > watch.furthest)

    return sum(map(alarms_in, day))


def _by_day(air: Sequence[UsualAir]) -> list[Day]:
    """Recordings with no date fill one day after another."""
    days: dict[date | int, Day] = defaultdict(list)
    undated_s = 0.0
    for each in air:
        days[each.day or int((undated_s + each.seconds / 2) // DAY_S)].append(each)
        undated_s += 0 if each.day else each.seconds
    return list(days.values())


def _usual_air(item: Labelled, signal: SignalSettings, either_way: bool) -> Iterator[UsualAir]:
    watched = np.array(list(_watched(item.recording, signal, either_way)))
    if not len(watched):
        return
    alarm = item.recording.about.alarm if item.recording.about else None
    excused = alarm.peak if alarm and alarm.reason == "unusual" else 0
    since_s = watched[:, 0] - watched[:, 0].min()
    day_count = max(round(since_s.max() / DAY_S), 1)
    numbers = (day_count * since_s // (since_s.max() + signal.window_s)).astype(int)
    for number in np.unique(numbers).tolist():
        part = watched[numbers == number]
        times_s, levels, rises = part.T
        hours = np.flatnonzero(np.diff(times_s // _HOUR_S, prepend=-1))
        pauses_s = np.diff(times_s)
        lowest, middle, highest = np.quantile(levels, [0, 0.5, 1]).tolist()
        yield UsualAir(
            item.recording.fingerprint,
            item.day and item.day + timedelta(days=number),
            float(pauses_s[pauses_s < _LONGEST_PAUSE_S + signal.window_s].sum()) + signal.window_s,
            lowest,
            middle,
            highest,
            rises=tuple(np.maximum.reduceat(rises, hours).round(4).tolist()),
            excused=excused,
        )


def _watched(
    recording: Recording, signal: SignalSettings, either_way: bool
) -> Iterator[tuple[float, float, float]]:
    """Each time, level and rise that a watch with no limits would see."""
    unlimited = dict.fromkeys(("met", "furthest", "sudden"), math.inf)
    limits = new("eg_watch_limits", {"either_way": either_way, **unlimited})
    width, watch = len(signal.channels), ffi.new("eg_watch *")
    ends = dict.fromkeys(("lowest", "highest"), [0] * width)
    cycle = new("eg_cycle", {"channels": width, "span": signal.cycle_windows, **ends})
    elapsed_ms = in_ms(signal.window_s * signal.cycle_windows)
    is_warm = False
    for step in play(recording, path_for(signal)):
        if not isinstance(step, Window):
            lib.eg_watch_interrupt(watch)
            cycle.count, is_warm = 0, False
            continue
        is_warm |= step.trusted
        own = ffi.new("double[]", step.reference.tolist())
        if (levels := lib.eg_cycle_add(cycle, own)) and is_warm:
            level = lib.eg_watched_level(levels, width)
            lib.eg_watch_add(watch, limits, level, 0, elapsed_ms)
            yield step.time_s, level, watch.rise
