"""The unchanged commands, with modelled chips on a faked /dev/i2c-1."""

import errno
import json

import numpy as np
import pytest
import smbus2
from boards import OnTheBus, real_scans
from support import EDGEGAS, edgegas, eventually

from edgegas.cli import arguments, run_options, source
from edgegas.errors import EdgegasError
from edgegas.model.inference import Model
from edgegas.reading.files import read_file
from edgegas.reading.options import ReadOptions
from edgegas.samples.heater import Heater
from edgegas.samples.origin import Expected
from edgegas.samples.writing import csv_header, csv_rows
from edgegas.sensors.choice import SensorChoice, read_profile

QUICK = "celsius,ms\n320,140\n100,140\n200,280\n"
ON_A_BME = ("--sensor", "bme68x", "--json")


def test_a_model_of_a_boards_logs_names_a_solvent_from_the_bus(shared, solvents, tmp_path):
    chips = {0x77: ["Bme68x", 2, real_scans(shared, "acetone", "2024-11-15")[-20:]]}
    with OnTheBus(tmp_path, chips, *EDGEGAS, "run", solvents, *ON_A_BME) as run:
        verdict = run.expect(event="verdict", gas="acetone")
    assert verdict["source"] == "bme68x on /dev/i2c-1"
    assert not run.events(state="fault")


def test_a_model_remembers_the_heater_of_its_recordings_and_outlasts_a_loose_wire(shared, tmp_path):
    (tmp_path / "quick.csv").write_text(QUICK)
    heater = ["--heater-profile", tmp_path / "quick.csv"]
    scans = {label: real_scans(shared, label)[-30:, [0, 3, 5]] for label in ("ambient", "acetone")}
    for label, own in scans.items():
        record = ["record", tmp_path / "data", "--labels", label, "--steady", 6, "--repeats", 1]
        with OnTheBus(
            tmp_path, {0x76: ["Bme68x", 1, own]}, *EDGEGAS, *record, *ON_A_BME, *heater
        ) as run:
            assert run.wait() == 0
    recording = read_file(next((tmp_path / "data" / "acetone").glob("*/*.csv")))
    assert np.abs(recording.values[0] / scans["acetone"] - 1).max(axis=1).min() < 1e-3
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    assert Model.load(tmp_path / "m.onnx").card.expected.channels.heater.ticks == (1, 1, 2)

    chips = {0x76: ["Bme68x", 1, np.tile(scans["acetone"][8:14], (30, 1))]}
    with OnTheBus(tmp_path, chips, *EDGEGAS, "run", tmp_path / "m.onnx", *ON_A_BME) as run:
        run.expect(gas="acetone")
        run.loose.touch()
        run.expect(state="disconnected")
        run.expect_note("no BME68x answers at 0x76 or 0x77; check its four wires")
        before = len(run.events(gas="acetone"))
        run.loose.unlink()
        run.expect(before + 1, gas="acetone")
    other = ["--sensor", "bme68x", "--heater-profile", "HP-411"]
    edgegas("run", tmp_path / "m.onnx", *other).failed("leave out --heater-profile", status=2)


def test_an_ads1115_gives_each_sensors_ohms_at_an_even_rate(shared, tmp_path):
    table = np.loadtxt(shared / "data/voc6-array/acetone/03.csv", delimiter=",", skiprows=1)
    volts = table[:200, -4:] / 2
    record = ["record", tmp_path, "--labels", "air", "--steady", 2, "--repeats", 1, "--json"]
    circuit = ["--column", "A0,A2", "--load-ohms", "10k", "--supply-volts", 2.5]
    with OnTheBus(
        tmp_path, {0x48: ["Ads1115", volts]}, *EDGEGAS, *record, "--sensor=ads1115", *circuit
    ) as run:
        assert run.wait() == 0
    recording = read_file(next(tmp_path.glob("air/*/*.csv")))
    assert recording.channels.names == ("A0 (ohm)", "A2 (ohm)")
    ohms = 10_000 * (2.5 / volts[:, [0, 2]] - 1)
    assert all(np.abs(frame / ohms - 1).max(axis=1).min() < 3e-3 for frame in recording.values)
    assert np.diff(recording.times_s).min() == pytest.approx(0.1)
    of_a_model = ReadOptions(expected=Expected(recording.channels))
    assert SensorChoice("ads1115").sensor_for(of_a_model).channels.names == ("A0", "A2")


def test_ports_lists_the_sensors_and_no_other_chip(tmp_path):
    chips = {
        0x76: ["Bme68x", 0, [], 0x60],
        0x77: ["Bme68x", 2, []],
        0x48: ["Ads1115", [], [0x4B00, 0x5000]],
        0x49: ["Ads1115", []],
    }
    with OnTheBus(tmp_path, chips, *EDGEGAS, "ports", "--json") as ports:
        assert ports.wait() == 0
    found = [(each["description"], each["address"]) for each in ports.events(port="/dev/i2c-1")]
    assert found == [("BME690", 0x77), ("ADS1115", 0x49)]


