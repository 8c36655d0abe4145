"""The features in plain NumPy and double precision, for tests and benchmarks to compare with."""

import numpy as np

from edgegas.arrays import Floats
from edgegas.features.convolution import KERNELS, Convolutions, convolved, fixed_point
from edgegas.features.msdl import Reservoir


def msdl_corr(window: Floats, reservoir: Reservoir) -> Floats:
    deviation = window.std()
    constant = deviation <= 1e-12 * np.abs(window).max()
    z = np.zeros(len(window)) if constant else (window - window.mean()) / deviation
    first = np.diff(z, prepend=z[0])
    inputs = np.column_stack([z, first, np.diff(first, prepend=0)])
    drive = inputs @ reservoir.w_in.T
    features: list[float] = []
    for skip, radius in zip(reservoir.skips, reservoir.radii, strict=True):
        states, targets = _states(drive[:-skip], radius * reservoir.w0.T, skip), inputs[skip:]
        gram = states.T @ states + reservoir.ridge * np.eye(states.shape[1])
        readout = np.linalg.solve(gram, states.T @ targets)
        features += [*readout.T.ravel(), np.mean((targets - states @ readout) ** 2)]
    features += [_correlation(x[:-k], x[k:]) for x in (z, first[1:]) for k in reservoir.skips]
    return np.array(features)


def _states(drive: Floats, weights: Floats, skip: int) -> Floats:
    """A skip of k makes k independent chains, which advance together."""
    states = drive.copy()
    np.tanh(states[:skip], out=states[:skip])
    for start in range(skip, len(states), skip):
        block = states[start : start + skip]
        block += states[start - skip : start - skip + len(block)] @ weights
        np.tanh(block, out=block)
    return states


def _correlation(a: Floats, b: Floats) -> float:
    if min(a.std(), b.std()) <= 1e-9:
        return 0.0
    return float(np.mean((a - a.mean()) * (b - b.mean())) / (a.std() * b.std()))


def conv_shares(window: Floats, convolutions: Convolutions) -> Floats:
    biases = iter(convolutions.biases)
    windows = np.tile(fixed_point(window), (len(KERNELS), 1))
    features = []
    for d, dilation in enumerate(convolutions.dilations):
        for k, outputs in enumerate(convolved(windows, dilation)):
            kept = outputs[4 * dilation : -4 * dilation] if (d + k) % 2 else outputs
            features += [np.mean(kept > next(biases)) for _ in range(convolutions.bias_counts[d])]
    return np.array(features, np.float32)
