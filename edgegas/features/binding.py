"""The feature kernels, through cffi. Calls release the GIL, and a batch uses every core."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from edgegas._kernel import ffi, lib
from edgegas.arrays import Floats, Ints

_VARIANT_IDS = {
    ffi.string(lib.eg_variant_name(variant)).decode(): variant
    for variant in range(lib.EG_VARIANT_COUNT)
    if lib.eg_variant_supported(variant)
}
VARIANTS: tuple[str, ...] = tuple(_VARIANT_IDS)
"""The kernel variants that this processor can run, slowest first."""
BEST_VARIANT = VARIANTS[-1]
MAX_UNITS: int = lib.EG_MAX_UNITS
MAX_LENGTH: int = lib.EG_MAX_LENGTH

_PROBLEMS = {
    lib.EG_BAD_SETTINGS: "the kernel's settings are out of range",
    lib.EG_BAD_LENGTH: f"a window is too short for these settings, or over {MAX_LENGTH:,} samples",
    lib.EG_NOT_FINITE: "a window holds NaN or infinity",
    lib.EG_SINGULAR: "the ridge is too small for this window; raise it",
}
_SAMPLES_WORTH_A_THREAD = 6000


def msdl_corr(
    windows: Floats,
    skips: Sequence[int],
    radii: Sequence[float],
    ridge: float,
    w_in: Floats,
    w0: Floats,
    variant: str,
) -> Floats:
    # The struct only borrows these, so they need a name for as long as it lives.
    borrowed = {
        "skips": ffi.new("int[]", list(skips)),
        "radii": ffi.new("double[]", list(radii)),
        "w_in": ffi.from_buffer("double[]", np.ascontiguousarray(w_in, np.float64)),
        "w0": ffi.from_buffer("double[]", np.ascontiguousarray(w0, np.float64)),
    }
    msdl = ffi.new(
        "eg_msdl *", {"units": len(w0), "skip_count": len(skips), "ridge": ridge, **borrowed}
    )
    features = np.empty((len(windows), lib.eg_msdl_feature_count(msdl)))
    workspace_bytes = lib.eg_msdl_workspace_bytes(msdl, windows.shape[1])
    windows = np.ascontiguousarray(windows, np.float64)
    _each_window(lib.eg_msdl_corr, msdl, variant, windows, workspace_bytes, features)
    return features


def conv_shares(
    windows: Ints, dilations: Sequence[int], bias_counts: Sequence[int], biases: Ints, variant: str
) -> Floats:
    if len(dilations) != len(bias_counts) or len(biases) != lib.EG_CONV_KERNELS * sum(bias_counts):
        raise ValueError("the biases do not match the dilations")
    borrowed = {
        "dilations": ffi.new("int[]", list(dilations)),
        "bias_counts": ffi.new("int[]", list(bias_counts)),
        "biases": ffi.from_buffer("int32_t[]", np.ascontiguousarray(biases, np.int32)),
    }
    conv = ffi.new("eg_conv *", {"dilation_count": len(dilations), **borrowed})
    features = np.empty((len(windows), len(biases)), np.float32)
    workspace_bytes = lib.eg_conv_workspace_bytes(windows.shape[1])
    windows = np.ascontiguousarray(windows, np.int32)
    _each_window(lib.eg_conv_shares, conv, variant, windows, workspace_bytes, features)
    return features


def moments(series: Floats) -> Floats:
    """Along the last axis: the mean, and the logarithms of the deviation and of the mean step."""
    series = np.ascontiguousarray(series, np.float64)
    features = np.empty((*series.shape[:-1], lib.EG_MOMENT_COUNT))
    length = series.shape[-1]
    given, out = (ffi.from_buffer("double[]", array) for array in (series, features))
    lib.eg_moments_of(given, series.size // length, length, out)
    return features


def _each_window(
    kernel: Callable[..., int],
    settings: Any,
    variant: str,
    windows: Floats | Ints,
    workspace_bytes: int,
    features: Floats,
) -> None:
    if variant not in _VARIANT_IDS:
        raise ValueError(f"this processor runs the variants {VARIANTS}, not {variant!r}")
    _, _, window_type, _, _, feature_type = ffi.typeof(kernel).args

    def compute(rows: range) -> None:
        workspace = ffi.from_buffer(np.empty(workspace_bytes, np.uint8))
        for row in rows:
            window = ffi.from_buffer(window_type, windows[row])
            out = ffi.from_buffer(feature_type, features[row])
            status = kernel(settings, _VARIANT_IDS[variant], window, length, workspace, out)
            if status != lib.EG_OK:
                raise ValueError(_PROBLEMS[status])

    count, length = windows.shape
    threads = min(count, windows.size // _SAMPLES_WORTH_A_THREAD)
    if threads < 2 or (threads := min(threads, cores())) < 2:
        compute(range(count))
        return
    from concurrent.futures import ThreadPoolExecutor  # a megabyte that `run` has no use for

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(compute, (range(first, count, threads) for first in range(threads))))


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
