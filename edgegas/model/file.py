"""The bytes of a model file: an ONNX graph with its card, then the store, then a seal.

Protocol buffers merge when they are joined. So the graph is a whole ONNX model by itself, which is
all that onnxruntime is given, and with the store behind it the file is a whole one too.
"""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from edgegas.errors import EdgegasError
from edgegas.model import codec
from edgegas.model.card import FORMAT_VERSION, Card
from edgegas.model.store import Store
from edgegas.model.upgrade import find_parts, kept_with_the_graph, upgrade

if TYPE_CHECKING:
    from onnx import ModelProto

_CARD_KEY = "edgegas"
_STORE_KEY = "edgegas.store"
_SEAL_KEY = "edgegas.seal"
_OFFSET_DIGITS = 10
_DIGEST_DIGITS = 64
_LARGEST_BYTES = 500_000_000
"""Fifty times a large model. Reading stops here, so a wrong file cannot fill the memory."""
_VERSION = re.compile(rb'"format_version": ?(\d{1,9})')
"""A later format may be laid out in any way, and still gets the right message."""


class _Places(NamedTuple):
    """Offsets in the file, in the order in which the seal gives them. The card ends the graph."""

    card: int
    store: int
    store_end: int
    graph_end: int


_PLACES_DIGITS = len(_Places._fields) * _OFFSET_DIGITS


@dataclass(frozen=True)
class ModelFile:
    """A file whose seal holds."""

    data: bytes
    name: str

    def __post_init__(self) -> None:
        version = _VERSION.search(self.data)
        if version and int(version[1]) > FORMAT_VERSION:
            raise EdgegasError(
                f"{self.name}: it has model format {int(version[1])}, and this edgegas reads up "
                f"to {FORMAT_VERSION}; install a newer edgegas."
            )
        if not is_whole(self.data):
            raise EdgegasError(
                f"{self.name}: it is damaged, or is not an edgegas model; copy or train it again."
            )

    @classmethod
    def read(cls, path: str | Path) -> "ModelFile":
        return cls(read_bytes(path), str(path))

    @property
    def digest(self) -> str:
        return self.data[-_DIGEST_DIGITS:].decode()

    @property
    def graph(self) -> bytes:
        return self.data[: self._places.graph_end]

    def contents(self, with_store: bool = False) -> tuple[Card, Store]:
        """An old file's card and store are upgraded."""
        card, stored = self.plain_card(), cache(self._plain_store)
        if card["format_version"] < FORMAT_VERSION:
            upgrade(card, stored)
        return codec.typed(card, Card), codec.typed(stored() if with_store else [], Store)

    def with_card(self, card: Card, store: Store) -> bytes:
        """A file with the same graph."""
        import onnx  # a Pi that only runs a model does not have it

        graph = onnx.load_from_string(self.graph)
        del graph.metadata_props[:]
        plain = msgspec.json.decode(codec.encode(replace(card, format_version=FORMAT_VERSION)))
        plain |= kept_with_the_graph(self.plain_card())
        return pack_json(graph, codec.encode(plain), codec.encode(store))

    def plain_card(self) -> Any:
        """It is read without the memory that onnxruntime would take."""
        places = self._places
        return msgspec.json.decode(self.data[places.card : places.graph_end])

    def _plain_store(self) -> Any:
        places = self._places
        return msgspec.json.decode(self.data[places.store : places.store_end] or b"[]")

    @property
    def _places(self) -> _Places:
        digits = self.data[-_PLACES_DIGITS - _DIGEST_DIGITS : -_DIGEST_DIGITS]
        if not digits.isdigit():
            graph_end = int(_offset_digits(self.data))
            return _Places(*find_parts(self.data, graph_end), graph_end)
        starts = range(0, _PLACES_DIGITS, _OFFSET_DIGITS)
        return _Places(*(int(digits[start : start + _OFFSET_DIGITS]) for start in starts))


def pack(graph: "ModelProto", card: Card, store: Store) -> bytes:
    """Adds the card to `graph`, and returns the whole file."""
    card = replace(card, format_version=FORMAT_VERSION)
    return pack_json(graph, codec.encode(card), codec.encode(store))


def pack_json(graph: "ModelProto", card_json: bytes, store_json: bytes) -> bytes:
    graph.metadata_props.add(key=_CARD_KEY, value=card_json)
    head: bytes = graph.SerializeToString()
    store = _entry(graph, _STORE_KEY, store_json)
    store_end = len(head) + len(store)
    places = _Places(len(head) - len(card_json), store_end - len(store_json), store_end, len(head))
    blank_seal = "".join(f"{place:0{_OFFSET_DIGITS}}" for place in places) + "0" * _DIGEST_DIGITS
    data = b"".join([head, store, _entry(graph, _SEAL_KEY, blank_seal.encode())])
    return data[:-_DIGEST_DIGITS] + _digest_of(data)


def _entry(graph: "ModelProto", key: str, value: bytes) -> bytes:
    """A model that holds nothing else. Its bytes end with the value."""
    model = type(graph)()
    model.metadata_props.add(key=key, value=value)
    return bytes(model.SerializeToString())


def read_bytes(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, _LARGEST_BYTES))
    except OSError as error:
        raise EdgegasError(f"{path}: cannot read the model: {error.strerror}.") from error


def digest_on_disk(path: Path) -> str | None:
    """As the file states it, without reading the rest."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(-_DIGEST_DIGITS, os.SEEK_END)
        return file.read().decode(errors="replace")
    return None


def is_whole(data: bytes) -> bool:
    return data.endswith(_digest_of(data)) and _offset_digits(data).isdigit()


def _digest_of(data: bytes) -> bytes:
    return hashlib.sha256(memoryview(data)[:-_DIGEST_DIGITS]).hexdigest().encode()


def _offset_digits(data: bytes) -> bytes:
    """Where the graph ends. Every format's seal gives that last."""
    return data[-_OFFSET_DIGITS - _DIGEST_DIGITS : -_DIGEST_DIGITS]
