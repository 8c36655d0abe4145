"""Copies of an exposure as a real leak might be: weaker, stronger, shorter or longer."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import uniform_filter1d

from edgegas.arrays import Floats

Variation = Callable[[Floats, np.random.Generator], Floats]


def weaker(response: Floats, random: np.random.Generator) -> Floats:
    return _rescaled(response, random.uniform(0.45, 0.75), random)


def stronger(response: Floats, random: np.random.Generator) -> Floats:
    return _rescaled(response, random.uniform(1.3, 2.2), random)


def held(response: Floats, random: np.random.Generator) -> Floats:
    """The gas stays on: the plateau continues, with its own noise."""
    length = len(response)
    end = max(_knee(response) - length // 50, length // 3)
    plateau = response[end // 2 : end]
    times = np.linspace(-1, 1, len(plateau))
    noise = plateau - np.polyval(np.polyfit(times, plateau, 2), times)
    continued = np.pad(noise, (0, length - end), "reflect")[len(noise) :]
    return np.concatenate([response[:end], plateau[-1] - noise[-1] + continued])


def cut_short(response: Floats, random: np.random.Generator) -> Floats:
    """The gas goes off early: the recovery moves up, and then decays on."""
    knee = min(_knee(response), len(response) * 7 // 8)
    cut = int(knee * random.uniform(0.3, 0.7))
    floor = max(response.max(), 1e-6) / 1000
    recovery = response[knee:] * min(max(response[cut], 0) / max(response[knee], floor), 2)
    last = max(2, len(recovery) // 4)
    decay = np.clip(np.log(max(recovery[-last], floor) / max(recovery[-1], floor)) / last, 0, 0.1)
    tail = recovery[-1] * np.exp(
        -0.6 * decay * np.arange(1, knee - cut + 1)
    )  # recoveries slow down
    return np.concatenate([response[:cut], recovery, tail])


def shifted(response: Floats, random: np.random.Generator) -> Floats:
    """The onset is detected a little earlier or later."""
    shift = max(1, int(random.uniform(0, 0.015) * len(response)))
    padded = np.pad(response, shift, "edge")
    return padded[: len(response)] if random.random() < 0.5 else padded[-len(response) :]


VARIATIONS: tuple[Variation, ...] = (weaker, held, stronger, cut_short, shifted)
RESCALINGS: tuple[Variation, ...] = (weaker, stronger)


def _rescaled(response: Floats, gain: float, random: np.random.Generator) -> Floats:
    """Sensors lie between two laws: more gas scales either the level or the conductance."""
    if random.random() < 0.5:
        return response * gain
    return np.asarray(np.log(np.maximum(1 + gain * np.expm1(np.minimum(response, 30)), 0.1)))


def _knee(response: Floats) -> int:
    """Where the plateau turns into the recovery: furthest above the chord from peak to end."""
    smooth = uniform_filter1d(response, max(1, len(response) // 60))
    top = int(smooth.argmax())
    after = smooth[top:]
    return top + int(np.argmax(after - np.linspace(after[0], after[-1], len(after))))
