"""The manual's commands, run as they are written, as far as no board, person or root is needed."""

import os
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, edgegas, sh, spoken, tool

from edgegas.simulation.sensor import Sensor, write_data_set, write_recording

NEEDS_ROOT_OR_A_PERSON = re.compile(r"sudo |journalctl|nano ")


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def commands(page):
    return [line.strip() for block in blocks(page, "sh") for line in block.strip().splitlines()]


def write_jars(folder, labels, count, seed):
    for number, label in enumerate(labels * count):
        sensor, gas = Sensor(seed=100 * seed + number), None if label == "air" else label
        sensor.breathe(200, gas)
        path = folder / label / f"day-{number % 2}" / f"{number}.csv"
        write_recording(path, sensor.breathe(10, gas), sensor.rate_hz)


def test_getting_started(tmp_path, monkeypatch):
    """Simulated recordings stand in for `record`, and a pipe for the board."""
    monkeypatch.chdir(tmp_path)
    for command in commands("getting-started.md"):
        _, verb, *words = command.split()
        if verb == "record":
            edgegas(verb, *words, "--port", "absent", "--no-prompts").failed("no such port")
            write = write_jars if "--steady" in words else write_data_set
            write(Path(words[0]), words[2].split(","), 4, seed=len(words[0]))
        elif verb == "run":
            sensor = Sensor(seed=60)
            lines = spoken(
                np.hstack(
                    [
                        sensor.breathe(15),
                        sensor.breathe(40, "ethanol"),
                        sensor.breathe(600),
                        sensor.breathe(300, "ethanol"),
                    ]
                )
            ).decode()
            words = ["0" if word == "8080" else word for word in words]
            run = [sys.executable, "-m", "edgegas", verb, *words, "--port", "-"]
            assert "ethanol" in sh(*run, input=lines)
        else:
            edgegas(verb, *words).succeeded()
    assert len(edgegas("inspect", "nose.onnx", "--json").objects[0]["batches"]) == 2


@pytest.mark.platforms
def test_from_a_blank_pi(trained, tmp_path):
    """A folder stands in for the Pi's home."""
    clone, home = tmp_path / "any-name", tmp_path / "home"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "build"))
    shutil.copy(trained, clone / "nose.onnx")
    home.mkdir()
    (home / "edgegas.toml").write_text(blocks("raspberry-pi.md", "toml")[0])
    (home / "mqtt-password").write_text("secret")
    (home / "lines").write_bytes(spoken(Sensor(seed=60).exposure("ethanol")))
    tool("rsync")

    steps = [
        step for step in commands("raspberry-pi.md") if not NEEDS_ROOT_OR_A_PERSON.search(step)
    ]
    on_the_laptop = [step for step in steps if step.startswith("rsync")]
    script = "\n".join([*on_the_laptop, "cd ~", *(s for s in steps if s not in on_the_laptop)])
    script = script.replace("pi@nose.local:", f"{home}/")
    script = script.replace("python3 -m venv", f"{sys.executable} -m venv")
    script = script.replace("edgegas ports", "edgegas ports || true")
    script = script.replace("run model/nose.onnx", "run model/nose.onnx --port - < lines")
    script = script.replace("edgegas service", "edgegas service --user nobody")
    environment = {**os.environ, "HOME": str(home)}
    assert "ethanol" in sh("bash", "-ec", script, cwd=clone, env=environment)
    unit = (home / "edgegas.service").read_text()
    assert f"{home}/venv/bin/" in unit
    assert "DeviceAllow=/dev/char/89:1 rw" in unit
    assert (home / "edgegas" / "firmware_bridge" / "70-edgegas.rules").exists()
