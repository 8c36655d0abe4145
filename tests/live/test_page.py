"""The web page in real Chromium, on a simulated board."""

import re
import shutil
import signal
import time
import zipfile

import numpy as np
import pytest
from browsing import fresh_timeline, go, label, learn, press, restore
from device import Device
from jars import LEVELS, steady
from playwright.sync_api import expect
from support import EDGEGAS, GASES, RATE_HZ, Process, edgegas, eventually

from edgegas.simulation.sensor import Sensor, write_recording


def test_the_whole_story_from_a_verdict_through_ageing_to_an_update_and_a_restore(nose, page):
    sensor, title, clips = Sensor(seed=70), page.locator("#title"), page.locator("#history .clip")

    def puff(gas):
        device.smell(sensor.breathe(600), sensor.breathe(40, gas), sensor.breathe(35))

    with Device(nose) as device:
        page.goto(device.url + "#history")
        expect(page.locator("#no-clips")).to_contain_text("No exposures yet")
        go(page, "Now")
        device.smell(sensor.breathe(60))
        expect(title).to_have_text("Clean air")
        device.smell(sensor.breathe(40, "ethanol"))
        expect(page.locator("#detail")).to_contain_text("leans to ethanol")
        expect(title).to_have_text("Identifying a gas…")
        device.smell(sensor.breathe(35))
        expect(title).to_have_text("ethanol")

        device.smell(sensor.breathe(600))
        sensor.age = 0.8
        for gas in GASES * 3:
            puff(gas)
        expect(page.locator("#drift-text")).to_contain_text("A new batch is due")
        expect(title).to_contain_text("Not recognised; most like")

        go(page, "History")
        expect(clips).to_have_count(10)
        press(clips.nth(9), "Confirm")
        press(clips.nth(9), "Discard")
        label(page, clips.nth(0), "acetone")  # a slip, which is put right below
        for number, gas in enumerate(reversed(GASES * 3)):
            label(page, clips.nth(number), gas)
        expect(page.locator("#batch-tallies li")).to_contain_text(["3 of 3"] * 3)

        go(page, "Teach")
        press(page, "Learn")
        expect(page.locator("#step")).to_contain_text("Learning")
        assert "It is learning" in device.call("discard", name=device.clips(5)[4]["name"])
        expect(page.locator("#result")).to_contain_text(
            re.compile("Before.*After.*in use now", re.S)
        )
        expect(page.locator("#models > li")).to_have_count(2)
        expect(page.locator("#learn")).to_be_disabled()
        go(page, "Now")
        for gas in GASES:
            puff(gas)
            expect(title).to_have_text(gas)

        go(page, "Teach")
        restore(page)
        expect(page.locator("#labels li")).to_contain_text(["3 recordings, 3 to learn"] * 3)
        go(page, "Now")
        puff("acetone")
        expect(title).to_contain_text("Not recognised; most like")


def test_a_refusal_gives_its_reason_and_downloads_work_on_a_laptop(nose, page, tmp_path):
    sensor, clips = Sensor(seed=71), page.locator("#history .clip")
    with Device(nose) as device:
        device.smell(*(sensor.exposure(gas, after_s=600) for gas in ["ethanol", "methane"] * 2))
        page.goto(device.url + "#history")
        expect(clips).to_have_count(4)
        for number, gas in enumerate(["ethanol", "methane"] * 2):
            label(page, clips.nth(number), gas)
        with page.expect_download() as download:
            press(clips.first, "Download")
        download.value.save_as(tmp_path / "one.csv")
        assert ": methane (" in edgegas("predict", nose, tmp_path / "one.csv").succeeded().out

        go(page, "Teach")
        expect(learn(page)).to_contain_text(
            re.compile(r"not in use.*mislabelled.*check recording \d, recording \d", re.S)
        )
        expect(page.locator("#accept")).to_be_visible()
        press(page, "Keep the present model")
        expect(page.locator("#result")).to_be_hidden()
        page.get_by_text("Learn on a laptop").click()
        with page.expect_download() as download:
            press(page, "Download the recordings")
        zipfile.ZipFile(download.value.path()).extractall(tmp_path / "laptop")
    assert (tmp_path / "laptop" / "model.onnx").read_bytes() == nose.read_bytes()
    edgegas("update", nose, tmp_path / "laptop" / "recordings").failed("mislabelled")


