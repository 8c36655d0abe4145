"""Clean air on a later day: what is called that, and what a re-zero does to the gases."""

from itertools import pairwise

import numpy as np
import pytest
from jars import LADDER, LEVELS, sittings, steady, write
from support import conditions, edgegas, finals, gases, states

from edgegas import Monitor
from edgegas.model.inference import Model
from edgegas.monitor import predict
from edgegas.reading.files import read_recordings
from edgegas.reading.options import ReadOptions
from edgegas.simulation.sensor import Sensor, write_recording

CLEAN = ("clean_air", None)
AIR, COFFEE, TEA = map(np.array, LEVELS.values())


def called(monitor, levels, shift=0.0):
    monitor.interrupt("disconnected")
    events = monitor.feed(steady(levels, 200, 70, shift))
    return "air" if conditions(events)[-1] == CLEAN else gases(events)[-1]


def rezeroed(model, shift):
    monitor = Monitor(model)
    monitor.feed(steady(AIR, 200, 70, shift))
    assert monitor.rezero(force=True)[0].done
    return monitor


def updated(model, batch):
    result = edgegas("update", model, batch, "-o", batch.with_suffix(".onnx"), "--json").succeeded()
    return batch.with_suffix(".onnx"), result


def endings(events):
    return list(pairwise(states(events))).count(("clean_air", "exposed"))


@pytest.mark.parametrize("share", [0, 0.5, 1])
@pytest.mark.parametrize("way", ["re-zero", "update"])
def test_gases_keep_their_names_however_far_they_move_with_the_air(jars, tmp_path, way, share):
    monitor = rezeroed(jars, -0.5)
    if way == "update":
        monitor = Monitor(updated(jars, sittings(tmp_path / "b", 1, 70, -0.5, ["air"]))[0])
    assert called(monitor, AIR, -0.5) == "air"
    assert [called(monitor, gas, -0.5 * share) for gas in (COFFEE, TEA)] == ["coffee", "tea"]


def test_a_smell_that_two_shares_explain_gets_no_name(ladder):
    """The weak one where it was is the strong one that has moved with the air."""
    monitor = rezeroed(ladder, -np.array(LADDER["weak"]))
    verdict = finals(monitor.feed(steady(LADDER["weak"], 200, 70)))[-1]
    assert (verdict.gas, verdict.reason) == (None, "ambiguous")
    assert min(verdict.probabilities[gas] for gas in ("weak", "strong")) > 0.2


def test_an_update_from_air_alone_reports_on_no_gas_and_trains_the_same_from_a_folder(
    jars, tmp_path
):
    model, result = updated(jars, sittings(tmp_path / "b", 1, 70, -0.5, ["air"]))
    assert "no gas was checked" in result.err
    assert result.objects[-1]["after"] is None
    assert Model.load(model).card.label_levels == Model.load(jars).card.label_levels

    data = sittings(tmp_path / "data", 2)
    write(data / "air" / "later" / "a.csv", steady(AIR, 300, 70, -0.5))
    earlier = [f"{file.relative_to(data)},1" for file in data.glob("*/day-*/*.csv")]
    (data / "recordings.csv").write_text(
        "\n".join(["recording,batch", *earlier, "air/later/a.csv,2"])
    )
    options = ["--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", data, "-o", tmp_path / "m.onnx", *options).succeeded()
    trained = Model.load(tmp_path / "m.onnx").card
    assert trained.newer_air == pytest.approx(Model.load(model).card.newer_air, abs=0.005)
    assert called(Monitor(tmp_path / "m.onnx"), TEA) == "tea"


def test_newer_air_ends_a_rezero_though_the_sensor_has_come_halfway_back(jars, tmp_path):
    monitor, today = rezeroed(jars, np.log(0.7)), np.log(0.85)
    monitor.swap(updated(jars, sittings(tmp_path / "b", 1, 70, today))[0])
    assert monitor.zeroing is None
    assert [called(monitor, levels, today) for levels in LEVELS.values()] == list(LEVELS)
    monitor.swap(jars)
    assert monitor.zeroing, "it is the newest word for the earlier model"


def test_older_air_does_not_take_the_place_of_newer_and_an_export_is_as_new(jars, tmp_path):
    monitor = rezeroed(jars, 0.35)
    model, _ = updated(jars, sittings(tmp_path / "new", 1, 70, -0.15, ["air"]))
    write(tmp_path / "old" / "air" / "2026-01-01" / "a.csv", steady(AIR, 300, 71))
    edgegas("update", model, tmp_path / "old").failed("has newer clean air")
    edgegas("export", model, "-o", tmp_path / "c", "--folds", 0).succeeded()
    monitor.swap(tmp_path / "c" / "model.onnx")
    assert monitor.zeroing is None


def test_air_that_gave_no_window_does_not_end_a_rezero(jars, tmp_path):
    monitor, batch = rezeroed(jars, -0.1), sittings(tmp_path / "b", 1, 70, labels=["coffee", "tea"])
    write(batch / "air" / "day-0" / "a.csv", steady(AIR, 6))
    monitor.swap(updated(jars, batch)[0])
    assert monitor.zeroing


def test_a_gas_that_a_batch_leaves_out_is_not_given_a_new_smells_name(ladder, tmp_path):
    shift = -np.array(LADDER["weak"])
    levels = {"air": shift, "cocoa": LADDER["strong"]}
    model, result = updated(ladder, sittings(tmp_path / "b", 2, 70, levels=levels))
    assert "can no longer tell cocoa from strong" in result.err
    assert not result.objects[-1]["is_confirmed"]
    assert called(Monitor(model), shift) == "air"


