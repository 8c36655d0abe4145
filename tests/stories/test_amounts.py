"""Amounts, on a simulated sensor whose strength of 1 is called 100 ppm."""

import shutil
from dataclasses import replace

import numpy as np
import onnxruntime
import openpyxl
import pytest
from support import PPM, RATE_HZ, edgegas, finals, puff, watch, write_set

from edgegas import Monitor
from edgegas.datasets import dataset
from edgegas.errors import EdgegasError
from edgegas.events import State
from edgegas.live.outputs import home_assistant
from edgegas.live.status import Status
from edgegas.model.inference import Model
from edgegas.monitor import Memory
from edgegas.reading.options import ReadOptions
from edgegas.recording.doses import wanted_amounts
from edgegas.recording.recorder import Recorder
from edgegas.recording.takes import Timing, remaining_takes
from edgegas.samples.frames import Block
from edgegas.simulation.sensor import Sensor, write_calibration, write_recording
from edgegas.terminal.words import describe


def verdict_on(model, values):
    (verdict,) = finals(watch(model, values))
    return verdict


def test_an_amount_between_the_calibrated_ones_is_right_and_shown_everywhere(calibrated):
    model = Model.load(calibrated)
    verdict = verdict_on(model, puff("ethanol", 100, seed=900))
    amount = verdict.to_dict()["amount"]
    assert amount["value"] == pytest.approx(100, rel=0.05)
    assert 60 < amount["low"] < 100 < amount["high"] < 160
    assert (amount["unit"], verdict.amount_reason) == ("ppm", None)
    assert " ppm (" in describe(verdict)

    status = Status(model.card, "", Memory()).after(State(0, "exposed")).after(verdict)
    sensors = dict(home_assistant.discovery("lab", model.card)).values()
    (sensor,) = (each for each in sensors if each.get("unit_of_measurement") == "ppm")
    key = sensor["unique_id"].removeprefix("lab_")
    assert (sensor["name"], sensor["state_class"]) == ("ethanol amount", "measurement")
    assert home_assistant.values(status)[key] == amount["value"]
    assert home_assistant.values(status.after(State(0, "clean_air")))[key] is None


def test_an_interval_holds_between_only_two_strengths(tmp_path):
    write_calibration(tmp_path / "data", ["ethanol"], [50, 200] * 4)
    edgegas("train", tmp_path / "data", "-o", tmp_path / "m.onnx", "--folds", 0).succeeded()
    amount = verdict_on(tmp_path / "m.onnx", puff("ethanol", 100, seed=900)).amount
    assert amount.low < 100 < amount.high < 2 * amount.low


def test_plain_onnxruntime_gives_the_amounts(calibrated):
    session = onnxruntime.InferenceSession(calibrated)
    assert [each.name for each in session.get_inputs()] == ["features", "stage", "sizes"]
    assert session.get_outputs()[2].name == "amounts"


@pytest.mark.parametrize(
    ("gas", "ppm", "reason"),
    [
        ("methane", 100, "not_calibrated"),
        ("xylene", 100, "no_gas"),
    ],
)
def test_a_missing_amount_has_a_reason(calibrated, gas, ppm, reason):
    verdict = verdict_on(calibrated, puff(gas, ppm, seed=901))
    assert (verdict.amount, verdict.amount_reason) == (None, reason)


def test_a_model_with_no_amounts_gives_none(model):
    event = verdict_on(model, puff("ethanol", 100, seed=902)).to_dict()
    assert (event["gas"], event["amount"], event["amount_reason"]) == ("ethanol", None, None)


def test_an_update_withholds_a_drifted_calibration_until_a_batch_has_amounts(calibrated, tmp_path):
    model, gases = shutil.copy(calibrated, tmp_path), ["ethanol", "methane"]
    aged = puff("ethanol", 100, seed=903, age=0.5)
    write_set(tmp_path / "a", gases, 4, seed=1000, age=0.5, with_amounts=())
    assert "gets no amounts until" in edgegas("update", model, tmp_path / "a").succeeded().err
    verdict = verdict_on(model, aged)
    assert (verdict.gas, verdict.amount, verdict.amount_reason) == ("ethanol", None, "drifted")

    write_set(tmp_path / "b", gases, 4, seed=2000, age=0.5)
    assert "Recalibrated ethanol" in edgegas("update", model, tmp_path / "b").succeeded().err
    amount = verdict_on(model, aged).amount
    assert amount.low < 100 < amount.high < 2 * amount.low

    write_set(tmp_path / "c", gases, 1, seed=3000)
    (tmp_path / "c" / "amounts.csv").write_text("recording,amount,unit\nethanol/0.csv,1,%")
    edgegas("update", model, tmp_path / "c").failed("line 2", "the model's amounts", "ppm")


def test_one_mistyped_amount_does_not_move_a_calibration(calibrated, tmp_path):
    write_recording(tmp_path / "ethanol" / "1.csv", puff("ethanol", 100, seed=906), RATE_HZ)
    (tmp_path / "amounts.csv").write_text("recording,amount,unit\nethanol/1.csv,1000,ppm")
    result = edgegas("update", calibrated, tmp_path, "-o", tmp_path / ".new.onnx")
    result.failed("ethanol/1.csv is given as 1000 ppm", "--force")


