"""The exported component, under ESPHome's own tools."""

import re
import subprocess

import pytest
from boards import OnTheBus, real_scans
from jars import LEVELS, steady
from support import ROOT, Process, edgegas, eventually, require, sh

ESPHOME = ROOT / "build/esphome/bin/esphome"
ON_THIS_MACHINE = """
esphome: {name: nose}
host:
logger:
external_components: [{source: components}]
i2c: {device: /dev/i2c-1}
sensor:
SENSORS
edgegas:
  - bme68x:
    self_check: true
    gas: {name: Scanned, on_value: [lambda: 'ESP_LOGI("test", "scanned %s", x.c_str());']}
    confidence: {name: Sure, on_value: [lambda: 'ESP_LOGI("test", "sure %.0f", x);']}
  - sensors: [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9]
    rezero: {name: Re-zero, id: rezero}
    gas:
      name: Followed
      on_value:
        - lambda: 'if (x == "clean air") { id(rezero).press(); global_preferences->sync(); }'
"""
SENSOR = """
  - platform: template
    id: s{step}
    update_interval: never
"""
ON_VOLTMETERS = """
esphome: {name: nose}
host:
logger:
external_components: [{source: components}]
edgegas:
  sensors: [s0, s1, s2]
  gas: {name: Gas, on_value: [lambda: 'ESP_LOGI("test", "smells %s", x.c_str());']}
sensor:
"""
VOLTMETER = """
  - platform: template
    id: s{n}
    unit_of_measurement: V
    update_interval: 1s
    lambda: 'return {volts} * (0.99 + 0.02 * random_float());'
"""
SCANS = """
interval:
  - interval: 10780ms
    then:
      - lambda: 'static int n = 0; n++; {publishes}'
"""

pytestmark = pytest.mark.platforms


def exported(model, folder):
    require(ESPHOME.exists(), "ESPHome; run .ci/esphome build/esphome")
    edgegas("export", model, "-o", folder, "--target", "esphome", "--folds", 0).succeeded()
    return folder


@pytest.mark.parametrize("model", ["solvents", "jars"])
def test_the_examples_are_valid_for_each_board(request, tmp_path, model):
    folder = exported(request.getfixturevalue(model), tmp_path / "e")
    for board in ("esp32", "esp32-c3", "rp2040"):
        sh(ESPHOME, "compile", "--only-generate", folder / f"{board}.yaml")
    example = folder / "esp32.yaml"
    if model == "jars":
        example.write_text(example.read_text().replace("    - channel_3\n", ""))
        refused = subprocess.run([ESPHOME, "config", example], capture_output=True, text=True)
        assert "needs 3 sensors" in refused.stdout


def test_the_host_build_names_a_solvent_and_keeps_a_rezero(shared, solvents, tmp_path, monkeypatch):
    folder = exported(solvents, tmp_path / "e")
    air = real_scans(shared, "ambient", "2024-11-15")[-1]
    publishes = (f"id(s{step}).publish_state({ohms} + n % 2);" for step, ohms in enumerate(air))
    sensors = "".join(SENSOR.format(step=step) for step in range(len(air)))
    scans = SCANS.format(publishes=" ".join(publishes))
    (folder / "host.yaml").write_text(ON_THIS_MACHINE.replace("SENSORS", sensors) + scans)
    sh(ESPHOME, "compile", folder / "host.yaml")
    monkeypatch.setenv("ESPHOME_PREFDIR", str(tmp_path))
    chips = {0x77: ["Bme68x", 1, real_scans(shared, "acetone", "2024-11-15")[-20:]]}
    program = ["stdbuf", "-oL", folder / ".esphome/build/nose/.pioenvs/nose/program"]

    def log_until(*patterns):
        with OnTheBus(tmp_path, chips, *program) as run:
            eventually(lambda: all(re.search(p, "\n".join(run.out)) for p in patterns), 120)
        return "\n".join(run.out)

    log = log_until("self-check passed", "scanned acetone", r"sure (9\d|100)", "Re-zeroed")
    assert "scanned clean air" not in log
    log_until("Carrying on, with a re-zero")


def test_a_model_of_ohms_takes_a_sensors_volts(divided, tmp_path, monkeypatch):
    folder = exported(divided, tmp_path / "e")
    tea = steady(LEVELS["tea"], 1)[0] * 5 / 1024
    sensors = "".join(VOLTMETER.format(n=n, volts=volts) for n, volts in enumerate(tea))
    (folder / "host.yaml").write_text(ON_VOLTMETERS + sensors)
    sh(ESPHOME, "compile", folder / "host.yaml")
    monkeypatch.setenv("ESPHOME_PREFDIR", str(tmp_path))
    with Process("stdbuf", "-oL", folder / ".esphome/build/nose/.pioenvs/nose/program") as run:
        eventually(lambda: any("smells tea" in line for line in run.out), 60)