def test_air_on_the_clean_side_of_trainings_is_clean_within_a_factor_of_two(jars):
    assert [called(Monitor(jars), AIR, shift) for shift in (-0.3, -0.6, -0.9, 0.3)] == [
        "air",
        "air",
        None,
        None,
    ]


def test_a_smell_that_lands_on_the_clean_side_ends_such_air_and_trainings_air_does_not(ladder):
    monitor = Monitor(ladder)
    assert called(monitor, AIR, -0.6) == "air"
    assert called(monitor, LADDER["weak"], -0.6) != "air"
    monitor.swap(ladder)
    assert called(monitor, LADDER["weak"], -0.6) != "air"
    assert called(monitor, AIR) == "air"


@pytest.mark.parametrize("seconds", [120, 600])
def test_a_smell_that_creeps_in_on_the_clean_side_ends_such_air_too(ladder, seconds):
    arriving = np.outer(1 - np.exp(-np.arange(3000) / seconds), LADDER["weak"])
    frames = np.vstack([steady(AIR, 300, 70, -0.6), steady(arriving, 3000, 70, -0.6)])
    assert states(Monitor(ladder).feed(frames))[-1] == "exposed"


def test_one_doubtful_window_does_not_end_clean_air_and_a_second_does(jars):
    monitor, odd = Monitor(jars), steady([0, 0.3, 0], 10, 30)
    monitor.feed(steady(AIR, 200, 30))
    assert not states(monitor.feed(np.vstack([odd, steady(AIR, 100, 30), odd])))
    assert states(monitor.feed(odd)) == ["exposed"]


@pytest.mark.parametrize("seconds", [1, 10, 60])
@pytest.mark.parametrize("gas", [COFFEE, TEA])
def test_a_taught_gas_ends_clean_air_within_a_window_of_the_first_that_is_not_air(
    jars, gas, seconds
):
    model, arriving = Model.load(jars), 1 - np.exp(-np.arange(200) / seconds)
    frames = np.vstack([steady(AIR, 300, 30), steady(np.outer(arriving, gas), 200, 30)])
    windows = np.log(frames).reshape(-1, 10, 3)
    medians, stage = np.median(windows, axis=1), model.card.stages[0]
    probabilities, novelty = model.infer(windows - medians[:, None], medians, 0)
    is_air = (probabilities[:, 0] >= 0.7) & (novelty <= stage.novelty_threshold)
    ended = next(e for e in Monitor(model).feed(frames) if getattr(e, "state", "") == "exposed")
    assert 300 < ended.time_s < 10 * (np.argmin(is_air) + 2)


def test_a_sudden_smell_is_not_said_to_have_crept_up(jars):
    arriving = 1 - 0.6 * np.exp(-np.arange(3000) / 5) - 0.4 * np.exp(-np.arange(3000) / 900)
    frames = np.vstack([steady(AIR, 300, 30), steady(np.outer(arriving, [3, 3, 3]), 3000, 30)])
    assert "slow_rise" not in [reason for _, reason in conditions(Monitor(jars).feed(frames))]


def test_a_sudden_smell_is_not_said_to_have_crept_up_in_windows_of_a_second(tmp_path):
    for seed, gas in enumerate([None, "ethanol", "methane"] * 2):
        sensor = Sensor(seed=seed)
        sensor.breathe(120, gas)
        path = tmp_path / "jars" / (gas or "air") / f"{seed}.csv"
        write_recording(path, sensor.breathe(120, gas), sensor.rate_hz)
    options = ["--clean-label", "air", "--window", "1.2s", "--folds", 0]
    edgegas("train", tmp_path / "jars", "-o", tmp_path / "m.onnx", *options).succeeded()
    for lead_s in range(200, 206):
        sensor = Sensor(seed=9)
        readings = np.hstack([sensor.breathe(lead_s), sensor.breathe(100, "ethanol")])
        seen = conditions(Monitor(tmp_path / "m.onnx").feed(readings))
        assert ("exposed", None) in seen
        assert ("exposed", "slow_rise") not in seen


@pytest.mark.parametrize(
    ("data", "stream"),
    [
        ("data/kit-fruit", "data/kit-fruit/air/kit.bmerawdata"),
        ("sets/jars", "streams/slow-humidity-in-air.csv"),
    ],
)
def test_clean_air_does_not_flicker(shared, tmp_path, data, stream):
    options = ["-o", tmp_path / "m.onnx", "--clean-label", "air", "--folds", 0]
    edgegas("train", shared / data, *options).succeeded()
    model = Model.load(tmp_path / "m.onnx")
    for recording in read_recordings(shared / stream, ReadOptions().expecting(model.card.expected)):
        events = list(predict(model, recording))
        assert "clean_air" in states(events)
        assert endings(events) <= 1


def test_a_rezero_of_a_sensor_that_sleeps_is_the_same_at_any_scan(shared, tmp_path):
    data, options = shared / "data" / "kit-fruit", ["--clean-label", "air", "--folds", 0]
    edgegas("train", data, "-o", tmp_path / "m.onnx", *options).succeeded()
    model = Model.load(tmp_path / "m.onnx")
    expecting = ReadOptions().expecting(model.card.expected)
    air = read_recordings(data / "air" / "kit.bmerawdata", expecting)[0]
    monitor, zeros = Monitor(model), []
    for values, time_s in zip(air.values, air.times_s, strict=True):
        monitor.feed([values], [time_s])
        zeros.append(monitor.settled_levels)
    assert np.ptp(np.log(air.values[-10:]), axis=0).max() > 1
    assert np.ptp(zeros[-10:], axis=0).max() < 0.1
