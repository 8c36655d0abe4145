from argparse import ArgumentParser, Namespace
from pathlib import Path

from edgegas.cli.output import show
from edgegas.model.versions import restore


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")


def main(args: Namespace) -> None:
    newest = restore(args.model).card.batches[-1]
    show(
        f"{args.model} is again the model whose newest batch is {newest.name}, "
        f"of {newest.added[:10]}."
    )
