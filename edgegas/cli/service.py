import getpass
import os
import re
import shutil
import sys
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from edgegas.atomic import require_writable, write_atomically
from edgegas.board.pipe import STANDARD_INPUT
from edgegas.cli import arguments, run_options, source
from edgegas.cli.output import say
from edgegas.errors import EdgegasError, UsageError
from edgegas.live import systemd
from edgegas.model.inference import Model

_FIRST_ORDINARY_PORT = 1024
"""A lower one needs a privilege."""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.service", help="default: print it"
    )
    parser.add_argument("--user", help="who runs the service (default: you, but never root)")
    run_options.add_arguments(parser)


def main(args: Namespace) -> None:
    merged = run_options.resolved(args)
    if not merged.project:
        source.open_source(merged, Model.load(merged.model).card.expected)
        if merged.batches:  # `run` itself must start even on a disk that has turned read-only
            require_writable(merged.model)
    if (
        merged.mqtt
        and os.environ.get(run_options.PASSWORD_VARIABLE)
        and not merged.mqtt_password_file
    ):
        raise UsageError(
            f"A service does not get {run_options.PASSWORD_VARIABLE}, and anyone can read its "
            "unit; put the password in a file, and give --mqtt-password-file."
        )
    if merged.port == STANDARD_INPUT:
        raise UsageError("A service has nothing on its standard input, so it cannot have --port -.")
    if merged.once:
        raise UsageError("A service waits for its board, so it cannot have --once.")
    if merged.web and merged.web.port < _FIRST_ORDINARY_PORT:
        raise UsageError(
            f"A service's --web needs a port from {_FIRST_ORDINARY_PORT} up, such as 8080."
        )
    user = _account(args.user)
    writable = [folder for folder in (merged.log, merged.project) if folder]
    for folder in writable:
        _make_folder(folder, user)
    if not merged.project and (merged.batches or merged.web):
        writable.append(merged.model.resolve().parent)

    # A service starts in /, so every path is made absolute.
    given = {name: getattr(args, name) for name in run_options.names()}
    given = {name: v.absolute() if isinstance(v, Path) else v for name, v in given.items()}
    model = [str(path)] if (path := given.pop("model")) else []
    command = [sys.executable, "-m", "edgegas", "run", *model, *arguments.as_words(given)]
    writable = [path.absolute() for path in writable]
    bus = choice.bus if (choice := source.sensor_choice(merged)) else None
    unit = systemd.unit(command, user, writable, bool(merged.mqtt), merged.web, bus)
    if args.output:
        write_atomically(args.output, unit.encode())
        say(
            f"Wrote {args.output}. To start it, now and at boot: "
            f"sudo systemctl enable --now {args.output.absolute()}"
        )
    else:
        print(unit, end="")


def _account(named: str | None) -> str | None:
    """None has systemd make up an unprivileged one."""
    import pwd  # only where there is a systemd

    user = named or os.environ.get("SUDO_USER") or getpass.getuser()
    if user == "root" and not named:
        return None
    is_plain_name = re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]{0,30}", user)
    with suppress(KeyError):
        if is_plain_name and pwd.getpwnam(user).pw_uid != 0:
            return user
    raise UsageError(
        f"The service cannot run as {user!r}; name an ordinary account of this machine with --user."
    )


def _make_folder(folder: Path, user: str | None) -> None:
    """systemd refuses to start a service whose writable folder is missing."""
    if folder.is_dir():
        return
    if user is None:
        raise UsageError(f"{folder} needs an owner; name an ordinary account with --user.")
    try:
        folder.mkdir(parents=True)
        shutil.chown(folder, user)
    except OSError as error:
        raise EdgegasError(f"{folder}: cannot make it for {user}: {error.strerror}.") from error
