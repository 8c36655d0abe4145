"""The options that say where live readings come from: a board's port, or a sensor on the bus."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from dataclasses import replace
from pathlib import Path

from edgegas.board.link import Link
from edgegas.board.pipe import STANDARD_INPUT, Pipe
from edgegas.board.ports import DEFAULT_BAUD
from edgegas.cli import arguments
from edgegas.errors import UsageError
from edgegas.extras import require_extra
from edgegas.reading.live import BoardReader
from edgegas.reading.source import Source
from edgegas.samples.heater import PROFILES, Heater
from edgegas.samples.origin import Expected
from edgegas.sensors.bus import USUAL_BUS
from edgegas.sensors.choice import HeaterChoice, SensorChoice, read_profile
from edgegas.sensors.reader import SensorReader

_SENSORS_FOR: dict[str, tuple[str | None, ...]] = {
    "port": (None,),
    "baud": (None,),
    "bus": ("bme68x", "ads1115"),
    "address": ("bme68x", "ads1115"),
    "heater_profile": ("bme68x",),
    "duty_cycle": ("bme68x",),
}
_ADDRESSES = range(0x08, 0x78)
"""The others are reserved."""


def address(text: str) -> int:
    if (number := int(text, 0)) not in _ADDRESSES:
        raise ArgumentTypeError(f"{text!r} is no I²C address, such as 0x77")
    return number


def profile(text: str) -> str | Path:
    if Heater.standard(text):
        return text
    if not Path(text).suffix:
        raise ArgumentTypeError(f"{text!r} is neither a file nor one of {', '.join(PROFILES)}")
    return Path(text)


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the board or the sensor")
    add = group.add_argument
    add("--port", help="the board's serial port, or - for a pipe (default: the only board)")
    add("--baud", type=arguments.whole, metavar="N", help="the sketch's baud rate (default 115200)")
    add("--sensor", choices=["bme68x", "ads1115"], help="one on the I²C bus, in place of a board")
    add("--bus", type=int, metavar="N", help="its bus, /dev/i2c-N (default 1)")
    add("--address", type=address, metavar="0x77", help="its address (default: the usual ones)")
    add_heater(group)


def add_heater(options: _ActionsContainer) -> None:
    add = options.add_argument
    add(
        "--heater-profile",
        type=profile,
        metavar="NAME|FILE",
        help="a BME68x's (default: the model's, else HP-354)",
    )
    add("--duty-cycle", metavar="RDC-5-10", help="its scans and its sleeps (default: likewise)")


def sensor_choice(args: Namespace, remembered: Heater | None = None) -> SensorChoice | None:
    for option, sensors in _SENSORS_FOR.items():
        if getattr(args, option) is not None and args.sensor not in sensors:
            kinds = " or ".join(filter(None, sensors))
            fits = f"is for --sensor {kinds}" if kinds else "does not go with --sensor"
            raise UsageError(f"--{option.replace('_', '-')} {fits}.")
    if args.sensor is None:
        return None
    require_extra("i2c", "--sensor")
    bus = USUAL_BUS if args.bus is None else args.bus
    heater = heater_choice(args)
    heater = replace(heater, profile=heater.profile or remembered)
    return SensorChoice(args.sensor, bus, args.address, heater)


def heater_choice(args: Namespace) -> HeaterChoice:
    given = args.heater_profile
    profile = read_profile(given) if isinstance(given, Path) else Heater.standard(given or "")
    return HeaterChoice(profile, args.duty_cycle)


def source_key(args: Namespace) -> str | None:
    """What tells this source from another on the same machine."""
    return str(choice) if (choice := sensor_choice(args)) else args.port


def open_source(
    args: Namespace, expected: Expected | None = None, remembered: Heater | None = None
) -> Source:
    """It touches nothing until it is polled. `remembered` is the heater of earlier recordings."""
    options = arguments.read_options(args)
    if choice := sensor_choice(args, None if expected else remembered):
        return SensorReader(choice, options, expected)
    link = Pipe() if args.port == STANDARD_INPUT else Link(args.port, args.baud or DEFAULT_BAUD)
    return BoardReader(link, options, expected)
