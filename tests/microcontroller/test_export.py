"""`export` and its C, on this machine and on simulated smells."""

import json
import re
import shutil
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from cores import HERE, XTENSA, program, run
from jars import LEVELS, ageing, dosed, dosed_sittings, sittings, steady, write
from support import ROOT, edgegas, sh, tool

from edgegas import Monitor
from edgegas.microcontroller import check
from edgegas.microcontroller.small import SmallModel
from edgegas.microcontroller.teacher import Teacher
from edgegas.microcontroller.wiring import wiring_of
from edgegas.model.file import ModelFile
from edgegas.model.inference import Model
from edgegas.samples.channels import Channel, Channels
from edgegas.sensors.choice import HeaterChoice
from edgegas.training.export.parity import ExportError

AIR, COFFEE, TEA = (np.array(LEVELS[label]) for label in ("air", "coffee", "tea"))
HOSTILE = ['a"b\\c', "??/ */ %s {{ 7 }}", "Кофе 🍵", "unknown"]


def with_fault(frames, channel, reading):
    frames[100:200, channel] = reading
    return frames


def ramp(start, end, count):
    return steady(np.linspace(start, end, count), count)


STREAMS = {
    "coffee": lambda: np.vstack([steady(AIR, 200), steady(COFFEE, 200), steady(TEA, 200)]),
    "unfamiliar": lambda: np.vstack([steady(AIR, 200), steady([0, 0.2, 1.5], 200)]),
    "settling": lambda: np.vstack([ramp(AIR + 2, AIR, 200), steady(AIR, 200)]),
    "slow_rise": lambda: np.vstack([steady(AIR, 4000), ramp(AIR, COFFEE, 9000)]),
    "gap": lambda: with_fault(steady(COFFEE, 400), 1, np.nan),
    "railed": lambda: with_fault(steady(COFFEE, 400), 2, 0),
    "stuck": lambda: with_fault(steady(COFFEE, 400), 0, 740),
    "drift": lambda: steady(COFFEE, 6000, shift=0.1),
}


def replay_of(export):
    """Built just as the manual says."""
    sources = [*export.glob("*.c"), export / "examples/replay.c"]
    sh(tool("cc"), "-std=c99", f"-I{export}", *sources, "-lm", "-o", export.parent / "replay")
    return export.parent / "replay"


@pytest.fixture(scope="module")
def replay(jars_export):
    return replay_of(jars_export)


def assert_same_events(replay, model, log):
    given = list(map(json.loads, sh(replay, input=log.read_text()).splitlines()))
    wanted = edgegas("predict", model, log, "--json").objects
    assert len(given) == len(wanted)
    for ours, theirs in zip(given, wanted, strict=True):
        assert ours.keys() == theirs.keys()
        for key, value in (theirs | {"source": "-"}).items():
            if key == "amount" and value:
                assert ours[key].pop("unit") == value.pop("unit")
                assert ours[key] == pytest.approx(value, rel=0.011)
            else:
                assert ours[key] == pytest.approx(
                    value, abs=0.011 if key in ("drift", "grade") else 1e-3
                )
    return given


@pytest.mark.parametrize("story", STREAMS)
def test_the_c_prints_the_events_that_predict_does(jars_export, replay, tmp_path, story):
    log = write(tmp_path / "log.csv", STREAMS[story]())
    events = assert_same_events(replay, jars_export / "model.onnx", log)
    assert any(story in event.values() for event in events)


def test_uneven_times_and_a_hole_are_taken_as_on_the_pi(jars_export, replay, tmp_path):
    times_s = np.cumsum(np.random.default_rng(0).choice([0.5, 0.75, 1.25], 600))
    times_s[300:] += 30
    table = np.c_[times_s, steady(COFFEE, 600)]
    np.savetxt(tmp_path / "log.csv", table, "%.6g", ",", header="time_s,a,b,c", comments="")
    events = assert_same_events(replay, jars_export / "model.onnx", tmp_path / "log.csv")
    assert {"gap", "coffee"} <= {event.get("gas") or event.get("reason") for event in events}


