"""From an empty folder through all teaching, on the page alone. The sensor is simulated."""

import json
import re
import shutil
from datetime import date, timedelta

import pytest
from browsing import answer, go, learn, name_it, picture, press, restore
from device import Device
from jars import LEVELS, sittings, steady
from playwright.sync_api import expect
from support import EDGEGAS, Process, edgegas, eventually

from edgegas.reading.files import read_file
from edgegas.simulation.sensor import STRENGTHS, Sensor

OWN = {"X_Edgegas": "page"}
SMELLS = LEVELS | {"cocoa": [0.2, 0.2, 1.1]}


def plan(page, kind, smells):
    page.get_by_role("radio", name=kind).check()
    page.get_by_label("The smells").fill(smells)
    press(page, "Save the plan")


def until_ready(page, give_air):
    """Returns the words of the cue."""
    while not page.locator("#go").is_visible():
        give_air()
        page.wait_for_timeout(100)
    return page.locator("#cue-text").inner_text()


def record_with_the_updated_model(page, device, feed):
    """The button waits for readings that come after the model has taken over."""

    def feed_until(condition):
        eventually(lambda: feed() or page.wait_for_timeout(500) or condition())

    feed_until(lambda: device.run.events(event="model", batches=2))
    feed_until(page.locator("#record").is_enabled)
    press(page, "Record")


def puff(page, device, sensor):
    cue = until_ready(page, lambda: device.smell(sensor.breathe(60)))
    strength, gas = re.search(r"Have a (\w+) sample of (\w+)", cue).groups()
    press(page, "Go")
    expect(page.locator("#cue-title")).to_have_text(f"Present {gas}")
    seconds = int(re.search(r"for (\d+) s", page.locator("#cue-text").inner_text())[1])
    device.smell(sensor.breathe(seconds, gas, STRENGTHS[strength]), sensor.breathe(400))
    expect(page.locator("#remark-text")).to_have_text(f"Saved a take of {gas}.")


def test_a_project_of_puffs(page, tmp_path):
    sensor, folder = Sensor(seed=4, daily_swing=0.01), tmp_path / "nose"
    clips = page.locator("#history .clip")

    def present(gas):
        device.smell(sensor.breathe(600), sensor.breathe(40, gas), sensor.breathe(45))

    def names_all(*gases):
        go(page, "Now")
        for gas in gases:
            present(gas)
            expect(page.locator("#title")).to_have_text(gas)

    with Device(folder) as device:
        page.goto(device.url)
        expect(page.locator("#plan")).to_be_visible()
        device.smell(sensor.breathe(600))
        expect(page.locator("#wiring")).to_contain_text("breathe on the sensor")
        plan(page, "In puffs", "ethanol")
        expect(page.locator("#plan-problem")).to_contain_text("two gases")
        picture(page, "1-plan")
        plan(page, "In puffs", "ethanol, methane")
        expect(page.locator("#wanted")).to_contain_text("6 more to record")
        expect(page.locator("#learn")).to_be_disabled()
        picture(page, "2-wanted")

        press(page, "Record")
        until_ready(page, lambda: device.smell(sensor.breathe(60)))
        picture(page, "3-ready")
        for _ in range(6):
            puff(page, device, sensor)
        expect(page.locator("#wanted")).to_contain_text("enough for a first model")
        expect(learn(page)).to_contain_text(re.compile("first model.*95% interval", re.S))
        expect(page.locator("#wanted")).to_have_text("14 more puffs would make it surer.")
        picture(page, "4-score")
        with page.expect_popup() as report:
            page.get_by_role("link", name="Open the report").click()
        assert report.value.locator("img").first.evaluate("image => image.naturalWidth") > 0

        go(page, "Now")
        present("methane")
        device.smell(sensor.breathe(600))
        expect(page.locator("#last")).to_contain_text("Last exposure")
        go(page, "History")
        press(clips.first, "Confirm")
        for count in range(2, 5):
            present("toluene")
            expect(clips).to_have_count(count)
            press(clips.first, re.compile("Label|Correct"))
            name_it(page, "toluene")
            expect(clips.first).to_contain_text("Labelled toluene")
        picture(page, "5-history")
        go(page, "Teach")
        expect(learn(page)).to_contain_text("in use now")

        device.smell(sensor.breathe(600))
        record_with_the_updated_model(page, device, lambda: device.smell(sensor.breathe(10)))
        for _ in range(6):
            puff(page, device, sensor)
        press(page, "Pause")
        expect(learn(page)).to_contain_text("in use now")
        expect(page.locator("#recordings-list .taught")).to_contain_text(["has learned it"] * 16)
        picture(page, "6-taught")
        names_all("ethanol", "toluene", "methane")
        go(page, "Teach")
        restore(page)
        picture(page, "7-restored")
        names_all("toluene", "ethanol")
    assert "Left out" not in edgegas("train", folder, "-o", tmp_path / "m.onnx").succeeded().err


