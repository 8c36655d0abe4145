"""What the page's Train button costs for the usual projects, on simulated sensors at 10 Hz."""

import tempfile
from itertools import product
from pathlib import Path

from common import measured

from edgegas.simulation.sensor import SensorArray, write_recording

RATE_HZ = 10
GASES = ["acetone", "ethanol", "methane"]


def puffs(folder, width):
    for number, (_, gas) in enumerate(product(range(10), GASES)):
        frames = SensorArray(width, RATE_HZ, seed=number).exposure(gas, after_s=62)
        write_recording(folder / gas / f"{number:03}.csv", frames, RATE_HZ)
    return ["--framing=exposure"]


def jars(folder, width):
    for number, (day, _, gas) in enumerate(product("123", range(2), [None, *GASES])):
        frames = SensorArray(width, RATE_HZ, seed=number).breathe(300, gas)[60 * RATE_HZ :]
        write_recording(folder / (gas or "air") / f"2027-01-0{day}/{number}.csv", frames, RATE_HZ)
    return ["--framing=continuous", "--clean-label=air"]


if __name__ == "__main__":
    for record, width in product((puffs, jars), (1, 4)):
        with tempfile.TemporaryDirectory() as scratch:
            data = Path(scratch)
            options = [*record(data, width), "--progress-as-json", f"--report={data}/.r.html"]
            cost = measured("train", data, "-o", data / "model.onnx", *options)
            print(f"{record.__name__}, {width} sensors: {cost}", flush=True)
