"""Modelled chips, register by register. Debian's own Python runs this too, so it imports little."""

import struct

CALIBRATION = {  # plausible for a BME688: the register, its format, and its value
    "t1": (0xE9, "<H", 26_150), "t2": (0x8A, "<h", 26_420), "t3": (0x8C, "b", 3),
    "p1": (0x8E, "<H", 36_200), "p2": (0x90, "<h", -10_400), "p3": (0x92, "b", 88),
    "p4": (0x94, "<h", 7_100), "p5": (0x96, "<h", -120), "p7": (0x98, "b", 42),
    "p6": (0x99, "b", 30), "p8": (0x9C, "<h", -2_900), "p9": (0x9E, "<h", -2_400),
    "p10": (0xA0, "B", 30), "h2_high": (0xE1, "B", 0x3F), "h_low": (0xE2, "B", 0x5A),
    "h1_high": (0xE3, "B", 0x30), "h4": (0xE5, "b", 45), "h5": (0xE6, "b", 20),
    "h6": (0xE7, "B", 120), "h7": (0xE8, "b", -100), "g2": (0xEB, "<h", -11_900),
    "g1": (0xED, "b", -35), "g3": (0xEE, "b", 18), "value": (0x00, "b", 44),
    "range": (0x02, "B", 0x16), "error": (0x04, "B", 0xE3),
}  # fmt: skip
CALIBRATION_690 = {
    **CALIBRATION,
    "t1": (0xE9, "<H", 27_500), "t2": (0x8A, "<H", 19_200), "t3": (0x8C, "b", -7),
    "p1": (0x8E, "<h", 6_900), "p2": (0x90, "<h", 5_600), "p3": (0x92, "b", 6),
    "p3b": (0x93, "b", 1), "p4": (0x94, "<H", 19_400), "p5": (0x96, "<H", 23_500),
    "p7": (0x98, "b", 3), "p6": (0x99, "b", -6), "p8": (0x9C, "<h", 3_900),
    "p9": (0x9E, "b", 7), "p10": (0x9F, "b", -11), "h2_high": (0xE1, "B", 0x16),
    "h1_high": (0xE3, "B", 0x15), "h3": (0xE4, "b", 0), "h4": (0xE5, "b", 40),
    "h5": (0xE6, "B", 50), "h6": (0xE7, "B", 30),
}  # fmt: skip
COUNTS = {"pressure": 0x56_7800, "temperature": 0x7A_1230, "humidity": 0x5400}
COUNTS_690 = {"pressure": 0x70_1234, "temperature": 0x81_1234, "humidity": 0x7800}
FIELDS = (0x1D, 0x2E, 0x3F)


def duration(code):
    return (code & 0x3F) * 4 ** (code >> 6)


def gas_bits(ohms):
    """The count and the range that read nearest."""
    for gas_range in reversed(range(14)):
        count = round((1e6 * (262_144 >> gas_range) / ohms - 4096) / 3 + 512)
        if count >= 0:
            return min(count, 1023), gas_range
    return 0, 0