@pytest.mark.parametrize(
    ("chips", "sensor", "cure"),
    [
        ({0x76: ["Bme68x", 0, [], 0x60]}, "bme68x", "is a BME280, which smells nothing"),
        ({0x48: ["Ads1115", [], [0x4B00, 0x5000]]}, "ads1115", "is no ADS1115"),
        ({}, "ads1115", "check its wires, and its ADDR pin"),
    ],
)
def test_a_wrong_or_absent_chip_is_named(tmp_path, chips, sensor, cure):
    record = ["record", tmp_path, "--labels", "a", "--json", "--sensor", sensor]
    with OnTheBus(tmp_path, chips, *EDGEGAS, *record) as run:
        assert run.wait() == 1
    assert cure in run.err[-1]


@pytest.mark.parametrize(
    ("number", "cure"), [(errno.ENOENT, "raspi-config"), (errno.EACCES, "usermod -aG i2c")]
)
def test_a_bus_that_is_off_or_barred_gives_the_cure(tmp_path, monkeypatch, number, cure):
    def refuse(_):
        raise OSError(number, "")

    monkeypatch.setattr(smbus2, "SMBus", refuse)
    edgegas("record", tmp_path, "--labels", "a", *ON_A_BME).failed("/dev/i2c-1", cure)
    assert cure in edgegas("ports").succeeded().err


def test_a_second_program_cannot_take_the_sensor(tmp_path):
    record = [*EDGEGAS, "record", tmp_path, "--labels", "a", *ON_A_BME]
    twice = ["bash", "-c", '"$@" & "$@" & wait -n; kill $(jobs -p)', "bash", *record]
    with OnTheBus(tmp_path, {0x76: ["Bme68x", 1, [[1e5] * 10]]}, *twice) as both:
        eventually(lambda: any("another edgegas has it" in line for line in list(both.err)))


def test_a_kits_heater_and_duty_cycle_are_what_run_sets(shared, tmp_path):
    kit = shared / "data" / "bosch-kit"
    edgegas("train", kit, "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    expected = Model.load(tmp_path / "m.onnx").card.expected
    choice = source.sensor_choice(run_options.from_words(["--sensor=bme68x"]))
    heater = Heater.standard("HP-324").with_duty_cycle("RDC-2-6")
    options = arguments.read_options(run_options.from_words([])).expecting(expected)
    assert choice.sensor_for(options).channels.heater == heater

    raw = (kit / "air" / "kit.bmerawdata").read_bytes()
    preamble = json.loads(raw[: raw.index(b'"rawDataBody"')].rstrip(b", \t\r\n") + b"}")
    (tmp_path / "board.bmeconfig").write_text(json.dumps(preamble))
    assert read_profile(tmp_path / "board.bmeconfig") == heater


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("celsius,ms\n450,140", "400 °C"),
        ("celsius,ms\n300,20", "ticks"),
        ("celsius,ms\nhot,1", "line 2"),
    ],
)
def test_a_profile_that_the_chip_cannot_run_is_refused(tmp_path, text, problem):
    (tmp_path / "p.csv").write_text(text)
    options = ["--labels", "a", *ON_A_BME, "--heater-profile", tmp_path / "p.csv"]
    edgegas("record", tmp_path, *options).failed("p.csv", problem)


def test_a_service_may_use_that_bus_whenever_it_appears_and_no_other_device(solvents):
    unit = edgegas("service", solvents, "--sensor", "bme68x", "--bus", 0).succeeded().out
    allowed = [line for line in unit.splitlines() if line.startswith(("DeviceAllow", "Supplem"))]
    assert allowed == ["SupplementaryGroups=i2c", "DeviceAllow=/dev/char/89:0 rw"]
    assert '"--sensor=bme68x" "--bus=0"' in unit


def test_a_model_of_one_input_remembers_which(tmp_path):
    channels = SensorChoice("ads1115").sensor_for(ReadOptions(("A2",))).channels
    for seed, (label, volts) in enumerate({"air": 1, "tea": 2}.items()):
        values = np.random.default_rng(seed).normal(volts, 0.01, (600, 1))
        rows = csv_rows(np.arange(600) / 10, values)
        (tmp_path / f"{label}.csv").write_text(csv_header(channels) + rows)
    edgegas("train", tmp_path, "-o", tmp_path / ".m.onnx", "--folds", 0).succeeded()
    options = ReadOptions().expecting(Model.load(tmp_path / ".m.onnx").card.expected)
    assert SensorChoice("ads1115").sensor_for(options).channels.names == ("A2",)


@pytest.mark.parametrize(
    "text",
    [
        "celsius,ms\n320,700\n100,2.8E+04",
        "Temperature (°C);Duration (s)\n320,0;0,7\n100;28",
        "temp,duration (ticks)\n320,5\n100,200",
    ],
)
def test_a_profile_is_read_in_the_units_of_its_header(tmp_path, text):
    (tmp_path / "p.csv").write_text(text, "utf-8")
    assert read_profile(tmp_path / "p.csv").profile == "320x5 100x200"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Temperature (°F),ms\n392,700", "°C"),
        ("celsius,duration\n320,140", "needs its unit"),
        ('celsius,ms\n320,700\n100,"1,400"', "line 3"),
    ],
)
def test_a_profile_in_doubtful_units_is_refused(tmp_path, text, cause):
    (tmp_path / "p.csv").write_text(text, "utf-8")
    with pytest.raises(EdgegasError, match=cause):
        read_profile(tmp_path / "p.csv")
