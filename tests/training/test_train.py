import json
import shutil
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import onnx
import onnxruntime
import pytest
from support import GASES, RATE_HZ, edgegas, finals, states

from edgegas import Monitor
from edgegas.datasets import dataset
from edgegas.estimators.folds import assign_folds
from edgegas.model.inference import Model
from edgegas.reading.options import ReadOptions
from edgegas.simulation.sensor import Sensor, write_data_set, write_recording
from edgegas.training import build
from edgegas.training.data.splits import held_out_splits
from edgegas.training.export.parity import ExportError
from edgegas.training.fit.calibration import Fusion

QUICK = ["--recipe", "paper", "--classifier", "lr"]


def named(model, values):
    return [verdict.gas for verdict in finals(Monitor(model).feed(values))]


@pytest.mark.parametrize(
    "options",
    [
        "--recipe paper",
        "--recipe paper --classifier lr",
        "--classifier rf",
        "--classifier lr",
        "--classifier ensemble",
    ],
)
def test_every_classifier_exports_and_names_new_exposures(recordings, tmp_path, options):
    edgegas(
        "train", recordings, "-o", tmp_path / "m.onnx", "--folds", 0, *options.split()
    ).succeeded()
    monitor = Monitor(tmp_path / "m.onnx")
    sensor = Sensor(seed=80)
    verdicts = finals(monitor.feed(np.hstack([sensor.exposure(g, after_s=900) for g in GASES * 3])))
    assert [verdict.likeliest for verdict in verdicts] == GASES * 3
    assert sum(verdict.gas is not None for verdict in verdicts) >= 7


def nodes_of(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def test_plain_onnxruntime_runs_the_file(updated):
    onnx.checker.check_model(updated, full_check=True)
    nodes = list(nodes_of(onnx.load(updated).graph))
    assert {node.domain for node in nodes} == {""}
    assert sum(node.output[0].endswith("/embedding") for node in nodes) == len(
        Model.load(updated).card.stages
    )
    session = onnxruntime.InferenceSession(updated)
    features = np.zeros((2, session.get_inputs()[0].shape[1]))
    for stage in range(
        len(json.loads(session.get_modelmeta().custom_metadata_map["edgegas"])["stages"])
    ):
        probabilities, novelty = session.run(None, {"features": features, "stage": np.array(stage)})
        np.testing.assert_allclose(probabilities.sum(axis=1), 1)
        assert novelty.shape == (2,)


def test_a_stage_that_differs_from_python_is_never_written(recordings, nose, monkeypatch):
    real, before = build.stage_branch, nose.read_bytes()
    monkeypatch.setattr(
        build,
        "stage_branch",
        lambda stage, name: real(replace(stage, fusion=Fusion(0.0, 0.5)), name),
    )
    with pytest.raises(ExportError):
        edgegas("train", recordings, "-o", nose, "--folds", 0, *QUICK)
    assert nose.read_bytes() == before


def test_stages_that_are_put_together_wrongly_are_never_written(recordings, nose, monkeypatch):
    real, before = build.assemble, nose.read_bytes()
    monkeypatch.setattr(build, "assemble", lambda branches: real(branches[::-1]))
    with pytest.raises(ExportError):
        edgegas("train", recordings, "-o", nose, "--folds", 0)
    assert nose.read_bytes() == before


def test_shuffled_labels_score_at_chance(recordings, tmp_path):
    labels = np.random.default_rng(1).permutation(list("abc") * 8)
    for label, path in zip(labels, sorted(recordings.rglob("*.csv")), strict=True):
        (tmp_path / "data" / label).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "data" / label)
    (score,) = edgegas(
        "train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 3, "--json"
    ).objects
    assert score["low"] < 1 / 3 < score["high"]
    assert Model.load(tmp_path / "m.onnx").card.gives_no_names


