"""BME688 heater scans, from Bosch's sketches and from a kit's card."""

import shutil

import numpy as np
import pytest
from support import EDGEGAS, ROOT, Process, edgegas, eventually, running

from edgegas import Monitor
from edgegas.reading.files import read_file, read_recordings

HEADER = (
    "TimeStamp(ms), Temperature(deg C), Pressure(Pa), Humidity(%), Gas resistance(ohm), "
    "Status, Gas index"
)
STEP_MS = np.cumsum([5, 2, 10, 30, 5, 5, 5, 5, 5, 5]) * 140
CLEAN_OHMS = np.array([88e3, 2e7, 1.5e7, 1e7, 8e5, 7e5, 6.5e5, 7e4, 8e4, 8.5e4])
PINNED_OHMS = 102_400_000
SMELLS = {"air": 0, "coffee": np.linspace(0.3, 1, 10), "lemon": np.linspace(1, 0.3, 10)}


def scan_rows(smell, count, seed=0, asleep_every=None, step_ms=STEP_MS):
    """Simulated, in the layout of the Arduino library's parallel-mode example."""
    random, rows, start_ms = np.random.default_rng(seed), [], 0
    day = random.normal(0, 0.03)
    for scan in range(count):
        ohms = CLEAN_OHMS * np.exp(day - SMELLS[smell] + random.normal(0, 0.01, 10))
        ohms[1] = PINNED_OHMS if smell == "air" else ohms[1]
        for step in range(10):
            time_ms = start_ms + step_ms[step]
            rows.append(f"{time_ms}, 24.10, 100800.00, 40.20, {ohms[step]:.2f}, b0, {step}")
        start_ms += step_ms[-1] * (11 if asleep_every and (scan + 1) % asleep_every == 0 else 1)
    return rows


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([HEADER, *rows, ""]))
    return path


def verdicts(events):
    return [(e["gas"], e["probabilities"]) for e in events if e["event"] == "verdict"]