def stay(page, device, seed, smell=None):
    cue = until_ready(page, lambda: device.stay(steady(LEVELS["air"], 60, seed)))
    asked = next((label for label in LEVELS if label in cue), "air")
    press(page, "Go")
    expect(page.locator("#cue-title")).to_have_text(f"Recording {asked}")
    device.stay(steady(LEVELS[smell or asked], 80, seed))
    while not page.locator("#remark").is_visible():
        device.stay(steady(LEVELS[smell or asked], 5, seed))
        page.wait_for_timeout(600)
    return asked


def plan_jars(page, smells):
    page.get_by_role("radio", name="It stays").check()
    page.get_by_label("Minutes").fill("1")
    plan(page, "It stays", smells)


def test_a_project_of_jars_over_several_days(page, tmp_path):
    folder, title = tmp_path / "jars", page.locator("#title")

    def names_all(*labels):
        go(page, "Now")
        for name in labels:
            device.stay(steady(SMELLS[name], 200, 50))
            expect(title).to_have_text("Clean air" if name == "air" else name)

    with Device(folder) as device:
        page.goto(device.url)
        device.stay(steady(LEVELS["air"], 600))
        plan_jars(page, "coffee, tea")
        press(page, "Record")
        for seed in range(6):
            if stay(page, device, seed) != "air" and seed < 5:
                expect(page.locator("#cue-title")).to_have_text("Take it out")
        expect(learn(page)).to_contain_text("cannot tell the smell from the day")
        expect(page.locator("#wanted")).to_contain_text("Come back on 3 more days")
        expect(page.locator("#advice li", has_text="second sitting")).to_have_count(1)
        picture(page, "8-day-done")

        names_all("air", "coffee", "tea")
        go(page, "History")
        coffee = page.locator("#history .clip", has_text="coffee").first
        with page.expect_download() as download:
            press(coffee, "Download")
        download.value.save_as(tmp_path / "coffee.csv")
        mean = read_file(tmp_path / "coffee.csv").values.mean(axis=0)
        assert mean == pytest.approx(steady(LEVELS["coffee"], 200, 50).mean(axis=0), rel=0.05)
        press(coffee, "Confirm")
        device.stay(steady(SMELLS["cocoa"], 100, 51))
        press(page, "Start a stretch")
        name_it(page, "cocoa")
        expect(page.locator("#begun")).to_be_visible()
        device.stay(steady(SMELLS["cocoa"], 200, 51))
        press(page, "Stop")
        expect(page.locator("#history .clip").first).to_contain_text("Labelled cocoa")
        go(page, "Teach")
        expect(learn(page)).to_contain_text("in use now")

        for today in list(folder.glob("[!.]*/*/")):  # the night passes
            today.rename(today.with_name(str(date.today() - timedelta(1))))
        device.stay(steady(LEVELS["air"], 30))
        record_with_the_updated_model(page, device, lambda: device.stay(steady(LEVELS["air"], 10)))
        for seed in range(6, 9):
            stay(page, device, seed)
        press(page, "Pause")
        expect(learn(page)).to_contain_text("in use now")
        names_all("air", "coffee", "tea", "cocoa")
        go(page, "Teach")
        restore(page)
        names_all("air", "cocoa")


