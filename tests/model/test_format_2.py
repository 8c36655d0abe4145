"""Models of format 2 open whole. format-2/README.md describes the files."""

import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from support import ROOT, conditions, edgegas, gases

from edgegas import Monitor
from edgegas.live import saved
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.simulation.sensor import Sensor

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
            # The one change: an interval now allows for 20% of ageing that has gone unnoticed.
            value, half = amount["value"], math.log(amount["high"] / amount["low"]) / 2
            factor = math.exp(math.hypot(half, math.log(1.2)))
            ends = {"value": value, "low": value / factor, "high": value * factor}
            amount |= {end: pytest.approx(each, rel=TOLERANCE) for end, each in ends.items()}
        assert {field: now[field] for field in then} == then


@pytest.mark.parametrize("name", ["amounts", "array", "scans", "steady"])
def test_its_store_holds_every_label_and_channel(name):
    model = Model(ModelFile.read(KEPT / f"{name}.onnx"), with_store=True)
    assert {example.label for example in model.store} == set(model.card.labels)
    assert {e.response.shape[1] for e in model.store} == {len(model.card.signal.channels)}


@pytest.mark.parametrize("name", ["scans", "steady"])
def test_an_update_gives_it_densities_and_only_the_families_that_have_weight(name, tmp_path):
    header, *rows = (KEPT / f"{name}.csv").read_text().splitlines()
    label, rows = {"scans": ("coffee", rows), "steady": ("tea", rows[160:])}[name]
    (tmp_path / "batch" / label).mkdir(parents=True)
    (tmp_path / "batch" / label / "a.csv").write_text("\n".join([header, *rows]))
    edgegas(
        "update", KEPT / f"{name}.onnx", tmp_path / "batch", "-o", tmp_path / "m.onnx"
    ).succeeded()
    (stage,) = Model.load(tmp_path / "m.onnx").card.stages
    assert stage.density_view
    assert len(stage.families) == len(stage.family_weights)
    assert all(stage.family_weights.values())


def test_it_refuses_the_same_windows_even_after_an_update_that_keeps_its_graph(tmp_path):
    header, *rows = (KEPT / "steady.csv").read_text().splitlines()
    (tmp_path / "batch" / "air").mkdir(parents=True)
    (tmp_path / "batch" / "air" / "a.csv").write_text("\n".join([header, *rows[:160]]))
    edgegas(
        "update", KEPT / "steady.onnx", tmp_path / "batch", "-o", tmp_path / "m.onnx"
    ).succeeded()
    for path in (KEPT / "steady.onnx", tmp_path / "m.onnx"):
        model = Model(ModelFile.read(path), with_store=True)
        response, reference = model.store[0].response, np.array(model.store[0].reference)
        responses = np.array([response, response], float)
        _, novelty = model.infer(responses, np.array([reference, reference + 9]), 0)
        assert np.isinf(novelty).tolist() == [False, True]


def restarted(model_name, state_name, away_s=0):
    model = Model.load(KEPT / model_name)
    state = saved.load(KEPT / state_name, model)
    return Monitor(model, state.memory_for(model, state.saved_utc_s + away_s))


def test_a_saved_rezero_is_still_in_force_and_can_be_undone():
    frames = np.loadtxt(KEPT / "steady.csv", delimiter=",", skiprows=1)[:, 1:] * math.exp(-0.45)
    air, tea = frames[:160], frames[160:]
    monitor = restarted("steady.onnx", "state-rezeroed.json", away_s=10**7)
    assert monitor.zeroing.size(monitor.model.card) == pytest.approx(0.39, abs=0.01)
    assert len(monitor.memory.anomalies) == 16
    assert conditions(monitor.feed(air))[-1] == ("clean_air", None)
    assert gases(monitor.feed(tea))[-1] == "tea"
    monitor.undo_rezero()
    assert monitor.zeroing is None
    assert gases(monitor.feed(tea))[-1] is None


def test_a_saved_rezero_of_puffs_is_too():
    air = Sensor(seed=3).breathe(60) * 1.8
    monitor = restarted("amounts.onnx", "state-rezeroed-puffs.json", away_s=8 * 3600)
    assert monitor.memory.clean_air[0].slow_rise.hourly == pytest.approx([6.6933229])
    assert monitor.zeroing.size(monitor.model.card) == pytest.approx(0.8, abs=0.05)
    assert conditions(monitor.feed(air))[-1] == ("clean_air", None)
    assert conditions(monitor.undo_rezero() + monitor.feed(air))[-1] == ("exposed", "onset_missed")


@pytest.mark.parametrize(
    "memory",
    ["[1]", '{"zeroing": {"air": {}, "trained_air": {}, "utc_s": 1.8e12}}', '{"shift": 1}'],
)
@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_damaged_saved_state_stops_no_start(tmp_path, version, memory):
    model = Model.load(KEPT / "steady.onnx")
    text = f'{{"version": {version}, "model_digest": "", "memory": {memory}}}'
    (tmp_path / "state").write_text(text)
    assert saved.load(tmp_path / "state", model).memory_for(model, 0).zeroing is None


def test_a_change_of_a_rule_does_not_reach_it():
    """It stores few of them, so `upgrade` must give it the old value of any that is changed."""
    rules = asdict(Model.load(KEPT / "array.onnx").card.signal.rules)
    del rules["unlike_from"]  # tightened for every model, since it let wrong amounts through
    assert rules.items() <= json.loads((KEPT / "rules.json").read_text()).items()