def test_one_tap_on_a_guess_labels_its_recording_and_can_be_undone(jars, page, tmp_path):
    guess, guessed = page.locator("#guess"), page.locator("#guessed")
    with Device(shutil.copy(jars, tmp_path / "m.onnx")) as device:
        page.goto(device.url)
        device.stay(steady(LEVELS["tea"], 200, 70))
        expect(page.locator("#title")).to_have_text("tea")
        expect(page.locator("#map-names text")).to_have_count(3)
        expect(guess).to_be_hidden()

        device.stay(steady(1.6 * np.array(LEVELS["coffee"]), 200, 70))
        expect(page.locator("#title")).to_contain_text("Not recognised; most like coffee")
        expect(page.locator("#map circle")).to_be_visible()
        press(guess, "coffee")
        expect(guessed).to_contain_text("Labelled coffee")
        (labelled,) = device.contents()["recordings"]
        assert labelled["from_s"] >= 200, "It holds none of the tea."
        press(guessed, "Undo")
        expect(guessed).to_be_hidden()
        assert not device.contents()["recordings"]

        press(guess, "Something else")
        device.stay(steady(LEVELS["tea"], 200, 70))
        expect(page.locator("#title")).to_have_text("tea")
        page.get_by_role("radio", name="Something new").check()
        page.locator("#label-dialog").get_by_label("Its name").fill("R&D espresso")
        page.keyboard.press("Enter")
        expect(guessed).to_contain_text("Labelled R&D espresso")
        (labelled,) = device.contents()["recordings"]
        assert 200 <= labelled["from_s"] < 400, "It is the smell that the person was asked about."


def test_a_continuous_model_is_taught_a_new_smell_by_stretches(page, tmp_path):
    sensor, model = Sensor(seed=72, daily_swing=0), tmp_path / "jars.onnx"

    def stay(gas, seconds=135):
        sensor.breathe(600, gas)
        return sensor.breathe(seconds, gas)

    for name, gas in {"air": None, "methane": "methane"}.items():
        for day in "12":
            write_recording(tmp_path / "data" / name / day / "1.csv", stay(gas), RATE_HZ)
    options = ["--clean-label", "air", "--window", "4s", "--folds", 0]
    edgegas("train", tmp_path / "data", "-o", model, *options).succeeded()

    def smell(gas, title):
        device.smell(stay(gas))
        device.board.drain()
        expect(page.locator("#title")).to_have_text(title)

    with Device(model) as device:
        page.goto(device.url + "#history")
        smell(None, "Clean air")
        smell("methane", "Reads as methane")
        press(page, "Start a stretch")
        page.get_by_role("radio", name="Something new").check()
        page.locator("#label-dialog").get_by_label("Its name").fill("gin & tonic")
        page.keyboard.press("Enter")
        expect(page.locator("#begun")).to_contain_text("as gin & tonic")
        smell("ethanol", re.compile("^Not recognised"))
        press(page, "Stop")
        expect(page.locator(".clip").first).to_contain_text("Labelled gin & tonic")

        def label_the_end_as_air(key, presses):
            """From the keyboard."""
            page.get_by_role("slider", name="To").press("End")
            page.get_by_role("slider", name="From").press(key)
            for _ in range(presses):
                page.keyboard.press("PageDown")
            page.get_by_role("button", name="Label this time").press("Enter")
            page.get_by_role("radio", name="air").check()
            press(page, "Save")

        fresh_timeline(page)
        label_the_end_as_air("Home", 0)
        expect(page.locator("#label-problem")).to_contain_text("already in a recording of gin")
        page.keyboard.press("Escape")
        began_s = time.time()
        first_s, _ = fresh_timeline(page)
        time.sleep((began_s - first_s) / 2)  # so that the last third holds only what follows
        smell(None, "Clean air")
        fresh_timeline(page)
        label_the_end_as_air("End", 3)
        expect(page.locator(".clip").first).to_contain_text("Labelled air")
        press(page.locator("#history .clip", has_text="methane"), "Confirm")
        expect(page.locator("#batch-tallies li")).to_contain_text(["2 min of 2 min"] * 3)

        go(page, "Teach")
        expect(learn(page)).to_contain_text(re.compile("in use now.*gin & tonic is a new", re.S))
        smell("ethanol", "gin & tonic")


