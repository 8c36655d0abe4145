"""Finding boards. Pseudo-terminals are listed as if they were USB devices."""

import os
from types import SimpleNamespace

import pytest
import serial
from support import edgegas, running

from edgegas import EdgegasError
from edgegas.board import ports
from edgegas.simulation.board import VirtualBoard


@pytest.fixture
def plug(tmp_path, monkeypatch):
    listed = [SimpleNamespace(device="/dev/ttyS0", vid=None, description="built in")]
    monkeypatch.setattr(ports.list_ports, "comports", lambda: listed)
    monkeypatch.setattr(ports, "_STABLE_FOLDERS", [tmp_path])

    def plug(name):
        board = VirtualBoard(tmp_path / name)
        listed.append(
            SimpleNamespace(device=os.path.realpath(board.port), vid=1, description="Uno")
        )
        return board

    return plug


def test_the_only_board_is_found_by_its_stable_name(plug):
    with pytest.raises(EdgegasError, match="No board"):
        ports.only_board()
    with plug("usb-one") as board:
        assert ports.only_board() == board.port
        with plug("usb-two"), pytest.raises(EdgegasError, match=r"usb-one.*usb-two.*--port"):
            ports.only_board()


def test_ports_says_who_holds_a_board(plug, trained):
    with plug("usb-one") as board:
        assert edgegas("ports").out.split() == [board.port, "Uno:", "ready"]
        with running(trained, board.port) as run:
            board.wait_for_reader()
            assert f"in use by process {run.process.pid}" in edgegas("ports").out


def test_a_port_that_windows_denies_is_reported_as_in_use(monkeypatch):
    def deny(*_, **__):
        denial = PermissionError(13, "Access is denied.", None, 5)
        raise serial.SerialException(f"could not open port 'COM3': {denial!r}")

    monkeypatch.setattr(ports, "obstacle", lambda port: None)
    monkeypatch.setattr(serial, "Serial", deny)
    with pytest.raises(ports.PortBusyError, match="in use"):
        ports.open_port("COM3", 115_200, 0.1)