def test_drift_that_shows_on_only_one_gas_widens_the_intervals_of_the_other(calibrated):
    def span(earlier):
        monitor = Monitor(calibrated, Memory(anomalies=earlier))
        (verdict,) = finals(monitor.feed(puff("ethanol", 100, seed=905)) + monitor.finish())
        return verdict.amount.high / verdict.amount.low

    usual, unfamiliar = 0.0, 1.3
    assert span((usual, unfamiliar) * 5) > 1.2 * span(())


def test_a_leak_gets_its_amount_from_the_stages_before_the_recovery(calibrated):
    verdicts = watch(calibrated, puff("ethanol", 100, seed=905, seconds=85))
    amounts = [verdict.amount for verdict in verdicts if getattr(verdict, "gas", None)]
    assert amounts
    assert all(amount.low <= 100 <= amount.high for amount in amounts)


def test_one_gas_with_amounts_is_a_calibration_and_its_report_plots_them(tmp_path):
    write_set(tmp_path / "data", ["ethanol"], 12)
    options = ["-o", tmp_path / "m.onnx", "--folds", 2, "--report", tmp_path / "r.html", "--json"]
    (score,) = edgegas("train", tmp_path / "data", *options).objects
    assert score["amounts"]["ethanol"]["error"] < 0.1
    assert score["amounts"]["ethanol"]["strength_error"] < 0.1
    assert "a held-out strength" in (tmp_path / "r.html").read_text()
    others = [puff(gas, 100, seed=1) for gas in ("acetone", "methanol", "xylene")]
    assert [verdict_on(tmp_path / "m.onnx", values).gas for values in others] == [None] * 3


def test_amounts_that_cannot_beat_the_mean_are_left_out(tmp_path):
    write_set(tmp_path, ["ethanol", "methane"], 12)
    rows = [f"ethanol/{n}.csv,{(10, 20, 40)[n // 4]},ppm" for n in range(12)]
    (tmp_path / "amounts.csv").write_text("\n".join(["recording,amount,unit", *rows]))
    for n in range(12):  # every one has the same duration, so nothing can tell them apart
        write_recording(tmp_path / f"ethanol/{n}.csv", puff("ethanol", PPM[n % 4], n), RATE_HZ)
    result = edgegas("train", tmp_path, "-o", tmp_path / ".m.onnx", "--folds", 0).succeeded()
    assert "no better than guessing the mean" in result.err
    assert verdict_on(tmp_path / ".m.onnx", puff("ethanol", 100, seed=1)).amount is None


def test_a_steady_smell_gets_amounts_from_a_column_of_its_log(tmp_path):
    sensor, rows = Sensor(seed=1, daily_swing=0), []
    for ppm in (0, *PPM, 0, *reversed(PPM)):
        sensor.breathe(200, "ethanol", ppm / 100)
        rows += [(counts, ppm) for counts in sensor.breathe(60, "ethanol", ppm / 100)]
    table = np.column_stack([np.arange(len(rows)) / RATE_HZ, rows])
    header = "time_s,gas_adc,reference (ppm)"
    np.savetxt(tmp_path / "ethanol.csv", table, "%g", ",", header=header, comments="")
    options = ["--amount-column", "reference", "--clean-label", "air", "--framing", "continuous"]
    model = tmp_path / "m.onnx"
    edgegas("train", tmp_path / "ethanol.csv", "-o", model, "--folds", 0, *options).succeeded()
    for ppm in (63, 100, 160):
        sensor.breathe(200, "ethanol", ppm / 100)
        verdict = finals(watch(model, sensor.breathe(100, "ethanol", ppm / 100)))[-1]
        assert verdict.gas == "ethanol"
        assert verdict.amount.value == pytest.approx(ppm, rel=0.1)


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    folder = tmp_path_factory.mktemp("three")
    for seed, name in enumerate(["ethanol/a.csv", "ethanol/b.csv", "air/c.csv"]):
        write_recording(folder / name, Sensor(seed=seed).breathe(10), RATE_HZ)
    return folder


def amounts_in(folder, table, encoding="utf-8"):
    (folder / "amounts.csv").write_bytes(table.encode(encoding))
    items = dataset.load(folder, ReadOptions()).items
    return {item.name: str(item.amount) for item in items if item.amount}


