"""The C steps' structs, from plain values. csrc/steps.h describes each one."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from edgegas._kernel import ffi, lib

__all__ = ["Fields", "ffi", "fields_of", "in_ms", "lib", "new", "reason_name", "state_name"]

Fields = Mapping[str, Any]
"""A struct's values. That of a pointer is a sequence, a text or None."""
LONGEST_MS = 2**31


def new(kind: str, fields: Fields) -> Any:
    """A struct only borrows its arrays, so this one keeps them for as long as it lives."""
    arrays: list[Any] = []
    struct = ffi.new(f"{kind} *", _converted(ffi.typeof(kind), fields, arrays))
    return ffi.gc(struct, lambda _: arrays.clear())


def fields_of(kind: str, *sources: object, **given: Any) -> dict[str, Any]:
    """Each field that is not given is an attribute of a source. None is ever left as a zero."""

    def value_of(name: str) -> Any:
        owner = next((source for source in sources if hasattr(source, name)), sources[0])
        return getattr(owner, name)

    names = (name for name, _ in ffi.typeof(kind).fields)
    return {name: value_of(name) for name in names if name not in given} | given


def in_ms(seconds: float) -> int:
    return min(max(round(1000 * seconds), 0), LONGEST_MS)


@cache
def reason_name(reason: int) -> Any:
    return ffi.string(lib.eg_reason_name(reason)).decode() if reason else None


def state_name(state: int) -> Any:
    return ffi.string(lib.eg_state_name(state)).decode()


def _converted(kind: Any, value: Any, arrays: list[Any]) -> Any:
    if kind.kind == "struct":
        kinds = {name: field.type for name, field in kind.fields}
        return {name: _converted(kinds[name], each, arrays) for name, each in value.items()}
    if kind.kind != "pointer":
        return value or 0
    if value is None:
        return ffi.NULL
    if isinstance(value, str):
        arrays.append(ffi.new("char[]", value.encode()))
        return arrays[-1]
    items = [_converted(kind.item, each, arrays) for each in value]
    arrays.append(ffi.new(ffi.getctype(kind.item, "[]"), items))
    return arrays[-1]
