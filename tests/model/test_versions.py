"""No command, crash or full disk loses a model that cannot be made again."""

import errno
import os
import resource
import shutil
import sys
from itertools import count

import pytest
from support import GASES, ROOT, edgegas

from edgegas import atomic
from edgegas.live import saved
from edgegas.model import versions
from edgegas.model.inference import Model
from edgegas.simulation.sensor import write_data_set

QUICK = ["--recipe", "paper", "--classifier", "lr", "--folds", 0]


def models_in(folder):
    return {path.read_bytes() for path in folder.glob("nose.onnx*")}


def test_training_twice_over_an_updated_model_keeps_it(updated, recordings, tmp_path):
    path = shutil.copy(updated, tmp_path / "nose.onnx")
    notes = [
        edgegas("train", recordings, "-o", path, *QUICK, "--window", n).succeeded().err
        for n in (200, 250, 300)
    ]
    (kept,) = tmp_path.glob("nose.onnx.kept-*")
    assert kept.read_bytes() == updated.read_bytes()
    assert str(kept) in notes[1]
    assert len(list(tmp_path.iterdir())) == 3


def test_a_run_of_updates_keeps_only_the_one_before(recordings, tmp_path):
    path = tmp_path / "nose.onnx"
    edgegas("train", recordings, "-o", path, *QUICK).succeeded()
    for seed in (1, 2, 3):
        write_data_set(tmp_path / str(seed), GASES, 2, seed=seed)
        edgegas("update", path, tmp_path / str(seed), "--force").succeeded()
    assert len(models_in(tmp_path)) == 2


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
def test_a_fault_at_any_step_of_a_write_leaves_the_old_model_or_the_new(tmp_path, fault, command):
    old, new = (
        (ROOT / "tests/format-1" / n).read_bytes() for n in ("continuous.onnx", "signed.onnx")
    )
    path = tmp_path / "nose.onnx"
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
        assert models_in(tmp_path) == {old, new}
        if step % 10 == 0:  # the next command clears up after the last
            now = path.read_bytes()
            versions.restore(path)
            assert (path.read_bytes() != now, models_in(tmp_path)) == (True, {old, new})
        if not reached:
            break
    assert step > 30
    assert survivors == {0, 1}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_power_cut_while_run_saves_its_state_leaves_it_whole(model, tmp_path):
    path = tmp_path / "state.json"
    for step in count():
        for leftover in tmp_path.iterdir():
            leftover.unlink()
        saved.save(path, saved.Saved(model_digest="old"))
        reached = sabotaged(
            step, power_cut, lambda: saved.save(path, saved.Saved(model_digest="new"))
        )
        assert saved.load(path, model).model_digest in ("old", "new")
        if not reached:
            break
    assert step > 10


def test_a_disk_that_fills_in_mid_write_is_reported_and_leaves_no_litter(nose, aged):
    earlier = ROOT / "tests" / "format-1" / "exposure.onnx"
    shutil.copy(earlier, versions.previous_path(nose))
    limits, before = resource.getrlimit(resource.RLIMIT_FSIZE), Model.load(nose).digest
    resource.setrlimit(resource.RLIMIT_FSIZE, (nose.stat().st_size + 1, limits[1]))
    try:
        result = edgegas("update", nose, aged)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    result.failed(nose, "cannot write")
    assert Model.load(nose).digest == before
    assert versions.previous_path(nose).read_bytes() == earlier.read_bytes()
    assert len(list(nose.parent.iterdir())) == 2