@pytest.mark.parametrize(
    ("table", "encoding"),
    [
        ("recording,amount,unit\nethanol/a.csv,2.5,µg/L\nethanol/b.csv,1200,µg/L", "utf-8"),
        (
            "Recording;Amount;Unit\r\nethanol\\a.csv;2,5;µg/L\r\nethanol\\b.csv;1.200;µg/L\r\n;;",
            "cp1252",
        ),
        (
            "My lab\n\nunit\tamount\trecording\nµg/L\t2.5\t./ethanol/a.csv\n\t1200\tETHANOL/B.CSV",
            "utf-16",
        ),
        ('file,amount (µg/L),note\na,2.5,\nb,"1,200",strong\nair/c.csv,0,', "utf-8-sig"),
        ("recording;amount;unit\na;2,5;µg/L\nb;1\u202f200;µg/L", "utf-8"),
        ("recording,amount\na.csv,2.5 µg/L\nb.csv,1200µg/l\nc.csv,", "utf-8"),
    ],
)
def test_the_table_is_read_as_spreadsheets_save_it(three, table, encoding):
    expected = {"ethanol/a.csv": "2.5 µg/L", "ethanol/b.csv": "1200 µg/L"}
    assert amounts_in(three, table, encoding) == expected


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("ethanol/b.csv,5,%", "in one unit"),
        ("ethanol/b.csv,-5,ppm", "above zero"),
        ("air/c.csv,-5,ppm", "above zero"),
        ("ethanol/b.csv,0,ppm", "above zero"),
        ("ethanol/d.csv,5,ppm", "no recording"),
        (",5,ppm", "no recording"),
        ("ethanol/b.csv,lots,ppm", "not an amount"),
        ("ethanol/b.csv,5-10,ppm", "cannot be a unit"),
        ('ethanol/b.csv,"1,000",ppm', "thousands"),
        ("ethanol/b.csv,1/2,ppm", "cannot be a unit"),
        ("ethanol/b.csv,2k,ppm", "in one unit"),
        ("ethanol/b.csv,1e999,ppm", "out of range"),
        ("ethanol/a.csv,6,ppm", "another amount"),
    ],
)
def test_a_bad_row_is_named(three, row, cause):
    with pytest.raises(EdgegasError, match=f"amounts.csv, line 3: .*{cause}"):
        amounts_in(three, f"recording,amount,unit\nethanol/a.csv,5,ppm\n{row}\n")


def test_numbers_that_a_spreadsheet_leaves_in_doubt_are_refused(three, tmp_path):
    with pytest.raises(EdgegasError, match=r"line 3: .*thousands"):
        amounts_in(three, "recording;amount;unit\na;500;ppm\nb;1.000;ppm")
    shutil.copytree(three / "ethanol", tmp_path / "ethanol")
    workbook = openpyxl.Workbook()
    for row in (("recording", "amount", "unit"), ("a", 0.05, "%"), ("b", 0.1, "%")):
        workbook.active.append(row)
    workbook.save(tmp_path / "amounts.xlsx")
    with pytest.raises(EdgegasError, match="save the table as CSV"):
        dataset.load(tmp_path, ReadOptions())
    workbook.active["B3"] = 10
    workbook.save(tmp_path / "amounts.xlsx")
    assert [i.amount.value for i in dataset.load(tmp_path, ReadOptions()).items] == [0.05, 10]


def test_a_labelled_log_gives_each_run_its_amount_and_names_a_bad_row(tmp_path):
    def load(*steps):
        rows = [step for step in steps for _ in range(40)]
        lines = [f"{n},{500 + n},{label},{amount},ppm" for n, (label, amount) in enumerate(rows)]
        (tmp_path / "log.csv").write_text("\n".join(["time_s,gas,label,amount,unit", *lines]))
        options = ReadOptions(label_column="label")
        return dataset.load(tmp_path / "log.csv", options, dataset.Labelling("air")).items

    items = load(("air", 0), ("ethanol", 10), ("ethanol", 20), ("air", ""), ("methane", ""))
    assert [item.amount and item.amount.value for item in items] == [None, 10, 20, None, None]
    assert items[0].recording.channels.names == ("gas",)
    with pytest.raises(EdgegasError, match=r"row 41 .*above zero"):
        load(("air", 0), ("ethanol", 0))


def test_record_asks_for_each_amount_and_keeps_the_table(tmp_path):
    amounts = wanted_amounts(["-ol=50, 200 mg/m³"], ["-ol"])
    assert wanted_amounts(["50 mg/m³,200mg/m³"], ["air", "-ol"]) == amounts
    timing = replace(Timing(), recovery_s=20)
    recorder = Recorder(
        tmp_path, remaining_takes(tmp_path, ["-ol"], 2, timing, amounts), timing, False
    )
    sensor, take, second = Sensor(), None, 0
    while recorder.step != "done":
        values = sensor.breathe(1, take and "ethanol", take.amount.value / 100 if take else 0)
        for cue in recorder.feed(Block(values[:, None], second + np.arange(RATE_HZ) / RATE_HZ)):
            take = cue.take if cue.step == "present" else None
            assert not take or str(take.amount) in cue.text
        second += 1
    items = dataset.load(tmp_path, ReadOptions()).items
    assert [str(item.amount) for item in items] == ["50 mg/m³", "200 mg/m³"]
    assert "\n-" not in (tmp_path / "amounts.csv").read_text()
    options = ["--labels", "ethanol", "--no-prompts", "--amounts"]
    edgegas("record", tmp_path, *options, "methane=1,2ppm").failed("--labels", status=2)
    edgegas("record", tmp_path, *options, "1,2").failed("no unit", status=2)
