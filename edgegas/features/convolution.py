"""Dilated-convolution features: how often each of 84 small kernels exceeds learned biases."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from edgegas.arrays import Floats, Ints
from edgegas.features import binding

TAPS = 9
KERNELS = np.array(
    [[2 if tap in high else -1 for tap in range(TAPS)] for high in combinations(range(TAPS), 3)],
    np.int32,
)
_ONE = 2**20
_LARGEST = 2**26
_GOLDEN_RATIO = (1 + 5**0.5) / 2


def fixed_point(windows: Floats) -> Ints:
    """Values within ±64, in steps of about a millionth."""
    scaled: Floats = np.clip(np.rint(windows * _ONE), -_LARGEST, _LARGEST)
    return scaled.astype(np.int32)


def convolved(windows: Ints, dilation: int) -> Ints:
    """Each kernel's outputs on a zero-padded window of its own."""
    padded = np.pad(windows, ((0, 0), (4 * dilation, 4 * dilation)))
    taps = np.lib.stride_tricks.sliding_window_view(padded, windows.shape[1], axis=1)
    return np.asarray(np.einsum("kt,ktn->kn", KERNELS, taps[:, ::dilation]))


@dataclass(frozen=True)
class Convolutions:
    dilations: tuple[int, ...]
    bias_counts: tuple[int, ...]
    biases: Ints

    @classmethod
    def learn(
        cls, windows: Floats, feature_count: int, most_dilations: int = 16, seed: int = 0
    ) -> "Convolutions":
        """Spreads dilations over the window's length, and takes biases from its outputs."""
        random = np.random.default_rng(seed)
        per_kernel = max(1, feature_count // len(KERNELS))
        widest = (windows.shape[1] - 1) // (TAPS - 1)
        steps = np.geomspace(1, widest, min(per_kernel, most_dilations)).round().astype(int)
        spread = steps[np.arange(per_kernel) * len(steps) // per_kernel]
        dilations, counts = np.unique(spread, return_counts=True)
        # Multiples of the golden ratio cover the quantiles evenly, however many are taken.
        quantiles = np.arange(1, len(KERNELS) * per_kernel + 1) * _GOLDEN_RATIO % 1
        ranks = (quantiles * windows.shape[1]).astype(int)
        examples = fixed_point(windows)
        biases: list[Ints] = []
        for dilation, count in zip(dilations, counts, strict=True):
            chosen = examples[random.integers(len(examples), size=len(KERNELS))]
            own_ranks, ranks = np.split(ranks, [len(KERNELS) * count])
            outputs = np.sort(convolved(chosen, dilation))
            biases.append(np.take_along_axis(outputs, own_ranks.reshape(-1, count), 1).ravel())
        return cls(tuple(dilations.tolist()), tuple(counts.tolist()), np.hstack(biases))

    def features(self, windows: Floats, variant: str = binding.BEST_VARIANT) -> Floats:
        return binding.conv_shares(
            fixed_point(windows), self.dilations, self.bias_counts, self.biases, variant
        )
