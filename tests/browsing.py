"""What a person does on the page."""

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
    press(clip, re.compile("Label|Correct|Change"))
    page.get_by_role("radio", name=gas).check()
    press(page, "Save")
    expect(clip).to_contain_text(f"Labelled {gas}")
