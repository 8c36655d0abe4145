"""What a model remembers of how its training recordings were read."""

from collections.abc import Sequence
from statistics import median

from edgegas.datasets.labelled import Labelled
from edgegas.errors import EdgegasError, UsageError
from edgegas.reading.options import ReadOptions
from edgegas.samples import units
from edgegas.samples.frames import longest_pause_s
from edgegas.samples.origin import Expected

_SAME_RATE = 0.8
"""Rates within this ratio of each other differ only by jitter."""
_LOST_FRAMES = 3.5
"""Beyond a sleep, this many periods may pass before a pause is a gap."""
_SLOWEST_UNASKED_HZ = 1 / 20
"""Slower times, with no stated unit, are more likely to be milliseconds."""


def expected_from(items: Sequence[Labelled], options: ReadOptions, needs_times: bool) -> Expected:
    first = items[0].recording
    times = [t for item in items if (t := item.recording.times_s) is not None]
    pauses = [pause for times_s in times if (pause := longest_pause_s(times_s))]
    rate_hz = _common_rate(
        items, options, needs_times, is_uneven=bool(pauses) or first.channels.is_scan
    )
    longest_pause = None
    if rate_hz and (pauses or first.channels.is_scan):
        longest_pause = max(pauses, default=0) + _LOST_FRAMES / rate_hz
    return Expected(
        channels=first.channels,
        origin=first.origin,
        rate_hz=rate_hz,
        counted=first.origin.time is None,
        longest_pause_s=longest_pause,
        profile=first.profile,
        where=options.where,
        modulated=options.modulated,
        circuit=options.circuit,
    )


def rate_notes(items: Sequence[Labelled], expected: Expected) -> list[str]:
    rate_hz = None if expected.longest_pause_s else expected.rate_hz
    if rate_hz and max(item.recording.rate_hz or 0 for item in items) > rate_hz / _SAME_RATE:
        return [f"The recordings' rates differ, so all were read at {rate_hz:g} Hz."]
    return []


def _common_rate(
    items: Sequence[Labelled], options: ReadOptions, needs_times: bool, is_uneven: bool
) -> float | None:
    """Faster recordings can be thinned, but slower ones cannot be filled in."""
    rates = {item.name: rate for item in items if (rate := item.recording.rate_hz)}
    timeless = [item.recording for item in items if item.recording.times_s is None]
    if timeless and (rates or needs_times):
        raise UsageError(f"{timeless[0].source}: it has no times; give its rate with --rate.")
    if not rates:
        return None
    if is_uneven:  # such frames are counted as they come, so their rates need not agree
        return float(f"{median(rates.values()):.3g}")

    slowest = min(rates, key=rates.__getitem__)
    slow_rates = [rate for rate in rates.values() if rate < rates[slowest] / _SAME_RATE]
    if len(slow_rates) < len(rates) / 4:
        raise EdgegasError(
            f"{slowest} has {rates[slowest]:g} samples a second, and most recordings have "
            f"{median(rates.values()):g}; remove it, or check the unit of its times."
        )

    first, fastest_hz = items[0].recording, max(rates.values())
    is_stated = options.time_unit or options.rate_hz or units.time_unit(first.origin.time or "")
    is_stated = is_stated or first.origin.time_unit != "s"  # dates, or a unit that was worked out
    if not is_stated and fastest_hz <= _SLOWEST_UNASKED_HZ:
        raise UsageError(
            f"{first.source}: as seconds, its times give one sample every {1 / fastest_hz:.0f} s; "
            "say what they count with --time-unit ms or --time-unit s."
        )
    return float(f"{median(slow_rates):.3g}")