@pytest.fixture(scope="module")
def scanner(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    for seed in range(9):
        smell = list(SMELLS)[seed % 3]
        write(folder / "data" / smell / f"day-{seed // 3}" / "a.log", scan_rows(smell, 30, seed))
    edgegas("train", folder / "data", "-o", folder / "m.onnx", "--folds", 0).succeeded()
    return folder / "m.onnx"


def test_a_scan_is_a_frame_with_ambient_channels_beside_it(tmp_path):
    recording = read_file(write(tmp_path / "a.log", scan_rows("air", 12)))
    assert recording.values.shape == (12, 10)
    assert recording.ambient.shape == (12, 3)
    assert np.all(recording.values[:, 1] == PINNED_OHMS)


def test_an_incomplete_scan_is_dropped(tmp_path):
    rows = scan_rows("coffee", 12)
    whole = read_file(write(tmp_path / "a.log", rows)).values
    torn = read_file(write(tmp_path / "b.log", rows[4:34] + rows[35:-1])).values
    np.testing.assert_array_equal(torn, whole[[1, 2, *range(4, 11)]])


def test_sleep_between_scans_is_no_gap(tmp_path):
    for seed, smell in enumerate(["air", "coffee"] * 2):
        rows = scan_rows(smell, 40, seed, asleep_every=5)
        write(tmp_path / "data" / smell / str(seed // 2) / "a.log", rows)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    log = write(tmp_path / "a.log", scan_rows("coffee", 30, 9, asleep_every=5))
    events = edgegas("predict", tmp_path / "m.onnx", log, "--json").objects
    assert "fault" not in [event.get("state") for event in events]
    assert [gas for gas, _ in verdicts(events)][-25:] == ["coffee"] * 25


def judged(model, path, rows):
    """The states after the warm-up, and the names."""
    events = edgegas("predict", model, write(path / "a.log", rows), "--json").objects
    states = [(e["state"], e["reason"]) for e in events if e["event"] == "state"]
    return [s for s in states if s[0] != "warming_up"], {gas for gas, _ in verdicts(events)} - {
        None
    }


@pytest.mark.parametrize("speed", [3, 20, 0.5, 0.2])
def test_scans_at_another_speed_are_a_fault_for_new_models_and_old(scanner, tmp_path, speed):
    rows = scan_rows("coffee", 30, 20, step_ms=(STEP_MS / speed).astype(int))
    assert judged(scanner, tmp_path, rows) == ([("fault", "other_profile")], set())
    old = ROOT / "tests" / "format-2" / "scans.onnx"
    assert judged(old, tmp_path, rows) == ([("fault", "scan_timing")], set())


def test_a_sleep_after_each_scan_is_a_fault_that_heals_with_the_right_pace(scanner, tmp_path):
    slow = scan_rows("coffee", 30, 20, asleep_every=1)
    assert judged(scanner, tmp_path, slow) == ([("fault", "scan_timing")], set())
    start_ms = int(slow[-1].split(",")[0])
    rows = [row.split(",", 1) for row in scan_rows("coffee", 30, 20)]
    states, names = judged(scanner, tmp_path, slow + [f"{start_ms + int(t)},{r}" for t, r in rows])
    assert (states[-1], names) == (("exposed", None), {"coffee"})


def test_another_profile_of_the_same_length_is_a_fault(scanner, tmp_path):
    rows = scan_rows("coffee", 30, 20, step_ms=np.arange(1, 11) * STEP_MS[-1] // 10)
    assert judged(scanner, tmp_path, rows) == ([("fault", "other_profile")], set())


def test_lost_scans_are_no_other_pace(scanner, tmp_path):
    rows = [row for n, row in enumerate(scan_rows("coffee", 40, 20)) if n // 10 % 7 != 5]
    assert judged(scanner, tmp_path, rows) == ([("exposed", None)], {"coffee"})


def test_scans_that_never_sleep_are_a_fault_where_training_slept(tmp_path):
    for seed, smell in enumerate(["air", "coffee"] * 2):
        rows = scan_rows(smell, 40, seed, asleep_every=5)
        write(tmp_path / "data" / smell / str(seed // 2) / "a.log", rows)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    states, _ = judged(tmp_path / "m.onnx", tmp_path, scan_rows("coffee", 30, 9))
    assert states[-1] == ("fault", "scan_timing")


@pytest.mark.parametrize("low_steps", [[], [0, 7, 8, 9], range(10)])
def test_a_scan_with_every_step_pinned_is_a_fault_at_once(scanner, tmp_path, low_steps):
    cells = [row.split(", ") for row in scan_rows("air", 5)]
    ohms = [5685 if int(row[-1]) in low_steps else PINNED_OHMS for row in cells]
    rows = [", ".join([*row[:4], str(r), *row[5:]]) for row, r in zip(cells, ohms, strict=True)]
    assert judged(scanner, tmp_path, rows) == ([("fault", "railed")], set())


def test_one_sensor_of_a_kit_on_another_profile_is_refused_by_name(shared, tmp_path):
    edgegas("train", shared / "data/bosch-kit", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    text = (shared / "data/bosch-kit/air/kit.bmerawdata").read_text()
    (tmp_path / "a.bmerawdata").write_text(text.replace("heater_324", "heater_354"))
    options = ["--where", "sensor_index=1"]
    edgegas("predict", tmp_path / "m.onnx", tmp_path / "a.bmerawdata", *options).failed(
        "354", "324"
    )


def test_a_replayed_log_gives_run_the_verdicts_of_predict(scanner, tmp_path):
    log, port = write(tmp_path / "a.log", scan_rows("lemon", 30, 20)), tmp_path / "port"
    expected = verdicts(edgegas("predict", scanner, log, "--json").objects)
    with Process(*EDGEGAS, "replay", log, "--link", port, "--speed", 1000):
        eventually(port.exists)
        with running(scanner, port, "--once") as run:
            assert run.wait() == 0
    assert verdicts(run.events()) == expected
    assert expected[-1][0] == "lemon"


def test_a_stream_joined_after_the_header_still_drops_invalid_rows(scanner):
    rows = scan_rows("coffee", 30, 21)
    rows[103] = rows[103].replace("b0", "a0")
    with running(scanner, "-") as run:
        run.type("\n".join(rows[3:]))
        run.process.stdin.close()
        assert run.wait() == 0
    assert [gas for gas, _ in verdicts(run.events())][-20:] == ["coffee"] * 20
    assert len(verdicts(run.events())) == 28


def test_a_frozen_scan_is_stuck_within_minutes_though_one_step_is_always_pinned(scanner):
    monitor, random = Monitor(scanner), np.random.default_rng(0)
    scans = CLEAN_OHMS * np.exp(random.normal(0, 0.01, (60, 10)))
    scans[:, 1], scans[30:] = PINNED_OHMS, scans[30]
    events = monitor.feed(scans, np.arange(60) * STEP_MS[-1] / 1000)
    (stuck,) = (event for event in events if getattr(event, "reason", None) == "stuck")
    assert 0 < stuck.time_s - 30 * STEP_MS[-1] / 1000 < 360


def test_a_kits_folders_train_with_no_options(shared, tmp_path):
    edgegas("train", shared / "data" / "bosch-kit", "-o", tmp_path / "m.onnx").succeeded()
    (facts,) = edgegas("inspect", tmp_path / "m.onnx", "--json").objects
    assert facts["labels"] == ["air", "chocolate", "coffee"]
    assert len(facts["channels"]) == 10


def test_a_kits_file_that_a_power_cut_tore_gives_its_whole_scans(shared, tmp_path):
    path = shutil.copy(shared / "data/bosch-kit/coffee/kit.bmerawdata", tmp_path / "a.bmerawdata")
    whole = read_recordings(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    for torn, sensor in zip(read_recordings(path), whole, strict=True):
        assert 0 < len(torn) < len(sensor)
        np.testing.assert_array_equal(torn.values, sensor.values[: len(torn)])


def test_a_log_of_invalid_rows_is_refused_for_that(tmp_path):
    rows = [row.replace("b0", "a0") for row in scan_rows("air", 12)]
    edgegas("inspect", write(tmp_path / "a.log", rows)).failed("invalid")
