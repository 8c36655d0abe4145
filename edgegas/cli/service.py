import getpass
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from edgegas.atomic import write_atomically
from edgegas.cli import arguments, run_options
from edgegas.cli.output import say
from edgegas.errors import UsageError
from edgegas.live import systemd
from edgegas.model.inference import Model


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE.service", help="default: print it"
    )
    parser.add_argument("--user", help="who runs the service (default: you, but never root)")
    run_options.add_arguments(parser)


def main(args: Namespace) -> None:
    merged = run_options.resolved(args)
    Model.load(merged.model)
    if merged.mqtt:
        run_options.broker(merged)
    user = args.user or os.environ.get("SUDO_USER") or getpass.getuser()
    if args.user in ("root", "0") or not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]{0,30}", user):
        raise UsageError(
            f"The service cannot run as {user!r}; name an ordinary account with --user."
        )
    writable = [merged.log] if merged.log else []
    writable += [merged.model.resolve().parent] if merged.batches else []
    if merged.log and not merged.log.is_dir():
        say(f"Before starting the service, create {merged.log} for its user to write in.")

    # A service starts in /, so every path is made absolute.
    given = {name: getattr(args, name) for name in run_options.names()}
    given = {name: v.absolute() if isinstance(v, Path) else v for name, v in given.items()}
    model = [str(path)] if (path := given.pop("model")) else []
    command = [sys.executable, "-m", "edgegas", "run", *model, *arguments.as_words(given)]
    writable = [path.absolute() for path in writable]
    unit = systemd.unit(
        command, None if user == "root" else user, writable, network=bool(merged.mqtt)
    )
    if args.output:
        write_atomically(args.output, unit.encode())
        say(
            f"Wrote {args.output}. To start it, now and at boot: "
            f"sudo systemctl enable --now {args.output.absolute()}"
        )
    else:
        print(unit, end="")
