import subprocess
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, require, sh, tool

from edgegas.board.link import Link
from edgegas.reading.live import BoardReader
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import Block
from edgegas.simulation.board import VirtualBoard

ONE_PIN = '{{A0, "mq3"}};'
THREE_PINS = '{{A0, "mq3"}, {A1, "mq135"}, {A2, "tgs2602"}};'


@pytest.mark.parametrize(
    ("pins", "names"), [(ONE_PIN, ("reading",)), (THREE_PINS, ("mq3", "mq135", "tgs2602"))]
)
def test_the_compiled_sketch_delivers_what_its_adc_is_fed(shared, tmp_path, pins, names):
    source = (ROOT / "firmware_bridge" / "edgegas_sensor" / "edgegas_sensor.ino").read_text()
    sketch = tmp_path / "edgegas_sensor" / "edgegas_sensor.ino"
    sketch.parent.mkdir()
    sketch.write_text(source.replace(ONE_PIN, pins))
    build = tmp_path / "build"
    build.mkdir()
    sh(
        *(tool("arduino-builder"), "-compile", "-hardware", "/usr/share/arduino/hardware"),
        *("-hardware", "/usr/share/arduino-builder"),
        *("-tools", "/usr/bin", "-fqbn", "arduino:avr:uno", "-build-path", build),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        sketch,
    )
    require(Path("/usr/include/simavr/sim_avr.h").exists(), "simavr's headers")
    sh(tool("cc"), ROOT / "tests/c/simulated_uno.c", "-lsimavr", "-lelf", "-o", tmp_path / "uno")
    table = np.loadtxt(shared / "data/voc6-array/acetone/03.csv", delimiter=",", skiprows=1)
    volts = table[:150, -len(names) :]
    np.savetxt(tmp_path / "millivolts", 1000 * volts, fmt="%.0f")

    def run_sketch(board):
        with board, (tmp_path / "millivolts").open() as fed:
            board.wait_for_reader()
            command = [tmp_path / "uno", build / "edgegas_sensor.ino.elf", str(len(names))]
            with subprocess.Popen(command, stdin=fed, stdout=subprocess.PIPE) as uno:
                while data := uno.stdout.read1():
                    board.write(data)
            board.drain()

    board, items = VirtualBoard(), []
    threading.Thread(target=run_sketch, args=[board], daemon=True).start()
    with closing(BoardReader(Link(board.port, 115_200), ReadOptions())) as reader:
        while not items or isinstance(items[-1], Block):
            items += reader.poll()
    counts = np.vstack([block.values for block in items[:-1]])[: len(volts)]
    np.testing.assert_allclose(counts, volts / 5 * 1023, atol=1.1)
    channels = [(c.name, c.unit, c.adc_bits) for c in items[0].channels.gas]
    assert channels == [(name, "adc", 10) for name in names]
    assert (reader.rate_hz, +reader.skipped) == (10, {})
