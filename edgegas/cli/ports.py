from argparse import ArgumentParser, Namespace

from edgegas.board import ports
from edgegas.cli import arguments
from edgegas.cli.output import say, show, show_json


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
    if not boards:
        say("No USB serial board was found. Check the cable: some carry only power.")
