import shutil

import numpy as np
import pytest
from support import GASES, RATE_HZ, edgegas, finals, gases, held_out, states, watch

from edgegas import Monitor
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.model.store import Example
from edgegas.simulation.sensor import Sensor, write_data_set, write_recording
from edgegas.training.data.examples import store_of
from edgegas.training.update import add


def right(model, smells, age):
    monitor = Monitor(model)
    sensor = Sensor(seed=70, age=age)
    verdicts = finals(
        monitor.feed(np.hstack([sensor.exposure(gas, after_s=900) for gas in smells]))
    )
    return sum(verdict.gas == gas for verdict, gas in zip(verdicts, smells, strict=True))


def test_an_update_brings_an_aged_sensor_back(trained, updated):
    assert right(trained, GASES * 2, age=0.8) <= 2
    assert right(updated, GASES * 2, age=0.8) >= 5


def test_inspect_shows_the_history_and_each_parts_share(updated):
    (facts,) = edgegas("inspect", updated, "--json").objects
    shares = facts["stages"][-1]["shares"]
    assert set(shares) == {"classifier", "all batches", "batch 1", "batch 2"}
    assert sum(shares.values()) == pytest.approx(1, abs=1e-3)
    assert facts["batches"][1]["accuracy_before"] < facts["batches"][1]["accuracy_after"]
    assert "wrongly before" in edgegas("inspect", updated).out


def test_a_new_gas_is_learned_an_absent_one_is_kept_and_restore_undoes_it(nose, tmp_path):
    before = nose.read_bytes()
    write_data_set(tmp_path / "batch", ["ethanol", "ammonia"], 3, seed=8)
    options = ["--ensemble", "1d", "--pre-aging", 2, "--report", tmp_path / "r.html"]
    edgegas("update", nose, tmp_path / "batch", *options).succeeded()
    assert right(nose, [*GASES, "ammonia"], age=0) == 4
    assert "share of a verdict" in (tmp_path / "r.html").read_text("utf-8")
    edgegas("restore", nose).succeeded()
    assert nose.read_bytes() == before


def test_a_batch_is_added_only_once_even_if_renamed_or_forced(updated, aged, tmp_path):
    again = shutil.copytree(aged, tmp_path / "again")
    edgegas("update", updated, again, "-o", tmp_path / "new.onnx", "--force").failed(
        "already added"
    )


@pytest.mark.parametrize("kind", ["swapped", "one misnamed", "shuffled"])
def test_a_mislabelled_batch_is_refused_unless_forced(nose, tmp_path, kind):
    before, folder = nose.read_bytes(), tmp_path / "batch"
    write_data_set(tmp_path / "true", GASES, 6, seed=9)
    labels = {
        "swapped": ["ethanol"] * 6 + ["acetone"] * 6 + ["methane"] * 6,
        "one misnamed": ["ethanol"] * 6 + [None] * 6 + ["methane"] * 6,
        "shuffled": GASES * 6,
    }[kind]
    for label, path in zip(labels, sorted((tmp_path / "true").rglob("*.csv")), strict=True):
        if label:
            (folder / label).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / label)
    edgegas("update", nose, folder).failed("mislabelled", "--force")
    assert nose.read_bytes() == before
    edgegas("update", nose, folder, "--force").succeeded()


def test_an_update_that_is_worse_is_refused(nose, tmp_path, monkeypatch):
    """The batch is sound, and the fit is spoilt: it cannot tell the first two gases apart."""
    real, before, random = add.build, nose.read_bytes(), np.random.default_rng(0)

    def spoilt(examples, card, **options):
        alike = [n for n, example in enumerate(examples) if example.label in GASES[:2]]
        for n, other in zip(alike, random.permutation(alike), strict=True):
            object.__setattr__(examples[n], "response", examples[other].response)
        return real(examples, card)

    monkeypatch.setattr(add, "build", spoilt)
    write_data_set(tmp_path / "batch", GASES, 8, seed=3)
    edgegas("update", nose, tmp_path / "batch").failed("would be worse", "--force")
    assert nose.read_bytes() == before


def test_the_store_stays_bounded_and_forgets_no_gas(model):
    store = tuple(Example(np.zeros((400, 1)), (0,), "rare", f"0/{n}") for n in range(5))
    for number in range(1, 101):
        fresh = [
            Example(np.zeros((400, 1)), (0,), gas, f"{number}/{n}", number)
            for gas in GASES
            for n in range(30)
        ]
        store = store_of([*store, *fresh], model.card.signal)
    assert len(store) == 200
    assert {example.batch for example in store} == {0, 96, 97, 98, 99, 100}