def test_a_slow_board_and_a_clock_that_goes_back_are_named_as_on_the_pi(
    jars_export, replay, tmp_path
):
    def log_of(intervals_s):
        table = np.c_[np.cumsum(intervals_s), steady(COFFEE, len(intervals_s))]
        np.savetxt(tmp_path / "log.csv", table, "%.6g", ",", header="time_s,a,b,c", comments="")
        return tmp_path / "log.csv"

    slowing = log_of(np.repeat([1, 3, 1], 200))
    events = assert_same_events(replay, jars_export / "model.onnx", slowing)
    faults = [event["reason"] for event in events if event.get("state") == "fault"]
    assert faults == ["too_slow"]
    assert [event["gas"] for event in events if "gas" in event][-1] == "coffee"
    printed = sh(replay, input=log_of([*[1] * 200, -150, *[1] * 200]).read_text())
    assert '"state": "fault", "reason": "restart"' in printed


def test_the_c_gives_the_grades_that_predict_does(graded, tmp_path):
    edgegas("export", graded, "-o", tmp_path / "c", "--folds", 0).succeeded()
    log = write(tmp_path / "log.csv", steady(ageing(np.linspace(0, 4, 3000)), 3000))
    events = assert_same_events(replay_of(tmp_path / "c"), tmp_path / "c/model.onnx", log)
    grades = [event["grade"] for event in events if event.get("candidates")]
    assert {round(grade) for grade in grades} == {0, 1, 2}


def test_the_c_keeps_the_watch_that_predict_does(tmp_path):
    data = sittings(tmp_path / "data", 2, labels=["air"])
    edgegas("train", data, "-o", tmp_path / "m.onnx", "--clean-label", "air").succeeded()
    edgegas("export", tmp_path / "m.onnx", "-o", tmp_path / "c").succeeded()
    edgegas("export", tmp_path / "m.onnx", "-o", tmp_path / "a", "--target", "arduino").succeeded()
    assert "is_exposed()" in (tmp_path / "a/examples/Bme688/Bme688.ino").read_text()
    frames = [steady(AIR, 300), steady(TEA, 300), steady(AIR, 300), ramp(AIR, AIR + 1.5, 9000)]
    log = write(tmp_path / "log.csv", np.vstack(frames))
    events = assert_same_events(replay_of(tmp_path / "c"), tmp_path / "c/model.onnx", log)
    reasons = [event["reason"] for event in events if event.get("state") == "exposed"]
    assert reasons == ["unusual", "slow_rise"]


def test_amounts_and_their_intervals_are_the_pis(tmp_path):
    dosed_sittings(tmp_path / "data", (20, 50, 120, 300))
    options = ["--clean-label", "air", "--window", 10, "--folds", 0]
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", *options).succeeded()
    edgegas("export", tmp_path / "m.onnx", "-o", tmp_path / "c", "--folds", 0).succeeded()
    frames = np.vstack([dosed(ppm, 99) for ppm in (80, 700)])
    log = write(tmp_path / "log.csv", frames)
    events = assert_same_events(replay_of(tmp_path / "c"), tmp_path / "c/model.onnx", log)
    first = next(event["amount"] for event in events if event.get("amount"))
    assert first["low"] < 80 < first["high"]
    assert [event for event in events if "amount" in event][-1]["amount"] is None


def test_the_c_judges_a_model_with_newer_air_as_the_pi_does(jars, tmp_path):
    batch = sittings(tmp_path / "batch", 1, 70, shift=-0.8, labels=["air"])
    edgegas("update", jars, batch, "-o", tmp_path / "m.onnx").succeeded()
    edgegas("export", tmp_path / "m.onnx", "-o", tmp_path / "c").succeeded()
    stays = [("air", -0.8), ("coffee", 0), ("air", -0.8), ("tea", -0.4), ("coffee", -0.8)]
    frames = np.vstack([steady(LEVELS[label], 200, 70, shift) for label, shift in stays])
    log = write(tmp_path / "log.csv", frames)
    events = assert_same_events(replay_of(tmp_path / "c"), tmp_path / "c/model.onnx", log)
    names = [gas for gas, _ in groupby(event["gas"] for event in events if event.get("gas"))]
    assert names == ["coffee", "tea", "coffee"]


