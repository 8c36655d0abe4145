"""A wrong guess at a board's columns, corrected on a project's first screen."""

import threading
import time
from contextlib import contextmanager
from itertools import count

import numpy as np
from browsing import picture, press
from device import Device
from jars import LEVELS, sittings, steady
from playwright.sync_api import expect
from support import edgegas, eventually

from edgegas.reading.files import read_file
from edgegas.samples.about import About


@contextmanager
def printing(device, header, row):
    def speak():
        device.board.write(header.encode())
        for n in count():
            a, b, c = steady(LEVELS["air"], 1, seed=n)[0].round()
            device.board.write(row.format(ns=10**9 * (n + 50), a=a, b=b, c=c / 10).encode())
            if has_stopped.wait(0.03):
                return

    has_stopped = threading.Event()
    speaker = threading.Thread(target=speak)
    speaker.start()
    try:
        yield
    finally:
        has_stopped.set()
        speaker.join()


def channels(device):
    return device.view()["readings"] and len(device.view()["readings"])


def test_columns_that_would_need_options_are_settled_on_the_page_and_remembered(page, tmp_path):
    with Device(tmp_path / "nose") as device:
        device.board.write(b"\n")
        with printing(device, "", "{ns},{a},{b},{c}\n"):
            page.goto(device.url)
            choices = page.locator("#columns select")
            expect(choices).to_have_count(4)
            assert not channels(device)
            picture(page, "columns-1-asked")
            for number, role in enumerate(["time ns", "unused", "unused", "ambient"]):
                choices.nth(number).select_option(role)
            press(page, "Read them so")
            expect(page.locator("#columns-problem")).to_contain_text("must be a gas sensor")
            for number in (1, 2):
                choices.nth(number).select_option("gas")
            press(page, "Read them so")
            eventually(lambda: channels(device) == 2)
            expect(page.locator("#wiring")).to_contain_text("breathe on the sensor")
            picture(page, "columns-2-settled")
            assert device.view()["rate_hz"] == 1

            device.stop()
            sittings(tmp_path / "data", 2)
            for file in (tmp_path / "data").rglob("*.csv"):
                table = np.loadtxt(file, delimiter=",", skiprows=1)
                header = "time_s,column 2,column 3,ambient column 4"
                np.savetxt(file, table, "%g", ",", header=header, comments="")
            options = ["-o", tmp_path / "nose/model.onnx", "--clean-label", "air", "--folds", 0]
            edgegas("train", tmp_path / "data", *options).succeeded()
            device.start()
            eventually(lambda: device.view()["headline"]["title"] == "Clean air")


def test_a_column_that_was_taken_for_ambient_can_be_made_gas(tmp_path):
    with (
        Device(tmp_path / "nose") as device,
        printing(device, "time_ns,MQ3,Temp\n", "{ns},{a},{b}\n"),
    ):
        eventually(lambda: channels(device) == 1)
        header = ["time_ns", "MQ3", "Temp"]
        assert "changed" in device.call("roles", header=header[:2], roles=["time", "gas"])
        assert not device.call("roles", header=header, roles=["time", "gas", "gas"])
        eventually(lambda: channels(device) == 2)
        device.stop()
        device.start()  # and the header has passed
        eventually(lambda: channels(device) == 2)

    take = tmp_path / "take.csv"
    about = About(time.time(), time.time(), 0, 2, 3).as_line()
    take.write_text(about + "time_s,MQ3,Temp\n0,300,20\n1,302,21\n2,301,20\n")
    assert read_file(take).channels.names == ("MQ3", "Temp")
