"""The exported library's examples, on an emulated Mega."""

import json

import numpy as np
import pytest
from boards import as_read, compiled, real_scans, simulated
from chips import Bme68x
from jars import LEVELS, steady
from support import edgegas

KNOWN_TO_BE_COUNTS = [
    ("FITS_THE_MODEL = false", "FITS_THE_MODEL = true"),
    ("PRINT_READINGS = true", "PRINT_READINGS = false"),
]

pytestmark = pytest.mark.platforms


def exported(model, folder):
    library = folder / "libraries" / "Edgegas"
    edgegas("export", model, "-o", library, "--target", "arduino", "--folds", 0).succeeded()
    return library


def built(library, name, *changes):
    sketch = library / "examples" / name / f"{name}.ino"
    for old, new in changes:
        assert old in sketch.read_text()
        sketch.write_text(sketch.read_text().replace(old, new))
    return compiled(
        sketch, library.parent.parent / name, "-libraries", library.parent, board="mega"
    )


def events_in(printed):
    return [json.loads(line) for line in printed.decode().split("\n")[:-1]]


def test_the_bme688_example_names_a_solvent_and_switches_its_pin(shared, solvents, tmp_path):
    library = exported(solvents, tmp_path)
    scans = real_scans(shared, "acetone", "2024-11-15")[-20:]

    def run(program, seconds):
        chips = {0x76: Bme68x(1, scans.tolist())}
        return simulated(program, chips=chips, seconds=seconds, board="mega")

    printed, pins = run(built(library, "Bme688"), 35)
    assert {event["gas"] for event in events_in(printed) if "gas" in event} - {None} == {"acetone"}
    assert [level for pin, _, level in pins if pin == "switch"][-1] == 1

    recording = built(library, "Bme688", ("PRINT_READINGS = false", "PRINT_READINGS = true"))
    blocks, _ = as_read(run(recording, 12)[0])
    np.testing.assert_allclose(blocks[0].values, scans[:1], rtol=1e-3)

    assert (
        b"The self-check passed." in simulated(built(library, "SelfCheck"), [[]], board="mega")[0]
    )
    built(library, "AnalogPins")


def test_the_analog_example_names_a_smell_on_three_pins(jars, tmp_path):
    library = exported(jars, tmp_path)
    volts = steady(LEVELS["coffee"], 45) / 1024 * 5
    printed, pins = simulated(
        built(library, "AnalogPins", *KNOWN_TO_BE_COUNTS), volts, board="mega"
    )
    assert "coffee" in {event.get("gas") for event in events_in(printed)}
    assert ("switch", 1) in {(pin, level) for pin, _, level in pins}
    built(library, "Bme688")


@pytest.mark.parametrize(("gain", "fits"), [(1, "true"), (4, "false")])
def test_a_cycled_heater_gets_its_pin_and_only_ten_bit_counts_fit(tmp_path, gain, fits):
    header = "time_s," + ",".join(f"step {n} (adc)" for n in range(10))
    for seed, (label, levels) in enumerate(LEVELS.items()):
        table = np.c_[150 * np.arange(60), gain * np.tile(steady(levels, 60, seed), 4)[:, :10]]
        np.savetxt(tmp_path / f"{label}.csv", table, "%g", ",", header=header, comments="")
    edgegas("train", tmp_path, "-o", tmp_path / ".m.onnx", "--folds", 0).succeeded()
    library = exported(tmp_path / ".m.onnx", tmp_path)
    sketch = (library / "examples/AnalogPins/AnalogPins.ino").read_text()
    assert "HEATER_PIN = PWM_PIN;" in sketch
    assert f"FITS_THE_MODEL = {fits};" in sketch
    built(library, "AnalogPins")
