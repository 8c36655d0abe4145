"""Dataclasses and arrays to JSON and back, guided by their annotations."""

import base64
import json
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")


def encode(value: object) -> str:
    return json.dumps(value, default=_plain, allow_nan=False)


def decode(kind: type[T], text: str) -> T:
    decoded: T = _typed(kind, json.loads(text))
    return decoded


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, np.generic):
        return value.item()
    data = base64.b64encode(value.tobytes()).decode()
    return {"dtype": value.dtype.str, "shape": value.shape, "base64": data}


def _typed(kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if origin in (UnionType, Union):
        return _typed(arguments[0], value)
    if origin is tuple:
        return tuple(_typed(arguments[0], item) for item in value)
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        return kind(**{name: _typed(hints[name], item) for name, item in value.items()})
    if isinstance(value, dict) and origin is not dict:
        return np.frombuffer(base64.b64decode(value["base64"]), value["dtype"]).reshape(
            value["shape"]
        )
    return value
