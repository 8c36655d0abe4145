"""What a person does on the page."""

import os
import re

from playwright.sync_api import expect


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
    expect(page.locator("#step")).to_be_hidden()
    return page.locator("#result")


def picture(page, name):
    """With EDGEGAS_PICTURES set to a folder, each screen is saved there to be looked at."""
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for scheme in ("light", "dark") if (folder := os.environ.get("EDGEGAS_PICTURES")) else ():
        page.emulate_media(color_scheme=scheme)
        page.screenshot(path=f"{folder}/{name}-{scheme}.png", full_page=True)