def test_a_jar_that_reads_as_air_and_a_take_that_a_restart_cuts_off(page, tmp_path):
    with Device(tmp_path / "jars") as device:
        page.goto(device.url)
        device.stay(steady(LEVELS["air"], 30))
        plan_jars(page, "coffee")
        press(page, "Record")
        while stay(page, device, 0, smell="air") == "air":
            pass
        expect(page.locator("#remark")).to_contain_text("read just as clean air does")
        assert device.tally("coffee")["recordings"] == 0
        picture(page, "9-faint")
        press(page, "keep the take")
        expect(page.locator("#remark-text")).to_have_text("Saved a take of coffee.")
        assert device.tally("coffee")["recordings"] == 1

        until_ready(page, lambda: device.stay(steady(LEVELS["air"], 60)))
        press(page, "Go")
        expect(page.locator("#cue-title")).to_contain_text("Recording")
        device.run.process.kill()
        device.run.wait()
        device.start()
        expect(page.locator("#notes")).to_contain_text("A restart cut off a take of")
        press(page, "Dismiss")
        expect(page.locator("#notes")).not_to_contain_text("A restart")


@pytest.fixture
def recorded(tmp_path):
    """A project with three days of jars, and its device."""
    with Device(sittings(tmp_path / "jars", 3)) as device:
        assert device.call("plan", stays=True, labels=["coffee", "tea"], seconds=240) is None
        yield device


def test_a_label_that_is_corrected_in_the_plan_keeps_its_takes(page, recorded, tmp_path):
    labels = page.locator("#labels li")
    page.goto(recorded.url)
    press(page, "Change the plan")
    press(page, "Cancel")
    expect(page.locator("#plan")).to_be_hidden()
    press(page, "Change the plan")
    plan(page, "It stays", "Kaffee, mate")
    answer(page, "Rename it")
    expect(page.locator("#confirm-title")).to_contain_text("“mate” the right name for “tea”")
    answer(page, "It is another smell")
    expect(labels).to_contain_text(["air3", "Kaffee3", "mate0", "tea3"])

    press(page, "Rename tea")
    page.locator("#rename-dialog").get_by_label("Its name").fill("kaffee")
    page.keyboard.press("Enter")
    answer(page, "Merge")
    expect(labels).to_contain_text(["air3", "Kaffee6", "mate0"])
    assert len(list(tmp_path.glob("jars/Kaffee/*/*.csv"))) == 6


def test_a_failure_to_learn_names_the_recordings_and_goes_when_they_change(
    page, recorded, tmp_path
):
    shutil.copy(tmp_path / "jars/air/day-0/a.csv", tmp_path / "jars/coffee/day-0/a.csv")
    page.goto(recorded.url)
    expect(learn(page)).to_contain_text("coffee/day-0/a.csv")
    expect(page.locator("#recordings-list > li")).to_have_count(9)
    picture(page, "10-failed")
    press(page.locator(".clip", has_text="coffee/day-0/a.csv"), "Discard")
    answer(page, "Discard")
    expect(page.locator("#result")).to_be_hidden()


def test_every_request_of_a_project_is_guarded(tmp_path):
    paths = ["plan", "record", "go", "pause", "keep-faint", "upload/model", "download/recordings"]
    with Device(tmp_path / "open") as device:
        for path in paths:
            assert device.ask("POST", f"/api/{path}", "{}")[0] == 403
            assert device.ask("POST", f"/api/{path}", "{}", Origin="http://a.test", **OWN)[0] == 403
        assert device.ask("GET", "/report/guess")[0] == 404
        assert device.ask("POST", "/api/plan", json.dumps("x" * 5000), **OWN)[0] == 413
        for name in ("../up", ".hidden", "model.onnx"):
            assert "name" in device.call("plan", stays=True, labels=[name], seconds=60)
        assert "no model" in device.call("rezero")
    with Device(tmp_path / "locked", web="0.0.0.0:0") as device:
        assert {device.ask("POST", f"/api/{path}", "{}", **OWN)[0] for path in paths} == {401}


def test_the_demo_records_by_itself_from_nothing(page):
    with Process(*EDGEGAS, "demo", "--web", 0, "--project") as demo:
        link = eventually(lambda: re.search(r"Open (\S+)", "\n".join(demo.out)))[1]
        page.goto(link)
        expect(page.locator("#simulated")).to_contain_text("simulated")
        press(page, "Save the plan")
        press(page, "Record")
        press(page, "Go")
        expect(page.locator("#remark")).to_contain_text("Saved a take")