def test_two_devices_rezero_save_and_load_by_themselves(jars_export):
    main, casts = ROOT / "tests/c/test_nose.c", "-fsanitize=float-cast-overflow"
    assert run(program(jars_export, main, HERE, casts), HERE) == "passed\n"


def test_the_self_check_fails_when_a_table_is_damaged(jars_export, tmp_path):
    export = shutil.copytree(jars_export, tmp_path / "c")
    assert "passed" in run(program(export, export / "examples/self_check.c", HERE), HERE)
    tables = export / "edgegas_model.c"
    tables.write_text(tables.read_text().replace(".scale = ", ".scale = 0.1f * ", 1))
    with pytest.raises(AssertionError, match="FAILED"):
        run(program(export, export / "examples/self_check.c", HERE), HERE)


def test_an_export_fails_if_its_tables_are_not_the_graphs(jars):
    file = ModelFile.read(jars)
    teacher = Teacher.of(file, *file.contents(with_store=True))
    small = SmallModel.of(teacher, 8)
    small.fields["network"]["label_biases"][0] += 3
    with pytest.raises(ExportError):
        check.require_parity(small, teacher)


def test_it_prints_both_scores_and_keeps_to_a_budget(jars, tmp_path):
    export = ["export", jars, "-o", tmp_path / "c"]
    (usual,) = edgegas(*export, "--json").objects
    assert usual["held_out"]["small"]["right"] > 0.8
    assert usual["held_out"]["small"] == pytest.approx(usual["held_out"]["full"], abs=0.03)
    budget = usual["flash_bytes"] - 500
    (tight,) = edgegas(*export, "--flash", budget, "--folds", 0, "--json").objects
    assert budget - 50 < tight["flash_bytes"] <= budget
    assert tight["units"] < usual["units"]
    edgegas(*export, "--flash", "8kB").failed("kB of flash", "--flash")
    edgegas(*export, "--ram", "1k").failed("kB of RAM", "--window")
    printed = edgegas(*export, "--folds", 2).succeeded().out
    assert all(words in printed for words in ("the Pi's model", "the small model", "flash", "RAM"))


def test_what_cannot_be_exported_is_refused_with_a_cure(trained, continuous, jars, tmp_path):
    out = tmp_path / "out"
    edgegas("export", trained, "-o", out).failed("puffs", "--framing continuous")
    edgegas("export", continuous, "-o", out, "--target", "arduino").failed("no times", "--rate")
    assert not out.exists()
    (tmp_path / "README.md").write_text("mine")
    edgegas("export", jars, "-o", tmp_path).failed("other things", status=2)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_the_small_model_runs_on_a_pi_and_says_that_it_cannot_learn(jars_export, tmp_path):
    small = jars_export / "model.onnx"
    events = Monitor(Model.load(small)).feed(steady(TEA, 200), np.arange(200))
    assert "tea" in {getattr(event, "gas", None) for event in events}
    edgegas("inspect", small).succeeded()
    batch = sittings(tmp_path / "batch", 1, seed=50)
    edgegas("update", small, batch, "-o", tmp_path / "m.onnx").failed("exported from")
    edgegas("export", small, "-o", tmp_path / "again").failed("exported from")


@pytest.mark.parametrize("name", ["format-1/continuous", "format-2/steady", "format-2/scans"])
def test_models_of_earlier_releases_can_be_exported(tmp_path, name):
    edgegas("export", ROOT / f"tests/{name}.onnx", "-o", tmp_path / "c", "--folds", 0).succeeded()
    check_path = tmp_path / "c/examples/self_check.c"
    assert "passed" in run(program(tmp_path / "c", check_path, HERE), HERE)


