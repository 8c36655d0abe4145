"""The frames around an exposure's verdict, which make a recording that can be trained on."""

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
    times_s, values = trace.since((verdict.onset_s or 0) - _lead_in_s(signal))
    end = int(np.searchsorted(times_s, verdict.time_s + after_s))
    return times_s[:end], values[:end]


def _lead_in_s(signal: SignalSettings) -> float:
    return max(_LEAD_IN_S, _LEAD_IN_SETTLINGS * signal.settle_s)
