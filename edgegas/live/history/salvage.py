"""The rows that a damaged SQLite file still holds.

SQLite reaches rows only through its first page and a table's root, so one bad page can hide them
all. This reads each page by itself, by the layout in sqlite.org/fileformat.html.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from mmap import mmap
from typing import Any

PAGE_BYTES = 4096
"""The history asks for it, so it is known even when the file's header is gone."""
_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH = 13, 10, 2
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)
"""By serial type."""
_TORN = (ValueError, IndexError, struct.error)

Data = bytes | mmap


def table_rows(data: Data) -> Iterator[tuple[int, list[Any]]]:
    """Each one's rowid and values, whichever table it is of."""
    for kind, at in _cells(data):
        if kind == _TABLE_LEAF:
            with suppress(*_TORN):
                size, at = _varint(data, at)
                rowid, at = _varint(data, at)
                yield rowid, _values(_payload(data, at, size))


def index_entries(data: Data) -> Iterator[list[Any]]:
    """Each one's key and rowid. A key must be short enough to lie within its page."""
    for kind, at in _cells(data):
        if kind != _TABLE_LEAF:
            with suppress(*_TORN):
                size, at = _varint(data, at + (4 if kind == _INDEX_BRANCH else 0))
                yield _values(data[at : at + min(size, PAGE_BYTES)])


def _cells(data: Data) -> Iterator[tuple[int, int]]:
    """The kind of each cell's page, and where the cell begins."""
    for page in range(PAGE_BYTES, len(data), PAGE_BYTES):
        kind = data[page]
        if kind in (_TABLE_LEAF, _INDEX_LEAF, _INDEX_BRANCH):
            with suppress(struct.error):
                (count,) = struct.unpack_from(">H", data, page + 3)
                pointers = page + (12 if kind == _INDEX_BRANCH else 8)
                for offset in struct.unpack_from(
                    f">{min(count, PAGE_BYTES // 4)}H", data, pointers
                ):
                    yield kind, page + offset


def _payload(data: Data, at: int, size: int) -> bytes:
    """What does not fit its cell follows in a chain of pages, each led by the next one's number."""
    most, least = PAGE_BYTES - 35, (PAGE_BYTES - 12) * 32 // 255 - 23
    if size <= most:
        return data[at : at + size]
    if size > len(data):
        raise ValueError("a row cannot be larger than its file")
    local = least + (size - least) % (PAGE_BYTES - 4)
    local = local if local <= most else least
    payload = bytearray(data[at : at + local])
    (number,) = struct.unpack_from(">I", data, at + local)
    while len(payload) < size and number:
        page = (number - 1) * PAGE_BYTES
        (number,) = struct.unpack_from(">I", data, page)
        payload += data[page + 4 : page + PAGE_BYTES]
    return bytes(payload[:size])


def _values(record: bytes) -> list[Any]:
    body, at = _varint(record, 0)
    header_end = body
    values: list[Any] = []
    while at < header_end:
        kind, at = _varint(record, at)
        size = (
            (kind - 12) // 2 if kind >= 12 else 8 if kind == 7 else (*_INTEGER_BYTES, 0, 0, 0)[kind]
        )
        raw, body = record[body : body + size], body + size
        values.append(_value(kind, raw))
    return values


def _value(kind: int, raw: bytes) -> Any:
    match kind:
        case 0:
            return None
        case 7:
            return struct.unpack(">d", raw)[0]
        case 8 | 9:
            return kind - 8
    if kind < 7:
        return int.from_bytes(raw, signed=True)
    return raw.decode() if kind % 2 else raw


def _varint(data: Data, at: int) -> tuple[int, int]:
    """Its value, and where it ends. None that the history writes has all nine bytes."""
    value = 0
    for end, byte in enumerate(data[at : at + 8], at + 1):
        value = value << 7 | byte & 127
        if byte < 128:
            return value, end
    raise ValueError("a number has no end")
