import os
from argparse import ArgumentParser, Namespace

from edgegas.cli.output import show
from edgegas.errors import EdgegasError
from edgegas.live import saved, systemd
from edgegas.live.outputs.web.address import published_links


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(args: Namespace) -> None:
    links, is_barred = [], False
    for folder in (systemd.STATE_FOLDER, saved.state_folder()):
        try:
            links += published_links(folder)
        except PermissionError:
            is_barred = True
        is_barred |= os.path.lexists(folder) and not os.access(folder, os.R_OK)
    if not links and is_barred:
        raise EdgegasError("The service keeps its link under another account; run this with sudo.")
    if not links:
        raise EdgegasError("No page has run here yet; start one with `edgegas run MODEL --web …`.")
    show(*dict.fromkeys(links))
