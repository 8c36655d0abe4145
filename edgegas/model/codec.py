"""Dataclasses to JSON and back. msgspec checks every type; this adds NumPy's arrays."""

from typing import Any, Literal, TypeVar

import msgspec
import numpy as np

T = TypeVar("T")


class _Array(msgspec.Struct):
    dtype: Literal["<f4", "<f8", "<i4"]
    shape: tuple[int, ...]
    base64: bytes


def encode(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_to_plain)


def typed(plain: object, kind: type[T]) -> T:
    """Raises `ValueError`, which names the field, if decoded JSON does not fit `kind`."""
    return msgspec.convert(plain, kind, dec_hook=_to_array)


def _to_plain(value: np.ndarray | np.generic) -> object:
    if isinstance(value, np.generic):
        return value.item()
    return {"dtype": value.dtype.str, "shape": value.shape, "base64": value.tobytes()}


def _to_array(_: type, plain: Any) -> np.ndarray:
    array = msgspec.convert(plain, _Array)
    return np.frombuffer(array.base64, array.dtype).reshape(array.shape)
