"""A mistake gets one sentence that names the file and the cause, and harms nothing."""

import shutil
import sys

import pytest
from support import EDGEGAS, ROOT, edgegas, sh

from edgegas.cli import COMMANDS
from edgegas.simulation.sensor import Sensor


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help_and_is_in_the_manual(command):
    assert sh(*EDGEGAS, command, "--help").startswith(f"usage: edgegas {command}")
    assert f"edgegas {command}" in (ROOT / "docs" / "commands.md").read_text("utf-8")


@pytest.mark.parametrize(
    "words",
    [
        "",
        "sniff",
        "train",
        "train . -o m.onnx --rate 0",
        "train . -o m.onnx --window soon",
        "run",
        "record . --labels ../up",
    ],
)
def test_wrong_usage_exits_with_2(words):
    assert edgegas(*words.split()).failed(status=2).err.count("\n") == 1


def test_bad_training_data_leaves_the_existing_model_alone(recordings, nose, tmp_path):
    before = nose.read_bytes()
    edgegas("train", tmp_path / "nowhere", "-o", nose).failed("nowhere", "no such")
    shutil.copytree(recordings / "ethanol", tmp_path / "one" / "ethanol")
    edgegas("train", tmp_path / "one", "-o", nose).failed("only one label")
    for n in range(3):
        (tmp_path / "one" / "air").mkdir(exist_ok=True)
        rows = "".join(f"{t / 5},{v}\n" for t, v in enumerate(Sensor(seed=n).breathe(90)))
        (tmp_path / "one" / "air" / f"{n}.csv").write_text(rows)
    edgegas("train", tmp_path / "one", "-o", nose).failed("air", "--clean-label")
    edgegas("train", recordings, "-o", nose, "--window", "500s").failed("shorter --window")
    assert nose.read_bytes() == before


def test_an_output_never_replaces_a_recording_or_a_model(recordings, nose, tmp_path):
    recording = shutil.copy(recordings / "acetone" / "000.csv", tmp_path)
    edgegas("train", recordings, "-o", recording).failed("not a model")
    edgegas("evaluate", nose, recordings, "--report", nose).failed(".html", status=2)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: b"", "damaged"),
        (lambda data: data[: len(data) // 2], "damaged"),
        (lambda data: data[:9000] + bytes([data[9000] ^ 1]) + data[9001:], "damaged"),
        (lambda data: data.replace(b'"format_version":4', b'"format_version":5'), "newer"),
    ],
)
def test_a_damaged_or_newer_model_gives_no_verdict(nose, recordings, damage, cause):
    nose.write_bytes(damage(nose.read_bytes()))
    assert not edgegas("predict", nose, recordings / "acetone" / "000.csv").failed(nose, cause).out


def test_one_bad_file_does_not_stop_the_others(trained, recordings, tmp_path):
    (tmp_path / "empty.csv").touch()
    result = edgegas("predict", trained, tmp_path / "empty.csv", recordings / "acetone" / "000.csv")
    assert ": acetone (" in result.failed("empty.csv", "empty").out


def test_telemetry_is_off_before_onnxruntime_is_imported(trained):
    program = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
seen = []
sys.addaudithook(lambda event, args: event == "import" and args[0] == "onnxruntime"
                 and seen.append(os.environ.get("ORT_DISABLE_TELEMETRY")))
import edgegas
edgegas.Monitor({str(trained)!r})
print(seen, "sklearn" in sys.modules)
"""
    assert sh(sys.executable, "-c", program) == "['1'] False\n"


def test_training_and_predicting_need_no_posix_module(recordings, tmp_path):
    program = f"""
import sys
import serial, subprocess, sklearn.ensemble
sys.modules.update(dict.fromkeys(["termios", "tty", "fcntl", "pty", "pwd", "grp"]))
from edgegas.cli import main, record
main(["train", {str(recordings)!r}, "-o", "m.onnx", "--recipe", "paper", "--folds", "0"])
main(["predict", "m.onnx", {str(recordings / "acetone" / "000.csv")!r}])
"""
    assert ": acetone (" in sh(sys.executable, "-c", program, cwd=tmp_path)


def test_training_asks_about_times_that_make_no_sense_as_seconds(tmp_path):
    for n in range(4):
        rows = "".join(f"{200 * t},{v}\n" for t, v in enumerate(Sensor(seed=n).exposure("ethanol")))
        (tmp_path / f"{'ab'[n % 2]}_{n}.csv").write_text(rows)
    edgegas("train", tmp_path, "-o", tmp_path / "m.onnx").failed("--time-unit ms", status=2)
