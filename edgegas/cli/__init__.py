"""The `edgegas` command. Each subcommand is a module with `add_arguments` and `main`."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from edgegas.errors import EdgegasError, UsageError
from edgegas.memory import OUT_OF_MEMORY, is_out_of_memory

COMMANDS = {
    "demo": "see the whole story on a simulated board",
    "ports": "list the boards and sensors that are connected",
    "record": "record labelled exposures, with guidance",
    "inspect": "describe a recording or a model",
    "train": "train a model, and score it on held-out recordings",
    "evaluate": "score a model on new labelled recordings",
    "predict": "give verdicts for recordings",
    "run": "identify gases live",
    "link": "show the link that opens this device's web page",
    "update": "add a labelled batch to a model, against drift",
    "learn": "do what the page's Learn does, for a device that cannot",
    "restore": "bring back the model from before the last update",
    "export": "write a model as C, for a microcontroller",
    "service": "write a systemd unit for `run`",
    "replay": "play recordings as a board on a pseudo-terminal",
    "simulate": "be a simulated board, and smell what is typed",
    "bench": "measure this machine's speed",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}; see `{self.prog} --help`.")


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace", line_buffering=True)
    try:
        return _dispatch(words)
    except BrokenPipeError:  # `| head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if is_out_of_memory(error):
            print(f"edgegas: {OUT_OF_MEMORY}", file=sys.stderr)
            return 1
        if not isinstance(error, EdgegasError | OSError):
            raise
        from edgegas.cli.output import complaint, say

        say(*complaint(error, words))
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130


def _dispatch(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        from importlib.metadata import version

        parser = Parser(prog="edgegas", description="Tells which gas a sensor is smelling.")
        parser.add_argument("--version", action="version", version=f"edgegas {version('edgegas')}")
        commands = parser.add_subparsers(metavar="COMMAND", required=True)
        for name, summary in COMMANDS.items():
            commands.add_parser(name, help=summary)
        parser.parse_args(words)
    # Only the chosen command is imported, so that `run` starts quickly and stays small.
    command = import_module(f"edgegas.cli.{words[0]}")
    parser = Parser(prog=f"edgegas {words[0]}", description=COMMANDS[words[0]].capitalize() + ".")
    command.add_arguments(parser)
    parser.set_defaults(words=words)
    return int(command.main(parser.parse_args(words[1:])) or 0)