class Bme68x:
    """`scans` are lists of ohms, or of pairs of a count and a range. The last one repeats.

    Bosch does not say where a read `clears` new_data: in "none", in "one" field or in "all".
    """

    def __init__(self, variant, scans, chip_id=0x61, clears="none", unsettled_step=None):
        self.variant, self.scans, self.chip_id = variant, scans, chip_id
        self.clears, self.unsettled_step = clears, unsettled_step
        self.scans_begun = self.pointer = 0
        self.reset()

    def reset(self):
        self.registers = registers = bytearray(256)
        for place, kind, value in (CALIBRATION_690 if self.variant == 2 else CALIBRATION).values():
            struct.pack_into(kind, registers, place, value)
        registers[0xD0], registers[0xF0] = self.chip_id, self.variant
        self.due_s, self.counter, self.step, self.held, self.heats = None, 0, 0, 0, []

    def write(self, data, now_s):
        self._run_until(now_s)
        if len(data) == 1:
            self.pointer = data[0]
        for place, value in zip(data[::2], data[1::2], strict=False):
            if place == 0xE0 and value == 0xB6:
                self.reset()
                continue
            assert place == 0x74 or self.due_s is None, "it is configured only while asleep"
            self.registers[place] = value
            if place == 0x74:
                self.step = self.held = 0
                self.due_s = now_s + self._period_s() if value & 3 else None
                self.registers[0x1D] &= 0x7F if value & 3 == 1 else 0xFF

    def read(self, count, now_s):
        self._run_until(now_s)
        values = bytes(self.registers[self.pointer : self.pointer + count]).ljust(count, b"\0")
        if self.pointer in FIELDS:
            for place in {"none": (), "one": (self.pointer,), "all": FIELDS}[self.clears]:
                self.registers[place] &= 0x7F
        return values

    def _period_s(self):
        registers = self.registers
        samplings = (registers[0x72] & 7, registers[0x74] >> 5, registers[0x74] >> 2 & 7)
        measuring_ms = 1.963 * sum(1 << code >> 1 for code in samplings) + 4.293
        if registers[0x74] & 3 == 1:
            return (measuring_ms + duration(registers[0x64])) / 1000
        assert self.variant, "a BME680 has no parallel mode"
        return (measuring_ms + 0.477 * duration(registers[0x6E])) / 1000

    def _run_until(self, now_s):
        registers = self.registers
        while self.due_s is not None and now_s >= self.due_s:
            if registers[0x74] & 3 == 1:
                self.heats.append((registers[0x5A], duration(registers[0x64])))
                self._fill(0, (len(self.heats) - 1) % len(self.scans[0]), True, index=0)
                registers[0x74] &= ~3
                self.due_s = None
                return
            self.held += 1
            is_last = self.held >= registers[0x64 + self.step]
            self._fill(self.counter % 3, self.step, is_last, self.step)
            if is_last:
                self.step, self.held = (self.step + 1) % (registers[0x71] & 0x0F), 0
            self.due_s += self._period_s()

    def _fill(self, slot, step, has_gas, index):
        registers, field = self.registers, bytearray(17)
        field[:2] = 0x80 | index, self.counter % 256
        counts = COUNTS_690 if self.variant == 2 else COUNTS
        field[2:5] = counts["pressure"].to_bytes(3, "big")
        field[5:8] = counts["temperature"].to_bytes(3, "big")
        field[8:10] = counts["humidity"].to_bytes(2, "big")
        is_on = registers[0x71] & (0x20 if self.variant else 0x10) and not registers[0x70] & 8
        if has_gas and is_on:
            self.scans_begun += step == 0
            reading = self.scans[min(self.scans_begun, len(self.scans)) - 1][step]
            count, gas_range = reading if isinstance(reading, list | tuple) else gas_bits(reading)
            place = 15 if self.variant else 13
            flags = 0x20 if step == self.unsettled_step else 0x30
            field[place : place + 2] = (count << 6 | flags | gas_range).to_bytes(2, "big")
        registers[FIELDS[slot] : FIELDS[slot] + 17] = field
        self.counter += 1


class Ads1115:
    """`frames` are the volts on its inputs. Each conversion of A0 takes the next."""

    def __init__(self, frames, thresholds=(0x8000, 0x7FFF), clock=1):
        self.frames, self.taken, self.clock = frames, 0, clock
        self.words, self.due_s = [0, 0x8583, *thresholds], None

    def write(self, data, now_s):
        self.pointer = data[0]
        if len(data) == 3:
            self.words[self.pointer] = settings = int.from_bytes(data[1:], "big")
            if self.pointer == 1 and settings & 0x8000:
                self.words[1] &= 0x7FFF
                speed = (8, 16, 32, 64, 128, 250, 475, 860)[settings >> 5 & 7]
                self.due_s = now_s + 1 / (self.clock * speed)

    def read(self, count, now_s):
        if self.due_s is not None and now_s >= self.due_s:
            settings, self.due_s = self.words[1], None
            assert settings & 0x4000, "it is read against ground"
            pin, full_scale = settings >> 12 & 3, (6.144, 4.096, 2.048)[settings >> 9 & 7]
            self.taken += pin == 0
            volts = self.frames[min(self.taken, len(self.frames)) - 1][pin]
            self.words[:2] = round(volts / full_scale * 32_768), settings | 0x8000
        return self.words[self.pointer].to_bytes(2, "big")[:count]


def answer_simavr(connection, chips, until_s):
    """For tests/c/simulated_uno.c. It ends the simulation at that time."""
    with connection, connection.makefile() as requests:
        for request in requests:
            seconds, *numbers = request.split()
            now_s, (address, place, value) = float(seconds), map(int, numbers)
            if now_s > until_s:
                return
            chip = chips.get(address)
            if chip:
                chip.write(bytes([place] if value < 0 else [place, value]), now_s)
            connection.sendall(b"\1" + chip.read(32, now_s) if chip else bytes(33))
