import subprocess
import threading
from contextlib import closing

import numpy as np
from support import ROOT, sh, tool

from edgegas.board.link import Link
from edgegas.reading.live import BoardReader
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import Block
from edgegas.simulation.board import VirtualBoard


def test_the_compiled_sketch_delivers_what_its_adc_is_fed(shared, tmp_path):
    build = tmp_path / "build"
    build.mkdir()
    sh(
        *(tool("arduino-builder"), "-compile", "-hardware", "/usr/share/arduino/hardware"),
        *("-hardware", "/usr/share/arduino-builder"),
        *("-tools", "/usr/bin", "-fqbn", "arduino:avr:uno", "-build-path", build),
        *("-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__"),
        ROOT / "firmware_bridge" / "edgegas_sensor" / "edgegas_sensor.ino",
    )
    sh(tool("cc"), ROOT / "tests/c/simulated_uno.c", "-lsimavr", "-lelf", "-o", tmp_path / "uno")
    volts = np.loadtxt(shared / "data/voc6/acetone/03.csv", delimiter=",", skiprows=1)[:, 1]
    (tmp_path / "millivolts").write_text("\n".join(f"{1000 * v:.0f}" for v in volts))

    def run_sketch(board):
        with board, (tmp_path / "millivolts").open() as fed:
            board.wait_for_reader()
            command = [tmp_path / "uno", build / "edgegas_sensor.ino.elf"]
            with subprocess.Popen(command, stdin=fed, stdout=subprocess.PIPE) as uno:
                while data := uno.stdout.read1():
                    board.write(data)
            board.drain()

    board, items = VirtualBoard(), []
    threading.Thread(target=run_sketch, args=[board], daemon=True).start()
    with closing(BoardReader(Link(board.port, 115_200), ReadOptions())) as reader:
        while not items or isinstance(items[-1], Block):
            items += reader.poll()
    counts = np.hstack([block.values[:, 0] for block in items[:-1]])[: len(volts)]
    np.testing.assert_allclose(counts, volts / 5 * 1023, atol=1)
    assert (items[0].channels.gas[0].unit, reader.rate_hz, +reader.skipped) == ("adc", 10, {})
