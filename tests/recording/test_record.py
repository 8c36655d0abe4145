import re

import numpy as np
import pytest
from support import EDGEGAS, GASES, RATE_HZ, Process, Terminal, edgegas, eventually

from edgegas import EdgegasError
from edgegas.recording.draft import SET_ASIDE
from edgegas.recording.jars import JarRecorder
from edgegas.recording.recorder import Recorder
from edgegas.recording.takes import Timing, remaining_stays, remaining_takes
from edgegas.samples.channels import Channel, Channels
from edgegas.samples.frames import Block
from edgegas.simulation.sensor import Sensor


def test_a_person_in_a_terminal_records_a_folder_that_trains(tmp_path):
    folder, port = tmp_path / "data", tmp_path / "port"
    record = [
        *EDGEGAS,
        "record",
        folder,
        "--port",
        port,
        "--labels",
        "ethanol,methane",
        "--repeats",
        3,
    ]
    with Process(*EDGEGAS, "simulate", "--link", port, "--speed", 40) as air:
        eventually(port.exists)
        for sitting, takes in enumerate((2, 4)):
            (tmp_path / str(sitting)).mkdir()
            with Terminal(tmp_path / str(sitting), *record) as terminal:
                for _ in range(takes):
                    sample = re.search(
                        r"Have a (\w+) sample of (\w+)", terminal.expect("press Enter")
                    )
                    terminal.press("Enter")
                    terminal.expect("Present the")
                    air.type(" ".join(sample.groups()))
                    assert "━" in terminal.expect("Remove the sample")
                    air.type("")
                if not sitting:
                    terminal.expect("press Enter")
                    terminal.press("C-c")
                terminal.expect("status 0" if sitting else "status 130")
    assert len(list(folder.glob("[!.]*/*.csv"))) == 6
    (score,) = edgegas("train", folder, "-o", tmp_path / "m.onnx", "--folds", 2, "--json").objects
    assert (score["count"], score["framing"]) == (6, "exposure")


def take(folder, distort=lambda values: values, unplug_at_s=None, early_gas=None):
    """Follows the cues for one exposure, as a script would, and returns their steps."""
    sensor, gas, steps = Sensor(), early_gas, []
    recorder = Recorder(
        folder, remaining_takes(folder, ["ethanol"], 9, Timing())[:1], Timing(), prompts=False
    )
    for second in range(5000):
        times_s = second + np.arange(RATE_HZ) / RATE_HZ
        cues = recorder.interrupt("it was unplugged") if second == unplug_at_s else []
        for cue in cues + recorder.feed(Block(distort(sensor.breathe(1, gas))[:, None], times_s)):
            steps.append(cue.step)
            gas = cue.take.label if cue.step == "present" else None
        if recorder.step == "done":
            break
    return steps


def test_an_unplug_costs_one_take_whose_samples_are_kept_and_nothing_is_overwritten(tmp_path):
    (tmp_path / "ethanol").mkdir()
    (tmp_path / "ethanol" / "001.csv").write_text("mine")
    steps = take(tmp_path, unplug_at_s=30)
    assert steps == ["present", "retake", "wait", "present", "remove", "saved", "done"]
    assert (tmp_path / "ethanol" / "001.csv").read_text() == "mine"
    assert (tmp_path / "ethanol" / "002.csv").exists()
    (cut_off,) = (tmp_path / SET_ASIDE).iterdir()
    assert len(cut_off.read_text().splitlines()) > 25 * RATE_HZ


@pytest.mark.parametrize(
    ("distort", "flaw"),
    [(lambda v: 450 + v / 1000, "too weak"), (lambda v: np.minimum(v, 1023), "clipped")],
)
def test_a_weak_or_clipped_take_is_set_aside(tmp_path, distort, flaw):
    with pytest.raises(EdgegasError, match=flaw):
        take(tmp_path, distort)
    assert not (tmp_path / "ethanol").exists()


def test_a_puff_whose_gas_was_there_before_the_cue_is_asked_for_again(tmp_path):
    steps = take(tmp_path, early_gas="ethanol")
    assert steps[:4] == ["present", "remove", "retake", "wait"]
    assert steps[-2:] == ["saved", "done"]


def test_go_is_refused_when_the_reading_has_already_moved(tmp_path):
    sensor, takes = Sensor(), remaining_takes(tmp_path, ["ethanol"], 1, Timing())
    recorder = Recorder(tmp_path, takes, Timing(), prompts=True)
    times_s = np.arange(25 * RATE_HZ) / RATE_HZ
    recorder.feed(Block(sensor.breathe(20)[:, None], times_s[: 20 * RATE_HZ]))
    assert recorder.step == "ready"
    recorder.feed(Block(sensor.breathe(5, "ethanol")[:, None], times_s[20 * RATE_HZ :]))
    assert [cue.step for cue in recorder.go()] == ["retake", "wait"]


def test_the_order_is_shuffled_and_strengths_and_durations_vary(tmp_path):
    takes = remaining_takes(tmp_path, GASES, 30, Timing())
    rounds = {tuple(take.label for take in takes[n : n + 3]) for n in range(0, 90, 3)}
    assert len(rounds) > 1
    assert all(sorted(order) == GASES for order in rounds)
    assert len({(take.strength, take.exposure_s) for take in takes}) == 9


@pytest.mark.parametrize(
    ("channel", "air", "jar", "is_kept"),
    [
        (Channel("gas", "adc"), 400, [1023], False),
        (Channel("gas", "adc", 10), 400, [1023], False),
        (Channel("gas", "adc", 12), 400, [1023], True),
        (Channel("gas", "adc"), 400, [1023, 1023, 1024], True),
        (Channel("gas", "ppb"), 400, [0], True),
        (Channel("gas", "adc"), 400, [402], False),
    ],
)
def test_a_stay_at_the_rail_or_in_clean_air_is_asked_for_again(
    tmp_path, channel, air, jar, is_kept
):
    takes = remaining_stays(tmp_path, "today", ["tea"], 1, 20, {})
    recorder, steps = JarRecorder(tmp_path, "today", takes, prompts=True), []
    recorder.begin()
    for second in range(45):
        recorder.go()
        reading = jar[second % len(jar)] if recorder.step == "present" else air
        block = Block(np.full((1, 1), float(reading)), np.array([second]), Channels((channel,)))
        steps += [cue.step for cue in recorder.feed(block)] if recorder.takes else []
    assert ("saved" in steps, "retake" in steps) == (is_kept, not is_kept)
