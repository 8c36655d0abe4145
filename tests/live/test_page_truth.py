"""The page says only what is so, and says it where a phone shows it."""

import re
import shutil

import numpy as np
import pytest
from browsing import go, label, learn, press, restore
from device import Device
from jars import LEVELS, steady
from playwright.sync_api import expect
from support import GASES, edgegas

from edgegas.simulation.sensor import Sensor, write_calibration

OPEN = re.compile("^Connected|No readings")


def is_on_the_first_screen(locator):
    expect(locator).to_be_in_viewport(ratio=1)
    return locator.page.evaluate("scrollY") == 0


def test_an_aged_sensor_swapped_labels_and_two_restores(nose, page):
    sensor, clips = Sensor(seed=80), page.locator("#history .clip")
    with Device(nose) as device:
        page.goto(device.url)
        device.smell(sensor.breathe(60))
        sensor.age = 0.8
        for gas in GASES * 3:
            device.smell(sensor.breathe(600), sensor.breathe(40, gas), sensor.breathe(35))
        exposures = device.clips(9)[::-1]
        assert is_on_the_first_screen(page.locator("#due"))
        assert is_on_the_first_screen(page.locator(".plot svg"))

        def teach(names):
            for clip, name in zip(exposures, names * 3, strict=True):
                assert device.label(clip, name) is None
            return learn(page)

        go(page, "Teach")
        result = teach(["ethanol", "acetone", "methane"])
        expect(result).to_contain_text(re.compile("not in use.*as if they were swapped", re.S))
        expect(result).not_to_contain_text("--force")
        expect(teach(GASES)).to_contain_text(re.compile("new rec.*Before0% right.*use now", re.S))

        restore(page)
        assert is_on_the_first_screen(result)
        go(page, "History")
        label(page, clips.first, "acetone")
        go(page, "Teach")
        restore(page)
        go(page, "History")
        expect(clips.first).to_contain_text("Labelled acetone. The model learned it as methane")
        expect(clips.nth(1)).to_contain_text("The model has learned it")


def test_a_start_in_gas_an_unplug_and_the_last_exposure(nose, page):
    sensor = Sensor(seed=81)
    with Device(nose) as device:
        page.goto(device.url)
        sensor.breathe(300, "methane")
        device.smell(sensor.breathe(60, "methane"))
        expect(page.locator("#title")).to_have_text("Not clean air")
        expect(page.locator("figcaption")).to_contain_text("counts")
        assert "clean air" not in page.locator("figcaption").inner_text()

        device.smell(sensor.breathe(900), sensor.breathe(14, "ethanol"))
        expect(page.locator("#detail")).to_contain_text("leans to")
        device.board.unplug()
        expect(page.locator("#notes")).to_contain_text("has gone")
        device.plug_in()
        device.smell(Sensor(seed=82).breathe(200))
        expect(page.locator("#title")).to_have_text("Clean air")
        expect(page.locator("#notes")).to_be_hidden()
        expect(page.locator("figcaption")).to_contain_text("clean air 4")

        go(page, "History")
        clip = page.locator(".clip")
        expect(clip).to_contain_text("It was cut off before its end, so it cannot be learned from")
        expect(clip.get_by_role("button")).to_have_text(["Download"])
        go(page, "Now")
        expect(page.locator("#last")).to_contain_text("Last exposure")


def test_a_jar_is_not_still_responding_and_a_fading_smell_gets_no_hint(jars, page, tmp_path):
    detail = page.locator("#detail")
    with Device(shutil.copy(jars, tmp_path)) as device:
        page.goto(device.url)
        device.stay(steady(LEVELS["coffee"], 100))
        expect(detail).to_have_text("The sensor smells this now.")
        stranger = np.array([-0.2, -0.2, 0.9])
        device.stay(steady(stranger, 600))
        device.stay(steady(stranger * np.linspace(1, 0.3, 400)[:, None], 400))
        device.run.expect(event="verdict", time_s=1099)
        assert device.view()["headline"]["detail"].endswith("may still be recovering.")
        device.stay(steady(0.3 * stranger, 400))
        expect(detail).to_contain_text("the curve is flat, re-zero")


