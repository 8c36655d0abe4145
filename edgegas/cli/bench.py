import platform
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from timeit import Timer

import numpy as np

from edgegas.cli import arguments
from edgegas.cli.output import show, show_json
from edgegas.features.binding import VARIANTS
from edgegas.features.convolution import Convolutions
from edgegas.features.msdl import paper_reservoir
from edgegas.model.inference import Model
from edgegas.model.judge import judge_all
from edgegas.signal.window import Window


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="also time this model's verdict")
    arguments.add_json(parser)


def best_ms(call: Callable[[], object], seconds: float = 0.3) -> float:
    """The best of five runs, which is the one least disturbed."""
    timer = Timer(call)
    number = max(1, round(seconds / 5 / min(timer.repeat(2, 1))))
    return 1000 * min(timer.repeat(5, number)) / number


def main(args: Namespace) -> None:
    random = np.random.default_rng(0)
    window = random.normal(0, 0.02, (1, 1500)).cumsum(axis=1)
    families = {
        "MsDL+Corr": paper_reservoir().features,
        "10,080 convolutions": Convolutions.learn(window, 10_080).features,
    }
    times = {
        f"{name}, 1,500 samples, {variant}": best_ms(partial(features, window, variant))
        for name, features in families.items()
        for variant in VARIANTS
    }
    if args.model:
        model = Model.load(args.model)
        signal = model.card.signal
        response = random.normal(0, 0.02, (signal.window, len(signal.channels))).cumsum(axis=0)
        whole = Window(0, 0, response, np.zeros(len(signal.channels)), True)
        verdict = partial(judge_all, model, [whole])
        times[f"a final verdict, {len(response):,} samples"] = best_ms(verdict)
    if args.json:
        show_json({"machine": platform.machine(), "milliseconds": times})
    else:
        show(
            f"One core of this {platform.machine()} machine:",
            *(f"{ms:9.3f} ms  {what}" for what, ms in times.items()),
        )
