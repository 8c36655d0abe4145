"""Loads a model file and runs it."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from edgegas.arrays import Floats
from edgegas.errors import EdgegasError
from edgegas.features import families
from edgegas.model import codec
from edgegas.model.card import FORMAT_VERSION, Card

CARD_KEY, STORE_KEY, SEAL_KEY = "edgegas", "edgegas.store", "edgegas.seal"
OFFSET_LENGTH, DIGEST_LENGTH = 10, 64
"""The seal ends the file: where the store begins, then the SHA-256 of all the other bytes."""
_LARGEST_BYTES = 500_000_000


def digest_of(data: bytes) -> str:
    return hashlib.sha256(memoryview(data)[:-DIGEST_LENGTH]).hexdigest()


def is_whole(data: bytes) -> bool:
    return data.endswith(digest_of(data).encode())


def open_session(data: bytes) -> Any:
    """From bytes, so that a model cannot make onnxruntime read other files."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # idle threads would spin
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_cpu_mem_arena = False  # it would hold on to twice what is needed
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # megabytes, kept only for changing to another provider
    return session


def read_model_bytes(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, _LARGEST_BYTES))
    except OSError as error:
        raise EdgegasError(f"{path}: cannot read the model: {error.strerror}.") from error


def _without_store(data: bytes, name: str) -> tuple[bytes, str]:
    """A valid ONNX model by itself, and the file's digest. A Pi has no use for the store."""
    version = re.search(rb'"format_version": ?(\d{1,9})', data)
    if version and int(version[1]) > FORMAT_VERSION:
        raise EdgegasError(
            f"{name}: it has model format {int(version[1])}, and this edgegas reads up to "
            f"{FORMAT_VERSION}; install a newer edgegas."
        )
    offset = data[-OFFSET_LENGTH - DIGEST_LENGTH : -DIGEST_LENGTH]
    if not (is_whole(data) and offset.isdigit()):
        raise EdgegasError(
            f"{name}: it is damaged, or is not an edgegas model; copy or train it again."
        )
    return data[: int(offset)], data[-DIGEST_LENGTH:].decode()


class Model:
    def __init__(self, graph: bytes, digest: str, name: str) -> None:
        self.digest = digest
        try:
            self._session = open_session(graph)
            self.card = codec.decode(
                Card, self._session.get_modelmeta().custom_metadata_map[CARD_KEY]
            )
        except Exception as error:  # onnxruntime's exceptions have no common base
            raise EdgegasError(f"{name}: it cannot be loaded ({error}).") from error

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        return cls(*_without_store(read_model_bytes(path), str(path)), str(path))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "the model") -> "Model":
        return cls(*_without_store(data, name), name)

    def infer(self, responses: Floats, stage: int) -> tuple[Floats, Floats]:
        """Probabilities and novelty for responses that are at least as long as the stage."""
        card = self.card
        windows = responses[:, : card.signal.stages[stage]]
        blocks = families.features(
            windows, card.stages[stage].families, card.reservoir, card.signal
        )
        inputs = {
            "features": np.hstack(blocks, dtype=np.float64),
            "stage": np.array(stage, np.int64),
        }
        probabilities, novelty = self._session.run(["probabilities", "novelty"], inputs)
        return probabilities, novelty
