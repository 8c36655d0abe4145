"""Smells that stay, simulated as steady levels on three channels."""

from dataclasses import replace
from functools import reduce
from itertools import groupby

import numpy as np
import pytest
from jars import LADDER, LEVELS, sittings, steady, write
from support import EDGEGAS, Process, conditions, edgegas, eventually, gases

from edgegas import Monitor
from edgegas.events import Drift
from edgegas.live.outputs.web.words import headline
from edgegas.live.status import Status


def test_recordings_with_no_onset_are_scored_by_sitting(jars_training):
    assert "smells that stay" in jars_training[1].err
    assert "by sitting" in jars_training[1].out
    assert "cannot tell" not in jars_training[1].out


def test_with_one_sitting_the_headline_says_what_it_cannot_tell(tmp_path):
    result = edgegas("train", sittings(tmp_path / "data", 1), "-o", tmp_path / "m.onnx").succeeded()
    assert "cannot tell the smell from the day" in result.out
    assert "Record a second sitting" in result.out + result.err


def test_humidity_that_gives_the_label_away_is_warned_of(tmp_path):
    for seed in range(12):
        label = ["coffee", "tea"][seed % 2]
        frames = np.c_[steady(LEVELS[label], 30, seed), np.full(30, 40 + 20 * (seed % 2))]
        write(tmp_path / "data" / label / str(seed // 2) / "a.csv", frames, "a,b,c,humidity")
    result = edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx").succeeded()
    assert "ambient channels and the time alone" in result.out + result.err


def test_a_name_survives_one_odd_window_and_follows_a_change_within_three(jars):
    coffee, tea = steady(LEVELS["coffee"], 200, 50), steady(LEVELS["tea"], 200, 51)
    coffee[150:160] = tea[:10]
    names = gases(Monitor(jars).feed(np.vstack([coffee, tea])))
    assert "tea" not in names[:20]
    assert set(names[22:]) == {"tea"}


@pytest.mark.parametrize("recovery_s", [20, 60, 180])
def test_a_smell_that_fades_is_not_named_as_a_weaker_one_on_its_way(recovery_s, ladder):
    fading = steady(np.outer(np.exp(-np.arange(1500) / recovery_s), LADDER["strong"]), 1500, 60)
    strong = steady(LADDER["strong"], 200, 60)
    events = Monitor(ladder).feed(np.vstack([strong, fading]))
    assert set(gases(events)) == {"strong", None}
    assert conditions(events)[-1] == ("clean_air", None)


@pytest.mark.parametrize("rise_s", [20, 60, 180])
def test_a_smell_that_builds_up_is_named_only_as_itself(rise_s, ladder):
    rising = steady(np.outer(-np.expm1(-np.arange(1500) / rise_s), LADDER["strong"]), 1500, 60)
    names = gases(Monitor(ladder).feed(np.vstack([steady(LADDER["air"], 200, 60), rising])))
    assert "weak" not in names
    assert names[-1] == "strong"


def test_a_shifted_baseline_names_nothing_until_it_is_zeroed(jars):
    monitor = Monitor(jars)
    air, coffee = (steady(LEVELS[label], 200, 52, shift=0.35) for label in ("air", "coffee"))
    events = monitor.feed(coffee) + monitor.feed(air)
    assert not any(gases(events))
    assert ("clean_air", None) not in conditions(events)
    monitor.rezero()
    assert conditions(monitor.feed(air))[-1] == ("clean_air", None)
    assert gases(monitor.feed(coffee))[-1] == "coffee"


def test_the_page_suggests_a_rezero_only_once_a_sensor_has_had_time_to_recover(jars):
    monitor = Monitor(jars)
    status = Status(monitor.model.card, "", monitor.memory)
    details = []
    for seconds in (200, 200):
        events = monitor.feed(steady(LEVELS["air"], seconds, 52, shift=-0.8))
        status = reduce(Status.after, events, status)
        details.append(headline(replace(status, resting_s=monitor.resting_s)).detail)
    assert details[0].endswith("may still be recovering.")
    assert details[1].endswith("re-zero.")


def test_a_batch_of_clean_air_wins_back_a_shifted_sensor(jars, tmp_path):
    batch = sittings(tmp_path / "batch", 1, seed=70, shift=0.35, labels=["air"])
    edgegas("update", jars, batch, "-o", tmp_path / "m.onnx").succeeded()
    tea = steady(LEVELS["tea"], 200, 70, shift=0.35)
    assert gases(Monitor(tmp_path / "m.onnx").feed(tea))[-1] == "tea"


def test_a_few_windows_of_a_strange_smell_are_no_drift(jars):
    frames = np.vstack([steady(LEVELS["air"], 600, 54), steady([1.5, 0, 1.5], 120, 55)])
    drifts = [event for event in Monitor(jars).feed(frames) if isinstance(event, Drift)]
    assert drifts
    assert not any(drift.batch_due for drift in drifts)


def test_a_model_that_learned_nothing_says_so_and_gives_no_all_clear(tmp_path):
    """The paper's features do not see the level."""
    options = ["-o", tmp_path / "m.onnx", "--clean-label", "air", "--recipe", "paper"]
    result = edgegas("train", sittings(tmp_path / "data", 3), *options).succeeded()
    assert "no better than chance" in result.out
    events = Monitor(tmp_path / "m.onnx").feed(steady(LEVELS["tea"], 1500, 56))
    assert ("clean_air", None) not in conditions(events)


def test_a_warm_up_is_not_named_on_its_way_through_a_smell(jars):
    ramp = np.exp(-np.arange(900) / 100)[:, None] * np.array(LEVELS["coffee"]) * 1.3
    events = Monitor(jars).feed(steady(ramp, 900, 53))
    assert not any(gases(events))
    assert conditions(events)[-1] == ("clean_air", None)


def test_food_that_spoils_slowly_changes_its_name_once(tmp_path):
    def day(seed):
        rise = 0.7 / (1 + np.exp((1500 - np.arange(3000)) / 400))
        return steady(rise[:, None], 3000, seed)

    (tmp_path / "labels.csv").write_text("start;end;label\n0;25 min;fresh\n25 min;;spoiled\n")
    options = ["--label-ranges", tmp_path / "labels.csv", "--folds", 0, "--window", 10]
    edgegas("train", write(tmp_path / "log.csv", day(0)), "-o", tmp_path / "m.onnx", *options)
    names = gases(Monitor(tmp_path / "m.onnx").feed(day(0) * 1.01))
    assert [name for name, _ in groupby(filter(None, names))] == ["fresh", "spoiled"]
    assert all(names[:100] + names[-100:]), "only the change itself may go unnamed"


def test_ranges_that_overlap_are_refused_by_line(tmp_path):
    (tmp_path / "labels.csv").write_text("start,end,label\n0,200,fresh\n100,300,spoiled\n")
    log = write(tmp_path / "log.csv", steady(0, 300))
    options = ["-o", tmp_path / "m.onnx", "--label-ranges", tmp_path / "labels.csv"]
    edgegas("train", log, *options).failed("line 3", "overlaps")


@pytest.mark.parametrize("option", [("--labels", "air,tea"), ("--skip-labels", "coffee")])
def test_labels_are_chosen_without_copying_folders(tmp_path, option):
    data = sittings(tmp_path / "data", 2)
    edgegas("train", data, "-o", tmp_path / "m.onnx", "--folds", 0, *option).succeeded()
    assert edgegas("inspect", tmp_path / "m.onnx", "--json").objects[0]["labels"] == ["air", "tea"]


def test_a_hundred_labels_train_from_short_clips(tmp_path):
    patterns = 0.4 * np.array(list(np.ndindex(5, 5, 4)))
    for number, levels in enumerate(patterns):
        for day in range(2):
            clip = steady(levels, 8, 2 * number + day)
            write(tmp_path / "data" / f"smell-{number}" / str(day) / "a.csv", clip)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    verdict = Monitor(tmp_path / "m.onnx").feed(steady(patterns[37], 8, 999))[-1]
    assert verdict.likeliest == "smell-37"


def test_recordings_without_times_report_samples(continuous, records):
    printed = edgegas("predict", continuous, records / "ethanol.txt").succeeded().out
    assert "sample" in printed.splitlines()[-1]


def test_record_keeps_every_channel_of_each_jar_in_a_folder_for_the_day(tmp_path):
    port = tmp_path / "port"
    with Process(*EDGEGAS, "simulate", "--link", port, "--speed", 200, "--sensors", 3):
        eventually(port.exists)
        options = ["--labels", "tea,coffee", "--steady", "1m", "--no-prompts", "--port", port]
        edgegas("record", tmp_path / "data", *options).succeeded()
    files = sorted((tmp_path / "data").glob("[!.]*/????-??-??/*.csv"))
    assert [file.parts[-3] for file in files] == ["coffee", "coffee", "tea", "tea"]
    (facts,) = edgegas("inspect", files[0], "--json").objects
    assert len(facts["channels"]) == 3
    assert facts["duration_s"] >= 59
