"""The sketches, compiled and run on an emulated Uno."""

import shutil

import numpy as np
import pytest
from boards import as_read, compiled, real_scans, simulated
from chips import Bme68x
from support import ROOT

from edgegas.samples.heater import Heater

SKETCHES = ROOT / "firmware_bridge"
ONE_PIN = '{{A0, "mq3"}};'
THREE_PINS = '{{A0, "mq3"}, {A1, "mq135"}, {A2, "tgs2602"}};'

pytestmark = pytest.mark.platforms


def built(folder, name, *changes, flags=""):
    sketch = shutil.copytree(SKETCHES / name, folder / name)
    for old, new in changes:
        (path,) = (path for path in sketch.iterdir() if old in path.read_text())
        path.write_text(path.read_text().replace(old, new))
    return compiled(sketch / f"{name}.ino", folder / "build", flags=flags)


def real_volts(shared, width):
    table = np.loadtxt(shared / "data/voc6-array/acetone/03.csv", delimiter=",", skiprows=1)
    return np.resize(table[:, -width:], (210, width))


def values(blocks):
    return np.vstack([block.values for block in blocks])


@pytest.mark.parametrize(
    ("pins", "names"), [(ONE_PIN, ("reading",)), (THREE_PINS, ("mq3", "mq135", "tgs2602"))]
)
def test_the_compiled_sketch_delivers_what_its_adc_is_fed(shared, tmp_path, pins, names):
    volts = real_volts(shared, len(names))
    printed, _ = simulated(built(tmp_path, "edgegas_sensor", (ONE_PIN, pins)), volts)
    blocks, reader = as_read(printed)
    np.testing.assert_allclose(values(blocks)[: len(volts)], volts / 5 * 1023, atol=1.1)
    channels = [(c.name, c.unit, c.adc_bits) for c in blocks[0].channels.gas]
    assert channels == [(name, "adc", 10) for name in names]
    assert (reader.rate_hz, +reader.skipped) == (10, {})


def test_an_esp32_sends_its_calibrated_millivolts(shared, tmp_path):
    """There is no ESP32 core here, so an Uno stands in, with that one function."""
    stand_in = (
        "#include <Arduino.h>\n#define analogReadMilliVolts(pin) (analogRead(pin) * 5000L / 1023)"
    )
    change = ('#include "eg_lines.h"', f'{stand_in}\n#include "eg_lines.h"')
    volts = real_volts(shared, 1)[:40]
    printed, _ = simulated(built(tmp_path, "edgegas_sensor", change, flags="-DESP32"), volts)
    blocks, _ = as_read(printed)
    np.testing.assert_allclose(values(blocks)[: len(volts)], 1000 * volts, atol=7)
    assert blocks[0].channels.gas[0].unit == "mV"


def test_a_cycled_heater_is_driven_and_each_cycle_is_a_scan(shared, tmp_path):
    """With steps of 1 s in place of 15."""
    changes = [("HEATER_PIN = -1", "HEATER_PIN = 9"), ("STEP_S = 15", "STEP_S = 1")]
    volts = real_volts(shared, 1)
    printed, pins = simulated(built(tmp_path, "edgegas_sensor", *changes), volts)
    heating = [(round(time_s), duty) for pin, time_s, duty in pins if pin == "heater" and duty]
    assert heating == [(0, 255), (4, 20), (10, 255), (14, 20), (20, 255)]
    blocks, _ = as_read(printed)
    assert blocks[0].channels.is_scan
    np.testing.assert_allclose(values(blocks).ravel(), volts[9:200:10, 0] / 5 * 1023, atol=1.1)


@pytest.mark.parametrize(("variant", "address"), [(1, 0x76), (2, 0x77)])
def test_the_bme68x_sketch_delivers_scans_with_their_heater(shared, tmp_path, variant, address):
    scans = real_scans(shared, "ambient")[:2]
    chips = {address: Bme68x(variant, scans.tolist())}
    printed, _ = simulated(built(tmp_path, "edgegas_bme68x"), chips=chips, seconds=22.5)
    blocks, reader = as_read(printed)
    np.testing.assert_allclose(values(blocks), scans, rtol=1e-3)
    assert blocks[0].channels.heater == Heater.standard("HP-354")
    assert [channel.step for channel in blocks[0].channels.gas] == list(range(10))
    assert blocks[0].ambient.shape[1] == 3
    assert not +reader.skipped


def test_both_sketches_print_with_the_same_code():
    assert len({path.read_bytes() for path in SKETCHES.glob("*/eg_lines.h")}) == 1
