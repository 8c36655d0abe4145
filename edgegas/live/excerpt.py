"""The frames around a verdict, which make a recording that can be trained on."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.events import Verdict
from edgegas.samples.trace import Trace
from edgegas.signal.settings import SignalSettings

AFTER_VERDICT_S = 2.0
"""Played again, an exposure's onset may be found a little later."""
_LEAD_IN_S = 30.0
_LEAD_IN_SETTLINGS = 4
"""An exposure needs this much clean air before it."""


def trace_s(signal: SignalSettings) -> float:
    """How long a trace must be to hold any excerpt."""
    return signal.window_s + 2 * _lead_in_s(signal) + signal.window * (signal.longest_pause_s or 0)


def excerpt(
    trace: Trace, verdict: Verdict, signal: SignalSettings, after_s: float = AFTER_VERDICT_S
) -> tuple[Floats, Floats]:
    """Times, and frames with their ambient channels."""
    if signal.rate_hz is None:
        times_s, values = trace.since()
        return times_s[-signal.window :], values[-signal.window :]
    if signal.longest_pause_s and verdict.onset_s is None:
        times_s, values = trace.since()
        end = int(np.searchsorted(times_s, verdict.time_s + 1e-3))
        return times_s[:end][-signal.window :], values[:end][-signal.window :]
    if verdict.onset_s is None:
        start_s = verdict.time_s - (signal.window + 1) / signal.rate_hz
    else:
        start_s = verdict.onset_s - _lead_in_s(signal)
    times_s, values = trace.since(start_s)
    end = int(np.searchsorted(times_s, verdict.time_s + after_s))
    return times_s[:end], values[:end]


def _lead_in_s(signal: SignalSettings) -> float:
    return max(_LEAD_IN_S, _LEAD_IN_SETTLINGS * signal.settle_s)
