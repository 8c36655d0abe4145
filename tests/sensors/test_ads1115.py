"""The driver, on a modelled chip."""

import time
from itertools import islice

import pytest
from chips import Ads1115 as Chip

from edgegas.errors import EdgegasError
from edgegas.sensors.ads1115 import Ads1115


class BusWith:
    def __init__(self, chip):
        self.chip = chip

    def write(self, address, data):
        self.chip.write(data, time.monotonic())

    def read(self, address, first, count):
        self.write(address, bytes([first]))
        return self.chip.read(count, time.monotonic())


def first_frames(clock):
    frames = Ads1115(["A0"], 5, None).frames(BusWith(Chip([[1.5], [2.5]], clock=clock)))
    return [block.values.item() for block in islice(frames, 1, 3)]


@pytest.mark.parametrize("clock", [1.1, 0.88, 0.8])
def test_a_chip_whose_clock_is_off_is_waited_for(clock):
    assert first_frames(clock) == [1.5, 2.5]


def test_a_conversion_that_never_ends_is_a_fault():
    with pytest.raises(EdgegasError, match="no ADS1115 answers"):
        first_frames(0.001)
