from argparse import ArgumentParser, Namespace
from contextlib import closing

from edgegas.board import ports
from edgegas.cli import arguments
from edgegas.cli.output import say, show, show_json
from edgegas.errors import EdgegasError
from edgegas.extras import has_extra
from edgegas.sensors.ads1115 import Ads1115
from edgegas.sensors.bme68x import Bme68x
from edgegas.sensors.bus import USUAL_BUS, Bus, bus_path


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_json(parser)


def main(args: Namespace) -> None:
    boards = ports.boards()
    for board in boards:
        holder = ports.holder(board.port)
        problem = ports.obstacle(board.port) or (holder and f"it is in use by {holder}")
        if args.json:
            show_json({"port": board.port, "description": board.description, "problem": problem})
        else:
            show(board.port, f"  {board.description}: {problem or 'ready'}")
    if not (_show_sensors(args.json) or boards):
        say("No USB serial board was found. Check the cable: some carry only power.")


def _show_sensors(as_json: bool) -> bool:
    """Says whether there are any. Other buses are left alone, as a PC's hold its own chips."""
    if not has_extra("i2c"):
        if bus_path(USUAL_BUS).exists():
            say("To look for sensors on the I²C bus, install the [i2c] extra.")
        return False
    try:
        with closing(Bus(USUAL_BUS)) as bus:
            kinds = {"bme68x": Bme68x.on(bus), "ads1115": Ads1115.on(bus)}
            found = [(kind, *each) for kind, chips in kinds.items() for each in chips]
    except EdgegasError as error:
        say(str(error))
        return False
    for kind, address, chip in found:
        if as_json:
            about = {"port": str(bus.path), "description": chip, "problem": None}
            show_json({**about, "sensor": kind, "address": address})
        else:
            show(f"--sensor {kind} --address {address:#x}", f"  {chip} on {bus.path}: ready")
    if not found:
        say(f"No BME68x or ADS1115 answers on {bus.path}. If one is there, check its wires.")
    return bool(found)
