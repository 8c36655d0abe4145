from argparse import ArgumentParser, Namespace

from edgegas.cli import arguments
from edgegas.cli.output import say, show
from edgegas.reading.files import read_recordings
from edgegas.simulation.board import VirtualBoard


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE")
    arguments.add_virtual_board(parser)
    arguments.add_reading(parser)


def main(args: Namespace) -> None:
    recordings = [
        r for source in args.files for r in read_recordings(source, arguments.read_options(args))
    ]
    arguments.stop_on_sigterm()
    with VirtualBoard(args.link) as board:
        show(board.port)
        say("Waiting for a program to open the port.")
        board.wait_for_reader()
        for recording in recordings:
            say(f"Playing {recording.source}")
            board.play(recording, args.speed)
        board.drain()
