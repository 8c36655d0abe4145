"""Draws the manual's pictures again, all from the SIMULATED sensor. It needs Chromium.

python tools/draw_pictures.py
"""

import io
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import EDGEGAS, edgegas
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from edgegas import Monitor
from edgegas.events import Verdict
from edgegas.simulation.sensor import Sensor

PICTURES = Path(__file__).parent.parent / "docs" / "pictures"
HEIGHT, DESKTOP, PHONE, GAP = 700, 980, 360, 24


def save(image, name):
    image.convert("RGB").save(PICTURES / name, optimize=True)


def shot(page, width, scheme="light", height=HEIGHT):
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(color_scheme=scheme)
    return Image.open(io.BytesIO(page.screenshot()))


def the_page(page, url):
    page.goto(url)
    for gas in ("methane", "acetone", "ethanol"):
        page.get_by_role("button", name=gas).click()
    expect(page.locator("#title")).to_have_text("ethanol", timeout=120_000)
    page.wait_for_timeout(1500)
    page.evaluate("document.getElementById('simulator').style.display = 'none'")
    now = shot(page, DESKTOP)
    page.get_by_role("link", name="History").click()
    page.get_by_role("button", name="Confirm").nth(1).click()
    expect(page.locator("#history .taught")).to_be_visible()
    page.set_viewport_size({"width": PHONE, "height": HEIGHT})
    page.evaluate("scrollTo(0, document.getElementById('history-title').offsetTop - 105)")
    both = Image.new("RGB", (DESKTOP + GAP + PHONE, HEIGHT), "white")
    both.paste(now)
    both.paste(shot(page, PHONE, "dark"), (DESKTOP + GAP, 0))
    save(both, "page.png")


def the_report(page, folder):
    report = folder / "report.html"
    edgegas("train", folder / "recordings", "-o", folder / "scored.onnx", "--report", report)
    page.goto(report.as_uri())
    save(shot(page, DESKTOP, height=1000), "report.png")


def an_exposure(model):
    sensor = Sensor(seed=3)
    counts = sensor.exposure("ethanol", lead_s=25)
    verdicts = [event for event in Monitor(model).feed(counts) if isinstance(event, Verdict)]
    onset_s, baseline, top = verdicts[0].onset_s, np.median(counts[:50]), counts.max()
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    panel = figure.subplots()
    panel.plot(np.arange(len(counts)) / sensor.rate_hz, counts, color="#1f6f8b", lw=2)
    panel.axhline(baseline, color="0.5", ls="--", lw=1)
    panel.axvspan(onset_s - 5, verdicts[-1].time_s, color="#1f6f8b", alpha=0.08, lw=0)
    panel.text(0, baseline + 30, "baseline")
    panel.text(onset_s - 4, 0.35 * baseline, "the window", color="#1f6f8b")
    panel.annotate(
        "onset", (onset_s, baseline), (onset_s - 16, top / 2), arrowprops={"arrowstyle": "->"}
    )
    panel.text(verdicts[-1].time_s + 3, 1.6 * baseline, "recovery")
    for number, verdict in enumerate(verdicts, 1):
        said = "final verdict" if verdict.final else "so far" if verdict.gas else "a leaning"
        panel.axvline(verdict.time_s, color="0.6", lw=0.8, ymax=0.84)
        panel.text(verdict.time_s, 1.12 * top, f"stage {number}:\n{said}", ha="center")
    panel.set(xlabel="seconds", ylabel="reading", ylim=(0, 1.3 * top))
    panel.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, dpi=110)
    save(Image.open(image), "exposure.png")


if __name__ == "__main__":
    PICTURES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch, "demo")
        command = [*EDGEGAS, "demo", "--web", "--keep", folder]
        demo = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            url = next(filter(None, (re.search(r"http\S+", line) for line in demo.stdout)))[0]
            page = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            ).new_page()
            the_page(page, url)
        finally:
            demo.send_signal(signal.SIGINT)
            demo.wait()
        the_report(page, folder)
        an_exposure(folder / "nose.onnx")