def test_a_lost_connection_is_obvious_and_mends_itself_with_the_history_kept(nose, page):
    title = page.locator("#title")
    with Device(nose) as device:
        page.goto(device.url)
        device.smell(Sensor(seed=73).exposure("ethanol", after_s=30))
        expect(title).to_have_text("ethanol")
        device.run.process.send_signal(signal.SIGSTOP)  # as when the Wi-Fi goes: only silence
        expect(page.locator("#lost")).to_be_visible()
        expect(title).to_have_text("Not connected")
        device.run.process.send_signal(signal.SIGCONT)
        expect(page.locator("#lost")).to_be_hidden()
        device.label(device.clips(1)[0], "ethanol")

        device.stop()
        expect(title).to_have_text("Not connected")
        device.start()
        device.smell(Sensor(seed=74).breathe(60))
        expect(title).to_have_text("Clean air")
        expect(page.locator("#history .clip")).to_contain_text("Labelled ethanol")
        device.board.unplug()
        expect(title).to_have_text("No board")
        expect(page.locator("figcaption")).to_contain_text("no reading")
        go(page, "History")
        expect(page.locator("#link")).to_have_text("No readings")


def test_a_rezero_needs_a_confirmation_and_only_a_keyboard(nose, page):
    with Device(nose) as device:
        page.goto(device.url)
        device.smell(Sensor(seed=75).breathe(60) * 2.5)
        expect(page.locator("#title")).to_have_text("Not clean air")

        def type_in(*keys):
            assert not any("Re-zeroed" in note for note in device.run.err)
            for key in keys:
                device.smell(Sensor(seed=75).breathe(1) * 2.5)  # a silent board cannot be zeroed
                page.keyboard.press(key)

        type_in(*["Tab"] * 4, "Enter", "Enter")
        type_in("Enter", "Tab", "Enter")
        expect(page.locator("#confirm-text")).to_contain_text("as large as a smell")
        type_in("Tab", "Enter")
        device.run.expect_note("Re-zeroed")
        device.smell(Sensor(seed=75).breathe(30) * 2.5)
        expect(page.locator("#title")).to_have_text("Clean air")


def test_a_rezero_in_a_named_gas_needs_a_second_answer_and_can_be_undone(jars, page, tmp_path):
    with Device(shutil.copy(jars, tmp_path)) as device:

        def press_in(label, *buttons):
            for button in buttons:
                device.stay(steady(LEVELS[label], 100))
                press(
                    page.locator("dialog[open]")
                    if button in ("Re-zero", "Re-zero anyway", "Cancel")
                    else page,
                    button,
                )

        page.goto(device.url)
        device.stay(steady(LEVELS["coffee"], 200))
        expect(page.locator("#title")).to_have_text("coffee")
        press_in("coffee", "Re-zero…")
        expect(page.locator("#confirm-text")).to_contain_text(re.compile(r"by up to 1\d\d%"))
        press_in("coffee", "Re-zero")
        expect(page.locator("#confirm-text")).to_contain_text("as large as a smell")
        press_in("coffee", "Cancel")
        expect(page.locator("#zeroing")).to_be_hidden()
        press_in("coffee", "Re-zero…", "Re-zero")
        expect(page.locator("#confirm-title")).to_have_text("Re-zero all the same?")
        press_in("coffee", "Re-zero anyway")
        expect(page.locator("#zeroing")).to_contain_text("Re-zeroed at")
        device.stay(steady(LEVELS["air"], 200))
        expect(page.get_by_role("button", name="Undo it")).to_be_visible()
        press_in("coffee", "Undo the re-zero")
        expect(page.locator("#zeroing")).to_be_hidden()
        device.stay(steady(LEVELS["coffee"], 100))
        expect(page.locator("#title")).to_have_text("coffee")


