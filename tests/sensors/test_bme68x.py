"""The driver, on a modelled chip and a clock that the test turns."""

from dataclasses import asdict

import numpy as np
import pytest
from boards import real_scans
from chips import CALIBRATION, CALIBRATION_690, COUNTS, COUNTS_690, Bme68x
from hypothesis import given
from hypothesis import strategies as st

from edgegas.native import ffi, lib
from edgegas.samples.heater import PROFILES, Heater
from edgegas.sensors.bme68x import driver_on

HP_354 = Heater.standard("HP-354")
NUMBERED = [[1000 * (10 + scan) + 100 * step for step in range(10)] for scan in range(80)]
"""Each reading tells its scan and its step."""


class Bench:
    def __init__(self, chip, heater=HP_354, start_s=0):
        self.chips, self.now_s = {0x77: chip}, start_s
        self._handle = ffi.new_handle(self)
        self.driver = driver_on(self._handle, None)
        self.driver.heater = {"steps": len(heater.ticks), **asdict(heater)}
        self.scans, self.times_s, self.news = [], [], []

    def _chip(self, address):
        if address not in self.chips:
            raise OSError
        return self.chips[address]

    def read(self, address, first, count):
        self.write(address, bytes([first]))
        return self._chip(address).read(count, self.now_s)

    def write(self, address, data):
        self._chip(address).write(data, self.now_s)

    def run(self, seconds, poll_s=0.035):
        for _ in range(round(seconds / poll_s)):
            self.now_s += poll_s
            self.news.append(lib.eg_bme68x_poll(self.driver, int(1000 * self.now_s) % 2**32))
            if self.news[-1] == lib.EG_BME68X_SCAN:
                self.scans.append(list(self.driver.scan.ohms))
                self.times_s.append(self.driver.scan.time_ms / 1000)
        return self


def calibration(table):
    return type("Calibration", (), {name: value for name, (_, _, value) in table.items()})


def heater_code(celsius):
    """By Bosch's formula, for the modelled chips' calibration."""
    c = calibration(CALIBRATION)
    ohms = (c.g1 / 16 + 49) * (1 + celsius * (0.00235 + 0.0005 * c.g2 / 32768)) + 25 * c.g3 / 1024
    return int(3.4 * (ohms * 4 / (4 + (c.range >> 4)) / (1 + 0.002 * c.value) - 25))


@pytest.mark.parametrize("variant", [1, 2])
@pytest.mark.parametrize("name", PROFILES)
def test_each_register_holds_what_boschs_formulas_give(name, variant):
    heater, chip = Heater.standard(name), Bme68x(variant, NUMBERED)
    bench = Bench(chip, heater).run(2.1 * heater.scan_s, poll_s=0.2)
    registers = chip.registers
    assert list(registers[0x5A:0x64]) == list(map(heater_code, heater.celsius))
    assert tuple(registers[0x64:0x6E]) == heater.ticks
    # 99 ms is 51 × 4 units of 0.477 ms. Gas is on, for ten steps, in parallel mode.
    assert [registers[place] for place in (0x6E, 0x70, 0x71, 0x72, 0x74)] == [
        0x73,
        0,
        0xAA,
        1,
        0x56,
    ]
    assert np.diff(bench.times_s) == pytest.approx([heater.scan_s], rel=0.02)


def test_a_cool_step_is_not_clamped():
    chip = Bme68x(1, NUMBERED)
    Bench(chip).run(1)
    assert list(chip.registers[0x5D:0x62:2]) == [58, 83, 114]  # 100, 200 and 320 °C


@pytest.mark.parametrize("variant", [1, 2])
def test_real_scans_and_both_pinned_values_read_as_they_were(shared, variant):
    scans = real_scans(shared, "acetone")[:4].tolist()
    pinned = [(0, 0)] * 5 + [(1023, 13)] * 5
    bench = Bench(Bme68x(variant, [*scans, pinned])).run(55)
    np.testing.assert_allclose(bench.scans[:4], scans, rtol=1e-3)
    assert bench.scans[4][4:6] == pytest.approx([102.4e6, 5685], rel=1e-4)


