"""What `train` holds out, and what it then says."""

import html
import re
import shlex
from datetime import date, timedelta

import numpy as np
import pytest
from jars import BRIEF, LEVELS, sittings, steady, write
from support import GASES, edgegas, gases, states

from edgegas import Monitor
from edgegas.datasets import dataset
from edgegas.reading.options import ReadOptions
from edgegas.simulation.sensor import Sensor, write_data_set, write_recording
from edgegas.training.data.splits import by_sitting, held_out_splits

FIRST_DAY = date(2026, 3, 1)


def dated(folder, days, levels=LEVELS, drift_a_day=0.0):
    for day in range(days):
        for number, label in enumerate(levels):
            frames = steady(levels[label], BRIEF, 10 * day + number, drift_a_day * day)
            write(folder / label / str(FIRST_DAY + timedelta(day)) / "a.csv", frames)
    return folder


def train(folder, *options):
    model = folder.with_suffix(".onnx")
    return edgegas("train", folder, "-o", model, "--window", 10, *options)


def splits_of(folder):
    return held_out_splits(by_sitting(dataset.load(folder, ReadOptions()).items), 4, True)


def text_of(report):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", report.read_text())).split())


def test_later_days_are_each_tested_once_by_a_model_of_earlier_ones(tmp_path):
    splits = splits_of(dated(tmp_path, 12))
    assert splits.kind == "later days"
    for fold in splits.folds:
        assert max(i.day for i in fold.train) < min(i.day for i in fold.test + fold.further)
    tested = [item.name for fold in splits.folds for item in fold.test]
    assert len(tested) == len(set(tested)) == 3 * 8


@pytest.mark.parametrize(("days", "kind"), [(2, "sittings"), (3, "sittings"), (4, "later days")])
def test_it_takes_two_days_to_learn_from_and_two_to_test_on(tmp_path, days, kind):
    assert splits_of(dated(tmp_path, days)).kind == kind


def test_the_report_shows_the_names_fall_with_the_days_since_training(tmp_path):
    report = tmp_path / "r.html"
    folder = dated(tmp_path / "data", 15, drift_a_day=0.06)
    assert "on later days" in train(folder, "--report", report).succeeded().out
    rows = re.findall(r"(\d+) to \d+ \d+% (\d+)% \d+% \d+ ", text_of(report))
    (soonest, at_first), *_, (latest, at_last) = np.array(rows, int)
    assert (soonest, latest) == (1, 8)
    assert at_last < at_first - 30


@pytest.mark.parametrize("more", ["a.csv", "2026-03-01/a.csv 2026-03-01/b.csv"])
def test_a_label_that_cannot_be_held_out_stays_out_of_the_headline(tmp_path, more):
    folder = dated(tmp_path / "data", 2)
    for seed, name in enumerate(more.split()):
        write(folder / "smoke" / name, steady([1, 1, 1], 60, seed))
    (score,) = train(folder, "--json").objects
    assert (score["not_scored"], list(score["by_label"])) == (["smoke"], list(LEVELS))
    assert (score["count"], score["chance"]) == (2 * 3 * 3, 1 / 3)
    assert "smoke" in Monitor(folder.with_suffix(".onnx")).model.card.labels


def test_air_is_not_counted_as_a_gas_and_false_alarms_are_counted_as_they_begin(jars, tmp_path):
    air, coffee = (steady(LEVELS[label], 600, 77) for label in ("air", "coffee"))
    write(tmp_path / "air" / "a.csv", np.vstack([air, coffee, air, coffee, air, air]))
    write(tmp_path / "tea" / "a.csv", steady([2, 0, 2], 100))
    (score,) = edgegas("evaluate", jars, tmp_path, "--json").objects
    assert score["false_alarms_per_day"] == pytest.approx(2 * 24, rel=0.01)
    assert score["clean_air_ends_per_day"] == pytest.approx(2 * 24, rel=0.01)
    assert score["not_clean_share"] == pytest.approx(1 / 3, abs=0.02)
    assert (score["named_right"], score["named_none"]) == (0, 1)
    out = edgegas("evaluate", jars, tmp_path).out
    assert re.search(r"0% +0% +100% +0% +tea\n", out)
    assert "48.0 a day (2 in 60 minutes)" in out
    assert "an all-clear ended 2 times" in out
    write(tmp_path / "coffee" / "a.csv", coffee)
    write(tmp_path / "air" / "a.csv", air)
    assert "never gave the right name to tea." in edgegas("evaluate", jars, tmp_path).out


