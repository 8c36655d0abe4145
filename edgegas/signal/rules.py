"""The limits that training does not learn. A model keeps the values that it was trained with.

Each field's type gives its unit and its range. The *step* is the smallest rise that is an onset.
A *weak response* is one that three quarters of the training exposures exceeded, and the *height*
is that of the response that is under way.
"""

import math
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

_Seconds = Annotated[float, Meta(gt=1e-6, le=1e7, title="s")]
_Count = Annotated[int, Meta(ge=1, le=10**6, title="")]
_Times = Annotated[float, Meta(ge=0, le=1e6, title="times")]
_Level = Annotated[float, Meta(gt=0, le=1e6, title="in level")]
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
    """A level that holds for this long is no blip."""
    baseline_s: _Seconds = 300.0
    """The baseline is the median of this much clean air: longer than a rise, shorter than drift."""

    # Warming up
    steady_at_once: _OfStep = 1 / 4
    """A level that moves by less in the settling time is the first baseline."""
    steady_over_longer: _OfStep = 1 / 2
    """The same, over the longer look that a slow heater gets."""
    settled_move: _OfStep = 1 / 6
    """A sensor has settled once it moves by less in a minute, or by no more than its noise."""
    heaters_move: _Level = 0.1
    """A smaller move may be a draught, whose return must not pass for an onset."""
    sudden_rise: _OfWeak = 1 / 4
    """Such a rise is gas, even while the heater is warming."""
    heater_margin: _Times = 3
    """A heater's approach slows down, so a rise of this many times its last one is not its own."""

    # Onset
    sigmas: _Times = 4.0
    """An onset clears the baseline by this many times its noise, which clean air never does."""
    hold_share: Annotated[float, Meta(ge=0.25, le=1.5, title="of the settling time")] = 0.75
    """A rise must hold for this long, so that a spike is no onset."""
    suspect_share: _OfStep = 1 / 3
    """A level this far above the baseline may be the start of a rise."""
    suspect_stride: _Count = 4
    """The baseline takes only one in this many such ticks, so that a slow onset outruns it."""
    fading_lead: _OfStep = 1 / 2
    """While gas or a cold heater fades, the baseline lags the level by no more than this."""
    spike: _OfWeak = 1 / 8
    """One sample of a puff that lies so far from those around it is wrong."""

    # Clean air
    gas_share: _OfWeak = 1 / 2
    """A start this far above the clean air that the device remembers is gas."""
    known_for_s: _Seconds = 6 * 3600
    """After being off for longer, drift alone could look like a weak leak, so that is forgotten."""
    moved_clean_air: _Factor = 1.15
    """One day's differs from another's by up to this. More is in doubt, and is a drift of 1."""
    dead_below: _Factor = 10
    """A replaced sensor may read several times further from gas than training's, but not this."""
    collapse: _Factor = 4
    """Nor does a working sensor jump away from gas by this much, and end beyond the next rule."""
    suspect_below: _Factor = 2
    """A jump that ends nearer to training's clean air than this is gas that has gone."""

    # Recovery
    recovering_below: _OfHeight = 1 / 2
    """Below this, the state is `recovering`."""
    exposed_again_above: _OfHeight = 3 / 4
    """Above this it is `exposed` again. The gap keeps the state from flickering."""
    back_at_rest: _OfStep = 1 / 2
    """This near the baseline, an exposure has ended. Less than a whole step, lest it flicker."""
    standing_move: _OfStep = 1 / 4
    """A response that moves by less in a minute has stopped."""
    residue: _OfHeight = 1 / 20
    """A sensor may keep this much long after the gas has gone, and still be in clean air."""
    hidden_drift_per_s: _Level = 0.1 / (4 * 3600)
    """Clean air may have drifted this fast while gas hid it: 10% in four hours."""
    most_hidden_drift: _OfHeight = 1 / 4
    """But by no more than this, or a leak that has eased would end as clean air."""
    stalled_minutes: _Count = 2
    """A recovery has a long, slow tail, so it has stalled only after this long at a standstill."""

    # A second puff
    trough_depth: _OfHeight = 1 / 5
    """A dip this deep ends an exposure, so a rise from it is another."""
    second_rise: _OfHeight = 1 / 4
    """After the final verdict, a rise this large may be a second gas."""
    most_leftover: _OfHeight = 1 / 4
    """With more of the last exposure left, the two cannot be told apart, and no gas is named."""
    leading_channel: _OfHeight = 1 / 2
    """Only a channel this high beside the highest can say that a second exposure has begun."""

    # Faults
    railed_s: _Seconds = 2
    """A reading that stays at the end of its range for this long is `railed`."""
    noisy_times: _Times = 5
    """Noise of this many times training's is `unstable`, if it also exceeds the next rule."""
    noisy_step: _OfStep = 1 / 2
    """Less noise than this hides no onset."""
    noisy_looks: _Count = 4
    """The noise must last for this many settling times, since a few ticks can look noisy."""
    swing_ripples: _Times = 2
    """A turn of the level is a swing if it is this many times the ripple within an exposure."""
    swings: _Count = 6
    """This many, each quicker than an exposure, are `unstable`, as a floating pin is."""
    cycle_on_time: _OfPeriod = 0.005
    """A timer switches a cycled heater, so its periods agree this closely, beyond one tick."""
    cycle_alike: _OfHeight = 0.02
    """So do its swings."""
    cycle_repeats: _Count = 2
    """This many repeats in a row are `heater_cycle`. One puff may repeat the last by chance."""
    cycle_rest: _OfPeriod = 1 / 5
    """A cycle's cool part may pass for clean air this long. A longer rest shows puffs."""
    cycle_overdue: _OfPeriod = 1.1
    """With no onset by then, the heater has stopped cycling."""

    # Naming a puff
    still_on: _OfHeight = 0.8
    """With this much left, a response has hardly begun to recover, and must be more certain."""
    held_level: _OfHeight = 0.7
    """A response that ends this high may be a leak, which lacks the recovery of training."""
    held_fall: _OfHeight = 0.05
    """It is one if it fell by less than this over its last third."""
    incomplete_probability: _Probability = 0.8
    """A leak, or an exposure that was cut off, needs this, and the stage before it to agree."""
    provisional_probability: _Probability = 0.85
    """An early name needs this, and the stage before it to agree."""
    provisional_anomaly: _Anomaly = 0.25
    """Early on, an untrained gas looks like a known one, so only a typical start is named."""

    # Smells that stay
    clean_probability: _Probability = 0.6
    """An all-clear must outweigh all of the gases together, whatever the recipe."""
    steady_spike: _Times = 2
    """One sample that is off by this many times a settled level's move in a minute is wrong."""
    creep_strides: _Count = 6
    """From clean air to the weakest gas. A creep shows after two, well before it gets there."""
    responding: _Level = 0.1
    """A channel that no gas moves by this much shows nothing of a slow rise."""
    zeroing_s: _Seconds = 30
    """A re-zero goes by the windows of about this long, so that one window's noise is not kept."""

    # Drift
    due_anomaly: _Anomaly = 0.75
    """A batch is due at this median, before most windows have become unfamiliar."""
    persistent: _Count = 8
    """Fewer unfamiliar windows among the last eleven are likelier to be untaught smells."""
    drifted_level: _Level = 0.1
    """A smell that stays has drifted if it reads this far beyond its usual range."""
    arriving: _Level = 0.01
    """A smell that moves this far one way in five windows is arriving. Drift takes hours."""
    drift_every_s: _Seconds = 30
    """With windows any closer, a few seconds of a strange smell would pass for drift."""

    # Amounts
    reach: _Factor = 1.5
    """A response may lie this far beyond the calibrated ones, and still get an amount."""
    reach_of_range: _Times = 0.15
    """Or this many times their range, if that is more."""
    widens_from: _Times = 2.0
    """Beyond this many times the usual misfit, the interval grows with it."""
    unlike_from: _Times = 5.0
    """Beyond this many, there is no amount."""
    spread_of_drift: _Factor = 2
    """What a drift of 1 adds: a sensor that is due for a batch can be out by a factor of two."""
    ordinary_anomaly: _Anomaly = 0.25
    """About two in three windows of an unchanged sensor lie below this, so it is no drift."""
    unnoticed_ageing: _Factor = 1.2
    """A sensor ages for a while before its responses look new, and is then out by up to this."""

    @property
    def usual_margin(self) -> float:
        """In level."""
        return math.log(self.moved_clean_air)
