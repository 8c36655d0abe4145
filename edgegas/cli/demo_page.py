"""`demo --web`: `run --web` on a simulated board, with buttons for the gases."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from edgegas.cli import main, run, run_options
from edgegas.cli.output import show
from edgegas.errors import EdgegasError
from edgegas.live.home import running_links
from edgegas.live.outputs.web.address import Address
from edgegas.simulation.bench_top import BenchTop
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import write_calibration

_TAUGHT = ["acetone", "ethanol", "methane"]
_UNTAUGHT = ["toluene"]
_PPM = [50, 70, 100, 140, 200] * 2


def serve(folder: Path, address: Address, is_from_nothing: bool) -> None:
    address.listen().close()  # a port that is taken should not be found out after training
    show("Everything here is SIMULATED.")
    what = ["--project", str(folder / "nose")] if is_from_nothing else [str(_trained_in(folder))]
    os.environ["STATE_DIRECTORY"] = str(folder / "state")  # a real device's history is left alone
    with VirtualBoard() as board:
        bench_top = BenchTop(board, _TAUGHT, _UNTAUGHT)
        options = run_options.from_words([*what, "--port", board.port, "--web", str(address)])
        loop = run.assemble(run_options.resolved(options), is_watched=False, simulator=bench_top)
        (link,) = running_links(folder / "state")
        show(f"Open {link} in a browser. Ctrl-C ends the demo.")
        threading.Thread(target=_play, args=[bench_top], daemon=True).start()
        loop.run()


def _trained_in(folder: Path) -> Path:
    show(f"Training on {', '.join(_TAUGHT)} first.")
    recordings, model = folder / "recordings", folder / "nose.onnx"
    write_calibration(recordings, _TAUGHT, _PPM)
    if main(["train", str(recordings), "-o", str(model), "--folds", "0"]):
        raise EdgegasError("The demo's model could not be trained.")
    return model


def _play(bench_top: BenchTop) -> None:
    with suppress(OSError, ValueError):  # the board is unplugged as the demo ends
        bench_top.run()