def test_a_puff_in_a_recording_of_clean_air_is_one_false_alarm(trained, tmp_path):
    write_data_set(tmp_path, GASES[:2], 1, seed=50)
    (score,) = edgegas("evaluate", trained, tmp_path, "--json").objects
    assert score["false_alarms_per_day"] is None
    values = Sensor(seed=51).exposure("ethanol")
    write_recording(tmp_path / "air" / "1.csv", values, 5)
    (score,) = edgegas("evaluate", trained, tmp_path, "--clean-label", "air", "--json").objects
    assert score["false_alarms_per_day"] == pytest.approx(86_400 * 5 / len(values), rel=0.01)


def test_a_model_that_is_no_better_than_chance_says_so_first_and_names_nothing(tmp_path):
    labels = np.random.default_rng(0).permutation(list(LEVELS) * 6)
    for number, (label, truth) in enumerate(zip(labels, list(LEVELS) * 6, strict=True)):
        write(tmp_path / "data" / label / f"{number}.csv", steady(LEVELS[truth], BRIEF, number))
    out = train(tmp_path / "data", "--clean-label", "air").succeeded().out
    assert out.startswith("This model is no better than chance on held-out recordings")
    assert "none 100%" in out
    model = tmp_path / "data.onnx"
    for label, levels in LEVELS.items():
        events = Monitor(model).feed(steady(levels, 100, 99))
        assert set(gases(events)) == {None}, label
        assert "clean_air" not in states(events)
    assert "gives no names" in edgegas("inspect", model).out

    edgegas("update", model, sittings(tmp_path / "true", 4, frames=BRIEF), "--force").succeeded()
    assert not Monitor(model).model.card.gives_no_names


def test_specimens_that_differ_more_than_labels_do_are_not_taken_for_them(tmp_path):
    random, rows = np.random.default_rng(1), ["recording,label,specimen"]
    for number in range(8):
        levels = random.uniform(0, 1, 3)
        for take in range(3):
            write(tmp_path / "data" / f"{number}-{take}.csv", steady(levels, 20, 9 * number + take))
            rows.append(f"{number}-{take}.csv,{['ripe', 'green'][number % 2]},fruit {number}")
    (tmp_path / "data" / "recordings.csv").write_text("\n".join(rows))
    (score,) = train(tmp_path / "data", "--json").objects
    assert "by specimen" in score["method"]
    assert not score["better_than_chance"]


def test_the_report_blames_an_odd_recording_and_its_options_work(tmp_path):
    folder, report = sittings(tmp_path / "data", 4, frames=BRIEF), tmp_path / "r.html"
    write(folder / "tea" / "day-3" / "odd.csv", steady(LEVELS["coffee"], BRIEF, 5))
    train(folder, "--report", report).succeeded()
    text = text_of(report)
    assert "What to record next Check tea/day-3/odd.csv: this one recording of tea" in text
    assert text.count("tea/day-3/odd.csv") == 2
    options = shlex.split(html.unescape(re.search("<code>(--column.*?)<", report.read_text())[1]))
    (score,) = train(folder, *options, "--json", "--folds", 0).objects
    assert len(score["channels"]) == len(options)


def test_a_report_fits_a_phone(tmp_path, page):
    levels = {f"{label}_from_the_kitchen_cupboard": own for label, own in LEVELS.items()}
    train(dated(tmp_path / "data", 6, levels), "--report", tmp_path / "r.html").succeeded()
    page.set_content((tmp_path / "r.html").read_text())
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.get_by_alt_text("by label and sitting").count() == 6


def test_an_update_is_reported_by_the_names_that_were_given(nose, aged):
    (result,) = edgegas("update", nose, aged, "--json").objects
    assert (result["before"], result["wrong_before"]) == (0, 0)
    assert result["after"] >= 0.75
    assert "named 0% rightly and 0% wrongly before" in edgegas("inspect", nose).out


def test_a_batch_of_clean_air_says_how_far_that_moved(jars, nose, tmp_path):
    batch = sittings(tmp_path / "stays", 2, seed=40, shift=0.2, labels=["air"])
    notes = edgegas("update", jars, batch, "-o", tmp_path / "m.onnx").succeeded().err
    assert re.search(r"now expects at 3\d\d.* and not .* \(\+2\d%\) on [abc]", notes)
    write_recording(tmp_path / "puffs" / "air" / "1.csv", 1.2 * Sensor().breathe(200), 5)
    notes = edgegas("update", nose, tmp_path / "puffs", "--clean-label", "air").succeeded().err
    assert re.search(r"now expects at .* \(\+(1[7-9]|2[0-3])%\)", notes)
