"""The drift indicator says what it knows, and no more."""

import numpy as np
from jars import LEVELS, steady
from support import GASES, edgegas, watch

from edgegas import Monitor
from edgegas.events import Drift
from edgegas.simulation.sensor import Sensor


def drifts(events):
    return [event for event in events if isinstance(event, Drift)]


def test_it_climbs_with_each_unfamiliar_exposure(model):
    sensor = Sensor(seed=8)
    smells = [*GASES * 2, *["ammonia", "toluene", "xylene", "ammonia"] * 2]
    events = watch(model, *(sensor.exposure(gas, after_s=900) for gas in smells))
    *unknown, due = drifts(events)[-8:]
    assert all(count / 8 - 0.01 < each.drift < 1 for count, each in enumerate(unknown, 1))
    assert due.batch_due


def test_a_rezero_that_cures_the_cause_ends_the_call_for_a_batch_and_an_undo_brings_it_back(jars):
    monitor, air = Monitor(jars), steady(LEVELS["air"], 2000, 7, shift=-0.2)
    assert drifts(monitor.feed(air))[-1].batch_due
    assert monitor.rezero()[0].done
    after = drifts(monitor.feed(air[:400]))
    assert after
    assert not any(each.batch_due for each in after)
    monitor.undo_rezero()
    assert drifts(monitor.feed(air[:100]))[0].batch_due


def test_real_smells_that_are_slow_to_arrive_are_not_drift(shared, tmp_path):
    folder, model = shared / "data" / "solvent-scans", tmp_path / "m.onnx"
    columns = ["--time-column", 1, "--time-unit", "ms", "--column", 5, "--step-column", 6]
    edgegas("train", folder, "-o", model, *columns, "--clean-label", "ambient", "--folds", 0)
    events = edgegas("predict", model, *folder.glob("*/*/*.log"), "--json").objects
    due = [event["batch_due"] for event in events if event["event"] == "drift"]
    assert len(due) > 300
    assert not np.any(due)
