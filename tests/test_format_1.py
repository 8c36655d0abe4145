"""What users stored with format 1 opens whole. The files are simulated, and never remade."""

import json

import pytest
from support import GASES, ROOT, edgegas

from edgegas.monitor import Memory
from edgegas.runtime import saved
from edgegas.simulation.sensor import write_data_set

KEPT = ROOT / "tests" / "format-1"


@pytest.mark.parametrize("name", ["exposure", "continuous"])
def test_a_model_gives_the_verdicts_that_it_gave(name, monkeypatch):
    monkeypatch.chdir(KEPT)
    events = edgegas("predict", f"{name}.onnx", f"{name}.csv", "--json").objects
    verdicts = [event for event in events if event["event"] == "verdict"]
    expected = map(json.loads, (KEPT / f"{name}.jsonl").read_text().splitlines())
    for now, then in zip(verdicts, expected, strict=True):
        then["probabilities"] = pytest.approx(then["probabilities"], abs=0.02)
        assert {field: now[field] for field in then} == then


def test_its_store_and_history_carry_on_through_an_update(tmp_path):
    write_data_set(tmp_path / "newest", ["ethanol"], 3, seed=5, age=0.3)
    edgegas(
        "update", KEPT / "exposure.onnx", tmp_path / "newest", "-o", tmp_path / "m.onnx"
    ).succeeded()
    (facts,) = edgegas("inspect", tmp_path / "m.onnx", "--json").objects
    assert facts["labels"] == GASES
    assert [batch["name"] for batch in facts["batches"]] == ["first", "later", "newest"]


def test_the_state_that_run_saved_is_read():
    state = saved.load(KEPT / "state.json")
    assert (state.memory, state.tried_batches) == (Memory(6.5, (0.1, 0.2)), {"march": "0123"})