def test_the_control_warns_when_each_gas_had_its_own_day(tmp_path):
    for n in range(24):
        values = Sensor(seed=n).exposure(GASES[n % 3]) * (1 + n % 3 / 4)
        write_recording(tmp_path / "data" / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    assert (
        "clean air before each"
        in edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", *QUICK).out
    )


def test_labels_that_are_strengths_of_one_gas_are_learned(tmp_path):
    def puff(seed, strength):
        sensor = Sensor(seed=seed)
        return np.hstack(
            [sensor.breathe(15), sensor.breathe(40, "ethanol", strength), sensor.breathe(40)]
        )

    for n in range(18):
        write_recording(
            tmp_path / "data" / str(1 + n % 3) / f"{n}.csv", puff(n, 1 + n % 3), RATE_HZ
        )
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    assert [named(tmp_path / "m.onnx", puff(50, s)) for s in (1, 2, 3)] == [["1"], ["2"], ["3"]]


def test_other_kinds_of_reading_work_too(falling, signed):
    counts = Sensor(seed=80).exposure("ethanol")
    assert named(falling, 1e7 / counts) == named(signed, counts - 460) == ["ethanol"]


def test_two_exposures_of_each_gas_are_enough_to_start(tmp_path):
    write_data_set(tmp_path / "data", GASES[:2], 2)
    (score,) = edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--json").objects
    assert score["count"] == 4
    assert score["low"] < 0.6


def test_a_group_is_never_split(recordings):
    items = dataset.load(recordings, ReadOptions()).items
    items = [replace(item, group=f"{item.label}{n % 4}") for n, item in enumerate(items)]
    held_out = held_out_splits(items, 4, is_continuous=False)
    assert held_out.method == "4-fold cross-validation by group"
    splits = held_out.folds
    assert sorted(item.name for split in splits for item in split.test) == sorted(
        i.name for i in items
    )
    for split in splits:
        assert not {item.group for item in split.train} & {item.group for item in split.test}
    assert assign_folds(np.array([0, 0, 1, 1]), np.array([5, 5, 6, 7]), 2).tolist()[:2] == [-1, -1]


def test_no_fold_holds_all_of_a_label():
    random = np.random.default_rng(0)
    for _ in range(200):
        labels, groups = random.integers(0, 4, (2, 7))
        folds = assign_folds(labels, groups, 2)
        for fold in (0, 1):
            assert set(labels[folds != fold]) == set(labels)


def test_labels_and_file_names_stay_text_in_the_report(recordings, tmp_path):
    label = "<img src=x onerror=alert(1)> $\\frac$ &amp;"
    shutil.copytree(recordings, tmp_path / "data")
    (tmp_path / "data" / "ethanol").rename(tmp_path / "data" / label)
    write_recording(tmp_path / "data" / label / "<script>.csv", Sensor().breathe(90), RATE_HZ)
    edgegas(
        "train",
        tmp_path / "data",
        "-o",
        tmp_path / "m.onnx",
        "--report",
        tmp_path / "r.html",
        *QUICK,
    ).succeeded()
    page, sources, texts = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: sources.append(
        (tag, dict(attributes).get("src"))
    )
    page.handle_data = texts.append
    page.feed((tmp_path / "r.html").read_text("utf-8"))
    assert {label, f"{label}/<script>.csv", "Confusion matrix", "What to record next"} <= set(texts)
    assert all(
        tag != "script" and (tag != "img" or src.startswith("data:")) for tag, src in sources
    )


def test_evaluate_counts_misses_and_owns_up_to_training_data(trained, recordings, tmp_path):
    write_data_set(tmp_path / "new", ["acetone", "ethanol", "ammonia"], 2, seed=5)
    (tmp_path / "new" / "ethanol").rename(tmp_path / "new" / "Ethanol")
    write_recording(tmp_path / "new" / "methane" / "flat.csv", Sensor().breathe(90), RATE_HZ)
    (score,) = edgegas(
        "evaluate", trained, tmp_path / "new", "--json", "--report", tmp_path / "r.html"
    ).objects
    assert (score["count"], score["balanced_accuracy"]) == (5, pytest.approx(2 / 3))
    assert "too high" in edgegas("evaluate", trained, recordings).out


def test_a_continuous_model_names_no_gas_in_clean_air_and_can_be_updated(continuous, tmp_path):
    path = shutil.copy(continuous, tmp_path / "m.onnx")
    live = named(path, Sensor(seed=9).record("ethanol", 6000))
    assert live.count("ethanol") >= 16
    assert set(named(path, Sensor(seed=9).breathe(600))) == {None}
    assert set(named(path, 3 * Sensor(seed=9).breathe(600))) == {None}

    (tmp_path / "aged").mkdir()
    for n, gas in enumerate(GASES):
        np.savetxt(
            tmp_path / "aged" / f"{gas}.txt", Sensor(seed=n, age=0.8).record(gas, 6000), fmt="%d"
        )

    def right_of_120():
        streams = {gas: Sensor(seed=9, age=0.8).record(gas, 12_000) for gas in GASES}
        return sum(named(path, values).count(gas) for gas, values in streams.items())

    assert right_of_120() < 40
    edgegas("update", path, tmp_path / "aged").succeeded()
    assert right_of_120() > 80


def test_the_clean_label_is_a_state(records, tmp_path):
    shutil.copytree(records, tmp_path / "data")
    np.savetxt(tmp_path / "data" / "air.txt", Sensor(seed=5).breathe(3000), fmt="%d")
    edgegas(
        "train",
        tmp_path / "data",
        "-o",
        tmp_path / "m.onnx",
        "--clean-label",
        "air",
        "--window",
        300,
    ).succeeded()
    events = Monitor(Model.load(tmp_path / "m.onnx")).feed(Sensor(seed=9).breathe(300))
    assert states(events)[:2] == ["warming_up", "clean_air"]
    assert not any(verdict.gas for verdict in finals(events))


def test_a_dud_recording_is_an_error_in_the_score_and_no_more(tmp_path):
    write_data_set(tmp_path / "data", GASES[:2], 4)
    write_data_set(tmp_path / "data", ["methane"], 1, seed=3)
    for seed, gas in enumerate(["ethanol", "methane"]):
        write_recording(tmp_path / "data" / gas / "dud.csv", Sensor(seed=seed).breathe(90), RATE_HZ)
    (score,) = edgegas(
        "train", tmp_path / "data", "-o", tmp_path / "m.onnx", *QUICK, "--json"
    ).objects
    assert (score["count"], score["balanced_accuracy"]) == (9, pytest.approx(0.9))
    assert score["not_scored"] == ["methane"]


@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_a_modulated_heater_is_recognised_at_any_point_of_its_cycle(tmp_path, recipe):
    def cycles(lag, start, count):
        angle = 2 * np.pi * np.arange(start, start + count) / 50
        noise = np.random.default_rng(start + lag).normal(0, 2, count)
        return 500 + 90 * np.sin(angle) + 40 * np.sin(2 * angle + lag) + noise

    (tmp_path / "data").mkdir()
    for name, lag in (("a", 0), ("b", 2)):
        np.savetxt(tmp_path / "data" / f"{name}.txt", cycles(lag, 0, 8000))
    edgegas(
        "train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--window", 200, "--recipe", recipe
    ).succeeded()
    verdicts = [
        gas for start in range(50) for gas in named(tmp_path / "m.onnx", cycles(2, start, 200))
    ]
    assert verdicts.count("b") >= 42
    assert "a" not in verdicts


def test_records_of_repeated_exposures_do_not_make_clean_air_a_gas(tmp_path):
    for n, gas in enumerate(GASES):
        sensor = Sensor(seed=n)
        values = np.hstack([sensor.exposure(gas, after_s=200) for _ in range(9)])
        write_recording(tmp_path / "data" / f"{gas}.csv", values, RATE_HZ)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx").succeeded()
    assert set(named(tmp_path / "m.onnx", Sensor(seed=9).breathe(3000))) == {None}


def test_with_nothing_to_hold_out_it_says_why_there_is_no_score_or_report(recordings, tmp_path):
    for name in ("acetone/000.csv", "acetone/003.csv", "ethanol/001.csv"):
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(recordings / name, tmp_path / "data" / name)
    words = ["train", tmp_path / "data", "-o", tmp_path / "m.onnx", *QUICK]
    assert "There is no score" in edgegas(*words).succeeded().err
    edgegas(*words, "--report", tmp_path / "r.html").failed("record at least two", "no report")


def test_a_model_remembers_its_time_column(tmp_path):
    for n in range(6):
        values = Sensor(seed=n).exposure(GASES[n % 2])
        rows = "".join(f"{7 + t // 9},{t / RATE_HZ},{v}\n" for t, v in enumerate(values))
        (tmp_path / f"{GASES[n % 2]}_{n}.csv").write_text("time,since,gas\n" + rows)
    model, options = tmp_path / "m.onnx", ["--time-column", "since", "--folds", 0, *QUICK]
    edgegas("train", tmp_path, "-o", model, *options).succeeded()
    events = edgegas("predict", model, tmp_path / "ethanol_1.csv", "--json").objects
    assert [round(e["onset_s"]) for e in events if e.get("final")] in ([15], [16])
