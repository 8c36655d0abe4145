"""Copies of a window as it might come in use: weaker, stronger, shorter, longer or drifted.

Each takes and gives a response of time by channel.
"""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import uniform_filter1d

from edgegas.arrays import Floats

Variation = Callable[[Floats, np.random.Generator], Floats]

_WEAKER = (0.45, 0.75)
_STRONGER = (1.3, 2.2)
"""Together they reach a little beyond half and twice the response."""
_CUT_AT = (0.3, 0.7)
"""Of the time that the gas was on."""
_TAIL_SLOWING = 0.6
"""A recovery slows down, so its continuation decays at this share of its last rate."""
_FASTEST_DECAY = 0.1
"""For each sample. A faster one is noise near the baseline."""
_MOST_DRIFT = 0.06
"""In level: what a room's warmth and humidity do within a day."""
_MOST_SHIFT = 0.015
"""Of the window: about the jitter of an onset."""


def weaker(response: Floats, random: np.random.Generator) -> Floats:
    return _rescaled(response, random.uniform(*_WEAKER), random)


def stronger(response: Floats, random: np.random.Generator) -> Floats:
    return _rescaled(response, random.uniform(*_STRONGER), random)


def held(response: Floats, random: np.random.Generator) -> Floats:
    """The gas stays on: the plateau continues, with its own noise."""
    length = len(response)
    end = max(_knee(response) - length // 50, length // 3)
    plateau = response[end // 2 : end]
    times = np.linspace(-1, 1, len(plateau))
    trend = np.polyval(np.polyfit(times, plateau, 2), times[:, None])
    noise = plateau - trend
    more_noise = np.pad(noise, ((0, length - end), (0, 0)), "reflect")[len(noise) :]
    return np.concatenate([response[:end], plateau[-1] - noise[-1] + more_noise])


def cut_short(response: Floats, random: np.random.Generator) -> Floats:
    """The gas goes off early: the recovery moves up, and then decays on."""
    knee = min(_knee(response), len(response) * 7 // 8)
    cut = int(knee * random.uniform(*_CUT_AT))
    floor = np.maximum(response.max(axis=0), 1e-6) / 1000
    height = np.maximum(response[cut], 0) / np.maximum(response[knee], floor)
    recovery = response[knee:] * np.minimum(height, 2)

    last_part = max(2, len(recovery) // 4)
    fall = np.maximum(recovery[-last_part], floor) / np.maximum(recovery[-1], floor)
    decay = np.clip(np.log(fall) / last_part, 0, _FASTEST_DECAY)
    samples = np.arange(1, knee - cut + 1)[:, None]
    tail = recovery[-1] * np.exp(-_TAIL_SLOWING * decay * samples)
    return np.concatenate([response[:cut], recovery, tail])


def shifted(response: Floats, random: np.random.Generator) -> Floats:
    """The onset is detected a little earlier or later."""
    length = len(response)
    shift = max(1, int(random.uniform(0, _MOST_SHIFT) * length))
    padded = np.pad(response, ((shift, shift), (0, 0)), "edge")
    return padded[:length] if random.random() < 0.5 else padded[-length:]


def drifted(response: Floats, random: np.random.Generator) -> Floats:
    """A steady smell a few hours later, when every channel reads a little higher or lower."""
    return response + random.uniform(-_MOST_DRIFT, _MOST_DRIFT)


VARIATIONS: tuple[Variation, ...] = (weaker, held, stronger, cut_short, shifted)


def _rescaled(response: Floats, gain: float, random: np.random.Generator) -> Floats:
    """Sensors lie between two laws: more gas scales either the level or the conductance."""
    if random.random() < 0.5:
        return response * gain
    added_conductance = np.expm1(np.minimum(response, 30))
    return np.asarray(np.log(np.maximum(1 + gain * added_conductance, 0.1)))


def _knee(response: Floats) -> int:
    """Where the plateau turns into the recovery: furthest above the chord from peak to end."""
    smooth = uniform_filter1d(response.sum(axis=1), max(1, len(response) // 60))
    top = int(smooth.argmax())
    after = smooth[top:]
    return top + int(np.argmax(after - np.linspace(after[0], after[-1], len(after))))
