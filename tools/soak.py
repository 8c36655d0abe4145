"""Streams SIMULATED days at 10 Hz into `edgegas run`, through a pseudo-terminal. Linux only.

There is an exposure every hour, a model swap every day, and a wrap of the board's clock.

python tools/soak.py [DAYS, at least 2]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from bench_runtime import megabytes
from common import EDGEGAS, edgegas

from edgegas.atomic import write_atomically
from edgegas.simulation.board import VirtualBoard, lines
from edgegas.simulation.sensor import Sensor, channels_of, write_recording

RATE_HZ, GASES = 10, ("acetone", "ethanol", "methane")
HOUR_SAMPLES, LEAD_S = 3600 * RATE_HZ, 600


def two_models(folder):
    for n in range(36):
        path = folder / ("first" if n < 27 else "batch") / GASES[n % 3] / f"{n}.csv"
        write_recording(path, Sensor(RATE_HZ, n).exposure(GASES[n % 3]), RATE_HZ)
    edgegas("train", folder / "first", "-o", folder / "model.onnx", "--folds", 0)
    edgegas("update", folder / "model.onnx", folder / "batch", "-o", folder / "other.onnx")
    return [(folder / name).read_bytes() for name in ("other.onnx", "model.onnx")]


def main(folder, days):
    models, sensor, usage = two_models(folder), Sensor(RATE_HZ, 99, daily_swing=0.05), []
    start_s = 2**32 / 1000 - days * 86_400 / 2  # the clock wraps halfway
    with VirtualBoard() as board, (folder / "events").open("w") as events:
        options = [
            "--port",
            board.port,
            "--json",
            "--once",
            "--log",
            folder / "log",
            "--log-size",
            "5MB",
        ]
        environment = {**os.environ, "XDG_STATE_HOME": str(folder)}
        process = subprocess.Popen(
            [*EDGEGAS, "run", folder / "model.onnx", *options], stdout=events, env=environment
        )
        board.wait_for_reader()
        for hour in range(24 * days):
            values = sensor.exposure(GASES[hour % 3], LEAD_S, after_s=3000)[:HOUR_SAMPLES]
            times_s = start_s + 3600 * hour + np.arange(HOUR_SAMPLES) / RATE_HZ
            board.write(
                b"".join(
                    line
                    for _, line in lines(
                        times_s, values, RATE_HZ, channels_of(1), hour * HOUR_SAMPLES
                    )
                )
            )
            if hour % 24 == 2:
                write_atomically(folder / "model.onnx", models[hour // 24 % 2])
            if hour % 24 == 23:
                usage.append(
                    (
                        megabytes(process, "VmRSS"),
                        len(list(Path(f"/proc/{process.pid}/fd").iterdir())),
                    )
                )
                print("day {}: {:.0f} MB, {} open files".format(len(usage), *usage[-1]), flush=True)
        board.drain()
    process.wait()

    events = [json.loads(line) for line in (folder / "events").read_text().splitlines()]
    finals = [event for event in events if event.get("final")]
    one_each = [round((v["onset_s"] - LEAD_S) / 3600, 2) for v in finals] == list(range(24 * days))
    right = sum(verdict["gas"] == GASES[int(verdict["onset_s"] // 3600) % 3] for verdict in finals)
    none = sum(verdict["gas"] is None for verdict in finals)
    swaps, faults = (
        sum(kind in (e["event"], e.get("state")) for e in events) for kind in ("model", "fault")
    )
    logged = sum(path.stat().st_size for path in (folder / "log").rglob("*.*")) / 1e6
    print(
        f"{len(finals)} final verdicts for {24 * days} exposures: {right} right, {none} with no gas"
    )
    print(f"{swaps} model swaps, {faults} faults, {logged:.1f} MB of log")
    early, late = (np.median(half, axis=0) for half in np.array_split(usage, 2))
    return one_each and not faults and late[0] < early[0] + 10 and late[1] <= early[1]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        passed = main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 30)
    sys.exit(0 if passed else "The soak failed.")