def test_the_label_dialog(nose, page):
    clips, problem = page.locator("#history .clip"), page.locator("#label-problem")

    def name_it(name):
        page.get_by_role("radio", name="Something new").check()
        page.locator("#label-dialog").get_by_label("Its name").fill(name)
        press(page, "Save")

    with Device(nose) as device:
        device.smell(*(Sensor(seed=n).exposure("ethanol", after_s=600) for n in range(2)))
        page.goto(device.url + "#history")
        expect(clips).to_have_count(2)
        press(clips.first, "Add an amount")
        page.keyboard.type("5")
        page.get_by_label("Unit").fill("% v/v")
        for gas in ("methane", "ethanol"):
            page.get_by_role("radio", name=gas).check()
        press(page, "Save")
        expect(clips.first).to_contain_text("Labelled ethanol, 5 % v/v")

        press(clips.last, "Correct")
        refusals = {"a/b": "hold “/”", "~gin": "begin with “~”", "CON": "reserved"}
        for name, cause in (refusals | {"Clean air": "no gas to learn"}).items():
            name_it(name)
            expect(problem).to_contain_text(cause)
        name_it("gIN")
        expect(clips.last).to_contain_text("Labelled gIN")
        go(page, "Teach")
        press(page, "Rename gIN")
        page.locator("#rename-dialog").get_by_label("Its name").fill("Gin")
        page.keyboard.press("Enter")
        go(page, "History")
        expect(clips.last).to_contain_text("Labelled Gin")


def test_clean_air_has_one_label(jars, tmp_path):
    with Device(shutil.copy(jars, tmp_path)) as device:
        assert "clean air is “air”; choose that" in device.call("start", label="Clean air")


def test_an_updates_words_name_a_recording_as_the_page_does(tmp_path, page):
    write_calibration(tmp_path / "data", ["ethanol"], [50, 100, 200] * 4)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    with Device(tmp_path / "m.onnx") as device:
        device.smell(Sensor(seed=5).exposure("ethanol", after_s=30))
        device.label(device.clips(1)[0], "ethanol", amount="9000")
        device.call("learn")
        page.goto(device.url + "#teach")
        expect(page.locator("#result")).to_contain_text("Recording 1 is given as 9000 ppm")
        go(page, "History")
        expect(page.locator("#history .clip")).to_contain_text("Recording 1,")


def test_tabs_stay_whole_with_large_text(nose, page):
    with Device(nose) as device:
        page.goto(device.url)
        page.evaluate("document.documentElement.style.fontSize = '200%'")
        lines = """(tabs) => tabs.map((tab) => {
          const range = document.createRange();
          range.selectNodeContents(tab);
          return range.getClientRects().length;
        })"""
        expect(page.locator("nav a:visible")).to_have_count(3)
        assert page.locator("nav a:visible").evaluate_all(lines) == [1, 1, 1]
        go(page, "History")


@pytest.mark.parametrize("browser_kind", ["plain", "with storage blocked", "Safari"])
def test_the_secret_is_pasted_kept_and_not_displaced_by_a_wrong_link(nose, page, browser_kind):
    page.add_init_script(
        {
            "plain": "",
            "with storage blocked": "Object.defineProperty(window, 'localStorage', "
            "{ get() { throw new DOMException('blocked', 'SecurityError'); } })",
            "Safari": "Object.defineProperty(navigator, 'vendor', { value: 'Apple' })",
        }[browser_kind]
    )
    with Device(nose, web="0.0.0.0:0") as device:
        link, status = edgegas("link").out.strip(), page.locator("#link")
        page.goto(device.url)
        page.get_by_label("The link").fill(link)
        press(page, "Unlock")
        expect(status).to_have_text(OPEN)
        page.goto(device.url + "#secret=" + "x" * 24)
        expect(page.locator("#toast")).to_contain_text("That link is wrong")
        expect(status).to_have_text(OPEN)
        go(page, "History")

        if browser_kind != "with storage blocked":
            page.evaluate("localStorage.clear()")
        page.reload()
        expect(status).to_have_text(OPEN)
        expect(page.locator("#no-clips")).to_be_visible()
        assert (link.partition("=")[2] in page.url) == (browser_kind != "plain")
