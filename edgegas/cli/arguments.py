"""Options that several commands share, and the types of their values."""

import math
import re
import signal
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgegas.errors import UsageError
from edgegas.live.outputs.web.address import Address
from edgegas.reading.options import ReadOptions
from edgegas.samples import units
from edgegas.samples.origin import Circuit

if TYPE_CHECKING:
    from edgegas.datasets.dataset import Labelling

_FOR_BOARD = "--options-describe-the-board"


def _scaled(text: str, factors: dict[str, float], example: str) -> float:
    match = re.fullmatch(r"\s*(\d+\.?\d*(?:e[-+]?\d+)?|\.\d+)\s*([A-Za-z]*)\s*", text)
    value = float(match[1]) * factors.get(match[2].lower(), 0) if match else 0
    if not 0 < value < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a positive value such as {example}")
    return value


def positive(text: str) -> float:
    return _scaled(text, {"": 1, "hz": 1, "v": 1, "x": 1}, "10 or 0.5")


def whole(text: str) -> int:
    if not (text.isdecimal() and int(text) > 0):
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def duration(text: str) -> float:
    factors: dict[str, float] = {
        "": 1,
        "s": 1,
        "m": 60,
        "min": 60,
        "h": 3600,
        "d": 86_400,
        "w": 604_800,
    }
    return _scaled(text, factors, "30s, 15m, 12h or 7d")


def size(text: str) -> float:
    return _scaled(text, {"": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9}, "100MB")


def board_memory(text: str) -> float:
    return _scaled(text, {"": 1, "k": 1e3, "kb": 1e3, "m": 1e6, "mb": 1e6}, "32kB")


def resistance(text: str) -> float:
    return _scaled(text, {"": 1, "k": 1e3, "m": 1e6}, "10k or 4700")


def window(text: str) -> tuple[float, str]:
    return (whole(text), "samples") if text.isdecimal() else (duration(text), "s")


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(",") if name.strip())


def condition(text: str) -> str:
    if "=" not in text:
        raise ArgumentTypeError(f"{text!r} is not of the form COLUMN=VALUE")
    return text


def renaming(text: str) -> tuple[str, str]:
    old, _, new = (part.strip() for part in text.partition("="))
    if not (old and new):
        raise ArgumentTypeError(f"{text!r} is not of the form OLD=NEW")
    return old, new


def address(text: str) -> Address:
    try:
        return Address.parse(text)
    except ValueError as error:
        raise ArgumentTypeError(str(error)) from None


def html_file(text: str) -> Path:
    """Asking for the suffix keeps a slip of the hand from overwriting a model or a recording."""
    if Path(text).suffix.lower() not in (".html", ".htm"):
        raise ArgumentTypeError(f"{text!r} does not end in .html")
    return Path(text)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def add_folds(parser: ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--folds",
        type=int,
        choices=[0, *range(2, 21)],
        default=default,
        metavar="N",
        help=f"for the score (default {default}); 0 skips it",
    )


def add_virtual_board(parser: ArgumentParser) -> None:
    parser.add_argument("--speed", type=positive, default=1, metavar="X", help="times real time")
    parser.add_argument("--link", type=Path, metavar="PATH", help="also give the port this name")


def add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("reading samples").add_argument
    add(
        "--column",
        action="append",
        metavar="A,B,C",
        help="the gas columns, by name or counted from 1; or all",
    )
    add(
        "--ambient-column",
        action="append",
        metavar="NAME|N",
        help="a temperature, humidity or pressure",
    )
    add("--step-column", metavar="NAME|N", help="the heater step's index")
    add("--time-column", metavar="NAME|N", help="the column of times")
    add(
        "--time-unit",
        choices=list(units.SECONDS_IN),
        help="default: from the column's name, else s",
    )
    add(
        "--where",
        type=condition,
        action="append",
        metavar="COLUMN=A,B",
        help="keep only the rows with one of these values",
    )
    add("--rate", type=positive, metavar="HZ", help="samples a second, where there are no times")
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, where it is in doubt",
    )
    add("--sheet", metavar="NAME", help="the workbook's sheet")
    add("--modulated", action="store_true", help="the readings cycle because the heater does")
    add(
        "--load-ohms",
        type=resistance,
        metavar="R",
        help="the load resistor: gives readings in ohms",
    )
    add("--supply-volts", type=positive, metavar="V", help="across sensor and load (default 5)")
    add("--adc-volts", type=positive, metavar="V", help="the ADC's reference (default 5)")
    add(
        "--adc-bits",
        type=int,
        choices=range(1, 33),
        metavar="N",
        help="its resolution (default: as the board says, else 10)",
    )


def add_data_set(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DIR", help="DIR/<label>/<recording>, or one file"
    )
    add = parser.add_argument_group("labels").add_argument
    add("--label-column", metavar="NAME|N", help="take labels from this column")
    add("--amount-column", metavar="NAME|N", help="take each run's amount from this column")
    add(
        "--label-per-column",
        action="store_true",
        help="each column is a recording, named for its gas",
    )
    add(
        "--label-ranges",
        type=Path,
        metavar="FILE",
        help="a table of start, end and label, for one log",
    )
    add("--labels", type=comma_list, default=(), metavar="A,B", help="use only these")
    add("--skip-labels", type=comma_list, default=(), metavar="A,B", help="leave these out")
    add(
        "--rename",
        type=renaming,
        action="append",
        metavar="OLD=NEW",
        help="rename a label, or merge it into another; repeatable",
    )
    add("--clean-label", metavar="LABEL", help="the label that means clean air")
    add_reading(parser)
    parser.add_argument(_FOR_BOARD, action="store_true", help=SUPPRESS)


def board_reading_words(args: Namespace) -> list[str]:
    """`run`'s reading options, for the `update` that it starts."""
    parser = ArgumentParser()
    add_reading(parser)
    names = vars(parser.parse_args([]))
    return [_FOR_BOARD, *as_words({name: getattr(args, name) for name in names})]


def read_options(args: Namespace) -> ReadOptions:
    parts = {name: getattr(args, name) for name in ("supply_volts", "adc_volts", "adc_bits")}
    given = {name: value for name, value in parts.items() if value}
    if given and not args.load_ohms:
        raise UsageError("To describe the circuit, give --load-ohms too.")
    return ReadOptions(
        columns=tuple(args.column or ()),
        ambient_columns=tuple(args.ambient_column or ()),
        step_column=args.step_column,
        time_column=args.time_column,
        time_unit=args.time_unit,
        where=tuple(args.where or ()),
        rate_hz=args.rate,
        decimal=args.decimal,
        sheet=args.sheet,
        modulated=args.modulated,
        circuit=Circuit(args.load_ohms, **given) if args.load_ohms else None,
        label_column=getattr(args, "label_column", None),
        amount_column=getattr(args, "amount_column", None),
        describes_board=getattr(args, "options_describe_the_board", False),
    )


def labelling(args: Namespace) -> "Labelling":
    from edgegas.datasets.dataset import Labelling

    return Labelling(
        args.clean_label,
        args.label_per_column,
        args.label_ranges,
        args.labels,
        args.skip_labels,
        tuple(args.rename or ()),
    )


def as_words(values: dict[str, Any]) -> list[str]:
    """Option values, by their names with underscores, as they would be typed."""
    words = []
    for name, value in values.items():
        option = "--" + name.replace("_", "-")
        for item in value if isinstance(value, list) else [value]:
            if item is not None and item is not False:
                words.append(option if item is True else f"{option}={item}")
    return words


def stop_on_sigterm() -> None:
    """Makes `kill` clean up as Ctrl-C does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
