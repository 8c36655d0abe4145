"""The kernels beside NumPy, reservoirpy, sgemm and aeon, in one run on one core.

python tools/bench_kernel.py
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

# sgemm must run at this core's best, and these could hold it to an older instruction set.
for variable in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(variable, None)
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import numpy as np  # noqa: E402
from common import DATA, WINE_RATE_HZ, edgegas  # noqa: E402

from edgegas import Monitor, msdl_corr  # noqa: E402
from edgegas.features import reference  # noqa: E402
from edgegas.features.binding import BEST_VARIANT, VARIANTS  # noqa: E402
from edgegas.features.convolution import Convolutions  # noqa: E402
from edgegas.features.msdl import paper_reservoir  # noqa: E402

WINDOW_MFLOP, SGEMM_SIZE, ROUNDS = 77, 1024, 30


def reservoirpy_readouts(window):
    """One reservoir run for each phase of each skip, and a ridge readout for each skip."""
    from reservoirpy.nodes import Reservoir, Ridge

    paper = paper_reservoir()
    z = (window - window.mean()) / window.std()
    first = np.diff(z, prepend=z[0])
    inputs = np.column_stack([z, first, np.diff(first, prepend=0)])
    readouts = []
    for skip, radius in zip(paper.skips, paper.radii, strict=True):
        states = np.empty((len(z), len(paper.w0)))
        for phase in range(skip):
            node = Reservoir(W=radius * paper.w0, Win=paper.w_in, bias=0.0, lr=1.0)
            states[phase::skip] = node.run(inputs[phase::skip])
        readouts.append(
            Ridge(paper.ridge, fit_bias=False).fit(states[:-skip], inputs[skip:]).Wout.T
        )
    return readouts


def last_sample(model):
    """Makes a timer of the one `feed` call that completes a window."""
    values = np.loadtxt(next((DATA / "wine-unit-a").rglob("*.txt")))
    monitor = Monitor(model)
    last = next(
        n for n, v in enumerate(values) if any(e.to_dict().get("final") for e in monitor.feed(v))
    )

    def timed():
        own = Monitor(monitor.model)
        own.feed(values[:last])
        started = time.perf_counter()
        own.feed(values[last])
        return time.perf_counter() - started

    return timed


def timer(call):
    def timed():
        call()  # the others have emptied the caches
        started = time.perf_counter()
        call()
        return time.perf_counter() - started

    return timed


def main(folder):
    from aeon.transformations.collection.convolution_based import MiniRocket

    window = np.load(DATA / "msdl-vectors.npz")["wine_1500"]
    z = ((window - window.mean()) / window.std())[None]
    assert np.allclose(
        reservoirpy_readouts(window)[3].ravel(), msdl_corr(window)[0, 453:603], atol=2e-4
    )
    model = folder / "model.onnx"
    edgegas(
        "train",
        DATA / "wine-unit-a",
        "-o",
        model,
        "--rate",
        WINE_RATE_HZ,
        "--window",
        1500,
        "--folds",
        0,
    )
    batch, convolutions = np.repeat(z, 20, axis=0), Convolutions.learn(z, 9996, most_dilations=32)
    rocket = MiniRocket(n_kernels=9996).fit(batch[:, None])
    a, b, c = np.random.default_rng(0).random((3, SGEMM_SIZE, SGEMM_SIZE), np.float32)
    calls = {
        "kernel": partial(msdl_corr, window),
        **{variant: partial(paper_reservoir().features, z, variant) for variant in VARIANTS},
        "NumPy": partial(reference.msdl_corr, window, paper_reservoir()),
        "reservoirpy": partial(reservoirpy_readouts, window),
        "sgemm": partial(np.matmul, a, b, out=c),
        "convolutions": partial(convolutions.features, batch),
        "aeon": partial(rocket.transform, batch[:, None]),
        **{
            length: partial(msdl_corr, np.resize(window, length)) for length in (3750, 7500, 15_000)
        },
    }
    timers = {name: timer(call) for name, call in calls.items()} | {"verdict": last_sample(model)}
    # In rounds, so that a busy neighbour slows every contender alike.
    rounds = [[timed() for timed in timers.values()] for _ in range(ROUNDS)]
    ms = dict(zip(timers, 1000 * np.min(rounds, axis=0), strict=True))

    kernel, sgemm = ms["kernel"], 2 * SGEMM_SIZE**3 / ms["sgemm"] / 1e6
    print(f"MsDL+Corr, 1,500 samples, from Python, {BEST_VARIANT}: {kernel:.3f} ms")
    for name in (*VARIANTS, "NumPy", "reservoirpy"):
        print(f"  {name}: {ms[name]:.2f} ms, {ms[name] / kernel:.1f} kernel times")
    print(
        f"  {WINDOW_MFLOP / kernel:.0f} GFLOP/s, "
        f"{WINDOW_MFLOP / kernel / sgemm:.0%} of sgemm's {sgemm:.0f}"
    )
    print(
        "  µs a sample: "
        + ", ".join(f"{1000 * ms[n] / n:.3f} at {n:,}" for n in (3750, 7500, 15_000))
    )
    ours, theirs = ms["convolutions"] / len(batch), ms["aeon"] / len(batch)
    print(
        f"9,996 convolution features: {ours:.3f} ms; aeon {theirs:.3f} ms, "
        f"{theirs / ours:.1f} times as long"
    )
    print(
        f"last sample to verdict: {ms['verdict']:.2f} ms, {ms['verdict'] / kernel:.1f} kernel times"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