def test_labels_stay_text_and_no_name_of_a_file_is_given_away(tmp_path):
    levels = dict(zip(HOSTILE, [AIR, COFFEE, TEA, [1, 1, 1]], strict=True))
    rows = ["time_s,a */ x,b??/,c,label"]
    for day in range(3):
        for number, (label, level) in enumerate(levels.items()):
            quoted = '"' + label.replace('"', '""') + '"'
            frames = steady(level, 100, 10 * day + number)
            rows += [f"{len(rows) + n},{a},{b},{c},{quoted}" for n, (a, b, c) in enumerate(frames)]
    (tmp_path / "secret-cellar.csv").write_text("\n".join(rows), "utf-8")
    options = ["--label-column", "label", "--framing", "continuous", "--window", 5, "--folds", 0]
    edgegas(
        "train", tmp_path / "secret-cellar.csv", "-o", tmp_path / "m.onnx", *options
    ).succeeded()
    for target in ("c", "arduino", "esphome"):
        words = ["-o", tmp_path / target, "--target", target, "--folds", 0]
        edgegas("export", tmp_path / "m.onnx", *words).succeeded()
        files = [path for path in (tmp_path / target).rglob("*") if path.is_file()]
        assert not any(b"cellar" in path.read_bytes() for path in files)
    assert not any("??" in path.read_text() for path in (tmp_path / "esphome").glob("*.yaml"))
    assert '"unknown (label)"' in next(tmp_path.glob("esphome/*/*/edgegas.cpp")).read_text()
    frames = np.vstack([steady(level, 150) for level in levels.values()])
    frames[-20:, 1] = np.nan
    log = write(tmp_path / "log.csv", frames, "a */ x,b??/,c")
    events = assert_same_events(replay_of(tmp_path / "c"), tmp_path / "c/model.onnx", log)
    assert {event.get("gas") for event in events} == {None, *HOSTILE}
    assert events[-1]["channel"] == "b??/"


def test_a_later_export_replaces_only_what_an_earlier_one_wrote(jars, ladder, tmp_path):
    words = ["-o", tmp_path / "e", "--folds", 0, "--target", "esphome"]
    edgegas("export", jars, *words).succeeded()
    (tmp_path / "e/secrets.yaml").write_text("mine")
    for _ in range(2):
        assert "secrets.yaml" in edgegas("export", ladder, *words).succeeded().err
    assert (tmp_path / "e/secrets.yaml").read_text() == "mine"
    assert '"weak"' in (tmp_path / "e/components/edgegas/edgegas_model.c").read_text()
    edgegas("export", jars, *words[:-2]).failed("--target esphome", status=2)
    shutil.copy(jars, tmp_path / "e/model.onnx")
    edgegas("export", ladder, *words).failed("model.onnx", "changed", status=2)
    assert (tmp_path / "e/model.onnx").read_bytes() == jars.read_bytes()


def test_replay_finds_channels_by_name_or_says_why_not(jars_export, replay, tmp_path):
    frames = steady(TEA, 200)
    log = write(tmp_path / "log.csv", np.c_[frames[:, [1, 0]], frames], "b,a,x,y,c")
    events = assert_same_events(replay, jars_export / "model.onnx", log)
    assert {event.get("gas") for event in events} == {None, "tea"}
    for text, cause in {
        "time_s,b,x,c\n0,1,2,3": "lacks",
        "time_ms,a,b,c\n0,1,2,3": "in ms",
        "0,1,2": "too few",
        '"0","1","2","3"': "No line",
    }.items():
        with pytest.raises(AssertionError, match=cause):
            sh(replay, input=text)


