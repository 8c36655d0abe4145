"""Models of format 3 and their saved state open whole. format-3/README.md describes the files."""

import json
import math

import pytest
from jars import LEVELS, steady
from support import ROOT, conditions, edgegas, gases

from edgegas import Monitor
from edgegas.live import saved
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.signal.rules import Rules

KEPT = ROOT / "tests" / "format-3"
# Kernel variants round differently, which can move an 8-bit feature.
TOLERANCE = 0.011


@pytest.mark.parametrize("name", ["puffs", "steady"])
def test_a_model_gives_the_events_that_it_gave(name, monkeypatch):
    monkeypatch.chdir(KEPT)
    events = edgegas("predict", f"{name}.onnx", f"{name}.csv", "--json").objects
    kept = map(json.loads, (KEPT / f"{name}.jsonl").read_text().splitlines())
    for now, then in zip(events, kept, strict=True):
        for field in {"probabilities", "drift"} & then.keys():
            then[field] = pytest.approx(then[field], abs=TOLERANCE)
        assert {field: now[field] for field in then} == then


def test_a_saved_rezero_is_still_in_force_and_can_be_undone():
    model = Model.load(KEPT / "steady.onnx")
    state = saved.load(KEPT / "state-rezeroed.json", model)
    monitor = Monitor(model, state.memory_for(model, state.saved_utc_s))
    air, tea = (steady(LEVELS[label], 160, 71, shift=-0.35) for label in ("air", "tea"))
    assert monitor.zeroing.size(model.card) == pytest.approx(1 - math.exp(-0.2), abs=0.04)
    assert conditions(monitor.feed(air))[-1] == ("clean_air", None)
    assert gases(monitor.feed(tea))[-1] == "tea"
    assert monitor.undo_rezero()[0].done
    assert monitor.zeroing is None
    assert gases(monitor.feed(tea))[-1] is None


def test_its_values_for_rules_that_have_since_been_deleted_are_ignored():
    file = ModelFile.read(KEPT / "puffs.onnx")
    assert "fading_lead" in file.plain_card()["signal"]["rules"]
    assert Model(file).card.signal.rules == Rules()
