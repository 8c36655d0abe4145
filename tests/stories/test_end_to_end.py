"""Whole jobs on real recordings, and the paper's own case on simulated ones."""

import json
import os

import numpy as np
import pytest
from support import (
    EDGEGAS,
    ROOT,
    Process,
    edgegas,
    eventually,
    held_out,
    require,
    running,
    sh,
    tool,
)

from edgegas.features.binding import BEST_VARIANT
from edgegas.simulation.sensor import GASES, Sensor


def verdicts(events):
    return [event for event in events if event["event"] == "verdict"]


def said(events):
    return [(v["final"], v["gas"], v["reason"], v["probabilities"]) for v in verdicts(events)]


def live(model, files, port, *options):
    with Process(*EDGEGAS, "replay", *files, "--speed", 100_000, "--link", port, *options):
        eventually(port.exists)
        with running(model, port, "--once") as run:
            assert run.wait() == 0
    return run.events()


@pytest.fixture(scope="module")
def voc6(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voc6")
    files = held_out(shared, "voc6", folder / "data")
    for recipe in ("auto", "paper"):
        edgegas(
            "train",
            folder / "data",
            "-o",
            folder / f"{recipe}.onnx",
            "--recipe",
            recipe,
            "--folds",
            0,
        ).succeeded()
    return folder, files


@pytest.mark.parametrize("recipe", ["auto", "paper"])
def test_run_on_a_replayed_fold_names_the_gases_just_as_predict_does(voc6, tmp_path, recipe):
    model, files = voc6[0] / f"{recipe}.onnx", voc6[1]
    predicted = edgegas("predict", model, *files, "--json").objects
    assert BEST_VARIANT != "portable"
    assert said(live(model, files, tmp_path / "port")) == said(predicted)
    right = [v for v in predicted if v.get("final") and f"/{v['gas']}/" in v["source"]]
    assert len(right) >= 0.6 * len(files)


def require_the_same_verdicts_on_an_emulated_pi_4(model, files):
    root = ROOT / "build" / "arm"
    require(root.is_dir(), "an aarch64 Python; run .ci/arm-python build/arm")
    python = [
        tool("qemu-aarch64"),
        "-cpu",
        "cortex-a72",
        "-L",
        root,
        root / "usr/bin/python3.11",
        "-P",
    ]
    environment = {
        "PYTHONPATH": str(root / "site"),
        "PYTHONHOME": str(root / "usr"),
        "PATH": os.environ["PATH"],
    }
    words = ["predict", model, *files, "--json"]
    program = (
        "from edgegas.features.binding import BEST_VARIANT as v; assert v == 'neon'; "
        "import edgegas.__main__"
    )
    there = verdicts(
        map(json.loads, sh(*python, "-c", program, *words, env=environment).splitlines())
    )
    here = verdicts(edgegas(*words).objects)
    assert len(here) >= len(files)
    for ours, theirs in zip(here, there, strict=True):
        ours["probabilities"] = pytest.approx(ours["probabilities"], abs=0.011)
        if amount := ours["amount"]:
            amount |= {
                end: pytest.approx(amount[end], rel=0.011) for end in ("value", "low", "high")
            }
        assert theirs == ours


@pytest.mark.parametrize("recipe", ["auto", "paper"])
@pytest.mark.platforms
def test_an_emulated_pi_4_gives_the_same_verdicts(voc6, recipe):
    require_the_same_verdicts_on_an_emulated_pi_4(voc6[0] / f"{recipe}.onnx", voc6[1])


@pytest.mark.parametrize("name", ["format-1/exposure", "format-2/array", "format-2/amounts"])
@pytest.mark.platforms
def test_an_emulated_pi_4_gives_the_same_verdicts_with_each_stored_format(name):
    kept = ROOT / "tests" / name
    require_the_same_verdicts_on_an_emulated_pi_4(f"{kept}.onnx", [f"{kept}.csv"])


def test_the_same_exposures_at_50_hz_get_the_same_gases(shared, tmp_path):
    held_out(shared, "plume", tmp_path / "data")
    fast = sorted((shared / "data" / "plume-50hz").glob("*/*.csv"))
    for file in fast:
        (tmp_path / "data" / file.parent.name / file.name).unlink(missing_ok=True)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    slow = [shared / "data" / "plume" / file.parent.name / file.name for file in fast]
    for files in (slow, fast):
        events = edgegas("predict", tmp_path / "m.onnx", *files, "--json").objects
        assert [e["gas"] for e in events if e.get("final")] == [file.parent.name for file in fast]


def test_the_papers_own_case(tmp_path):
    (tmp_path / "data").mkdir()
    for seed, gas in enumerate(GASES):
        np.savetxt(
            tmp_path / "data" / f"{gas}.txt", Sensor(seed=seed).record(gas, 150_000), fmt="%d"
        )
    (score,) = edgegas(
        "train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--recipe", "paper", "--json"
    ).objects
    assert score["windows"] == {"train": 406, "validation": 126, "test": 140}
    assert (score["count"], score["framing"]) == (140, "continuous")
    np.savetxt(tmp_path / "new.txt", Sensor(seed=20).record("xylene", 15_000), fmt="%d")
    windows = verdicts(live(tmp_path / "m.onnx", [tmp_path / "new.txt"], tmp_path / "port"))
    assert [(v["final"], v["onset_s"]) for v in windows] == [(True, None)] * 10
    assert sum(verdict["gas"] == "xylene" for verdict in windows) >= 7