def test_the_driver_is_offered_only_with_a_heater_that_has_the_recordings_pace(tmp_path):
    header = "time_s," + ",".join(f"step {n} (ohm)" for n in range(10))
    for number, (label, levels) in enumerate(LEVELS.items()):
        frames = np.tile(steady(levels, 60, number), 4)[:, :10]
        table = np.c_[27.44 * np.arange(60), frames]
        np.savetxt(tmp_path / f"{label}.csv", table, "%g", ",", header=header, comments="")
    edgegas("train", tmp_path, "-o", tmp_path / ".m.onnx", "--folds", 0).succeeded()
    export = ["export", tmp_path / ".m.onnx", "-o", tmp_path / "e", "--target=esphome", "--folds=0"]
    assert "--heater-profile" in edgegas(*export).succeeded().err
    assert "bme68x" not in (tmp_path / "e/esp32.yaml").read_text()
    edgegas(*export, "--heater-profile", "HP-354").failed("pace", status=2)
    edgegas(*export, "--heater-profile", "HP-322").succeeded()
    assert "bme68x" in (tmp_path / "e/esp32.yaml").read_text()


def wiring_for(model, rate_hz=1, pins=3):
    card = Model.load(model).card
    signal = replace(card.signal, rate_hz=rate_hz, channels=card.signal.channels[:1] * pins)
    channels = Channels(tuple(Channel(f"mq{n}", "V") for n in range(pins)))
    card = replace(card, signal=signal, expected=replace(card.expected, channels=channels))
    return wiring_of(card, HeaterChoice())


@pytest.mark.parametrize(
    ("rate_hz", "read_hz", "kept_every"), [(10.02, 10, 1), (18.5, 20, 1), (0.10001, 1, 10)]
)
def test_the_analog_example_reads_at_the_models_rate(jars, rate_hz, read_hz, kept_every):
    wiring = wiring_for(jars, rate_hz)
    assert (wiring.rate_hz, wiring.kept_every) == (read_hz, kept_every)


def test_the_analog_example_names_no_pin_that_a_mega_lacks(jars):
    assert wiring_for(jars, pins=16).is_analog
    assert not wiring_for(jars, pins=17).is_analog


def test_replay_turns_counts_and_volts_into_ohms_as_predict_does(divided, tmp_path):
    edgegas("export", divided, "-o", tmp_path / "c", "--folds", 0).succeeded()
    replay, counts = replay_of(tmp_path / "c"), steady(TEA, 120).round()
    volts = counts * 5 / 1024
    given = {"": counts, " (V)": volts, " (mV)": 1000 * volts, " (ohm)": 1e4 * (5 / volts - 1)}
    for unit, frames in given.items():
        log = write(tmp_path / "log.csv", frames, ",".join(name + unit for name in "abc"))
        events = assert_same_events(replay, tmp_path / "c/model.onnx", log)
        assert {event.get("gas") for event in events} == {None, "tea"}
    with pytest.raises(AssertionError, match="no ADC count"):
        sh(replay, input=write(log, volts).read_text())


def test_no_example_drives_an_esps_flash_or_bus(jars, tmp_path):
    edgegas("export", jars, "-o", tmp_path, "--target", "arduino", "--folds", 0).succeeded()
    taken_on = {
        "ESP32 CONFIG_IDF_TARGET_ESP32": {*range(6, 12), 21, 22},
        "ESP32 CONFIG_IDF_TARGET_ESP32C3": {8, 9, *range(11, 20)},
        "ESP32 CONFIG_IDF_TARGET_ESP32S3": {8, 9, 19, 20, *range(26, 38)},
        "ESP8266": {*range(4, 12)},
        "__AVR__": set(range(70)) - {8, 9},
    }
    for sketch in ("AnalogPins", "Bme688"):
        text = (tmp_path / f"examples/{sketch}/{sketch}.ino").read_text().replace("#include", "//")
        for macros, taken in taken_on.items():
            code = sh(tool("cc"), "-E", *(f"-D{m}" for m in macros.split()), "-", input=text)
            pins = set(map(int, re.findall(r"_PIN = (\d+)", code)))
            assert pins
            assert not pins & taken


def test_it_compiles_for_xtensa(jars_export, tmp_path):
    sources = [*jars_export.glob("*.c"), *jars_export.glob("examples/*.c")]
    sh(tool(XTENSA[0]), *XTENSA[1:], f"-I{jars_export}", "-c", *sources, cwd=tmp_path)
    assert len(list(tmp_path.glob("*.o"))) == len(sources)
