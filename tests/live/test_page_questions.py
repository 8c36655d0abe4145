"""A project that just watches, and one of grades, on the page alone. The sensor is simulated."""

import re
import time

import numpy as np
from browsing import answer, drag, go, learn, name_it, picture, press
from device import Device
from jars import GRADES, LEVELS, ageing, steady
from playwright.sync_api import expect

AIR, COFFEE = np.array(LEVELS["air"]), np.array(LEVELS["coffee"])
COOKING, LEAK = np.array([0.45, 0.45, 0.45]), np.array([0.2, 1.4, 2.0])


def stay(device, levels, seconds):
    for _ in range(seconds // 60):
        device.stay(steady(levels, 60, seed=device.samples))


def test_from_just_watch_to_a_named_smell_with_no_guided_recording(page, tmp_path):
    title, alarms = page.locator("#title"), page.locator("#history .clip")

    def smell(levels, headline):
        stay(device, levels, 300)
        expect(title).to_have_text(headline)

    with Device(tmp_path / "nose") as device:
        page.goto(device.url)
        stay(device, AIR, 120)
        page.get_by_role("radio", name="Just watch").check()
        picture(page, "watch-1-plan")
        press(page, "Save the plan")
        expect(page.locator("#wanted")).to_contain_text("It can learn after an hour")
        stay(device, AIR, 1800)
        expect(page.locator("#learn")).to_be_disabled()
        stay(device, AIR, 2400)
        expect(page.locator("#wanted")).to_contain_text("which Learn takes as usual air")
        picture(page, "watch-2-watched")
        learn(page)
        expect(page.locator("#watch")).to_contain_text("Nothing shows yet how another day differs")
        picture(page, "watch-3-learned")

        go(page, "Now")
        smell(AIR, "As usual")
        for levels in (COFFEE, COOKING, LEAK):
            stay(device, AIR, 2400)
            smell(levels, "Unusual air")
            picture(page, "watch-4-unusual")
            smell(AIR, "As usual")
        go(page, "History")
        expect(alarms).to_have_count(3)
        picture(page, "watch-5-history")
        press(alarms.nth(0), "It was nothing")
        expect(page.locator("#confirm-text")).to_contain_text("a large rise")
        answer(page, "Cancel")
        press(alarms.nth(1), "It was nothing")
        expect(alarms.nth(1)).to_contain_text("Labelled air")
        press(alarms.nth(2), "What was this?")
        name_it(page, "coffee")
        expect(alarms.nth(2)).to_contain_text("Labelled coffee")

        go(page, "Teach")
        expect(page.locator("#wanted")).to_contain_text("leaves out 1 alarm that has no answer")
        expect(learn(page)).to_contain_text("It has learned the new recordings")
        picture(page, "watch-6-named")
        go(page, "Now")
        smell(AIR, "As usual")
        smell(COOKING, "As usual")
        stay(device, AIR, 3600)
        smell(LEAK, "Unusual air")
        picture(page, "watch-7-leak")
        press(page, re.compile("What is this|Something else"))
        page.get_by_role("radio", name="Nothing unusual").check()
        press(page.locator("#label-dialog"), "Save")
        expect(page.locator("#confirm-text")).to_contain_text("still going on")
        answer(page, "Cancel")
        answer(page, "Cancel")
        smell(AIR, "As usual")
        smell(COFFEE, "Reads as coffee")


def test_grades_are_labelled_on_the_timeline_and_then_plotted(page, tmp_path):
    with Device(tmp_path / "nose") as device:
        page.goto(device.url)
        page.get_by_role("radio", name="It stays").check()
        page.get_by_role("checkbox", name="grades").check()
        page.get_by_label("The smells").fill(", ".join(GRADES))
        picture(page, "grades-1-plan")
        press(page, "Save the plan")
        go(page, "History")
        stays = [AIR, *(ageing(np.linspace(age - 0.4, age + 0.4, 900)) for age in range(3))]
        for number, levels in enumerate(stays):  # the timeline goes by the wall's clock
            due_s = time.monotonic()
            for part in np.split(steady(levels, 900, number), 30):
                device.stay(part)
                time.sleep(max((due_s := due_s + 0.1) - time.monotonic(), 0))
        ended_s = time.time()
        for number, label in enumerate(["air", *GRADES]):
            first_s = ended_s - 3 * (4 - number)
            drag(page, first_s + 0.5, first_s + 2.5, by="finger" if number % 2 else "mouse")
            page.get_by_role("radio", name=label).check()
            press(page, "Save")
            expect(page.locator("#time-bands .label")).to_have_count(number + 1)
        picture(page, "grades-2-timeline")

        go(page, "Teach")
        expect(learn(page)).to_contain_text("It has learned a first model")
        picture(page, "grades-3-learned")
        go(page, "Now")
        for part in np.split(steady(ageing(np.linspace(0, 3, 3000)), 3000), 30):
            device.stay(part)
        expect(page.locator("#title")).to_have_text("spoiled")
        expect(page.locator("#grade-now")).to_have_text("2.0")
        expect(page.locator("#grade-curve")).to_have_attribute("d", re.compile("L"))
        picture(page, "grades-4-now")
