import re
import sys
import threading
import time
from argparse import ArgumentParser, Namespace

import numpy as np

from edgegas.cli import arguments
from edgegas.cli.output import say, show
from edgegas.samples.quantity import is_air
from edgegas.simulation.board import VirtualBoard, lines
from edgegas.simulation.sensor import (
    GASES,
    PPM_AT_FULL_STRENGTH,
    STRENGTHS,
    SensorArray,
    channels_of,
)


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_virtual_board(parser)
    parser.add_argument(
        "--sensors",
        type=int,
        choices=range(1, 17),
        default=1,
        metavar="N",
        help="how many, of different kinds",
    )


def _strength(words: list[str]) -> float:
    for word in words:
        if word in STRENGTHS:
            return STRENGTHS[word]
        if ppm := re.fullmatch(r"(\d{1,6}\.?\d*)(ppm)?", word):
            return float(ppm[1]) / PPM_AT_FULL_STRENGTH
    return 1.0


def main(args: Namespace) -> None:
    sensor, channels = SensorArray(args.sensors), channels_of(args.sensors)
    air: list[tuple[str | None, float]] = [(None, 1.0)]

    def listen() -> None:
        for line in sys.stdin:
            words = line.casefold().split()
            gas = next((word for word in words if word in GASES), None)
            if words and not gas and not is_air(line):
                say(f"It knows only {', '.join(GASES)} and air.")
                continue
            strength = _strength(words)
            air[0] = (gas, strength)
            sample = f"{strength * PPM_AT_FULL_STRENGTH:g} ppm of {gas}" if gas else "clean air"
            say(f"The simulated sensor is in {sample}.")

    arguments.stop_on_sigterm()
    with VirtualBoard(args.link) as board:
        show(board.port)
        say(
            f"Type one of {', '.join(GASES)}, perhaps with weak, medium, strong or an amount "
            "such as 50 ppm; or nothing for clean air."
        )
        threading.Thread(target=listen, daemon=True).start()
        count = 0
        while True:
            values = sensor.breathe(1, *air[0])
            times_s = (count + np.arange(len(values))) / sensor.rate_hz
            board.write(
                b"".join(
                    line for _, line in lines(times_s, values, sensor.rate_hz, channels, count)
                )
            )
            count += len(values)
            time.sleep(1 / args.speed)
