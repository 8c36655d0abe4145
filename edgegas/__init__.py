"""Tells in real time which gas a cheap metal-oxide sensor is smelling."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from edgegas.errors import EdgegasError

if TYPE_CHECKING:
    from edgegas.estimators.ensemble import DriftEnsemble as DriftEnsemble
    from edgegas.estimators.transformer import MsDLCorr as MsDLCorr
    from edgegas.features.msdl import msdl_corr as msdl_corr
    from edgegas.monitor import Monitor as Monitor

# Imported on first use: a Pi has no scikit-learn, and `edgegas --help` needs no onnxruntime.
_HOMES = {
    "msdl_corr": "edgegas.features.msdl",
    "Monitor": "edgegas.monitor",
    "DriftEnsemble": "edgegas.training.export.converter",  # which tells skl2onnx of it
    "MsDLCorr": "edgegas.estimators.transformer",
}
__all__ = ["DriftEnsemble", "EdgegasError", "Monitor", "MsDLCorr", "msdl_corr"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'edgegas' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
