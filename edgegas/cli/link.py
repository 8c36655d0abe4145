import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from edgegas.cli.output import say, show
from edgegas.errors import EdgegasError
from edgegas.live import home, saved, systemd

_BARRED = "A service keeps its link under another account; to see that, run this with sudo."
_NONE = "No page is running here; start one with `edgegas run MODEL --web 8080`."


def add_arguments(parser: ArgumentParser) -> None:
    """It has none."""


def main(args: Namespace) -> None:
    links: dict[str, Path | None] = {}
    is_barred = False
    for folder in (systemd.STATE_FOLDER, saved.state_folder()):
        try:
            links |= home.running_links(folder)
        except PermissionError:
            is_barred = True
        is_barred |= os.path.lexists(folder) and not os.access(folder, os.R_OK)
    if not links:
        raise EdgegasError(_BARRED if is_barred else _NONE)
    if is_barred:
        say(_BARRED)
    show(*(link if len(links) == 1 else f"{link}  for {model}" for link, model in links.items()))
