"""Models of format 2 open whole. format-2/README.md describes the files."""

import json

import pytest
from support import ROOT, edgegas

from edgegas.model.file import ModelFile
from edgegas.model.inference import Model

KEPT = ROOT / "tests" / "format-2"
# Kernel variants round differently, which can move an 8-bit feature.
TOLERANCE = 0.011


@pytest.mark.parametrize("name", ["amounts", "array", "scans", "steady"])
def test_a_model_gives_the_events_that_it_gave(name, monkeypatch):
    monkeypatch.chdir(KEPT)
    events = edgegas("predict", f"{name}.onnx", f"{name}.csv", "--json").objects
    kept = map(json.loads, (KEPT / f"{name}.jsonl").read_text().splitlines())
    for now, then in zip(events, kept, strict=True):
        for field in {"probabilities", "drift"} & then.keys():
            then[field] = pytest.approx(then[field], abs=TOLERANCE)
        if amount := then.get("amount"):
            amount |= {
                end: pytest.approx(amount[end], rel=TOLERANCE) for end in ("value", "low", "high")
            }
        assert {field: now[field] for field in then} == then


@pytest.mark.parametrize("name", ["amounts", "array", "scans", "steady"])
def test_its_store_holds_every_label_and_channel(name):
    model = Model(ModelFile.read(KEPT / f"{name}.onnx"), with_store=True)
    assert {example.label for example in model.store} == set(model.card.labels)
    assert {e.response.shape[1] for e in model.store} == {len(model.card.signal.channels)}
