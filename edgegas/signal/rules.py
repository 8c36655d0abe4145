"""The limits that training does not learn. A model keeps the values that it was trained with.

Each field's type gives its unit and its range. The *step* is the smallest rise that is an onset.
A *weak response* is one that three quarters of the training exposures exceeded, and the *height*
is that of the response that is under way. tools/study_rules.py shows what needs each rule.
"""

import math
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

_Seconds = Annotated[float, Meta(gt=1e-6, le=1e7, title="s")]
_Count = Annotated[int, Meta(ge=1, le=10**6, title="")]
_Times = Annotated[float, Meta(ge=0, le=1e6, title="times")]
_Level = Annotated[float, Meta(gt=0, le=1e6, title="in level")]
_Share = Annotated[float, Meta(ge=0, le=1e6, title="as a share")]
_Factor = Annotated[float, Meta(gt=1, le=1e6, title="times")]
_Probability = Annotated[float, Meta(ge=0, le=1, title="probability")]
_Anomaly = Annotated[float, Meta(gt=0, le=1, title="anomaly")]
_OfStep = Annotated[float, Meta(ge=0, le=1e6, title="of the step")]
_OfHeight = Annotated[float, Meta(ge=0, le=1e6, title="of the height")]
_OfWeak = Annotated[float, Meta(ge=0, le=1e6, title="of a weak response")]
_OfPeriod = Annotated[float, Meta(ge=0, le=1e6, title="of the period")]


@dataclass(frozen=True)
class Rules:
    # Pace
    ticks_to_settle: Annotated[float, Meta(gt=0, le=1e6, title="")] = 10.0
    """The settling time is cut into this many ticks, which makes a tick about half a second."""
    lasting_s: _Seconds = 60.0
    """A level that holds for this long is no blip. The rules below call it a minute."""
    baseline_s: _Seconds = 300.0
    """The baseline is the median of this much clean air: longer than a rise, shorter than drift."""

    # Warming up
    steady_at_once: _OfStep = 1 / 4
    """After a start, the level becomes the baseline once it moves by less than this."""
    settled_move: _OfStep = 1 / 6
    """A sensor has settled once it moves by less in a minute, or by no more than its noise."""
    heaters_move: _Level = 0.1
    """A move this large after a start is the heater. A smaller one may be a draught."""
    sudden_rise: _OfWeak = 1 / 4
    """A rise this large within a few seconds is gas, even while the heater is warming."""
    heater_margin: _Times = 3
    """That rise must also be this many times the heater's latest, as a heater only slows down."""

    # Onset
    sigmas: _Times = 4.0
    """An onset clears the baseline by this many times its noise, which clean air never does."""
    hold_share: Annotated[float, Meta(ge=0.25, le=1.5, title="of the settling time")] = 0.75
    """A rise must hold for this long, so that a spike is no onset."""
    suspect_share: _OfStep = 1 / 3
    """A level this far above the baseline may be the start of a rise."""
    suspect_stride: _Count = 4
    """The baseline takes only one in this many such ticks, so that a slow onset outruns it."""
    spike: _OfWeak = 1 / 8
    """One sample of a puff that lies so far from those around it is wrong."""

    # Clean air
    gas_share: _OfWeak = 1 / 2
    """A start this far above the clean air that the device remembers is gas."""
    known_for_s: _Seconds = 6 * 3600
    """After this long switched off, clean air is forgotten, as drift could pass for a leak."""
    moved_clean_air: _Factor = 1.15
    """Clean air differs by up to this from day to day. If it has moved further, that is drift."""
    dead_below: _Factor = 10
    """A sensor is dead if it reads this many times further from gas than training's clean air."""
    collapse: _Factor = 4
    """So is one that jumps from clean air by this much, to beyond the cleanest of training."""

    # Recovery
    recovering_below: _OfHeight = 1 / 2
    """A response that has fallen below this is `recovering`."""
    back_at_rest: _OfStep = 1 / 2
    """An exposure ends this near the baseline. At a whole step, the state would flicker."""
    standing_move: _OfStep = 1 / 4
    """A response that moves by less in a minute has stopped."""
    residue: _OfHeight = 1 / 20
    """A sensor may keep this much long after the gas has gone, and still be in clean air."""

    # A second puff
    trough_depth: _OfHeight = 1 / 5
    """A dip this deep ends an exposure, so a rise from it is another."""
    second_rise: _OfHeight = 1 / 4
    """After the final verdict, a rise this large may be a second gas."""
    most_leftover: _OfHeight = 1 / 4
    """With more of the last exposure left, the two cannot be told apart, and no gas is named."""

    # Faults
    railed_s: _Seconds = 2
    """A reading that stays at the end of its range for this long is `railed`."""
    noisy_step: _OfStep = 1 / 2
    """A reading with this much more noise than in training is `unstable`: it may hide an onset."""
    swings: _Count = 6
    """A reading that turns this often in quick succession is `unstable`, as a floating pin is."""
    cycle_alike: _Share = 0.02
    """A timer drives a cycled heater, so its swings agree this closely in length and in size."""
    cycle_repeats: _Count = 2
    """This many repeats in a row are `heater_cycle`. One puff may repeat the last by chance."""
    cycle_rest: _OfPeriod = 1 / 5
    """A sensor that has rested in clean air for longer is smelling puffs, as from a pump."""

    # Naming a puff
    still_on: _OfHeight = 0.8
    """A response that is still this high is not recovering, so its gas is still there."""
    held_level: _OfHeight = 0.7
    """One that ends this high may be a leak, which lacks the recovery that training saw."""
    incomplete_probability: _Probability = 0.8
    """A name needs this much if it is early, or if the response was cut off or never recovered."""
    provisional_anomaly: _Anomaly = 0.25
    """Early on, an untrained gas looks like a known one, so only a typical start is named."""

    # Smells that stay
    clean_probability: _Probability = 0.6
    """An all-clear must outweigh all of the gases together, whatever the recipe."""
    steady_spike: _Times = 2
    """One sample that is off by this many times a settled level's move in a minute is wrong."""
    creep_strides: _Count = 6
    """The way from clean air to the weakest gas has this many strides, and two show a creep."""
    responding: _Level = 0.1
    """A channel that no gas moves by this much would only hide a slow rise in the others."""

    # Drift
    due_anomaly: _Anomaly = 0.75
    """A batch is due at this median anomaly, which is before most windows are unfamiliar."""
    persistent: _Count = 8
    """This many unfamiliar windows among the last eleven are drift. Fewer may be strangers."""
    drifted_level: _Level = 0.1
    """A smell that stays has drifted if it reads this far beyond its usual range."""
    arriving: _Level = 0.01
    """A smell that moves this far one way in five windows is arriving. Drift takes hours."""
    drift_every_s: _Seconds = 30
    """Only one window in this long counts, or a minute of a strange smell would pass for drift."""

    # Amounts
    reach: _Factor = 1.5
    """A response may lie this far beyond the calibrated ones, and still get an amount."""
    unlike_from: _Times = 3.0
    """A response whose shape misfits by this many times the usual gets no amount."""
    spread_of_drift: _Factor = 2
    """An amount's interval widens with drift, and by this much when a batch is due."""
    unnoticed_ageing: _Factor = 1.2
    """Every interval allows for this much ageing, which the responses would not yet show."""

    @property
    def usual_margin(self) -> float:
        """In level."""
        return math.log(self.moved_clean_air)
