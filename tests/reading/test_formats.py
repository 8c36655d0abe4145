"""One series, written in the ways that boards and people write it."""

import json
import threading
from contextlib import closing

import numpy as np
import pytest
from support import SHARED

from edgegas.board.link import Link
from edgegas.cli import Parser, arguments
from edgegas.reading.files import read_file
from edgegas.reading.live import BoardReader
from edgegas.samples.frames import Block
from edgegas.simulation.board import VirtualBoard

LISTING = SHARED / "formats" / "options.json"
OPTIONS = json.loads(LISTING.read_text()) if LISTING.exists() else {"clean.csv": []}
NOT_FROM_A_BOARD = ("workbook.xlsx", "dev-kit.bmerawdata", "unicode-text.txt", "newest-first.csv")


def options_for(name):
    parser = Parser()
    arguments.add_reading(parser)
    return arguments.read_options(parser.parse_args(OPTIONS[name]))


@pytest.fixture
def clean(shared):
    return np.loadtxt(shared / "formats" / "clean.csv", delimiter=",", skiprows=1).T


@pytest.mark.parametrize("name", OPTIONS)
def test_a_file_reads_as_the_clean_one(shared, clean, name):
    recording = read_file(shared / "formats" / name, options_for(name))
    np.testing.assert_allclose([recording.times_s, recording.values[:, 0]], clean, atol=1e-9)
    assert len(recording.blocks) == 1


@pytest.mark.parametrize("name", [name for name in OPTIONS if name not in NOT_FROM_A_BOARD])
def test_a_port_reads_as_the_clean_file_but_for_a_first_line(shared, clean, name):
    def speak(board):
        with board:
            board.wait_for_reader()
            board.write((shared / "formats" / name).read_bytes())
            board.drain()

    board, items = VirtualBoard(), []
    threading.Thread(target=speak, args=[board], daemon=True).start()
    with closing(BoardReader(Link(board.port, 115_200), options_for(name))) as reader:
        while not items or isinstance(items[-1], Block):
            items += reader.poll()
    values = np.hstack([block.values[:, 0] for block in items[:-1]])
    assert len(values) >= 59
    np.testing.assert_array_equal(values, clean[1, -len(values) :])
    np.testing.assert_allclose(np.hstack([b.times_s for b in items[:-1]]), clean[0, : len(values)])
