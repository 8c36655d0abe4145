"""Large data sets, and small machines."""

import resource
import subprocess
from pathlib import Path

import pytest
from support import EDGEGAS, RATE_HZ, edgegas

from edgegas.simulation.sensor import Sensor, write_recording
from edgegas.training import build
from edgegas.training.data.examples import capped


@pytest.mark.parametrize("classifier", ["ridge", "lr"])
def test_recordings_beyond_the_core_are_learned_from(tmp_path, monkeypatch, classifier):
    """With only the core's one level of each gas, the border would lie halfway between them."""

    def write(name, level):
        noise = Sensor(seed=level, daily_swing=0).breathe(10)
        write_recording(tmp_path / name, level * noise / noise.mean(), RATE_HZ)

    for n in range(6):
        write(f"data/high/core{n}.csv", 1000 + n)
        write(f"data/low/core{n}.csv", 500 + n)
    for n in range(30):
        write(f"data/low/rest{n}.csv", 760 + n)
    write("probe.csv", 795)

    def core_first(examples, limit):
        return (
            [e for e in examples if "core" in e.source] if limit == 1 else capped(examples, limit)
        )

    def likeliest():
        options = ["--window", 1, "--framing", "continuous", "--classifier", classifier]
        edgegas(
            "train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0, *options
        ).succeeded()
        events = edgegas("predict", tmp_path / "m.onnx", tmp_path / "probe.csv", "--json").objects
        shares = [event for event in events if event.get("final")][-1]["probabilities"]
        return max(shares, key=shares.get)

    monkeypatch.setattr(build, "_CORE_EXAMPLES", 1)
    monkeypatch.setattr(build, "capped", core_first)
    assert likeliest() == "low"
    for path in (tmp_path / "data" / "low").glob("rest*"):
        path.unlink()
    assert likeliest() == "high"


@pytest.mark.parametrize("megabytes", [250, 450])
def test_an_update_without_the_memory_fails_in_one_sentence(nose, aged, megabytes):
    before, limit = Path(nose).read_bytes(), megabytes * 10**6
    done = subprocess.run(
        [*EDGEGAS, "update", nose, aged],
        capture_output=True,
        text=True,
        env={"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory as NumPy is imported
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "an update needs up to 450 MB" in done.stderr
    assert Path(nose).read_bytes() == before


def test_memory_that_runs_out_halfway_leaves_the_model_unharmed(nose, aged, monkeypatch):
    before = Path(nose).read_bytes()
    monkeypatch.setattr(build, "stage_branch", lambda *_: bytearray(2**60))
    edgegas("update", nose, aged).failed("The memory ran out")
    assert Path(nose).read_bytes() == before