def test_even_one_misfiled_recording_is_refused(nose, tmp_path):
    write_data_set(tmp_path / "batch", ["acetone"], 1, seed=9)
    (tmp_path / "batch" / "acetone").rename(tmp_path / "batch" / "methane")
    edgegas("update", nose, tmp_path / "batch").failed("mislabelled")


def test_a_batch_of_clean_air_alone_is_a_rezero(nose, tmp_path):
    clean = 2.2 * Sensor().breathe(90)
    write_recording(tmp_path / "batch" / "air" / "1.csv", clean, RATE_HZ)
    assert states(watch(nose, clean))[-1] == "exposed"
    edgegas("update", nose, tmp_path / "batch", "--clean-label", "air").succeeded()
    assert states(watch(nose, clean))[-1] == "clean_air"
    assert right(nose, GASES, age=0) == 3


@pytest.mark.parametrize("label", ["ethanol", "methane", "vinegar"])
def test_on_a_changed_sensor_a_batch_must_have_every_gas(nose, tmp_path, label):
    before = nose.read_bytes()
    write_data_set(tmp_path / "batch", ["ethanol"], 4, seed=9, age=0.8)
    (tmp_path / "batch" / "ethanol").rename(tmp_path / "batch" / label)
    edgegas("update", nose, tmp_path / "batch").failed("sensor has changed", "record acetone")
    assert nose.read_bytes() == before


def test_a_batch_of_one_gas_is_judged_on_every_gas(shared, tmp_path):
    files = held_out(shared, "voc6", tmp_path / "data")
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    (tmp_path / "batch" / "acetone").mkdir(parents=True)
    for file in (file for file in files if file.parent.name == "acetone"):
        shutil.copy(file, tmp_path / "batch" / "acetone")
    result = edgegas("update", tmp_path / "m.onnx", tmp_path / "batch", "--json")
    (scores,) = result.objects
    assert scores["wrong_after"] == 0
    added = edgegas("inspect", tmp_path / "m.onnx", "--json").objects[0]["batches"][-1]
    assert 0.7 < added["accuracy_before"] < 1
    assert 0.7 < added["accuracy_after"] < 1
    assert "has no ammonia, benzene" in result.err


def test_one_exposure_is_too_little_for_a_new_gas(nose, tmp_path):
    write_data_set(tmp_path / "batch", [*GASES, "ammonia"], 1, seed=9)
    edgegas("update", nose, tmp_path / "batch").failed("too little", "ammonia")


def test_a_continuous_model_takes_a_clean_label_from_a_batch(continuous, tmp_path):
    (tmp_path / "batch").mkdir()
    np.savetxt(tmp_path / "batch" / "Air.txt", Sensor(seed=5).breathe(1200), fmt="%d")
    new = tmp_path / "m.onnx"
    edgegas("update", continuous, tmp_path / "batch", "--clean-label", "air", "-o", new).succeeded()
    events = watch(new, Sensor(seed=9).breathe(600))
    assert "clean_air" in states(events)
    assert not any(gases(events))


@pytest.mark.parametrize("kept_rows", [250, 470])
def test_a_file_from_a_stalled_copy_ends_up_in_the_model_once_and_whole(nose, tmp_path, kept_rows):
    write_data_set(tmp_path / "batch", GASES, 2, seed=9)
    stalled = tmp_path / "batch" / "ethanol" / "001.csv"
    whole = stalled.read_text()
    stalled.write_text("".join(whole.splitlines(keepends=True)[:kept_rows]))
    for _ in range(2):
        edgegas("update", nose, tmp_path / "batch").succeeded()
        store = Model(ModelFile.read(nose), with_store=True).store
        assert len({len(example.response) for example in store}) == 1
        stalled.write_text(whole)
    assert len(store) == 24 + 6


def test_a_whole_recording_whose_onset_came_late_is_not_taken_for_a_stalled_copy(nose, tmp_path):
    for n in range(6):
        lead_s = 60 if n == 0 else 15
        values = Sensor(seed=80 + n).exposure(GASES[n % 3], lead_s, after_s=60)[:500]
        write_recording(tmp_path / "batch" / GASES[n % 3] / f"{n}.csv", values, RATE_HZ)
    result = edgegas("update", nose, tmp_path / "batch").succeeded()
    assert "Left out" not in result.err + result.out
