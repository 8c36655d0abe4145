"""The options of `run`, from the command line and from a TOML file. `service` shares them."""

import os
import re
import tomllib
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from edgegas.cli import Parser, arguments, source
from edgegas.errors import EdgegasError, UsageError
from edgegas.extras import require_extra
from edgegas.live.outputs.broker import Broker
from edgegas.project.plan import MODEL_NAME

PASSWORD_VARIABLE = "EDGEGAS_MQTT_PASSWORD"
USUAL_WEB = "8080"
_NEEDS = {"update_every": "batches", "log_size": "log", "mqtt_ca": "mqtt", "history_size": "web"}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, nargs="?", metavar="MODEL")
    add("--project", type=Path, metavar="DIR", help="in place of a model: make one on the page")
    add(
        "--config",
        type=Path,
        metavar="FILE.toml",
        help="any of these options; the command line wins",
    )
    source.add_arguments(parser)
    arguments.add_json(parser)
    add("--once", action="store_true", help="stop when the port closes, and fail if it is missing")
    add(
        "--web",
        type=arguments.address,
        metavar="[HOST:]PORT",
        help="serve a page: 8080 for this machine, or 0.0.0.0:8080 for a phone",
    )
    add(
        "--history-size", type=arguments.size, metavar="SIZE", help="the page's cap (default 100MB)"
    )
    add("--log", type=Path, metavar="DIR", help="keep events, and each exposure's samples")
    add("--log-size", type=arguments.size, metavar="SIZE", help="the log's cap (default 100MB)")
    add(
        "--batches", type=Path, metavar="DIR", help="update the model from new batch folders in DIR"
    )
    add(
        "--update-every",
        type=arguments.duration,
        metavar="7d",
        help="how often to look (default 1d)",
    )
    add("--mqtt", metavar="URL", help="mqtt://user@host:1883, or mqtts://… for TLS")
    add("--mqtt-password-file", type=Path, metavar="FILE", help=f"or set {PASSWORD_VARIABLE}")
    add("--mqtt-ca", type=Path, metavar="FILE", help="the certificate that signed the broker's")
    add("--device-id", metavar="ID", help="this device's name on the broker (default: made for it)")
    arguments.add_reading(parser)


def from_words(words: list[str]) -> Namespace:
    parser = Parser(prog="edgegas run")
    add_arguments(parser)
    return parser.parse_args(words)


def names() -> list[str]:
    return list(vars(from_words([])))


def resolved(args: Namespace) -> Namespace:
    """`args`, completed from the configuration file and checked."""
    given = {name: value for name, value in vars(args).items() if _is_given(value)}
    merged = Namespace(
        **{**vars(args), **(_configured(args.config) if args.config else {}), **given}
    )
    if (merged.model is None) == (merged.project is None):
        raise UsageError(
            "Name either the model, as in `edgegas run MODEL`, or a folder for --project. "
            "A --config file may give either."
        )
    if merged.project:
        merged.model = merged.project / MODEL_NAME
        merged.web = merged.web or arguments.address(USUAL_WEB)
    for option, needed in _NEEDS.items():
        if getattr(merged, option) and not getattr(merged, needed):
            raise UsageError(f"--{option.replace('_', '-')} needs --{needed}.")
    _require_usable(merged)
    return merged


def _is_given(value: object) -> bool:
    return value is not None and value is not False


def _require_usable(args: Namespace) -> None:
    """Everything that would stop `run` from starting, so that `service` finds it out too."""
    source.open_source(args)
    if args.web:
        require_extra("web", "The page")
    if args.batches:
        require_extra("train", "`run --batches`")
        if not args.batches.is_dir():
            raise EdgegasError(f"{args.batches}: there is no such folder; create it.")
    if args.device_id and not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", args.device_id):
        raise UsageError("--device-id takes up to 64 letters, digits, _ and -.")
    if args.mqtt:
        broker(args).tls_context()


def broker(args: Namespace) -> Broker:
    password = os.environ.get(PASSWORD_VARIABLE)
    if args.mqtt_password_file:
        password = _text_of(args.mqtt_password_file).rstrip("\r\n")
    return Broker.at(args.mqtt, password, args.mqtt_ca)


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise EdgegasError(f"{path}: cannot read it: {why}.") from None


def _configured(path: Path) -> dict[str, Any]:
    """The file's values go through the same parser, so they are checked in the same way."""
    try:
        table = {
            key.replace("-", "_"): value for key, value in tomllib.loads(_text_of(path)).items()
        }
        if unknown := sorted(set(table) - (set(names()) - {"config"})):
            raise UsageError(f"`run` has no option {unknown[0]!r}; see `edgegas run --help`.")
        model = ["--", str(table.pop("model"))] if "model" in table else []
        values = vars(from_words([*arguments.as_words(table), *model]))
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
    return {
        name: path.parent / value.expanduser() if isinstance(value, Path) else value
        for name, value in values.items()
    }
