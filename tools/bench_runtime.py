"""What `run` costs, on a simulated board behind a pseudo-terminal. Linux only.

python tools/bench_runtime.py [SENSORS]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import EDGEGAS, edgegas

from edgegas.samples.frames import Block, Recording
from edgegas.simulation.board import VirtualBoard, lines
from edgegas.simulation.sensor import SensorArray, channels_of, write_recording

RATE_HZ, GASES = 100, ("acetone", "ethanol", "methane")


def cpu_s(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def megabytes(process, kind):
    status = dict(
        line.split(":") for line in Path(f"/proc/{process.pid}/status").read_text().splitlines()
    )
    return int(status[kind].split()[0]) / 1024


def start(model, board, *options):
    command = [*EDGEGAS, "run", model, "--port", board.port, "--json", "--once", *options]
    environment = {**os.environ, "XDG_STATE_HOME": str(model.parent)}
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    )


def finals(process):
    return sum(
        bool(json.loads(line).get("final")) for line in process.communicate()[0].splitlines()
    )


def trained_model(folder, width):
    for n in range(30):
        write_recording(
            folder / "data" / GASES[n % 3] / f"{n}.csv",
            SensorArray(width, RATE_HZ, n).exposure(GASES[n % 3]),
            RATE_HZ,
        )
    model = folder / "model.onnx"
    edgegas("train", folder / "data", "-o", model, "--folds", 0, "--window", "60s")
    return model


def main(folder, width):
    model = trained_model(folder, width)
    print(f"the model takes {model.stat().st_size / 1e6:.1f} MB")

    values = SensorArray(width, RATE_HZ, 99).exposure("ethanol", after_s=30)
    times_s = np.arange(len(values)) / RATE_HZ
    with VirtualBoard() as board:
        started = time.monotonic()
        process = start(model, board, "--log", folder / "log")
        while not board.has_reader():
            time.sleep(0.005)
        print(f"ready, with the port open, in {time.monotonic() - started:.2f} s")
        board.wait_for_reader()
        before_s = cpu_s(process)
        board.play(Recording("", (Block(values, times_s, channels_of(width)),)))
        print(
            f"at {RATE_HZ} Hz, with --log: "
            f"{(cpu_s(process) - before_s) / times_s[-1]:.2%} of a core"
        )
        print(
            f"memory: {megabytes(process, 'VmRSS'):.0f} MB, "
            f"at most {megabytes(process, 'VmHWM'):.0f} MB"
        )
    print(f"{finals(process)} final verdict for 1 exposure")

    sensor = SensorArray(width, RATE_HZ, 98)
    values = np.vstack([sensor.exposure(gas, after_s=300) for gas in GASES * 4])
    flood = b"".join(
        line
        for _, line in lines(np.arange(len(values)) / RATE_HZ, values, RATE_HZ, channels_of(width))
    )
    with VirtualBoard() as board:
        process = start(model, board)
        board.wait_for_reader()
        started = time.monotonic()
        board.write(flood)
        board.drain()
        print(f"flat out: {len(values) / (time.monotonic() - started):,.0f} lines a second")
    print(f"{finals(process)} final verdicts for 12 exposures")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 1)
