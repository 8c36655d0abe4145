"""What the page costs, with five browsers open, on a SIMULATED board at 100 Hz. Linux only.

python tools/bench_page.py [MINUTES] [SENSORS]
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
from bench_runtime import GASES, RATE_HZ, cpu_s, megabytes, trained_model
from common import EDGEGAS
from playwright.sync_api import sync_playwright

from edgegas.samples.frames import Block, Recording
from edgegas.simulation.board import VirtualBoard
from edgegas.simulation.sensor import SensorArray, channels_of

BROWSERS, EXPOSURE_S = 5, 120
NOTE_EACH_VERDICT = """() => {
  const title = document.getElementById("title");
  window.shown = [];
  new MutationObserver(() => {
    if (/acetone|ethanol|methane|Gas, not/.test(title.textContent)) shown.push(Date.now() / 1000);
  }).observe(title, { childList: true });
}"""


def main(folder, minutes, width):
    model, sensor = trained_model(folder, width), SensorArray(width, RATE_HZ, 99)
    puffs = [sensor.exposure(GASES[n % 3], after_s=90) for n in range(minutes * 60 // EXPOSURE_S)]
    values = np.vstack([puff[: EXPOSURE_S * RATE_HZ] for puff in puffs])
    stream = Recording("", (Block(values, np.arange(len(values)) / RATE_HZ, channels_of(width)),))
    with VirtualBoard() as board, sync_playwright() as playwright:
        command = [*EDGEGAS, "run", model, "--port", board.port, "--json", "--web", "0"]
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        run = subprocess.Popen(command, text=True, env={"XDG_STATE_HOME": folder}, **pipes)
        url = re.search(r"http\S+", run.stderr.readline())[0]
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        pages = [browser.new_context().new_page() for _ in range(BROWSERS)]
        for page in pages:
            page.goto(url)
            page.evaluate(NOTE_EACH_VERDICT)

        started_s = time.time()
        threading.Thread(target=board.play, args=[stream], daemon=True).start()
        for number in range(len(puffs)):
            before_s = cpu_s(run)
            pages[0].wait_for_timeout(1000 * EXPOSURE_S)
            share, size = (cpu_s(run) - before_s) / EXPOSURE_S, megabytes(run, "VmRSS")
            print(f"exposure {number + 1}: {share:.1%} of a core, {size:.0f} MB", flush=True)
        print(f"at most {megabytes(run, 'VmHWM'):.0f} MB")
        shown_s = np.array([page.evaluate("shown") for page in pages])
        run.terminate()
    events = map(json.loads, run.communicate()[0].splitlines())
    sent_s = started_s + np.array([event["time_s"] for event in events if event.get("final")])
    # A verdict that a new onset ends at once is never the headline.
    delays_s = shown_s - sent_s[np.searchsorted(sent_s, shown_s) - 1]
    print(
        f"from the last sample to the page, over {delays_s.size} verdicts shown: "
        f"{np.median(delays_s):.2f} s in the median, {delays_s.max():.2f} s at most"
    )


if __name__ == "__main__":
    minutes, width = map(int, [*sys.argv[1:], *("10", "1")[len(sys.argv) - 1 :]])
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), minutes, width)
