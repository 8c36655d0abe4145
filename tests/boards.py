"""Modelled hardware: Arduino boards in simavr, and chips on a faked I²C bus."""

import json
import socket
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import numpy as np
from chips import answer_simavr
from support import ROOT, Process, require, sh, tool

from edgegas.board.link import Link
from edgegas.reading.files import read_file
from edgegas.reading.live import BoardReader
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import Block
from edgegas.simulation.board import VirtualBoard

BOARDS = {"uno": ("uno", "atmega328p"), "mega": ("mega:cpu=atmega2560", "atmega2560")}
SCAN_OPTIONS = ("--time-column", 1, "--time-unit", "ms", "--column", 5, "--step-column", 6)


def real_scans(shared, label, day="*"):
    """Of a BME688 on HP-354, in ohms."""
    log = sorted((shared / "data" / "solvent-scans" / label).glob(f"{day}/*.log"))[-1]
    return read_file(log, ReadOptions(("5",), (), "1", "ms", "6")).values


def compiled(sketch, build, *options, board="uno", flags=""):
    build.mkdir(exist_ok=True)
    sh(
        *(tool("arduino-builder"), "-compile", "-hardware", "/usr/share/arduino/hardware"),
        *("-hardware", "/usr/share/arduino-builder", "-tools", "/usr/bin", *options),
        *("-fqbn", f"arduino:avr:{BOARDS[board][0]}", "-build-path", build),
        *("-prefs", f"compiler.cpp.extra_flags=-DDECIMAL_DIG=__DECIMAL_DIG__ {flags}"),
        sketch,
    )
    return build / f"{sketch.name}.elf"


def simulated(program, volts=((0,),), chips=None, seconds=0, board="uno"):
    """What it prints, and what its pins do. With chips, it runs for `seconds`."""
    require(Path("/usr/include/simavr/sim_avr.h").exists(), "simavr's headers")
    simulator = program.with_name("simulator")
    sh(tool("cc"), ROOT / "tests/c/simulated_uno.c", "-lsimavr", "-lelf", "-o", simulator)
    millivolts = "\n".join(" ".join(f"{1000 * v:.0f}" for v in row) for row in volts)
    ours, theirs = socket.socketpair()
    threading.Thread(target=answer_simavr, args=[ours, chips, seconds], daemon=True).start()
    command = [simulator, program, BOARDS[board][1], len(volts[0]), theirs.fileno()]
    with theirs:
        done = subprocess.run(
            list(map(str, command if chips is not None else command[:-1])),
            input=millivolts.encode(),
            capture_output=True,
            pass_fds=[theirs.fileno()],
        )
    pins = [line.split() for line in done.stderr.decode().splitlines()]
    return done.stdout, [
        (p[0], float(p[1]), int(p[2])) for p in pins if p[0] in ("heater", "switch")
    ]


def as_read(printed):
    """The blocks that edgegas makes of it through a port, and its reader."""

    def speak():
        with board:
            board.write(printed)
            board.drain()

    board, items = VirtualBoard(), []
    threading.Thread(target=speak, daemon=True).start()
    with closing(BoardReader(Link(board.port, 115_200), ReadOptions())) as reader:
        while not items or isinstance(items[-1], Block):
            items += reader.poll()
    return items[:-1], reader


class OnTheBus(Process):
    """A command, with chips by address. Each is a class of chips.py, and its arguments."""

    def __init__(self, folder, chips, *command):
        description = folder / "chips.json"
        description.write_text(json.dumps(chips, default=np.ndarray.tolist))
        self.loose = folder / "chips.json.loose"
        script = Path(__file__).with_name("fake_bus.py")
        super().__init__(
            tool("umockdev-wrapper"), "/usr/bin/python3", script, description, *command
        )

    def __exit__(self, *failure):
        self.process.terminate()
        self.wait()
        super().__exit__(*failure)
