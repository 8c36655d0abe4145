"""What users stored with format 1 opens whole. format-1/README.md describes the files."""

import json
import shutil
import time

import numpy as np
import pytest
from support import GASES, ROOT, conditions, edgegas, running, spoken, watch

from edgegas.live import saved
from edgegas.model.inference import Model
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor, write_data_set

KEPT = ROOT / "tests" / "format-1"
MODEL_FOR = {
    "exposure": "exposure",
    "faults": "exposure",
    "dropouts": "exposure",
    "ambiguous": "exposure",
    "recorded": "exposure",
    "falling-updated": "falling-updated",
    "signed": "signed",
    "continuous": "continuous",
    "continuous-auto": "continuous-auto",
    "clean-label": "clean-label",
}
# Kernel variants round differently, which can move an 8-bit feature or one tree of a forest.
TOLERANCE = 0.011
# These early names rested on too little. The one at 256.8 s was cut off in its first stage.
NAMES_WITHDRAWN_AT_S = {
    "exposure": (21.2, 61.4, 279.0, 302.0, 532.2),
    "faults": (243.2, 256.8),
    "dropouts": (21.2,),
    "ambiguous": (21.2,),
    "recorded": (22.2,),
    "falling-updated": (20.5, 43.5, 275.5, 532.5, 791.5, 1048.5),
    "signed": (20.5, 271.0),
}


@pytest.mark.parametrize("readings", MODEL_FOR)
def test_a_model_gives_the_events_that_it_gave(readings, monkeypatch):
    """But for the drift indicator, and the names that are listed as withdrawn."""
    monkeypatch.chdir(KEPT)
    events = edgegas("predict", f"{MODEL_FOR[readings]}.onnx", f"{readings}.csv", "--json").objects
    released = map(json.loads, (KEPT / f"{readings}.jsonl").read_text().splitlines())
    for now, then in zip(without_drift(events), without_drift(released), strict=True):
        if then["event"] == "verdict":
            then["probabilities"] = pytest.approx(then["probabilities"], abs=TOLERANCE)
            if then["time_s"] in NAMES_WITHDRAWN_AT_S.get(readings, ()):
                then |= {"gas": None, "reason": "ambiguous"}
        assert {field: now[field] for field in then} == then


def without_drift(events):
    return [event for event in events if event["event"] != "drift"]


def test_its_store_and_history_carry_on_through_an_update(tmp_path):
    write_data_set(tmp_path / "newest", ["ethanol"], 3, seed=5, age=0.3)
    edgegas(
        "update", KEPT / "exposure.onnx", tmp_path / "newest", "-o", tmp_path / "m.onnx"
    ).succeeded()
    (facts,) = edgegas("inspect", tmp_path / "m.onnx", "--json").objects
    assert facts["labels"] == GASES
    assert [batch["name"] for batch in facts["batches"]] == ["first", "later", "newest"]


def test_the_schedule_that_run_saved_is_read():
    state = saved.load(KEPT / "state.json", Model.load(KEPT / "exposure.onnx"))
    assert (state.checked_utc_s, state.tried_batches) == (1_700_000_000, {"march": "0123"})


def test_run_carries_on_from_the_clean_air_and_drift_that_it_saved(tmp_path):
    model = shutil.copy(KEPT / "exposure.onnx", tmp_path / "nose.onnx")
    state = json.loads((KEPT / "state-in-a-leak.json").read_text())
    sensor = Sensor(seed=60)
    sensor.breathe(200, "methane", 0.3)
    with VirtualBoard() as board:
        path = saved.state_path(model, board.port)
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps({**state, "saved_utc_s": time.time()}))
        with running(model, board.port) as run:
            board.write(spoken(sensor.breathe(60, "methane", 0.3)))
            run.expect(state="exposed", reason="onset_missed")
            sensor.breathe(600)
            board.write(spoken(sensor.exposure("ethanol", lead_s=120), first=300))
            run.expect(event="drift")  # after one verdict, where a fresh start needs five


def test_an_old_model_sees_a_slow_rise_too():
    leak = 410 * np.exp(
        np.arange(40_000) / 60_000 + np.random.default_rng(0).normal(0, 0.002, 40_000)
    )
    assert conditions(watch(KEPT / "exposure.onnx", leak))[-1] == ("exposed", "slow_rise")
