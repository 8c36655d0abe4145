"""What a person does on the page."""

import os
import re
import time

import numpy as np
from playwright.sync_api import expect
from support import eventually


def press(within, name):
    within.get_by_role("button", name=name).first.click()


def go(page, name):
    tab = page.get_by_role("link", name=name, exact=True)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def label(page, clip, gas):
    press(clip, re.compile("Label|Correct|Change|Something else"))
    page.get_by_role("radio", name=gas).check()
    press(page, "Save")
    expect(clip).to_contain_text(f"Labelled {gas}")


def name_it(page, name):
    page.get_by_role("radio", name="Something new").check()
    page.locator("#label-dialog").get_by_label("Its name").fill(name)
    page.keyboard.press("Enter")


def fresh_timeline(page):
    """Redraws it, and returns the times at its two ends."""
    for span in ("Week", "Hour"):
        with page.expect_response(lambda r, s=span: _is_the_timeline(r, s)) as asked:
            page.get_by_role("radio", name=span).check()
    ended_s = time.time()
    return ended_s - asked.value.json()["span_s"], ended_s


def _is_the_timeline(response, span):
    span_s = {"Week": 604_800, "Hour": 3600}[span]
    return (
        response.url.endswith("/timeline") and response.request.post_data_json["span_s"] == span_s
    )


def drag(page, from_s, to_s, by):
    """Across the timeline, between two times of the wall's clock."""
    page.locator("#time-plot").scroll_into_view_if_needed()
    ends_s, box = fresh_timeline(page), page.locator("#time-plot").bounding_box()
    xs = np.interp(np.linspace(from_s, to_s, 5), ends_s, [box["x"], box["x"] + box["width"]])
    y = box["y"] + box["height"] / 2
    if by == "mouse":
        page.mouse.move(xs[0], y)
        page.mouse.down()
        page.mouse.move(xs[-1], y, steps=4)
        page.mouse.up()
        return
    screen = page.context.new_cdp_session(page)
    for kind, x in [("touchStart", xs[0]), *(("touchMove", x) for x in xs[1:]), ("touchEnd", None)]:
        points = [] if x is None else [{"x": x, "y": y}]
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def answer(page, button):
    press(page.locator("dialog[open]").last, button)


def restore(page):
    """The model that was in use before this one."""
    page.locator("#models-card").evaluate("card => card.open = true")
    press(page.locator("#models"), "Restore")
    answer(page, "Restore")
    expect(page.locator("#result")).to_contain_text(re.compile("is back.*in use now", re.S))


def learn(page):
    page.get_by_role("button", name="Learn", exact=True).click()
    expect(page.locator("#step")).to_be_visible()
    eventually(page.locator("#step").is_hidden)
    return page.locator("#result")


def picture(page, name):
    """With EDGEGAS_PICTURES set to a folder, each screen is saved there to be looked at."""
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark") if (folder := os.environ.get("EDGEGAS_PICTURES")) else ():
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)
