"""Values as C99's initialisers. They are the same values that `native.new` takes."""

import math
import textwrap
from typing import Any

import numpy as np

from edgegas.native import Fields, ffi

_WIDTH = 100
_INDENT = "    "
_NOT_FINITE = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
_PLAIN = frozenset(range(32, 127)) - frozenset(b'"\\?')
"""Two question marks can begin a trigraph."""


def initialiser(fields: Fields, struct: str) -> str:
    return _value(ffi.typeof(struct), fields, "")


def string(text: str) -> str:
    return '"' + "".join(chr(b) if b in _PLAIN else f"\\{b:03o}" for b in text.encode()) + '"'


def real(number: float) -> str:
    return f"{np.float32(number)!s}f" if math.isfinite(number) else _NOT_FINITE[str(number)]


def _value(kind: Any, value: Any, indent: str) -> str:
    inner = indent + _INDENT
    if kind.kind == "struct":
        given = [(name, field.type) for name, field in kind.fields if name in value]
        return _block(
            [f".{name} = {_value(own, value[name], inner)}" for name, own in given], indent
        )
    if kind.kind == "pointer" and not (value or isinstance(value, str)):
        return "NULL"
    if isinstance(value, str):
        return string(value)
    if kind.kind in ("pointer", "array"):
        items = [_value(kind.item, each, inner) for each in value]
        if kind.item.kind == "primitive":
            items = [
                line.rstrip(",") for line in textwrap.wrap(", ".join(items), _WIDTH - len(inner))
            ]
        cast = f"({_constant(kind.item)}[])" if kind.kind == "pointer" else ""
        return cast + _block(items, indent)
    if kind.kind == "enum":
        return str(kind.elements[value])
    if kind.cname == "_Bool":
        return "true" if value else "false"
    return real(value or 0) if kind.cname == "double" else str(value)


def _constant(kind: Any) -> str:
    names = {"double": "const eg_real", "char *": "const char *const"}
    return names.get(kind.cname, f"const {kind.cname}")


def _block(items: list[str], indent: str) -> str:
    if len(line := ", ".join(items)) < _WIDTH // 2 and "\n" not in line:
        return f"{{{line}}}"
    return "".join(["{\n", *(f"{indent}{_INDENT}{item},\n" for item in items), indent, "}"])
