"""A coverage-guided fuzz of the file reader, the stream reader and the model loader.

pip install atheris; python tools/fuzz.py CORPUS_FOLDER -max_total_time=900

Anything but a result or an EdgegasError is a finding, as is a slow input or runaway memory.
"""

import json
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np
import onnx
from common import DATA

with atheris.instrument_imports(include=["edgegas"]):
    from edgegas.errors import EdgegasError
    from edgegas.model.file import ModelFile, pack_json
    from edgegas.model.inference import Model
    from edgegas.monitor import Monitor
    from edgegas.reading.files import read_recordings
    from edgegas.reading.options import ReadOptions
    from edgegas.reading.stream import StreamDecoder

SCRATCH = Path(tempfile.mkdtemp())
FIXTURES = Path(__file__).parent.parent / "tests"
SEED_BYTES = 3000
SUFFIXES = (".csv", ".json", ".bmerawdata", ".bmespecimen")
OPTIONS = (
    ReadOptions(),
    ReadOptions(columns=("gas",)),
    ReadOptions(columns=("2",), time_column="1", time_unit="ms"),
    ReadOptions(columns=("all",), rate_hz=1),
    ReadOptions(columns=("2",), step_column="3"),
    ReadOptions(label_column="3"),
)
ODD_VALUES = (None, 0, -1, 1, 2, 10**9, 1e300, -1e300, 1e-300, "", "x", [], [0], {}, True)
MODELS = [ModelFile.read(path) for path in sorted(FIXTURES.glob("format-*/*.onnx"))]


def read_as_a_file(choice, data):
    path = SCRATCH / f"input{SUFFIXES[choice // len(OPTIONS) % len(SUFFIXES)]}"
    path.write_bytes(data)
    read_recordings(path, OPTIONS[choice % len(OPTIONS)])


def read_as_a_stream(choice, data):
    reader = StreamDecoder(OPTIONS[choice % len(OPTIONS)])
    for first in range(0, len(data), 200):
        reader.feed(data[first : first + 200], first / 100)


def load_as_a_model(choice, data):
    """The bytes pick a field of a real card and spoil it. The file is sealed again, so it opens."""
    file = MODELS[choice % len(MODELS)]
    with suppress(EdgegasError):
        ModelFile(data + file.data[len(data) :], "damaged")
    graph = onnx.load_from_string(file.graph)
    holder, key = {"card": json.loads(graph.metadata_props.pop().value)}, "card"
    root = holder
    for byte in data[1:8]:
        inner = holder[key]
        if not (isinstance(inner, dict | list) and inner):
            break
        keys = list(inner) if isinstance(inner, dict) else range(len(inner))
        holder, key = inner, keys[byte % len(keys)]
    holder[key] = ODD_VALUES[sum(data[:1]) % len(ODD_VALUES)]
    monitor = Monitor(Model.from_bytes(pack_json(graph, json.dumps(root["card"]).encode(), b"[]")))
    readings = np.repeat([500.0, 1500], 300) + np.random.default_rng(0).normal(0, 2, 600)
    monitor.feed(np.tile(readings[:, None], len(monitor.channels)))
    monitor.finish()


def try_one(data):
    # A model costs a hundred times what a text does, so few inputs are taken as one.
    targets = [read_as_a_file] * 10 + [read_as_a_stream] * 5 + [load_as_a_model]
    if len(data) > 2:
        with suppress(EdgegasError):
            targets[data[0] % len(targets)](data[1], data[2:])


def seed(corpus):
    corpus.mkdir(parents=True, exist_ok=True)
    for number, path in enumerate(sorted(DATA.parent.glob("[lfm]o*s/*"))):
        suffix = SUFFIXES.index(path.suffix) if path.suffix in SUFFIXES else 0
        for target in (0, 10, 15):
            choice = bytes([target, suffix * len(OPTIONS) + number % 2])
            (corpus / f"{target}-{path.name}").write_bytes(choice + path.read_bytes()[:SEED_BYTES])


if __name__ == "__main__":
    seed(Path(sys.argv[1]))
    atheris.Setup([*sys.argv, "-timeout=10", "-rss_limit_mb=1500"], try_one)
    try:
        atheris.Fuzz()
    finally:
        shutil.rmtree(SCRATCH)
