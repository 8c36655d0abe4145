"""Learns how training's heater scans were timed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgegas.arrays import Floats
from edgegas.samples.frames import Block, Recording, longest_pause_s
from edgegas.signal.health import ScanCheck
from edgegas.signal.settings import LOST_SCANS, ScanTiming

_MOST_FAULTS = 0.05
"""Of training's own scans. With more, the clock is too coarse or the logs too mixed to go by."""
_LONGEST_BURST = 1000


def scan_timing(recordings: Sequence[Recording]) -> ScanTiming | None:
    times = [t for r in recordings if r.channels.is_scan and (t := r.times_s) is not None]
    times = [times_s for times_s in times if len(times_s) > 1]
    if not times:
        return None
    intervals = [float(np.quantile(np.diff(times_s), 0.25, method="lower")) for times_s in times]
    sleeps = list(map(longest_pause_s, times))
    cycles = [sleep or interval for sleep, interval in zip(sleeps, intervals, strict=True)]
    bursts = [_burst(times_s, sleep) for times_s, sleep in zip(times, sleeps, strict=True) if sleep]
    paced = ScanTiming(
        min(intervals), (min(cycles), max(cycles)), LOST_SCANS + max(bursts, default=0)
    )

    blocks = [block for recording in recordings for block in recording.blocks]
    steps = [block.steps_s for block in blocks if block.steps_s is not None]
    candidates = [paced]
    if len({own.shape[1] for own in steps}) == 1:
        steps_s = np.median(np.vstack(steps), axis=0)
        candidates.insert(0, replace(paced, steps_s=tuple(steps_s.tolist())))
    return next((timing for timing in candidates if _fits(timing, blocks)), None)


def _burst(times_s: Floats, sleep_s: float) -> int:
    """How many scans come between two sleeps."""
    sleeps = np.count_nonzero(np.isclose(np.diff(times_s), sleep_s, rtol=0.1))
    return min(len(times_s) // max(int(sleeps), 1), _LONGEST_BURST)


def _fits(timing: ScanTiming, blocks: Sequence[Block]) -> bool:
    is_fault = [
        fault is not None
        for block in blocks
        if block.times_s is not None
        for fault in ScanCheck(timing).faults(block.times_s, block.steps_s)
    ]
    return bool(np.mean(is_fault) <= _MOST_FAULTS)