def test_a_bme680_is_sent_each_step_by_itself():
    bits = [(600, 4), (512, 5), (300, 7), (700, 8), (100, 10)] * 2
    chip = Bme68x(0, [bits])
    bench = Bench(chip).run(23)
    waits_ms = [656, 236, 1344, 4032, 656, 656, 656, 656, 656, 656]
    assert chip.heats[:10] == list(zip(map(heater_code, HP_354.celsius), waits_ms, strict=True))
    assert np.diff(bench.times_s) == pytest.approx([HP_354.scan_s], rel=0.05)
    # The data sheet's tables for these ranges, with this chip's switching error of -2.
    first = {4: 1, 5: 0.99, 7: 0.992, 8: 1, 10: 0.998}
    second = {4: 499500.4995, 5: 248262.1648, 7: 63004.03226, 8: 31281.28128, 10: 7812.5}
    ohms = [1330 * first[r] * second[r] / (count - 512 + 1330 * first[r]) for count, r in bits]
    assert bench.scans[0] == pytest.approx(ohms, rel=1e-5)


def test_a_bme688s_ambient_readings_agree_with_boschs_integer_formulas():
    c, scan = calibration(CALIBRATION), Bench(Bme68x(1, NUMBERED)).run(12).driver.scan
    above = (COUNTS["temperature"] >> 7) - (c.t1 << 1)
    fine = (above * c.t2 >> 11) + (((above >> 1) ** 2 >> 12) * (c.t3 << 4) >> 14)
    hundredths = (5 * fine + 128) >> 8
    x = (fine >> 1) - 64000
    offset = ((((x >> 2) ** 2 >> 11) * c.p6 >> 2) + (x * c.p5 << 1) >> 2) + (c.p4 << 16)
    gain = (
        32768 + ((((x >> 2) ** 2 >> 13) * (c.p3 << 5) >> 3) + (c.p2 * x >> 1) >> 18)
    ) * c.p1 >> 15
    p = (1048576 - (COUNTS["pressure"] >> 4) - (offset >> 12)) * 6250 // gain
    bends = (
        (c.p9 * ((p >> 3) ** 2 >> 13) >> 12)
        + ((p >> 2) * c.p8 >> 13)
        + ((p >> 8) ** 3 * c.p10 >> 17)
    )
    h1, h2 = c.h1_high << 4 | c.h_low & 15, c.h2_high << 4 | c.h_low >> 4
    warmth = (
        hundredths * c.h4 // 100 + (hundredths * (hundredths * c.h5 // 100) >> 6) // 100 + 16384
    )
    h = (COUNTS["humidity"] - 16 * h1) * (h2 * warmth >> 10)
    bend = ((c.h6 << 7) + hundredths * c.h7 // 100 >> 4) * ((h >> 14) ** 2 >> 10) >> 1
    assert scan.celsius == pytest.approx(hundredths / 100, abs=0.02)
    assert scan.pascals == pytest.approx(p + (bends + (c.p7 << 7) >> 4), abs=10)
    assert scan.percent_humidity == pytest.approx((h + bend) / 2**22, abs=0.1)


def test_a_bme690_has_formulas_of_its_own():
    c, scan = calibration(CALIBRATION_690), Bench(Bme68x(2, NUMBERED)).run(12).driver.scan
    above, n = COUNTS_690["temperature"] - 256 * c.t1, COUNTS_690["pressure"]
    t = above * c.t2 / 2**30 + above**2 * c.t3 / 2**48
    offset = 8 * c.p4 + c.p5 / 2**6 * t + c.p7 / 2**8 * t**2 + c.p6 / 2**15 * t**3
    gain = (
        (c.p1 - 2**14) / 2**20
        + (c.p2 - 2**14) / 2**29 * t
        + c.p3 / 2**32 * t**2
        + c.p3b / 2**37 * t**3
    )
    pascals = offset + n * gain + n**2 * (c.p8 + c.p9 * t) / 2**48 + n**3 * c.p10 / 2**65
    x, h1, h2 = 5120 * t - 76800, c.h1_high << 4 | c.h_low & 15, c.h2_high << 4 | c.h_low >> 4
    warmth = 1 + c.h4 / 2**26 * x + c.h4 * c.h5 / 2**52 * x**2
    h = (COUNTS_690["humidity"] - 64 * h1 - c.h3 / 2**14 * x) * h2 / 2**16 * warmth
    expected = [t, pascals, h * (1 - c.h6 / 2**19 * h)]
    assert [scan.celsius, scan.pascals, scan.percent_humidity] == pytest.approx(expected, rel=1e-5)


def humidity_with(variant, calibration_bytes):
    chip = Bme68x(variant, NUMBERED)
    bench = Bench(chip).run(0.035)  # which resets it
    for place, value in calibration_bytes.items():
        chip.registers[place] = value
    return bench.run(12).driver.scan.percent_humidity


@pytest.mark.parametrize(
    ("variant", "high_bytes", "percent"),
    [(1, (0x3F, 0x60), 0), (1, (0xFF, 0x01), 100), (2, (0x16, 0x7F), 0), (2, (0x7F, 0x01), 100)],
)
def test_humidity_stays_between_dry_and_saturated(variant, high_bytes, percent):
    assert humidity_with(variant, dict(zip((0xE1, 0xE3), high_bytes, strict=True))) == percent


@pytest.mark.parametrize(
    ("high_bytes", "h5", "h1"), [((0x08, 0xFE), 133, -22), ((0xF7, 0x30), -139, 778)]
)
def test_a_bme690s_humidity_has_signed_coefficients(high_bytes, h5, h1):
    straight = {0xE1: high_bytes[0], 0xE3: high_bytes[1], 0xE5: 0, 0xE7: 0}
    expected = (COUNTS_690["humidity"] - 64 * h1) * h5 / 2**16
    assert humidity_with(2, straight) == pytest.approx(expected)


@pytest.mark.parametrize("variant", [0, 1, 2])
def test_a_step_whose_heater_has_not_settled_is_taken(variant):
    assert len(Bench(Bme68x(variant, NUMBERED, unsettled_step=1)).run(23).scans) == 2


def is_one_scan(ohms):
    return np.allclose(np.diff(ohms), 100, atol=40)


@pytest.mark.parametrize("poll_s", [0.1, 0.41])
@pytest.mark.parametrize("clears", ["none", "one", "all"])
def test_polls_that_are_up_to_three_ticks_apart_lose_nothing(clears, poll_s):
    bench = Bench(Bme68x(1, NUMBERED, clears=clears)).run(110, poll_s)
    assert [round(scan[0] / 1000) for scan in bench.scans] == list(range(10, 20))


@given(st.lists(st.floats(0.1, 40), min_size=1, max_size=8))
def test_later_polls_never_mix_two_scans_and_the_scans_go_on(stalls_s):
    bench = Bench(Bme68x(1, NUMBERED)).run(3, poll_s=0.1)
    for stall_s in stalls_s:
        bench.run(stall_s, stall_s).run(3, poll_s=0.1)
    before = len(bench.scans)
    assert len(bench.run(22, poll_s=0.1).scans) > before
    assert all(map(is_one_scan, bench.scans))


@pytest.mark.parametrize("variant", [0, 1, 2])
def test_a_chip_that_resets_is_set_up_again(variant):
    chip = Bme68x(variant, NUMBERED)
    bench = Bench(chip).run(15)
    chip.reset()
    assert len(bench.run(12).scans) == 2
    assert bench.news.count(lib.EG_BME68X_WAS_RESET) == 1


def test_a_duty_cycle_sleeps_with_the_heater_off_and_outlasts_a_wrap_of_the_clock():
    chip = Bme68x(1, NUMBERED)
    bench = Bench(chip, HP_354.with_duty_cycle("RDC-2-4"), start_s=2**32 / 1000 - 40).run(30)
    assert chip.registers[0x74] & 3 == 0
    intervals = np.diff(bench.run(125).times_s) % (2**32 / 1000) / HP_354.scan_s
    assert intervals == pytest.approx([1, 5, 1, 5, 1], abs=0.05)


def test_another_chip_is_only_read():
    chip = Bme68x(0, NUMBERED, chip_id=0x60)
    before = bytes(chip.registers)
    assert set(Bench(chip).run(1).news) == {lib.EG_BME68X_WRONG_CHIP}
    assert chip.registers == before
