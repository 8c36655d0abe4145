import errno
import os
import resource
import shutil
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
from support import GASES, RATE_HZ, edgegas, finals

from edgegas import Monitor, atomic
from edgegas.live import saved
from edgegas.model import versions
from edgegas.model.inference import Model
from edgegas.model.store import Example
from edgegas.simulation.sensor import Sensor, write_data_set, write_recording
from edgegas.training import update
from edgegas.training.data.examples import store_of


def right(model, gases, age):
    monitor = Monitor(model)
    sensor = Sensor(seed=70, age=age)
    verdicts = finals(monitor.feed(np.hstack([sensor.exposure(gas, after_s=900) for gas in gases])))
    return sum(verdict.gas == gas for verdict, gas in zip(verdicts, gases, strict=True))


def test_an_update_brings_an_aged_sensor_back(trained, updated):
    assert right(trained, GASES * 2, age=0.8) <= 2
    assert right(updated, GASES * 2, age=0.8) >= 5


def test_inspect_shows_the_history_and_each_parts_share(updated):
    (facts,) = edgegas("inspect", updated, "--json").objects
    shares = facts["stages"][-1]["shares"]
    assert set(shares) == {"classifier", "all batches", "batch 1", "batch 2"}
    assert sum(shares.values()) == pytest.approx(1, abs=1e-3)
    assert facts["batches"][1]["accuracy_before"] < facts["batches"][1]["accuracy_after"]
    assert "right before" in edgegas("inspect", updated).out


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
    real, before, random = update.build, nose.read_bytes(), np.random.default_rng(0)

    def spoilt(examples, card):
        alike = [e.response for e in examples if e.label in GASES[:2]]
        mixed = iter(random.permutation(alike))
        return real(
            [replace(e, response=next(mixed)) if e.label in GASES[:2] else e for e in examples],
            card,
        )

    monkeypatch.setattr(update, "build", spoilt)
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


def sabotaged(step, fault, action):
    """Does `action` in a child, with `fault` at the given line of the code that writes files.

    Says whether that line was reached.
    """
    if (child := os.fork()) == 0:
        lines = count()

        def trace(frame, event, _):
            if event == "line" and next(lines) == step:
                fault()
            return (
                trace if frame.f_code.co_filename in (atomic.__file__, versions.__file__) else None
            )

        try:
            sys.settrace(trace)
            action()
        finally:
            os._exit(next(lines) > step)
    return os.waitpid(child, 0)[1] != 0


def power_cut():
    os.kill(os.getpid(), 9)


def disk_full():
    raise OSError(errno.ENOSPC, "No space left on device")


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fault", [power_cut, disk_full])
@pytest.mark.parametrize("command", ["update", "restore"])
def test_a_fault_at_any_step_of_a_write_leaves_the_old_model_or_the_new(
    trained, updated, tmp_path, fault, command
):
    old, new, path = trained.read_bytes(), updated.read_bytes(), tmp_path / "nose.onnx"
    actions = {
        "update": lambda: versions.replace_model(path, new),
        "restore": lambda: versions.restore(path),
    }
    survivors = set()
    for step in count():
        for leftover in tmp_path.iterdir():
            leftover.unlink()
        path.write_bytes(old)
        versions.previous_path(path).write_bytes(new)
        reached = sabotaged(step, fault, actions[command])
        survivors.add([old, new].index(path.read_bytes()))
        assert versions.previous_path(path).read_bytes() in (old, new)
        if not reached:
            break
    assert step > 30
    assert survivors == {0, 1}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_power_cut_while_run_saves_its_state_leaves_it_whole(tmp_path):
    path = tmp_path / "state.json"
    for step in count():
        for leftover in tmp_path.iterdir():
            leftover.unlink()
        saved.save(path, saved.Saved(model_digest="old"))
        reached = sabotaged(
            step, power_cut, lambda: saved.save(path, saved.Saved(model_digest="new"))
        )
        assert saved.load(path).model_digest in ("old", "new")
        if not reached:
            break
    assert step > 10


def test_a_disk_that_fills_in_mid_write_is_reported_and_leaves_no_litter(nose, aged):
    limits, before = resource.getrlimit(resource.RLIMIT_FSIZE), Model.load(nose).digest
    resource.setrlimit(resource.RLIMIT_FSIZE, (nose.stat().st_size + 1, limits[1]))
    try:
        result = edgegas("update", nose, aged)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    result.failed(nose, "cannot write")
    assert Model.load(nose).digest == before
    assert not list(nose.parent.glob(".*"))


def test_even_one_misfiled_recording_is_refused(nose, tmp_path):
    write_data_set(tmp_path / "batch", ["acetone"], 1, seed=9)
    (tmp_path / "batch" / "acetone").rename(tmp_path / "batch" / "methane")
    edgegas("update", nose, tmp_path / "batch").failed("mislabelled")


def test_a_batch_of_nothing_but_clean_air_is_refused_with_the_cause(nose, tmp_path):
    write_recording(tmp_path / "batch" / "air" / "1.csv", Sensor().breathe(90), RATE_HZ)
    edgegas("update", nose, tmp_path / "batch", "--clean-label", "air").failed("whole exposure")