def test_a_question_that_is_asked_again_at_once_waits_for_its_own_answer(nose, page):
    ask_twice = """async () => {
      const { confirmed } = await import("./dom.js");
      const dialog = document.getElementById("confirm-dialog");
      confirmed("Sure?", "", "Yes");
      dialog.close("no");
      const answer = confirmed("Sure?", "", "Yes");
      dialog.addEventListener("close", () => setTimeout(() => dialog.close("yes")), { once: true });
      return answer;
    }"""
    with Device(nose) as device:
        page.goto(device.url)
        assert page.evaluate(ask_twice) is True


def test_a_label_from_a_model_stays_text_and_stays_in_the_batchs_folder(page, tmp_path):
    hostile, model = "../<img src=x onerror=alert(1)>", tmp_path / "odd.onnx"
    rows = []
    for seed, name in enumerate([hostile, "methane"] * 3):
        values = Sensor(seed=seed).exposure("methane" if seed % 2 else "ethanol", after_s=200)
        rows += [(value, name if 75 <= n < 275 else "") for n, value in enumerate(values)]
    lines = [f"{n / RATE_HZ},{value},{name}" for n, (value, name) in enumerate(rows)]
    (tmp_path / "log.csv").write_text("\n".join(["time_s,gas,label", *lines]))
    options = ["--label-column", "label", "--folds", 0, "--window", "60s"]
    edgegas("train", tmp_path / "log.csv", "-o", model, *options).succeeded()
    with Device(model) as device:
        page.goto(device.url + "#history")
        device.smell(Sensor(seed=76).exposure("ethanol", after_s=30))
        expect(page.locator("#history .clip h2")).to_have_text(hostile)
        press(page, "Confirm")
        expect(page.locator("#history .taught")).to_contain_text(hostile)
        assert page.locator("main img").count() == 0
        batch = device.download("recordings")
    (tmp_path / "batch.zip").write_bytes(batch)
    name, _ = zipfile.ZipFile(tmp_path / "batch.zip").namelist()
    assert name.count("/") == 2
    assert "/." not in name
    shutil.unpack_archive(tmp_path / "batch.zip", tmp_path / "batch")
    (score,) = edgegas("evaluate", model, tmp_path / "batch" / "recordings", "--json").objects
    assert score["named_right"] == 1


def test_the_demo_presents_a_gas_and_gives_its_amount(page):
    with Process(*EDGEGAS, "demo", "--web", 0) as demo:
        said = eventually(lambda: re.search(r"Open (\S+)", "\n".join(demo.out)), 120)
        page.goto(said[1])
        press(page, "methane")
        expect(page.locator("#title")).to_have_text("methane")
        amount = re.search(r"About (\S+) ppm", page.locator("#amount").inner_text())
        assert float(amount[1]) == pytest.approx(100, rel=0.1)
        press(page, "Age the sensor")
        expect(page.locator("#simulator-text")).to_contain_text("It has aged")
        go(page, "History")
        press(page, "Confirm")
        go(page, "Teach")
        expect(learn(page)).to_contain_text("in use now")
        expect(page.locator("#simulator-text")).to_contain_text("has learned the aged")
        demo.process.send_signal(signal.SIGINT)
        assert demo.wait() == 0
