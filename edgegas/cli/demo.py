import tempfile
import threading
from argparse import ArgumentParser, Namespace
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from edgegas.board.link import Link, Outage
from edgegas.board.ports import DEFAULT_BAUD
from edgegas.cli import arguments
from edgegas.cli.demo_page import serve
from edgegas.cli.output import show, show_score
from edgegas.cli.run_options import USUAL_WEB
from edgegas.events import Drift, Verdict
from edgegas.extras import require_extra
from edgegas.model.card import Choices
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.monitor import Monitor
from edgegas.reading.live import BoardReader
from edgegas.reading.options import ReadOptions
from edgegas.samples.frames import Block, Recording
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import Sensor, channels_of, write_data_set
from edgegas.terminal.words import describe

_GASES = ["acetone", "ethanol", "methane", "toluene"]
_AGE = 0.8


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="leave the recordings and models in a new folder"
    )
    parser.add_argument(
        "--web",
        type=arguments.address,
        nargs="?",
        const=USUAL_WEB,
        metavar="[HOST:]PORT",
        help="do it yourself, on the web page (default 8080)",
    )
    parser.add_argument(
        "--project", action="store_true", help="on the page, start with nothing, and record first"
    )


def main(args: Namespace) -> None:
    require_extra("train", "`demo`")
    if args.project:
        args.web = args.web or arguments.address(USUAL_WEB)
    if args.web:
        require_extra("web", "`demo --web`")
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        if args.keep:
            folder.mkdir(parents=True)
        if args.web:
            serve(folder, args.web, args.project)
        else:
            _story(folder)
    if args.keep:
        show("", f"The recordings and models are in {args.keep}.")


def _story(folder: Path) -> None:
    from edgegas.datasets import dataset
    from edgegas.training import train
    from edgegas.training.update.add import update

    show("Everything here is SIMULATED. Real sensors are harder; see docs/measurements.md.", "")
    show(f"1. Recording 8 exposures each of {', '.join(_GASES)}, and training.")
    write_data_set(folder / "recordings", _GASES, 8, seed=1)
    data = dataset.load(folder / "recordings", ReadOptions())
    trained = train.train(
        data, "recordings", train.Plan(Choices(), folds=2), ReadOptions(), lambda *_: None
    )
    (folder / "nose.onnx").write_bytes(trained.data)
    assert trained.score
    show_score(trained.score)
    model = Model.load(folder / "nose.onnx")

    show("", "2. Live, through a pseudo-terminal. The model has never smelled ammonia.")
    _live(model, [*_GASES, "ammonia"], age=0, seed=2)
    show("", "3. The sensor has aged.")
    _live(model, _GASES * 2, age=_AGE, seed=3)

    show("", "4. Updating from 4 new exposures of each gas, and trying again.")
    write_data_set(folder / "aged", _GASES, 4, seed=4, age=_AGE)
    batch = dataset.load_for(model.card, folder / "aged", ReadOptions(), dataset.Labelling())
    updated = update(ModelFile(trained.data, "nose.onnx"), batch, "aged", model.card.recipe)
    (folder / "nose-updated.onnx").write_bytes(updated.data)
    _live(Model.from_bytes(updated.data), _GASES * 2, age=_AGE, seed=3)


def _live(model: Model, gases: list[str], age: float, seed: int) -> None:
    sensor = Sensor(seed=seed, age=age)
    takes = [sensor.exposure(gas, after_s=600) for gas in gases]
    starts_s = np.cumsum([0, *map(len, takes)]) / sensor.rate_hz
    values = np.hstack(takes)
    recording = Recording(
        "", (Block(values[:, None], np.arange(len(values)) / sensor.rate_hz, channels_of(1)),)
    )

    def play(board: VirtualBoard) -> None:
        with board:
            board.wait_for_reader()
            board.play(recording, speed=3000)
            board.drain()

    board, monitor = VirtualBoard(), Monitor(model)
    threading.Thread(target=play, args=[board], daemon=True).start()
    right, drift = 0, None
    with closing(
        BoardReader(Link(board.port, DEFAULT_BAUD), ReadOptions(), model.card.expected)
    ) as reader:
        for item in chain.from_iterable(iter(reader.poll, None)):
            if isinstance(item, Outage):
                break
            for event in monitor.feed_block(item):
                drift = event if isinstance(event, Drift) else drift
                if isinstance(event, Verdict) and event.final:
                    gas = gases[int(np.searchsorted(starts_s, event.onset_s or 0)) - 1]
                    right += event.gas == (gas if gas in model.card.labels else None)
                    show(f"   {gas:8} -> {describe(event)}")
    show(f"   {right} of {len(gases)} right" + (f"; {describe(drift)}" if drift else ""))
