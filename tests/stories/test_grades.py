"""How far gone is it? The pieces are simulated, but for those of beef."""

import numpy as np
import openpyxl
import pytest
from jars import GRADES, ageing, pieces, sittings, steady
from support import edgegas, finals, states

from edgegas import Monitor
from edgegas.datasets import dataset
from edgegas.live.outputs import home_assistant
from edgegas.live.outputs.web.words import headline
from edgegas.live.status import Status
from edgegas.model.inference import Model
from edgegas.reading.options import ReadOptions

ORDER = ("--order", ",".join(GRADES))


def verdicts_at(model, ages):
    return finals(Monitor(model).feed(steady(ageing(ages), len(ages), seed=50)))


def test_the_grade_rises_as_a_piece_ages_and_candidates_are_neighbours(graded):
    verdicts = [each for each in verdicts_at(graded, np.linspace(0, 2, 3000)) if each.candidates]
    grades = [verdict.grade for verdict in verdicts]
    assert grades[0] < 0.2
    assert grades[-1] > 1.8
    assert np.diff(grades[::20]).min() > -0.1
    lists = {frozenset(verdict.candidates) for verdict in verdicts}
    assert {each for each in lists if len(each) > 1} == {
        frozenset(GRADES[:2]),
        frozenset(GRADES[1:]),
    }


@pytest.mark.parametrize("age", [3, 5, 10])
def test_a_piece_beyond_all_training_is_the_last_grade(graded, age):
    verdict = verdicts_at(graded, np.full(200, age))[-1]
    assert (verdict.gas, verdict.grade) == ("spoiled", 2)


def test_the_page_and_home_assistant_give_two_grades_in_their_order(graded):
    status, titles = Status(Model.load(graded).card), set()
    for event in Monitor(graded).feed(steady(ageing(np.linspace(0, 1, 2000)), 2000)):
        status = status.after(event)
        titles.add(headline(status).title)
    assert "fresh to stale?" in titles
    assert not any("stale to fresh" in title for title in titles)
    assert home_assistant.values(status)["grade"] == pytest.approx(1, abs=0.3)
    assert any("/grade/" in topic for topic, _ in home_assistant.discovery("a", status.card))


@pytest.mark.parametrize("paces", [(1, 1, 1, 1), (1, 9, 3, 27)])
def test_the_score_says_when_a_clock_would_do_as_well(tmp_path, paces):
    options = [*ORDER, "--window", 60, "--folds", 2, "--report", tmp_path / "r.html", "--json"]
    data = pieces(tmp_path / "data", paces)
    (score,) = edgegas("train", data, "-o", tmp_path / "m.onnx", *options).objects
    assert any("A clock alone" in each for each in score["warnings"]) == (len(set(paces)) == 1)
    assert score["bad_called_good"] == 0
    assert (tmp_path / "r.html").read_text().count("against time") == 1 + len(paces)


def test_an_update_keeps_the_order(graded, tmp_path):
    batch = pieces(tmp_path / "batch", (1, 2), seed=70)
    edgegas("update", graded, batch, "-o", tmp_path / "m.onnx").succeeded()
    assert verdicts_at(tmp_path / "m.onnx", np.ones(200))[-1].grade == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("order", "words"),
    [("fresh,stail", "stail"), ("fresh,stale", "leaves out spoiled"), ("fresh,fresh", "once")],
)
def test_an_order_that_does_not_fit_the_labels_is_refused(tmp_path, order, words):
    data = pieces(tmp_path / "data", (1,))
    edgegas("train", data, "-o", tmp_path / "m.onnx", "--order", order).failed(words, status=2)


def test_the_published_workbook_of_beef_reads_as_it_is_and_without_its_count(shared):
    data = dataset.load(shared / "data" / "beef-workbook.xlsx", ReadOptions(label_column="Label"))
    assert len({item.specimen for item in data.items}) == 12
    assert data.counts == dict.fromkeys("1234", 12)
    first = data.items[0].recording
    assert (len(first.channels.gas), first.rate_hz) == (11, pytest.approx(1 / 60, rel=0.01))
    assert any("TVC" in note and "gives the label away" in note for note in data.notes)


@pytest.mark.parametrize("columns", [(), ("a,b,c,stage",)])
def test_a_number_for_each_label_is_left_out_unless_it_is_asked_for(tmp_path, columns):
    workbook, ages = openpyxl.Workbook(), np.repeat([0, 1, 2], 40)
    for seed in range(2):
        sheet = workbook.create_sheet(f"loaf {seed}")
        sheet.append(["Minute", "a", "b", "c", "stage", "verdict"])
        for minute, frame in enumerate(steady(ageing(ages), len(ages), seed).tolist()):
            sheet.append([minute, *frame, int(ages[minute]) + 1.5, GRADES[ages[minute]]])
    workbook.save(tmp_path / "bread.xlsx")
    data = dataset.load(tmp_path / "bread.xlsx", ReadOptions(columns, label_column="verdict"))
    assert data.items[0].recording.channels.names == ("a", "b", "c", *["stage"] * len(columns))


def test_clean_air_is_not_the_last_grade_of_a_smell_that_fades(tmp_path):
    levels = {
        "air": [0, 0, 0],
        "fresh": [1.5, 1.2, 1],
        "stale": [1, 0.8, 0.7],
        "flat": [0.5, 0.4, 0.3],
    }
    data = sittings(tmp_path / "data", 2, levels=levels)
    options = ["--clean-label", "air", "--order", "fresh,stale,flat", "--folds", 0]
    edgegas("train", data, "-o", tmp_path / "m.onnx", *options).succeeded()
    events = Monitor(tmp_path / "m.onnx").feed(steady([-0.05] * 3, 300, seed=77))
    assert states(events) == ["warming_up", "clean_air"]
